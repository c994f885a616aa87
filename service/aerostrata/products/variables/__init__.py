"""The one table of product variables, gathered from each family of stages."""

from aerostrata.products.variables import (
    column,
    composition,
    grid,
    lidar,
    mass,
    optional_channels,
    species,
    weather,
)

FAMILIES = {
    "Coordinates and flags": grid.VARIABLES,
    "Lidar optics": lidar.VARIABLES,
    "Depolarization, fluorescence and humidity": optional_channels.VARIABLES,
    "Weather": weather.VARIABLES,
    "Aerosol type and mass": mass.VARIABLES,
    "Chemical components": composition.VARIABLES,
    "Column file": column.VARIABLES,
    "Species and overpass files": species.VARIABLES,
}
TABLE = {variable.name: variable for family in FAMILIES.values() for variable in family}
