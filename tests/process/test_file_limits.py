"""Input past a stated limit is refused before it costs much memory."""

import bz2
import gzip
import resource
import subprocess

import numpy as np
import pytest

import saved
from driver import HANG_SECONDS, assert_mentions, command, environment

pytestmark = pytest.mark.heavy  # and the sanitizers need more address space than the cap

MIB = 2**20
CAP = 512 * MIB
ROWS = np.ones((2, 2))


def claiming(shape, rows=ROWS):
    content, old = saved.npy(rows), str(rows.shape).encode() + b", }"
    new = str(shape).encode() + b", }"
    return content.replace(old.ljust(len(new)), new)


def matrix(layout, shape, **arrays):
    members = {**arrays, "format": layout, "shape": shape, "data": [1.0]}
    return saved.zipped(
        **{
            f"{name}.npy": value if isinstance(value, bytes) else saved.npy(np.array(value))
            for name, value in members.items()
        }
    )


HUGE_VECTOR = claiming((2**40,), np.ones(1, int))
FILES = {
    "line.csv": (lambda: b"1,2\n" * 99 + b"x" * (64 * MIB), ["line 100", "64 MiB"]),
    "quote.csv": (
        lambda: b"a,1\n" * 99 + b'"' + (b"b" * 1021 + b",2\n") * 2**16,
        ["line 100", "quote"],
    ),
    "columns.csv": (lambda: b"1," * MIB + b"1\n", ["line 1", "1048576 columns"]),
    "index.svm": (lambda: b"0 1:1\n0 134217729:1\n", ["line 2", "limit"]),
    "rows.npy": (lambda: claiming((2**40, 2)), ["cut off"]),
    "wide.npy.gz": (lambda: gzip.compress(claiming((2, 2**27))), ["cut off"]),
    "wider.npy": (lambda: claiming((1, 2**27 + 1)), ["columns"]),
    "header.npy": (lambda: b"\x93NUMPY\2\0\xff\xff\xff\xff{", ["header"]),
    "wide.fvecs.gz": (lambda: gzip.compress(np.int32([2**27, 0]).tobytes()), ["cut off"]),
    "vector.npz": (lambda: matrix("csr", [1, 1], indices=HUGE_VECTOR), ["cut off"]),
    "rows.npz": (lambda: matrix("coo", [2**31, 1], row=[0], col=[0]), ["claims"]),
    "rows.bz2": (lambda: bz2.compress(b"0\n" * MIB) * 5000, ["expands"]),
    "blanks.bz2": (lambda: bz2.compress(b"\n" * MIB) * 5000, ["expands"]),
}


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))


@pytest.mark.parametrize("name", FILES)
def test_past_a_limit(lloyd, name):
    content, words = FILES[name]
    done = subprocess.run(
        command("lloyd", "fit", lloyd.write(name, content()), "-k", 1, "--threads", 2),
        env=environment(),
        preexec_fn=cap_memory,
        capture_output=True,
        text=True,
        timeout=HANG_SECONDS,
    )
    assert done.returncode == 2, done.stderr
    assert_mentions(done.stderr, [name, *words])
