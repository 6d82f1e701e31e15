"""Matrices as the tables of table.proto, and back."""

from typing import Any, TypeAlias

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike, NDArray

from . import messages
from .messages import Message
from .rows import Matrix, for_c

Body: TypeAlias = list[bytes | memoryview]  # a serialized message, in pieces

LENGTH_DELIMITED = 2  # protobuf's wire type
# table.proto and NumPy have the same names for them.
VALUE_TYPES = {
    np.dtype(kind.name.lower()): kind.number
    for kind in messages.Shape.DESCRIPTOR.fields_by_name["type"].enum_type.values
}
DTYPES = {number: dtype for dtype, number in VALUE_TYPES.items()}


def shape_of(
    matrix: Matrix, has_weights: bool = False, dtype: np.dtype[Any] | None = None
) -> Message:
    return messages.Shape(
        type=VALUE_TYPES[matrix.dtype if dtype is None else dtype],
        rows=matrix.shape[0],
        columns=matrix.shape[1],
        sparse=scipy.sparse.issparse(matrix),
        has_weights=has_weights,
    )


def csr_arrays(matrix: Matrix) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Its values, offsets and indices, borrowed where they are as lloyd has them."""
    indices = matrix.indices
    if indices.dtype != np.int32:  # any that does not fit must stay out of range
        indices = indices.clip(-1, 2**31 - 1)
    return matrix.data, matrix.indptr.astype("<u8"), for_c(indices, "<i4")


def varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def pack(matrix: Matrix, weights: ArrayLike | None = None) -> Body:
    """The pieces borrow the arrays. Through protobuf, each would be copied three times."""
    table = messages.Table(shape=shape_of(matrix, weights is not None))
    arrays = {"values": matrix, "weights": weights}
    if table.shape.sparse:
        arrays["values"], arrays["row_offsets"], arrays["column_indices"] = csr_arrays(matrix)
    body: Body = [table.SerializeToString()]
    for name, array in arrays.items():
        if array is not None:
            field = table.DESCRIPTOR.fields_by_name[name].number
            content = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
            prefix = varint(field << 3 | LENGTH_DELIMITED) + varint(len(content))
            body += [prefix, content]
    return body


def message_of(matrix: Matrix) -> Message:
    return messages.Table.FromString(b"".join(pack(matrix)))


def unpack(table: Message) -> Matrix:
    size = table.shape.rows, table.shape.columns
    values = np.frombuffer(table.values, DTYPES[table.shape.type]).copy()
    if not table.shape.sparse:
        return values.reshape(size)
    offsets = np.frombuffer(table.row_offsets, "<i8")
    indices = np.frombuffer(table.column_indices, "<i4").copy()
    matrix = scipy.sparse.csr_matrix((values, indices, offsets - offsets[0]), size)
    matrix.check_format()  # it may be from a file, and SciPy's routines trust the indices
    return matrix
