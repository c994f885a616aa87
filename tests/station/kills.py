"""Killing a daemon at random moments while files come shuffled, late, twice and half-written."""

import os
import random
import signal
import subprocess
import time

from aerostrata.errors import UsageError
from aerostrata.station.overview import take_overview
from tests.station.rig import COMMAND, Rig, assert_same_values, files, read, wait_for


def kill_run(folder, kills, hours, seed=0):
    """Run the experiment, checking as it goes. Return how many kills found work in hand."""
    rng = random.Random(seed)  # noqa: S311
    rig, contents = Rig(folder / "killed", "scan_seconds = 0.5"), files(hours)
    # Each delivery has a time: near the file's own, or much later.
    deliveries = []
    for number, (name, data) in enumerate(contents.items()):
        when = number + (rng.uniform(0, len(contents)) if rng.random() < 0.3 else rng.uniform(0, 6))
        deliveries.append((when, name, data))
        if rng.random() < 0.3:
            deliveries.append((when - rng.uniform(0.1, 5), name, data[: rng.randrange(len(data))]))
        if rng.random() < 0.2:
            deliveries.append((when + rng.uniform(0, 20), f"again/{name}", data))
    deliveries.sort()

    busy = 0
    for kill in range(kills):
        batch = deliveries[len(deliveries) * kill // kills : len(deliveries) * (kill + 1) // kills]
        daemon = subprocess.Popen(
            [COMMAND, "run", rig.path], stderr=subprocess.DEVNULL, start_new_session=True
        )
        for _, name, data in batch:
            rig.put({name: data})
        time.sleep(rng.uniform(0.2, 3.0))
        # Sometimes the worker outlives its parent for a moment.
        (os.killpg if rng.random() < 0.5 else os.kill)(daemon.pid, signal.SIGKILL)
        daemon.wait()
        busy += not _is_idle(rig)
        for product in rig.products.rglob("*.nc"):
            assert read(product)[0]["time"].size

    with rig.daemon():
        time.sleep(1)
        wait_for(lambda: _is_idle(rig) and not time.sleep(1) and _is_idle(rig), 600)
    reference = Rig(folder / "reference").put(contents)
    reference.settle()
    assert_same_values(rig.products, reference.products)
    return busy


def _is_idle(rig):
    try:
        overview = take_overview(rig.config, time.time())
    except UsageError:
        return True
    return not (overview.queued_files or overview.queued_periods)
