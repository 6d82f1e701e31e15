"""Times a peer's reader: peer_reader.py FILE THREADS RUNS

Runs in the peer's own environment, and prints its best time, the rows and its version as JSON.
"""

import json
import sys
import time
from importlib.metadata import version

import pyarrow
import pyarrow.csv
from sklearn.datasets import load_svmlight_file

# pyarrow's default is 1 MiB, and wide files are read faster in larger blocks. Its best counts.
BLOCK_SIZES = [2**20, 2**22, 2**24]


def read(path: str, block_size: int) -> int:
    if path.endswith(".svm"):
        return int(load_svmlight_file(path)[0].shape[0])
    return int(pyarrow.csv.read_csv(path, pyarrow.csv.ReadOptions(block_size=block_size)).num_rows)


def main(path: str, threads: str, runs: str) -> None:
    pyarrow.set_cpu_count(int(threads))
    sparse = path.endswith(".svm")
    seconds = []
    for block_size in ([0] if sparse else BLOCK_SIZES) * int(runs):
        began = time.perf_counter()
        rows = read(path, block_size)
        seconds.append(time.perf_counter() - began)
    peer = version("scikit-learn") if sparse else pyarrow.__version__
    print(json.dumps({"seconds": min(seconds), "rows": rows, "version": peer}))


if __name__ == "__main__":
    main(*sys.argv[1:])
