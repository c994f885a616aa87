"""Product variables of the column stages."""

from aerostrata.products.variables.variable import Variable

VARIABLES: tuple[Variable, ...] = ()
