"""A benchmark case: a table, and the centres that every contender starts from."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from results import Shape
from tables import Table, is_sparse, read_table, write_table


@dataclass(frozen=True)
class Case:
    file: str
    k: int
    recipe: Callable[[], Table]
    iterations: int = 25

    @property
    def name(self) -> str:
        return f"{Path(self.file).stem}.k{self.k}"

    @property
    def aliases(self) -> set[str]:
        return {self.name, Path(self.file).stem}


@dataclass(frozen=True)
class Problem:
    """A case whose files exist."""

    data: Path
    start: Path
    shape: Shape


def distinct_rows(table: Table, k: int) -> Table:
    rows = table.shape[0]
    sample = table[np.random.default_rng(k).choice(rows, min(4 * k, rows), replace=False)]
    if is_sparse(sample):
        sample = sample.toarray()
    _, firsts = np.unique(sample, axis=0, return_index=True)
    if len(firsts) < k:
        raise ValueError(f"the sample has {len(firsts)} distinct rows, and k is {k}")
    return sample[np.sort(firsts)[:k]]


def prepare(case: Case, folder: Path) -> Problem:
    """Writes what is missing. Reading the table back also puts it in the page cache."""
    folder.mkdir(parents=True, exist_ok=True)
    data, start = folder / case.file, folder / f"{case.name}.start.npy"
    if not data.exists():
        write_table(data, case.recipe())
    table = read_table(data)
    if not start.exists():
        write_table(start, distinct_rows(table, case.k))
    shape = Shape(
        rows=table.shape[0],
        columns=table.shape[1],
        values=table.size,
        kind="sparse" if is_sparse(table) else table.dtype.name,
        k=case.k,
        iterations=case.iterations,
    )
    return Problem(data, start, shape)
