"""Run the benchmarks one after another: `make bench`, or `make bench ARGS="soak kills"`."""

import compileall
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.benchmarks.measure import DATA

ROOT = Path(__file__).parents[2]
#: Each takes ten minutes or more, and so runs only by name.
LONG = ("soak", "kills")


def main(scratch, names):
    # The peers were compiled when they were installed.
    compileall.compile_dir(ROOT / "service", quiet=1)
    with tarfile.open(DATA / "lidar" / "licel" / "manaus_20110830.tar.xz") as archive:
        archive.extractall(scratch, filter="data")
    manaus = scratch / "manaus_20110830"
    oslo = DATA / "lidar" / "ceilometer" / "eprofile" / "L2_0-20000-001492_A20210909.nc"
    arguments = {"licel": [manaus], "lidar": [manaus, oslo], "components": [DATA]}
    every = sorted(p.stem.removeprefix("bench_") for p in Path(__file__).parent.glob("bench_*.py"))
    for name in names or [name for name in every if name not in LONG]:
        print(f"\n== {name}", flush=True)
        module = f"tests.benchmarks.bench_{name}"
        subprocess.run([sys.executable, "-m", module, *arguments.get(name, [])], check=True)


with tempfile.TemporaryDirectory() as folder:
    main(Path(folder), sys.argv[1:])
