"""Tables on disk: dense ones as .npy, sparse ones as 1-based LIBSVM."""

from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

Table: TypeAlias = Any  # a NumPy array or a SciPy CSR matrix; SciPy ships no types


def is_sparse(table: Table) -> bool:
    return bool(scipy.sparse.issparse(table))


def write_table(path: Path, table: Table) -> None:
    """An interrupted write leaves nothing that a later run would take for the table."""
    unfinished = path.with_suffix(".unfinished")
    with unfinished.open("wb") as file:
        if is_sparse(table):
            dump_svmlight_file(table, np.zeros(table.shape[0]), file, zero_based=False)
        else:
            np.save(file, np.ascontiguousarray(table))
    unfinished.rename(path)


def read_table(path: Path) -> Table:
    if path.suffix == ".npy":
        return np.load(path)
    table, _ = load_svmlight_file(str(path), dtype=np.float32, zero_based=False)
    return with_narrow_indices(table)


def with_narrow_indices(table: Table) -> Table:
    """scikit-learn's k-means refuses the 64-bit ones that its own reader returns."""
    table.indices = table.indices.astype(np.int32)
    table.indptr = table.indptr.astype(np.int32)
    return table
