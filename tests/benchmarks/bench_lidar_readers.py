"""Time and memory of each lidar reader on a made-up file of the usual size, and ten times that.

    python -m tests.benchmarks.bench_lidar_readers

Memory is the peak that Python and numpy allocate, beside the file's own bytes.
"""

import time
import tracemalloc

from tests.readers.lidar.made import WRITERS, read

#: Records and gates.
USUAL = {
    "licel": (60, 4000),
    "vaisala_cl": (240, 770),
    "chm15k": (240, 1024),
    "cl61": (60, 3276),
    "eprofile_l2": (288, 511),
    "pollyxt_series": (120, 3000),
    "earlinet": (24, 500),
    "elpp": (24, 1000),
    "scc_raw": (60, 4000),
    "minimpl": (288, 664),
    "profiles_netcdf": (144, 200),
    "profiles_table": (144, 200),
}


def cost(name, records, gates):
    content = WRITERS[name](records, gates)
    durations = []
    for _ in range(3):
        start = time.process_time()
        contents = read(content)
        durations.append(time.process_time() - start)
    assert (contents.format, contents.error) == (name, None)
    tracemalloc.start()
    read(content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(durations) * 1e3, peak / 2**20


def main():
    print(f"{'format':16}{'ms':>8}{'x10':>8}{'ratio':>7}{'MiB':>8}{'x10':>8}{'ratio':>7}")
    for name, (records, gates) in USUAL.items():
        pairs = zip(cost(name, records, gates), cost(name, 10 * records, gates), strict=True)
        print(f"{name:16}" + "".join(f"{a:8.1f}{b:8.1f}{b / a:7.1f}" for a, b in pairs))


if __name__ == "__main__":
    main()
