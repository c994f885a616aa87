"""The one table of product variables, gathered from each family of stages."""

from aerostrata.products.variables import (
    column,
    composition,
    grid,
    lidar,
    mass,
    optional_channels,
    weather,
)

TABLE = {
    variable.name: variable
    for family in (grid, lidar, optional_channels, weather, mass, composition, column)
    for variable in family.VARIABLES
}
