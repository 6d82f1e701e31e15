"""Made-up rows of any size, written on demand in each format that lloyd reads."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
import scipy.sparse
from sklearn.datasets import dump_svmlight_file

from tables import Table

WORDS_IN_A_ROW = 18
WORDS_FOR_A_COLUMN = 300
TOPICS = 60


@dataclass(frozen=True)
class Size:
    rows: int
    columns: int  # sparse rows have WORDS_FOR_A_COLUMN times as many
    files: int = 20  # in a folder of parts

    @property
    def name(self) -> str:
        return f"{self.rows}x{self.columns}"

    def generator(self) -> np.random.Generator:
        return np.random.default_rng(zlib.crc32(self.name.encode()))


@cache
def dense(size: Size) -> Table:
    """Overlapping groups of unequal sizes and widths, in columns of unequal scales."""
    random = size.generator()
    group = (TOPICS * random.random(size.rows) ** 2).astype(np.int64)
    rows = random.standard_normal((size.rows, size.columns), np.float32)
    rows *= random.uniform(0.5, 2, (TOPICS, 1)).astype(np.float32)[group]
    rows += random.normal(1, 1, (TOPICS, size.columns)).astype(np.float32)[group]
    return rows * random.uniform(1, 4, size.columns).astype(np.float32)


@cache
def sparse(size: Size) -> Table:
    """Unit rows, each with common words and with those of its topic."""
    random, columns = size.generator(), size.columns * WORDS_FOR_A_COLUMN
    words = (columns ** random.random((size.rows, WORDS_IN_A_ROW))).astype(np.int64)
    words[:, ::2] += random.integers(0, columns, TOPICS)[random.integers(0, TOPICS, (size.rows, 1))]
    places = (np.repeat(np.arange(size.rows), WORDS_IN_A_ROW), words.ravel() % columns)
    values = random.uniform(1, 3, (size.rows, WORDS_IN_A_ROW))
    values /= np.linalg.norm(values, axis=1, keepdims=True)
    table = scipy.sparse.csr_matrix((values.ravel().round(4), places), (size.rows, columns))
    return table.astype(np.float32)


def write_npy(convert: Callable[[Table], Table], size: Size, path: Path) -> None:
    with path.open("wb") as file:
        np.save(file, convert(dense(size)))


def write_csv(rows: Table, path: Path, codec: str | None = None, labelled: bool = False) -> None:
    import pyarrow.csv  # the interpreter that has lloyd's package only reads these files

    columns = {f"x{c}": column.astype(np.float64).round(3) for c, column in enumerate(rows.T)}
    if labelled:
        columns["customer_id"] = np.char.add("c-", np.arange(len(rows)).astype(str))
        columns["city"] = np.resize(["Oslo", "Washington, D.C.", "São Paulo"], len(rows))
    with pyarrow.output_stream(path, compression=codec) as file:
        pyarrow.csv.write_csv(pyarrow.table(columns), file)


def write_parts(suffix: str, size: Size, path: Path) -> None:
    path.mkdir(exist_ok=True)
    for number, rows in enumerate(np.array_split(dense(size), size.files)):
        part = path / f"part-{number:05}{suffix}"
        if suffix == ".csv":
            write_csv(rows, part)
        else:
            np.save(part, rows)


def write_vecs(convert: Callable[[Table], Table], size: Size, path: Path) -> None:
    lengths = np.full((size.rows, 1), size.columns, np.int32)
    np.hstack([lengths.view(np.uint8), convert(dense(size)).view(np.uint8)]).tofile(path)


def as_bytes(rows: Table) -> Table:
    return (128 + 4 * rows).clip(0, 255).astype(np.uint8)


def write_libsvm(size: Size, path: Path) -> None:
    table = sparse(size).astype(np.float64)
    table.data = table.data.round(4)
    dump_svmlight_file(table, np.zeros(size.rows), str(path), zero_based=False)


def write_npz(compressed: bool, size: Size, path: Path) -> None:
    with path.open("wb") as file:
        scipy.sparse.save_npz(file, sparse(size), compressed)


def write_onedal_csr(size: Size, path: Path) -> None:
    table = sparse(size)
    lines = (table.indptr + 1, table.indices + 1, table.data.astype(np.float64).round(4))
    path.write_text("".join(",".join(map(str, line.tolist())) + "\n" for line in lines))


WRITERS: dict[str, Callable[[Size, Path], None]] = {
    "rows.npy": partial(write_npy, np.asarray),
    "half.npy": partial(write_npy, lambda rows: rows.astype(np.float16)),
    "by-column.npy": partial(write_npy, np.asfortranarray),
    "weights.npy": partial(write_npy, lambda rows: np.abs(rows[::-1, 0]).astype(np.float64)),
    "npy-parts": partial(write_parts, ".npy"),
    "csv-parts": partial(write_parts, ".csv"),
    "rows.csv": lambda size, path: write_csv(dense(size), path),
    "ids.csv": lambda size, path: write_csv(dense(size), path, labelled=True),
    "rows.csv.gz": lambda size, path: write_csv(dense(size), path, "gzip"),
    "rows.csv.zst": lambda size, path: write_csv(dense(size), path, "zstd"),
    "rows.fvecs": partial(write_vecs, np.asarray),
    "rows.bvecs": partial(write_vecs, as_bytes),
    "words.svm": write_libsvm,
    "words.npz": partial(write_npz, False),
    "deflated.npz": partial(write_npz, True),
    "words.csr": write_onedal_csr,
}


def file_of(size: Size, name: str, workloads: Path) -> Path:
    """Writes it if it is missing."""
    folder = workloads / "formats" / size.name
    path = folder / (f"{name}-{size.files}" if name.endswith("parts") else name)
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        unfinished = folder / f"{path.name}.unfinished"
        WRITERS[name](size, unfinished)
        unfinished.rename(path)
    return path


def in_memory(path: Path) -> Table:
    return scipy.sparse.load_npz(path) if path.suffix == ".npz" else np.load(path)
