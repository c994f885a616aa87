"""Retrievals from spectra that Mie theory gives, never the emulator."""

from dataclasses import dataclass, replace

import numpy as np

from aerostrata.arrays import Floats
from aerostrata.pipeline.column.model import open_emulators
from aerostrata.retrieval.column.components import NAMES, PAPER_SIZES
from aerostrata.retrieval.column.composition import (
    Composition,
    Estimate,
    Method,
    retrieve,
    shares_of,
)
from aerostrata.retrieval.column.emulator import PAPER_NM, REFERENCE_NM, Emulators
from aerostrata.retrieval.column.inputs import (
    ALBEDO,
    PROPERTY_CORRELATION,
    PROPERTY_ERRORS,
    RADIUS,
    Measurements,
    Prior,
)
from aerostrata.retrieval.column.prior import SITE_TYPES, cross_section, lognormal_spread
from aerostrata.validation.report import Setup, Table
from aerostrata_training.column import database, scores

#: The channels that the paper fits, and their errors (its Sects. 2.1 and 3.4).
CHANNELS_NM = np.array([440.0, 550.0, 675.0, 870.0, 1020.0, 1558.0, 2192.0])
CHANNEL_ERRORS = np.array([0.02, 0.01, 0.01, 0.01, 0.01, 0.02, 0.02])
_HUMIDITY_ERROR = 5.0
_PRIOR_DEVIATION = 0.1


@dataclass(frozen=True)
class Experiment:
    """Known mixtures, and what the retrieval is told of them."""

    name: str
    method: Method
    truth: database.Database
    #: (case, component): dry volumes, in any unit.
    volume: Floats
    measured: Measurements
    prior: Prior

    def true_shares(self, basis: str) -> Floats:
        """Return the shares of `number`, `volume` or `aod`."""
        weight: dict[str, Floats | float] = {
            "number": 1 / self.truth.particle_volume,
            "volume": 1.0,
            "aod": self.truth.at("extinction", REFERENCE_NM),
        }
        return shares_of(self.volume * weight[basis])

    @property
    def basis(self) -> str:
        """The shares that the method fits."""
        return "number" if self.method == "paper" else "aod"

    def retrieved(self, emulators: Emulators, **changes: Floats) -> Composition:
        """Return the retrieval, after any changes to the measurements."""
        return retrieve(
            emulators, replace(self.measured, **changes), self.prior, method=self.method
        )


def run(setup: Setup) -> list[Table]:
    """Return the emulators' scores, then the retrieval experiments."""
    emulators, _ = open_emulators()
    # Training used seed 0.
    rng = np.random.default_rng(1)
    count, levels, members = (150, 3, 30) if setup.quick else (1500, 25, 300)
    paper = database.compute(*database.paper_cases(count, levels, rng), PAPER_NM)
    cases = database.usual_cases(count, levels, rng)
    usual = database.compute(*cases, scores.CHANNELS_NM)
    other = database.compute(*cases, CHANNELS_NM, mismatch=rng)
    experiments = [
        _like_the_paper("paper's form", "paper", paper, emulators, rng),
        _like_the_paper("default form", "joint", other, emulators, rng),
        _uninformed("default, uninformed", other, rng, inversion=True),
        _uninformed("default, uninformed, spectrum alone", other, rng, inversion=False),
    ]
    results = [(trial, trial.retrieved(emulators)) for trial in experiments]
    return [
        *_emulator_tables(emulators, paper, usual, rng),
        _summary(emulators, results),
        *(_by_component(trial, found) for trial, found in results[:3]),
        _other_shares(results),
        _sensitivity(emulators, experiments[:2], members, rng),
    ]


def _emulator_tables(
    emulators: Emulators,
    paper: database.Database,
    usual: database.Database,
    rng: np.random.Generator,
) -> list[Table]:
    shares = database.random_shares(len(paper.humidity), rng)
    inputs = database.paper_inputs(paper, shares)
    truth = paper.spectrum(shares * paper.particle_volume, PAPER_NM)
    found = {
        "paper's form": scores.paper_scores(emulators.paper, inputs, truth),
        "default form": scores.particle_scores(emulators.particles, usual, shares),
    }
    radii, edges = np.histogram(inputs[:, 7], np.arange(0.025, 1, 0.05))
    return [
        Table(
            "The paper's database",
            "simulated",
            "Fresh cases drawn like those on which the paper's form was trained.",
            ("statistic", "ours", "paper's Fig. 3"),
            [
                ("mean albedo", float(inputs[:, 5].mean()), 0.94),
                ("mean asymmetry", float(inputs[:, 6].mean()), 0.70),
                ("commonest radius (um)", float(edges[radii.argmax()] + 0.025), 0.25),
                ("least radius (um)", float(inputs[:, 7].min()), 0.1),
                ("greatest radius (um)", float(inputs[:, 7].max()), 0.7),
            ],
        ),
        Table(
            "Emulators",
            "simulated",
            "Optical depth over that at 440 nm, against Mie theory on fresh cases. The paper "
            "reports R2 0.9927 and RMSE 0.0072. The default is scored from 340 to 2314 nm.",
            ("emulator", "R2", "RMSE", "largest error"),
            [(name, s["r2"], s["rmse"], s["largest_error"]) for name, s in found.items()],
        ),
    ]


