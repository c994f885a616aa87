"""The long fault run: the daemon is killed again and again while simulated files come in disorder.

python -m tests.benchmarks.bench_kills [KILLS]
"""

import logging
import sys
import tempfile
from pathlib import Path

from aerostrata.station.logs import configure_logging
from tests.station.kills import kill_run

if __name__ == "__main__":
    configure_logging(logging.ERROR)
    kills = int(sys.argv[1]) if sys.argv[1:] else 200
    with tempfile.TemporaryDirectory() as scratch:
        busy = kill_run(Path(scratch), kills, hours=72)
    print(f"{kills} kills, {busy} with work in hand; every product equals the one-shot run's")
