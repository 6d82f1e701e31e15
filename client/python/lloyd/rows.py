"""The caller's array, sparse matrix or DataFrame, as rows that lloyd can take.

An array is only borrowed. Its type and order change later, where they must.
"""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .errors import InputError, blame

Data: TypeAlias = Any  # an array or its like, a SciPy sparse matrix or a pandas DataFrame
Matrix: TypeAlias = Any  # an array, or a SciPy CSR matrix

NUMERIC_KINDS = "biuf"
NARROW_TYPES = {"?": "u1", "B": "u1", "b": "i1", "e": "<f2"}  # by dtype.char; only for dense rows
MOST_NAMES_SHOWN = 10


def is_frame(data: Data) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(data, pandas.DataFrame)


def listed(names: Sequence[object]) -> str:
    more = len(names) - MOST_NAMES_SHOWN
    return ", ".join(map(str, names[:MOST_NAMES_SHOWN])) + (f" and {more} more" if more > 0 else "")


def names_of(data: Data) -> tuple[str, ...]:
    """A DataFrame's labels as text, unless they are the 0, 1, 2 that it has by default."""
    labels = list(data.columns) if is_frame(data) else []
    others = [label for label in labels if not isinstance(label, str)]
    if 0 < len(others) < len(labels):
        raise InputError(f"some columns have text for names, and these do not: {listed(others)}")
    names = tuple(map(str, labels))
    return () if others and names == default_names(len(names)) else names


def default_names(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(count)))


def positions(wanted: Sequence[str], offered: Sequence[str]) -> list[int]:
    places = {name: place for place, name in enumerate(offered)}
    if missing := [repr(name) for name in wanted if name not in places]:
        raise InputError(f"the data lacks columns that the model has: {listed(missing)}")
    counts = Counter(offered)
    if repeated := [repr(name) for name in dict.fromkeys(wanted) if counts[name] > 1]:
        raise InputError(f"several columns have the same name: {listed(repeated)}")
    return [places[name] for name in wanted]


def picked(frame: Data, wanted: Sequence[str] | None) -> Data:
    """Goes by name if both sides have names, and else by position, if that is beyond doubt."""
    names, default = names_of(frame), default_names(frame.shape[1])
    if wanted and set(wanted) <= set(default):
        names = names or default
    is_shuffled = (
        frame.columns.inferred_type == "integer" and not frame.columns.is_monotonic_increasing
    )
    if wanted == () and is_shuffled:
        raise InputError(
            f"the columns are in the order {listed(names)}, and the model has no names to find "
            "them by; use sort_index(axis=1), or to_numpy() if that order is right"
        )
    places = positions(wanted or names, names) if names else []
    return frame if places == list(range(len(names))) else frame.iloc[:, places]


def numeric(data: Data, wanted: Sequence[str] | None = None) -> Data:
    """Picks the columns of a model, if `wanted` has its names, and makes masked values NaN."""
    if isinstance(data, np.ma.MaskedArray):
        return np.where(data.mask, np.nan, data.data) if data.mask.any() else data.data
    if not is_frame(data):
        return data
    data = picked(data, wanted)
    if others := [f"{n!r} ({t})" for n, t in data.dtypes.items() if t.kind not in NUMERIC_KINDS]:
        raise InputError(
            f"some columns are not numeric: {listed(others)}; convert them, or leave them out with "
            "select_dtypes('number')"
        )
    return data


def frame_values(frame: Data) -> Matrix:
    if all(isinstance(dtype, np.dtype) for dtype in frame.dtypes):
        return frame.to_numpy(np.result_type(np.bool_, *set(frame.dtypes)))
    if hasattr(frame, "sparse") and all(dtype.fill_value == 0 for dtype in frame.dtypes):
        return frame.sparse.to_coo()
    return frame.to_numpy(np.float64, na_value=np.nan)


@cache
def stored_type(dtype: np.dtype[Any], sparse: bool) -> np.dtype[Any]:
    """The narrowest that lloyd has for such values."""
    if dtype.char in NARROW_TYPES and not sparse:
        return np.dtype(NARROW_TYPES[dtype.char])
    return np.dtype("<f4" if np.can_cast(dtype, np.float32) else "<f8")