def _like_the_paper(
    name: str,
    method: Method,
    truth: database.Database,
    emulators: Emulators,
    rng: np.random.Generator,
) -> Experiment:
    """Return Sect. 3.5's experiment: a normalised spectrum, and a prior that is 0.1 off."""
    shares = database.random_shares(len(truth.humidity), rng)
    guess = shares_of((shares + rng.normal(0, _PRIOR_DEVIATION, shares.shape)).clip(0.01))
    spread = lognormal_spread(guess, _PRIOR_DEVIATION)
    if method == "paper":
        volume = shares * truth.particle_volume
        guess = guess * cross_section(emulators.particles, PAPER_SIZES, truth.humidity)
    else:
        volume = shares / truth.at("extinction", REFERENCE_NM)
    measured = _observed(truth, volume, np.ones(len(shares)), rng, exact=method == "paper")
    return Experiment(name, method, truth, volume, measured, Prior(guess, spread))


def _uninformed(
    name: str, truth: database.Database, rng: np.random.Generator, *, inversion: bool
) -> Experiment:
    """Return mixtures from all kinds of site, at real optical depths, with the default prior."""
    count = len(truth.humidity)
    sites = [prior for kind, prior in SITE_TYPES.items() if kind != "unknown"]
    typical = np.array([prior.aod_shares for prior in sites])[rng.integers(len(sites), size=count)]
    shares = shares_of(typical * rng.lognormal(0, 0.6, typical.shape))
    volume = shares / truth.at("extinction", REFERENCE_NM)
    measured = _observed(
        truth, volume, np.exp(rng.uniform(np.log(0.1), 0, count)), rng, exact=False
    )
    # As at a real station, the albedo is known in haze alone.
    measured.properties[measured.aod[:, 0] < 0.4, ALBEDO] = np.nan
    if not inversion:
        measured.properties[:] = np.nan
    return Experiment(name, "joint", truth, volume, measured, SITE_TYPES["unknown"])


def _observed(
    truth: database.Database, volume: Floats, aod: Floats, rng: np.random.Generator, *, exact: bool
) -> Measurements:
    """Return noisy spectra. The paper takes the other four quantities as `exact`."""
    spectrum = aod[:, None] * truth.spectrum(volume, CHANNELS_NM)
    properties = truth.properties(volume)
    clean = Measurements(
        wavelength_nm=np.broadcast_to(CHANNELS_NM, spectrum.shape),
        aod=rng.normal(spectrum, CHANNEL_ERRORS),
        aod_uncertainty=np.broadcast_to(CHANNEL_ERRORS, spectrum.shape),
        properties=properties,
        properties_uncertainty=np.zeros_like(properties),
        humidity=truth.humidity,
        humidity_uncertainty=np.zeros(len(aod)),
    )
    return clean if exact else _perturbed(clean, rng)


def _perturbed(measured: Measurements, rng: np.random.Generator) -> Measurements:
    """Return the measurements with Sect. 3.6's errors in albedo, asymmetry, radius and humidity."""
    count = len(measured.aod)
    noise = rng.multivariate_normal(np.zeros(len(PROPERTY_ERRORS)), PROPERTY_CORRELATION, count)
    noise *= PROPERTY_ERRORS
    properties = measured.properties + noise
    properties[:, RADIUS] = measured.properties[:, RADIUS] * np.exp(noise[:, RADIUS])
    errors = np.tile(PROPERTY_ERRORS, (count, 1))
    errors[:, RADIUS] *= properties[:, RADIUS]
    return replace(
        measured,
        properties=properties,
        properties_uncertainty=errors,
        humidity=rng.normal(measured.humidity, _HUMIDITY_ERROR).clip(0, 100),
        humidity_uncertainty=np.full(count, _HUMIDITY_ERROR),
    )


