"""The `files` section: reading text against pyarrow and scikit-learn, and the memory it takes.

lloyd's time is the `load` of a fit that does nothing else, by its own clock. A peer's is its read
call alone. The files are in the page cache. Peak memory is that of a whole process
which reads the rows and then refuses to fit them.
"""

import gzip
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from contenders import output_of
from results import MEGABYTE, Figure

THREADS = 2
ROWS_AT_ONCE = 1000
MORE_CLUSTERS_THAN_ROWS = 2_000_001
SHORT, EXACT = "%.4f", "%.17g"
CITIES = ["Lisbon", "Rio de Janeiro", '"Washington, D.C."', "Oslo", "São Paulo"]
ID_BYTES = len("c-00000000")


@dataclass(frozen=True)
class Sample:
    file: str
    write: Callable[[TextIO], None]
    table_bytes: int

    @property
    def peer(self) -> tuple[str, str]:
        """With the target for lloyd's speed over its own."""
        return ("scikit-learn", "5") if self.file.endswith(".svm") else ("pyarrow", "1.5")


def blocks(rows: int, columns: int) -> Iterator[Any]:
    generator = np.random.default_rng(0)
    for _ in range(rows // ROWS_AT_ONCE):
        yield generator.normal(size=(ROWS_AT_ONCE, columns))


def write_csv(rows: int, columns: int, number: str, labelled: bool, file: TextIO) -> None:
    names = ["customer_id", "city"] * labelled + [f"x{column}" for column in range(columns)]
    print(*names, sep=",", file=file)
    numbers = ",".join([number] * columns)
    for count, row in enumerate(row for block in blocks(rows, columns) for row in block.tolist()):
        labels = f'"c-{count:08}",{CITIES[count % len(CITIES)]},' if labelled else ""
        print(labels + numbers % tuple(row), file=file)


def write_libsvm(rows: int, entries: int, number: str, file: TextIO) -> None:
    generator = np.random.default_rng(1)
    pair = f"%d:{number}"
    for block in blocks(rows, entries):
        indices = generator.integers(1, 2000, block.shape).cumsum(axis=1)
        for row in zip(indices.tolist(), np.abs(block).tolist(), strict=True):
            print(0, *(pair % entry for entry in zip(*row, strict=True)), file=file)


def csv(name: str, rows: int, columns: int, number: str, labelled: bool = False) -> Sample:
    row_bytes = 8 * columns + (8 + ID_BYTES) * labelled
    return Sample(name, partial(write_csv, rows, columns, number, labelled), rows * row_bytes)


def libsvm(name: str, rows: int, entries: int, number: str) -> Sample:
    return Sample(name, partial(write_libsvm, rows, entries, number), rows * (12 * entries + 8))


SAMPLES = [
    csv("narrow-short.csv", 2_000_000, 8, SHORT),
    csv("narrow-exact.csv", 1_000_000, 8, EXACT),
    csv("wide-short.csv", 20_000, 768, SHORT),
    csv("wide-exact.csv", 10_000, 768, EXACT),
    csv("ids-and-text.csv", 1_500_000, 8, SHORT, labelled=True),
    libsvm("short.svm", 200_000, 50, SHORT),
    libsvm("exact.svm", 100_000, 50, EXACT),
]


def prepare(sample: Sample, folder: Path) -> Path:
    path, unfinished = folder / sample.file, folder / f"{sample.file}.unfinished"
    if not path.exists():
        with unfinished.open("w", encoding="utf-8") as file:
            sample.write(file)
        unfinished.rename(path)
    return path


def load(lloyd: Path, data: Path) -> Any:
    options = ["-k", "1", "--init", "first", "--max-iter", "0", "--threads", str(THREADS), "--json"]
    return json.loads(output_of([str(lloyd), "fit", str(data), *options]))


def peak_bytes(lloyd: Path, data: Path, piped: bool = False) -> int:
    """Through GNU time, since the peak of a child of this process would include this one's."""
    options = ["-k", str(MORE_CLUSTERS_THAN_ROWS), "--threads", str(THREADS)]
    command = ["time", "-f", "%M", str(lloyd), "fit", "-" if piped else str(data), *options]
    done = subprocess.run(command, input=data.read_bytes() if piped else b"", capture_output=True)
    if not re.search(rb"\d+ rows", done.stderr):
        raise RuntimeError(f"lloyd did not count the rows of {data}: {done.stderr!r}")
    return 1024 * int(done.stderr.split()[-1])


def memory_figure(what: str, sample: Sample, peak: int) -> Figure:
    what = f"{what}: peak memory over the table's {sample.table_bytes / MEGABYTE:.0f} MB"
    return Figure(what=what, value=peak / sample.table_bytes, unit="x", target="near 1")


def compare(lloyd: Path, python: Path, sample: Sample, path: Path, runs: int) -> Iterator[Figure]:
    peer, target = sample.peer
    script = Path(__file__).with_name("peer_reader.py")
    theirs = json.loads(output_of([str(word) for word in (python, script, path, THREADS, runs)]))
    summaries = [load(lloyd, path) for _ in range(runs)]
    if summaries[0]["rows"] != theirs["rows"]:
        raise RuntimeError(f"{path}: lloyd and {peer} read different numbers of rows")
    seconds = min(summary["seconds"]["load"] for summary in summaries)
    speed = path.stat().st_size / MEGABYTE / seconds
    yield Figure(what=f"{sample.file}: read", value=round(speed), unit="MB/s", target="")
    what = f"{sample.file}: against {peer} {theirs['version']}"
    yield Figure(what=what, value=theirs["seconds"] / seconds, unit="x", target=f"over {target}")
    yield memory_figure(sample.file, sample, peak_bytes(lloyd, path))


def measure(lloyd: Path, runs: int) -> Iterator[Figure]:
    folder = Path(os.environ["LLOYD_BENCH_DATA"]) / "files"
    folder.mkdir(parents=True, exist_ok=True)
    python = Path(os.environ["LLOYD_BENCH_PEERS"]) / "main/bin/python"
    for sample in SAMPLES:
        yield from compare(lloyd, python, sample, prepare(sample, folder), runs)

    sample = SAMPLES[0]
    plain = folder / sample.file
    yield memory_figure(f"{sample.file}, piped", sample, peak_bytes(lloyd, plain, piped=True))
    with tempfile.NamedTemporaryFile(dir=folder) as packed:
        with plain.open("rb") as text, gzip.open(packed.name, "wb", compresslevel=1) as file:
            shutil.copyfileobj(text, file)
        yield memory_figure(f"{sample.file}, gzipped", sample, peak_bytes(lloyd, Path(packed.name)))
