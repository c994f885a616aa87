"""Product variables of the optional channels stages."""

from aerostrata.products.variables.variable import PROFILE, Variable, with_uncertainty

VARIABLES: tuple[Variable, ...] = (
    *with_uncertainty(
        Variable(
            "relative_humidity", PROFILE, "%", "relative humidity over water", "relative_humidity"
        )
    ),
    Variable(
        "relative_humidity_source",
        PROFILE,
        None,
        "where the relative humidity comes from",
        comment="The attribute humidity_source names the weather data.",
        categories=("assumed", "weather", "lidar"),
    ),
)