def for_c(array: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """Aligned and row after row. It is the array itself, if that is so already."""
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.aligned else array.copy()


def is_whole_csr(matrix: Matrix, dtype: np.dtype[Any]) -> bool:
    """Of that type, and with arrays that end together. What lies between is not checked."""
    if type(matrix) is not scipy.sparse.csr_matrix or matrix.data.dtype != dtype:
        return False
    offsets = matrix.indptr
    if len(offsets) != matrix.shape[0] + 1 or offsets[0]:
        return False
    return int(offsets[-1]) == len(matrix.indices) == len(matrix.data)


def check_places(matrix: Matrix) -> None:
    """SciPy builds CSR or CSC from any offsets and indices, and then follows them blindly."""
    if matrix.format not in {"csr", "csc"} or matrix.ndim != 2:
        return
    line, step = ("row", 1) if matrix.format == "csr" else ("column", -1)
    (count, limit), offsets = matrix.shape[::step], matrix.indptr
    stored = min(len(matrix.indices), len(matrix.data))
    if len(offsets) != count + 1 or offsets[0] or offsets[-1] > stored:
        raise InputError("the sizes of the sparse matrix's arrays disagree")
    if (descends := offsets[1:] < offsets[:-1]).any():
        raise InputError(f"the offsets of {line} {descends.argmax()} descend")
    indices = matrix.indices[: offsets[-1]]
    if len(indices) and not 0 <= indices.min() <= indices.max() < limit:
        place = offsets.searchsorted(((indices < 0) | (indices >= limit)).argmax(), "right") - 1
        raise InputError(f"the indices of {line} {place} must be from 0 to {limit - 1}")


def is_in_order(matrix: Matrix) -> bool:
    """A matrix's own flag goes stale, and a new matrix takes longer than a small job."""
    offsets, indices = matrix.indptr, matrix.indices
    ascends = np.empty(len(indices) + 1, bool)
    np.greater(indices[1:], indices[:-1], out=ascends[1:-1])
    ascends[offsets] = True
    return bool(ascends.all())


def canonical(matrix: Matrix, dtype: np.dtype[Any]) -> Matrix:
    """CSR with ascending indices. SciPy would sort the caller's own matrix."""
    check_places(matrix)
    if is_whole_csr(matrix, dtype) and is_in_order(matrix):
        return matrix
    matrix = scipy.sparse.csr_matrix(matrix, dtype=dtype)  # and a new one checks its order anew
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def as_sparse(matrix: Matrix) -> Matrix:
    """Several times quicker than SciPy's own way, which goes through coordinates."""
    if scipy.sparse.issparse(matrix):
        return matrix
    rows, columns = matrix.shape
    places = np.flatnonzero(matrix != 0)
    offsets = places.searchsorted(np.arange(rows + 1) * columns)
    return scipy.sparse.csr_matrix((matrix.take(places), places % columns, offsets), matrix.shape)


def checked_weights(weights: ArrayLike, rows: int) -> NDArray[np.float64]:
    values = np.asarray(numeric(weights), "<f8")
    if values.shape not in {(), (rows,)}:
        raise InputError(f"there are {rows} rows, but the weights have the shape {values.shape}")
    values = for_c(np.broadcast_to(values, rows), "<f8")
    if not (sound := np.isfinite(values) & (values >= 0)).all():
        row = int(sound.argmin())
        raise blame(f"a weight must be finite and not negative, not {values[row]}", row, None, ())
    return values


class Rows:
    """With `unchecked`, sparse values may need canonical() yet."""

    def __init__(
        self,
        data: Data,
        weights: ArrayLike | None = None,
        wanted: Sequence[str] | None = None,
        unchecked: bool = False,
    ) -> None:
        self.names: tuple[str, ...] = ()
        values = data
        self.sparse: bool = type(data) is scipy.sparse.csr_matrix
        if not self.sparse and type(data) is not np.ndarray:
            values = data = numeric(data, wanted)
            if is_frame(data):
                self.names, values = names_of(data), frame_values(data)
            self.sparse = bool(scipy.sparse.issparse(values))
            values = values if self.sparse else np.asarray(values)
        shape, dtype = values.shape, values.dtype
        if not shape:
            raise InputError(f"expected an array or its like, not a {type(data).__name__}")
        if len(shape) != 2 or 0 in shape:
            raise InputError(f"the data must be rows x columns, not of the shape {shape}")
        if dtype.kind not in NUMERIC_KINDS:
            raise InputError(f"the data must be real numbers, not of the type {dtype}")
        self.dtype = stored_type(dtype, self.sparse)
        if self.sparse and not (unchecked and is_whole_csr(values, self.dtype)):
            values = canonical(values, self.dtype)
        self.values: Matrix = values
        self.count: int = shape[0]
        self.columns: int = shape[1]
        self.weights = None if weights is None else checked_weights(weights, self.count)

    def cut(self, most_bytes: int, multiple: int = 1) -> Iterator[slice]:
        """Into equal ranges, whose number is a multiple of so many if there are enough rows."""
        size = self.values.nnz * 4 + self.count * 8 if self.sparse else 0
        size += self.values.size * self.dtype.itemsize
        pieces = min(self.count, (size // (most_bytes * multiple) + 1) * multiple)
        for piece in range(pieces):
            yield slice(piece * self.count // pieces, (piece + 1) * self.count // pieces)

    def block(self, rows: slice) -> Matrix:
        values = self.values[rows]
        return values if self.sparse else np.ascontiguousarray(values, self.dtype)
