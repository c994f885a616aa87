"""Product variables of the optional channels stages."""

from aerostrata.products.variables.variable import Variable

VARIABLES: tuple[Variable, ...] = ()
