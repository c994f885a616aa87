"""What readers yield and stages consume: a few canonical types, in SI units and UTC.

The exceptions to SI are the field's custom: wavelengths in nm, mass concentrations in ug m-3,
humidity in percent, angles in degrees, and any unit that ends a name. Missing values are NaN.
"""