def _summary(emulators: Emulators, results: list[tuple[Experiment, Composition]]) -> Table:
    rows = []
    for trial, found in results:
        rmse, coverage = _errors(trial, found, trial.basis)
        visible = trial.retrieved(
            emulators, aod=np.where(CHANNELS_NM < 1100, trial.measured.aod, np.nan)
        )
        rows.append(
            (
                trial.name,
                100 * float(np.isfinite(found.degrees_of_freedom).mean()),
                _rms(_prior_shares(emulators, trial) - trial.true_shares(trial.basis)),
                _rms(rmse),
                float(coverage.mean()),
                float(np.nanmean(found.degrees_of_freedom)),
                float(np.nanmean(visible.degrees_of_freedom)),
            )
        )
    return Table(
        "Retrieval experiments",
        "simulated",
        f"{len(results[0][0].volume)} cases each, with the paper's seven channels and noise. The "
        "first two have an optical depth of 1 and a prior that is off by 0.1 in each share. The "
        "uninformed ones mix all kinds of site, at optical depths of 0.1 to 1, under the default "
        "prior. The default form's truth has other refractive indices and growth than it assumes. "
        "Errors are in shares of number for the paper's form, and of optical depth otherwise. The "
        "paper reports 3.75 degrees of freedom, among five shares that need not sum to one.",
        (
            "experiment",
            "converged (%)",
            "prior RMSE",
            "RMSE",
            "95 % coverage",
            "freedom",
            "freedom without infrared",
        ),
        rows,
    )


def _by_component(trial: Experiment, found: Composition) -> Table:
    rmse, coverage = _errors(trial, found, trial.basis)
    split = 100 * np.nanmean(found.error_split, 0)
    kernel = np.nanmean(found.averaging_kernel, 0)
    figures = np.column_stack([rmse, coverage, split.T, kernel]).round(3)
    return Table(
        f"Errors and averaging kernel: {trial.name}",
        "simulated",
        "The variance's sources are in %. The mean kernel's rows are in centred logarithms of the "
        "shares, where a perfect diagonal is 0.8.",
        ("component", "RMSE", "95 % coverage", "prior", "measurement", "model", *NAMES),
        [(name, *row) for name, row in zip(NAMES, figures.tolist(), strict=True)],
    )


def _other_shares(results: list[tuple[Experiment, Composition]]) -> Table:
    bases = ("number", "volume", "aod")
    return Table(
        "Coverage of each kind of share",
        "simulated",
        "The % of true shares within 1.96 published uncertainties.",
        ("experiment", *bases),
        [
            (trial.name, *(float(_errors(trial, found, basis)[1].mean()) for basis in bases))
            for trial, found in results
        ],
    )


def _sensitivity(
    emulators: Emulators, experiments: list[Experiment], members: int, rng: np.random.Generator
) -> Table:
    rows = []
    for trial in experiments:
        # The mixture nearest to equal shares, so that every component can move both ways.
        case = np.full(members, trial.true_shares(trial.basis).std(1).argmin())
        copies = trial.measured.select(case)
        exact = {
            "properties": trial.truth.properties(trial.volume)[case],
            "humidity": trial.truth.humidity[case],
        }
        ensemble = replace(
            trial,
            measured=_perturbed(replace(copies, **exact), rng),
            prior=Prior(trial.prior.aod_shares[case], trial.prior.log_spread[case]),
        )
        moved, baseline = (
            _fraction(ensemble.retrieved(emulators, **changes), trial.basis).value
            for changes in ({}, exact)
        )
        change = 100 * (moved - baseline)
        rows.append((f"{trial.name}: mean", *np.nanmean(change, 0).tolist()))
        rows.append((f"{trial.name}: standard deviation", *np.nanstd(change, 0).tolist()))
    return Table(
        "Sensitivity to albedo, asymmetry, radius and humidity",
        "simulated",
        f"Change of each share, in percentage points, over {members} draws of the paper's errors "
        "(0.03, 0.05, 20 % and 5 %). The paper finds changes within 5 %.",
        ("change", *NAMES),
        rows,
    )


def _errors(trial: Experiment, found: Composition, basis: str) -> tuple[Floats, Floats]:
    """Return each component's RMSE, and the % of cases that its 95 % interval covers."""
    estimate = _fraction(found, basis)
    error = estimate.value - trial.true_shares(basis)
    solved = np.isfinite(error).all(1)
    covered = np.abs(error) <= 1.96 * estimate.uncertainty
    return np.sqrt(np.square(error[solved]).mean(0)), 100 * covered[solved].mean(0)


def _fraction(found: Composition, basis: str) -> Estimate:
    estimate: Estimate = getattr(found, f"{basis}_fraction")
    return estimate


def _prior_shares(emulators: Emulators, trial: Experiment) -> Floats:
    if trial.method == "joint":
        return trial.prior.aod_shares
    each = cross_section(emulators.particles, PAPER_SIZES, trial.truth.humidity)
    return shares_of(trial.prior.aod_shares / each)


def _rms(values: Floats) -> float:
    return float(np.sqrt(np.square(values).mean()))
