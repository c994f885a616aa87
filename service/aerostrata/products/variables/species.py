"""Product variables of the species stages."""

from aerostrata.products.variables.variable import Variable

VARIABLES: tuple[Variable, ...] = ()
