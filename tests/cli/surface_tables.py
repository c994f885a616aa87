"""Surface tables of an invented site, and a way to run commands on them."""

import sys

import numpy as np
import pandas as pd
import pytest

from aerostrata.cli import main

FIVE = ["sulfate", "nitrate", "ammonium", "organic_matter", "black_carbon"]


def site(hours=120):
    """Return a site that is rich in sulfate, where nitrate comes with the cold."""
    rng = np.random.default_rng(0)
    load = 20 * rng.lognormal(0, 0.5, hours)
    temperature = 15 + 8 * np.sin(np.arange(hours) / 9)
    frame = pd.DataFrame(
        {
            "time": pd.date_range("2024-03-01", periods=hours, freq="h").strftime(
                "%Y-%m-%dT%H:%M:%SZ"
            ),
            "extinction_dry": 3 * load,
            "temperature": temperature,
            "relative_humidity": rng.uniform(40, 85, hours),
            "sulfate": 0.5 * load,
            "nitrate": 0.1 * load * np.exp((15 - temperature) / 10),
            "ammonium": 0.18 * load,
            "organic_matter": 0.2 * load,
            "black_carbon": 0.02 * load,
        }
    )
    return frame.round(3)


def command(monkeypatch, *arguments):
    """Run `aerostrata` and return its exit status."""
    monkeypatch.setattr(sys, "argv", ["aerostrata", *map(str, arguments)])
    with pytest.raises(SystemExit) as stop:
        main()
    return stop.value.code
