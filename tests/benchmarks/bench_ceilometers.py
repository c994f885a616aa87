"""An E-PROFILE day beside aprofiles, and a CHM15k day beside cloudnetpy. Real files.

python -m tests.benchmarks.bench_ceilometers

Each figure is the best of three, on one thread. "Computing" is CPU time in a warm process; a whole
command is wall-clock time with its imports. Memory is the peak of all the command's processes.
"""

import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import netCDF4
import numpy as np

from tests.benchmarks.measure import DATA, PEER_PYTHON, command_mib, command_seconds, stage_seconds
from tests.station.rig import COMMAND

# The calls and arguments of aprofiles' own workflow, with its quicker cloud method.
APROFILES = """
import aprofiles
def work(path):
    p = aprofiles.reader.ReadProfiles(path).read()
    p.extrapolate_below(z=260.0, inplace=True)
    p.clouds("vg", time_avg=1, zmin=300.0, thr_noise=5.0, thr_clouds=4.0)
    p.foc(zmin_cloud=300.0)
    p.pbl(zmin=300.0, zmax=3000.0, under_clouds=True, min_snr=1.5)
    p.inversion(zmin=4000.0, zmax=6000.0, remove_outliers=True, method="forward", mass_conc=False)
    aprofiles.retrieval.mass_conc.concentration_profiles(p, "mortier_2013", {"mec": False})
"""
CLOUDNETPY = """
from cloudnetpy.instruments import ceilo2nc
def work(path):
    ceilo2nc(path, path + ".out", {"name": "x", "altitude": 70, "latitude": 44.3, "longitude": 26})
"""
ONCE = "import sys; work(sys.argv[1])"
WARM = """
import sys, time
def timed():
    began = time.process_time(); work(sys.argv[1]); return time.process_time() - began
print(min(timed() for _ in range(3)))
"""
#: Work that neither peer does.
BEYOND = ("layer_means", "raw_composition", "scale_factors", "speciation_sample", "composition")
UP_TO_OPTICS = ("read", "place", "air", "recorders", "signals", "calibration", "optics")


def tiled_day(source, target):
    with (
        netCDF4.Dataset(source) as old,
        netCDF4.Dataset(target, "w", format=old.file_format) as new,
    ):
        new.setncatts(old.__dict__)
        for name, dimension in old.dimensions.items():
            new.createDimension(name, 2880 if name == "time" else len(dimension))
        for name, variable in old.variables.items():
            variable.set_auto_maskandscale(False)
            copy = new.createVariable(name, variable.dtype, variable.dimensions)
            copy.setncatts(variable.__dict__)
            copy.set_auto_maskandscale(False)
            copy[...] = np.resize(variable[...], copy.shape)
        new["time"][:] = old["time"][0] // 86400 * 86400 + 30 * np.arange(1, 2881)


def compare(path, settings, peer_name, peer_code):
    config = path.with_name("station.toml")
    config.write_text(f"[products]\nquicklooks = false\n{settings}")
    runs = [stage_seconds([path], config) for _ in range(3)]
    stages = Counter({name: min(run[name] for run in runs) for name in runs[0]})
    to_mass = sum(
        s for name, s in stages.items() if name not in (*BEYOND, "profiles_file", "ledger")
    )
    print(f"  stages: {', '.join(f'{name} {s:.2f}' for name, s in stages.most_common(8))}")
    ours = {
        "computing to optics": sum(stages[name] for name in UP_TO_OPTICS),
        "computing to PM2.5": to_mass,
        "computing to written products": stages.total(),
    }

    def whole(measure):
        out = Path(tempfile.mkdtemp(dir=path.parent))
        cost = measure(COMMAND, "process", path, "--out", out, "--config", config)
        shutil.rmtree(out)
        return cost

    seconds, memory = min(whole(command_seconds) for _ in range(3)), whole(command_mib)
    ours |= {"whole command": seconds, "memory, MiB": memory}
    theirs = {}
    if PEER_PYTHON:
        warm = subprocess.run(
            [PEER_PYTHON, "-c", peer_code + WARM, path], capture_output=True, check=True
        )
        theirs = dict.fromkeys(ours, float(warm.stdout.split()[-1]))
        once = (PEER_PYTHON, "-c", peer_code + ONCE, path)
        theirs["whole command"] = min(command_seconds(*once) for _ in range(3))
        theirs["memory, MiB"] = command_mib(*once)
    for name, figure in ours.items():
        peer = (
            f"; {peer_name} {theirs[name]:.2f}, ratio {theirs[name] / figure:.1f}" if theirs else ""
        )
        print(f"  {name}: {figure:.2f}{peer}")


def main(folder):
    ceilometers = DATA / "lidar" / "ceilometer"
    oslo = Path(shutil.copy(ceilometers / "eprofile" / "L2_0-20000-001492_A20210909.nc", folder))
    print("An E-PROFILE day at 5-minute steps (seconds)")
    compare(oslo, "averaging_minutes = 5", "aprofiles", APROFILES)
    tiled_day(ceilometers / "chm15k" / "00100_A202010220005_CHM170137.nc", folder / "day.nc")
    print("A CHM15k day, 2880 x 1024 (seconds)")
    compare(folder / "day.nc", "[lidar]\nconstant = 3.3e11", "cloudnetpy", CLOUDNETPY)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
