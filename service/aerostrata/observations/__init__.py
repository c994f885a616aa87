"""What readers yield and stages consume: a few canonical types, in SI units and UTC.

Two exceptions to SI, both the field's custom: wavelengths are in nm and mass concentrations in
ug m-3. Missing values are NaN.
"""
