"""Models A, B, C and the default on a simulated season of pollution and dust."""

from collections import defaultdict

import numpy as np

from aerostrata.arrays import Bools, Floats
from aerostrata.config import Config
from aerostrata.pipeline.context import Context
from aerostrata.pipeline.mass.samples import as_matches
from aerostrata.pipeline.results.mass import Mass, RawMass
from aerostrata.retrieval.mass import fitted_models
from aerostrata.retrieval.mass.scores import errors
from aerostrata.simulate.monitor import monitor_pm25
from aerostrata.simulate.scene import Scene
from aerostrata.simulate.truth import atmosphere
from aerostrata.times import DAY, HOUR
from aerostrata.validation.pm25.measured import measure
from aerostrata.validation.pm25.replay import Replay
from aerostrata.validation.report import Table

_FIRST_HOUR = 1_725_148_800  # 1 September 2024
_CONFIG = Config.model_validate({"products": {"height_step_m": 60, "top_m": 7000}})
_ALOFT_M = (600.0, 4000.0)
#: True PM2.5 in ug m-3 from which a level is in an aerosol layer, and below which it is clean.
_LAYER, _CLEAN = 2.0, 0.2


def tables(*, days: int = 99, step_hours: int = 1, seed: int = 1) -> list[Table]:
    """Return the scores at the surface, aloft and in clean air."""
    found, height = _replay(Scene(seed=seed), days, step_hours)
    truth = found.pop("truth")
    spread = {name: found.pop(f"{name} uncertainty") for name in ("Default", "Lidar only")}
    known = np.isfinite(found["Default"])
    regions = {
        "at the surface": known & (height == height[0]),
        "aloft": known & (height > _ALOFT_M[0]) & (height < _ALOFT_M[1]) & (truth > _LAYER),
    }
    method = (
        f"{days} days over Beijing, seen by a 355 nm lidar with depolarization and, by night, "
        "Raman and fluorescence channels. The last three days of every nine are held out, and the "
        "monitor is withheld on them. Models A, B and C are Eq. 6 as printed. Aloft is "
        f"{_ALOFT_M[0]:.0f}-{_ALOFT_M[1]:.0f} m where true PM2.5 exceeds {_LAYER:.0f}. In ug m-3."
    )
    columns = ("Model", "Values", "RMSE", "MAE", "Bias", "RMSE below A's, %", "95 % covers, %")
    clean = known & (truth < _CLEAN)
    return [
        *(
            Table(f"PM2.5 {name}", "simulated", method, columns, _rows(found, spread, truth, where))
            for name, where in regions.items()
        ),
        Table(
            "PM2.5 in clean air",
            "simulated",
            f"The same held-out hours, where true PM2.5 is under {_CLEAN} ug m-3.",
            ("Model", "Mean", "Bias", "99th percentile"),
            [
                (
                    name,
                    x[clean].mean(),
                    (x - truth)[clean].mean(),
                    float(np.percentile(x[clean], 99)),
                )
                for name, x in found.items()
            ],
        ),
    ]


def _replay(scene: Scene, days: int, step_hours: int) -> tuple[dict[str, Floats], Floats]:
    """Return (held-out hour, height) arrays by name, and the heights."""
    rng = np.random.default_rng(scene.seed)
    station = Replay(_CONFIG)
    height = Context(config=_CONFIG, start=_FIRST_HOUR).height
    hours = np.arange(_FIRST_HOUR, _FIRST_HOUR + days * DAY, step_hours * HOUR)
    held_out = (hours - _FIRST_HOUR) // DAY % 9 >= 6
    monitor = np.where(held_out, np.nan, monitor_pm25(scene, hours.astype(float)))
    profiles = defaultdict(list)
    for start, reading, scored in zip(hours.tolist(), monitor, held_out, strict=True):
        truth = atmosphere(scene, start + HOUR / 2, height)
        hour = station.hour(start, measure(scene, truth, rng), reading)
        if scored:
            mass = hour.require(Mass)
            for name, values in {
                "truth": truth.pm25,
                "quantities": hour.require(RawMass).values,
                "Default": mass.pm25,
                "Default uncertainty": mass.pm25_uncertainty,
                "Lidar only": mass.diagnostics["pm25_lidar_only"],
                "Lidar only uncertainty": mass.diagnostics["pm25_lidar_only_uncertainty"],
            }.items():
                profiles[name].append(values[0])
    found = {name: np.array(values, float) for name, values in profiles.items()}
    quantities = found.pop("quantities")
    matches = as_matches(station.samples, _CONFIG.pm25.stuck_hours)
    fitted = {}
    for name in "ABC":
        chosen = fitted_models.training_hours(name, matches, _CONFIG.pm25.model_b_depolarization)
        model = fitted_models.fit(name, matches.select(chosen), rng)
        fitted[name] = fitted_models.as_in_paper(model, quantities)
    fitted["C with dust"] = fitted_models.model_parts(model, quantities).sum(-1)
    return fitted | found, height


def _rows(
    found: dict[str, Floats], spread: dict[str, Floats], truth: Floats, where: Bools
) -> list[tuple[str | float, ...]]:
    baseline = errors(found["A"][where], truth[where]).rmse
    rows: list[tuple[str | float, ...]] = []
    for name, values in found.items():
        score = errors(values[where], truth[where])
        covered: str | float = ""
        if name in spread:
            covered = 100 * (abs(values - truth) < 1.96 * spread[name])[where].mean()
        gain = 100 * (1 - score.rmse / baseline)
        rows.append((name, score.pairs, score.rmse, score.mae, score.bias, gain, covered))
    return rows
