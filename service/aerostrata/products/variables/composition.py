"""Product variables of the composition stages."""

from aerostrata.products.variables.variable import Variable

VARIABLES: tuple[Variable, ...] = ()
