"""Published tables of composition: Tunghai University, ARM's Southern Great Plains, IMPROVE."""

import re
from dataclasses import replace

import numpy as np

from aerostrata.config.monitor import MonitorFiles
from aerostrata.observations.base import Site
from aerostrata.readers.monitors.layout import Layout
from aerostrata.readers.monitors.measurements import STP, Measurements
from aerostrata.readers.table import Table

_TUNGHAI = Site(name="Tunghai", latitude=24.18, longitude=120.60)
_DRY_UP_TO_PERCENT = 40


def _at_tunghai(found: Measurements, _: Table) -> Measurements:
    return replace(found, site=_TUNGHAI)


def _refine_sgp_acsm(found: Measurements, table: Table) -> Measurements:
    """The flag marks hours in which the mass is over 50 % off that of the size spectrometer."""
    doubtful = table.numbers("Qc_ACSM_SMPS") == 1
    found = found.without(doubtful, "organic_matter", "sulfate", "nitrate", "ammonium", "chloride")
    return replace(found, size_cut_um=1.0, standard_conditions=STP)


def _refine_sgp_nephelometer(found: Measurements, table: Table) -> Measurements:
    if "RH_neph10" in table and (humid := np.sum(table.numbers("RH_neph10") > _DRY_UP_TO_PERCENT)):
        table.reading.note(f"in {humid} hours the sample was above {_DRY_UP_TO_PERCENT} % humidity")
    return replace(found, size_cut_um=10.0, standard_conditions=STP)


TUNGHAI_IONS = Layout(
    name="tunghai-epb",
    title="Tunghai University, table of ions and weather",
    content="PM2.5, PM10, ions, weather",
    signature=("Time", "PM25", "NH4+", "SO42-", "G-SO2", "m/p-Xylene", "RT"),
    time=(("Time",),),
    columns={
        "pm25": "PM25",
        "pm10": "PM10",
        "sulfate": "SO42-",
        "nitrate": "NO3-",
        "ammonium": "NH4+",
        "chloride": "Cl-",
        "temperature": "AT",
        "relative_humidity": "RH",
        "wind_speed": "WS",
        "wind_direction": "WD",
    },
    usual=MonitorFiles(timezone="UTC+8", interval_minutes=60, size_cut_um=2.5),
    refine=_at_tunghai,
)
TUNGHAI_OPTICS = replace(
    TUNGHAI_IONS,
    name="tunghai-impact",
    title="Tunghai University, table of optics and carbon",
    content="Dry extinction and scattering, organic and black carbon, PM1",
    signature=("Time", "Extinction", "Vis_LPV", "Vis_Naked", "O_OC"),
    columns={
        "extinction_dry": "Extinction",
        "scattering_dry": "Scattering",
        "organic_carbon": "O_OC",
        "black_carbon": "BC",
        "pm1": "PM1",
    },
    usual=MonitorFiles(timezone="UTC+8", interval_minutes=60, units={"black_carbon": "ng/m3"}),
)
SGP_ACSM = Layout(
    name="sgp-acsm",
    title="ARM Southern Great Plains, harmonised hourly composition",
    content="Organics, ions, black carbon",
    signature=("Start_date", "Mass_organics_STP", "Qc_ACSM_SMPS"),
    time=(("Start_date",),),
    columns={
        "organic_matter": "Mass_organics_STP",
        "sulfate": "Mass_sulfate_STP",
        "nitrate": "Mass_nitrate_STP",
        "ammonium": "Mass_ammonium_STP",
        "chloride": "Mass_chloride_STP",
        "black_carbon": "Mass_BC_PSAP_STP",
    },
    usual=MonitorFiles(timezone="UTC", interval_minutes=60, units={"scattering_dry": "Mm-1"}),
    refine=_refine_sgp_acsm,
)
SGP_NEPHELOMETER = replace(
    SGP_ACSM,
    name="sgp-nephelometer",
    title="ARM Southern Great Plains, harmonised hourly scattering",
    content="Dry scattering at 550 nm",
    signature=("Start_date", "BsG10_STP"),
    columns={"scattering_dry": "BsG10_STP"},
    refine=_refine_sgp_nephelometer,
)
IMPROVE = Layout(
    name="improve",
    title="IMPROVE 24-hour filters",
    content="PM2.5, PM10, ions, carbon",
    signature=("SiteCode", "Date", re.compile(r"(?:mf|so4f|ocf):?val(?:ue)?")),
    time=(("Date",),),
    columns={
        "pm25": re.compile("mf:?val(?:ue)?"),
        "pm10": re.compile("mt:?val(?:ue)?"),
        "sulfate": re.compile("so4f:?val(?:ue)?"),
        "nitrate": re.compile("no3f:?val(?:ue)?"),
        "organic_carbon": re.compile("ocf:?val(?:ue)?"),
        "black_carbon": re.compile("ecf:?val(?:ue)?"),
    },
    usual=MonitorFiles(date_order="month-first", interval_minutes=1440, size_cut_um=2.5),
    station=("SiteCode",),
)

FORMATS = tuple(
    layout.format for layout in (TUNGHAI_IONS, TUNGHAI_OPTICS, SGP_ACSM, SGP_NEPHELOMETER, IMPROVE)
)
