"""CPU time to read a folder of Licel files, beside atmospheric-lidar's.

    python tests/benchmarks/bench_licel.py FOLDER

`AEROSTRATA_PEER_PYTHON` names an interpreter that has atmospheric-lidar. Each figure is the best
of three passes, with imports left out and the files in the page cache.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

PASSES = 3


def ours():
    from aerostrata.config import Config
    from aerostrata.readers.files import read_file

    config = Config()

    def read(path):
        assert read_file(path, config).error is None

    return read


def peer():
    from atmospheric_lidar.licel import LicelFile

    return lambda path: LicelFile(str(path), use_id_as_name=True)


def seconds(read, paths):
    def one_pass():
        start = time.process_time()
        for path in paths:
            read(path)
        return time.process_time() - start

    return min(one_pass() for _ in range(PASSES))


def main(folder, who="ours"):
    paths = sorted(path for path in Path(folder).iterdir() if path.is_file())
    if who == "peer":
        print(seconds(peer(), paths))
        return
    own = seconds(ours(), paths)
    print(f"aerostrata: {len(paths)} files in {own:.3f} CPU s")
    if python := os.environ.get("AEROSTRATA_PEER_PYTHON"):
        theirs = float(subprocess.check_output([python, __file__, folder, "peer"]))
        print(f"atmospheric-lidar: {theirs:.3f} CPU s, {theirs / own:.1f} times as long")


if __name__ == "__main__":
    main(*sys.argv[1:])
