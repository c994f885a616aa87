"""Ninety days of one-minute files through a real daemon, as fast as it takes them. Simulated.

python -m tests.benchmarks.bench_soak [DAYS]
"""

import sys
import tempfile
import time
from dataclasses import replace
from datetime import datetime

import psutil

from aerostrata.simulate.inbox import inbox_files
from aerostrata.station.overview import take_overview
from tests.station.rig import HOUR, LIDAR, SCENE, START, Rig, command, get, wait_for

SMALL_LIDAR = replace(LIDAR, profile_seconds=60, bins=800, bin_width_m=30.0, analog_shift=0)
OUTAGE_DAYS = 7


def feed(rig, first_hour, hours):
    start = START + first_hour * HOUR
    rig.put(dict(inbox_files(SCENE, SMALL_LIDAR, start, start + hours * HOUR)))


def family(daemon):
    parent = psutil.Process(daemon.pid)
    return [parent, *parent.children(recursive=True)]


def resident_mib(daemon):
    try:
        return [process.memory_info().rss / 2**20 for process in family(daemon)]
    except psutil.Error:
        return [0]


def cpu_seconds(daemon):
    return sum(sum(process.cpu_times()[:4]) for process in family(daemon))


def work_off(rig, daemon, last_hour):
    """Wait until the queue is empty. Return the peak memory of the parent and of all processes."""
    peaks = [0, 0]

    def done():
        sizes = resident_mib(daemon)
        peaks[:] = max(peaks[0], sizes[0]), max(peaks[1], sum(sizes))
        time.sleep(0.15)
        overview = rig.product(last_hour).exists() and take_overview(rig.config, time.time())
        return overview and not (overview.queued_files or overview.queued_periods)

    wait_for(done, 3600)
    return peaks


def timed(action):
    began = time.monotonic()
    action()
    return time.monotonic() - began


def soak(folder, days):
    rig = Rig(folder, "lidar_cache_mb = 200\nredraw_seconds = 0")
    rig.edit("quicklooks = false", "quicklooks = true")
    with rig.daemon() as daemon:
        for day in range(days - OUTAGE_DAYS):
            spent = cpu_seconds(daemon)
            feed(rig, 24 * day, 24)
            parent, everything = work_off(rig, daemon, 24 * day + 23)
            print(
                f"day {day + 1}: parent {parent:.0f} MiB, all {everything:.0f} MiB, "
                f"{cpu_seconds(daemon) - spent:.1f} CPU s",
                flush=True,
            )
        spent = cpu_seconds(daemon)
        time.sleep(180)
        print(f"idle: {(cpu_seconds(daemon) - spent) / 1.8:.2f} % of a core")
        for path in ("", "metrics", "api/latest"):
            print(f"GET /{path}: {timed(lambda path=path: get(daemon.url + path)):.3f} s")
        print(f"status: {timed(lambda: command('status', rig.path)):.2f} s")

    for day in range(days - OUTAGE_DAYS, days):
        feed(rig, 24 * day, 24)
    began = time.time()
    with rig.daemon() as daemon:
        print(f"restart to ready after a week's outage: {time.time() - began:.1f} s")
        print(f"catching up: {work_off(rig, daemon, 24 * days - 1)[1]:.0f} MiB at peak")
        first = next(line for line in daemon.log() if line["event"] == "published")
        seconds = datetime.fromisoformat(first["timestamp"]).timestamp() - began
        newest = first["path"] == str(rig.product(24 * days - 1))
        print(f"first published after {seconds:.0f} s; it is the newest hour: {newest}")
    inputs = sum(path.is_file() for path in rig.inbox.rglob("*"))
    hours = len(list(rig.products.rglob("*_profiles_*.nc")))
    ledger = (rig.folder / "state" / "ledger.sqlite").stat().st_size / 1e6
    print(f"{inputs} input files, {hours} hours published, ledger {ledger:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        soak(scratch, int(sys.argv[1]) if sys.argv[1:] else 90)
