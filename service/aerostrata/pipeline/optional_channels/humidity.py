"""The `humidity` stage: the best relative humidity that the station has."""

import numpy as np

from aerostrata.flags import Quality
from aerostrata.pipeline.context import Context
from aerostrata.pipeline.results.optional_channels import Humidity
from aerostrata.pipeline.results.weather import Air


def run(context: Context) -> Humidity:
    """Return the weather's humidity in each averaging interval."""
    air = context.require(Air)
    shape = (len(context.slots), 1)
    return Humidity(
        relative_humidity=np.tile(air.relative_humidity, shape),
        uncertainty=np.tile(air.relative_humidity_uncertainty, shape),
        flags=np.tile(air.flags & Quality.ASSUMED_HUMIDITY, shape),
        source=air.humidity_source,
    )
