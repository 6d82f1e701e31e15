"""Rows as users' programs save them."""

import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import scipy.sparse


def npy(rows):
    file = io.BytesIO()
    np.save(file, rows)
    return file.getvalue()


def vecs(rows, dtype):
    return b"".join(np.int32(len(row)).tobytes() + row.astype(dtype).tobytes() for row in rows)


def npz(rows, layout="csr", **options):
    file = io.BytesIO()
    matrix = rows if scipy.sparse.issparse(rows) else scipy.sparse.csr_matrix(rows)
    scipy.sparse.save_npz(file, matrix.asformat(layout), **options)
    return file.getvalue()


def onedal(rows):
    matrix = scipy.sparse.csr_matrix(rows)
    lines = (matrix.indptr + 1, matrix.indices + 1, matrix.data)
    return "".join(",".join(map(str, line)) + ",\n" for line in lines).encode()


def csv(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows).encode()


def zipped(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def zstd(content):
    """Python has no module for it. This is one frame, with one block that is stored as it is."""
    return b"\x28\xb5\x2f\xfd\x00\x58" + (len(content) << 3 | 1).to_bytes(3, "little") + content


PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd}
