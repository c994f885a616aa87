"""Hourly PM2.5 and chemical-component profiles from an aerosol lidar station."""

__version__ = "0.1.0"
