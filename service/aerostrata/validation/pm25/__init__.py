"""Aerosol type and PM2.5, on a simulated season and on real files."""
