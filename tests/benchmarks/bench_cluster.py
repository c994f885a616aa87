"""Three simulated stations reprocessed serially, on two local workers, and on two dask workers.

python -m tests.benchmarks.bench_cluster [DAYS]

Times are wall-clock times of the whole command, so the machine must be otherwise idle.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

from aerostrata.simulate.demo import STATION_TOML, demo_files
from tests.station.rig import START, Rig, assert_same_values, command
from tests.station.test_reprocess import dask_cluster


def reprocess(folder, rigs, name, *options):
    for rig in rigs:
        shutil.rmtree(rig.folder / "state", ignore_errors=True)
    began = time.monotonic()
    span = ("--from", "2025-01-01", "--to", "2026-01-01")
    result = command("reprocess", *(rig.path for rig in rigs), *span, *options)
    seconds = time.monotonic() - began
    assert result.returncode == 0, result.stderr
    for number, rig in enumerate(rigs):
        rig.products.rename(folder / f"{name}{number}")
        assert_same_values(folder / f"{name}{number}", folder / f"serial{number}")
    return seconds


def main(folder, days):
    contents = dict(demo_files(START, START + days * 86400))
    rigs = [Rig(folder / name).put(contents) for name in "abc"]
    for rig in rigs:
        rig.path.write_text(f"{STATION_TOML}\n[products]\nquicklooks = false\n")
    serial = reprocess(folder, rigs, "serial", "--workers", 1)
    print(f"serial: {serial:.1f} s, {serial / (72 * days):.3f} s a station hour")
    local = reprocess(folder, rigs, "local", "--workers", 2)
    print(f"two local workers: {local:.1f} s, {serial / local:.2f} times as fast")
    with dask_cluster(folder) as (address, _):
        cluster = reprocess(folder, rigs, "dask", "--scheduler", address)
    print(f"two dask workers: {cluster:.1f} s, {serial / cluster:.2f} times as fast; same values")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 2)
