"""Polarized sunlight as seen from above the atmosphere."""
