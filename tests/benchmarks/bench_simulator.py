"""CPU time and size of two days of the demo's files."""

import time

from aerostrata.simulate.demo import demo_files
from aerostrata.times import DAY

START = 1_743_465_600

if __name__ == "__main__":
    before = time.process_time()
    sizes = [len(content) for _, content in demo_files(START, START + 2 * DAY)]
    seconds = time.process_time() - before
    print(f"{len(sizes)} files, {sum(sizes) / 1e6:.0f} MB, {seconds:.1f} CPU s")
