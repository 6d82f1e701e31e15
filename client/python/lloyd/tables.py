"""Matrices as the tables of table.proto, and back."""

from typing import TypeAlias

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike

from . import messages
from .messages import Message
from .rows import Matrix

Body: TypeAlias = list[memoryview]  # a serialized message, in pieces

LENGTH_DELIMITED = 2  # protobuf's wire type


def dtype_of(shape: Message) -> str:
    """table.proto and NumPy have the same names for them."""
    return messages.name_in(shape, "type")


def shape_of(matrix: Matrix, has_weights: bool = False) -> Message:
    return messages.Shape(
        type=matrix.dtype.name.upper(),
        rows=matrix.shape[0],
        columns=matrix.shape[1],
        sparse=scipy.sparse.issparse(matrix),
        has_weights=has_weights,
    )


def varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def pack(matrix: Matrix, weights: ArrayLike | None = None) -> Body:
    """The pieces borrow the arrays. Through protobuf, each would be copied three times."""
    table = messages.Table(shape=shape_of(matrix, weights is not None))
    arrays = {"values": matrix.data if table.shape.sparse else matrix, "weights": weights}
    if table.shape.sparse:
        arrays["row_offsets"] = matrix.indptr.astype("<u8")
        arrays["column_indices"] = matrix.indices.astype("<u4")
    body = [memoryview(table.SerializeToString())]
    for name, array in arrays.items():
        if array is not None:
            field = table.DESCRIPTOR.fields_by_name[name].number
            content = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
            prefix = varint(field << 3 | LENGTH_DELIMITED) + varint(len(content))
            body += [memoryview(prefix), content]
    return body


def message_of(matrix: Matrix) -> Message:
    return messages.Table.FromString(b"".join(pack(matrix)))


def unpack(table: Message) -> Matrix:
    size = table.shape.rows, table.shape.columns
    values = np.frombuffer(table.values, dtype_of(table.shape)).copy()
    if not table.shape.sparse:
        return values.reshape(size)
    offsets = np.frombuffer(table.row_offsets, "<i8")
    indices = np.frombuffer(table.column_indices, "<i4").copy()
    matrix = scipy.sparse.csr_matrix((values, indices, offsets - offsets[0]), size)
    matrix.check_format()  # it may be from a file, and SciPy's routines trust the indices
    return matrix
