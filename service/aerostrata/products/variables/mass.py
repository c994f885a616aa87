"""Product variables of the mass stages."""

from aerostrata.products.variables.variable import Variable

VARIABLES: tuple[Variable, ...] = ()
