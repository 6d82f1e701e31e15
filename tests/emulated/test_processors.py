"""Other processors, under qemu, write the bytes that this one does. `tests/run emulate` runs it."""

import os
import shlex
from contextlib import closing

import numpy as np
import pytest

from driver import BIN, Workspace
from samples import LAYOUTS, overlapping_groups

# By the best kernel that each can run.
EMULATED = {
    "neon": ["qemu-aarch64", "-L", os.environ["ARM64_SYSROOT"], os.environ["ARM64_LLOYD"]],
    "portable": ["qemu-x86_64", "-cpu", "Nehalem", str(BIN / "lloyd")],
    "avx2": ["qemu-x86_64", "-cpu", "Haswell", str(BIN / "lloyd")],
}


@pytest.fixture
def lloyd(tmp_path):
    with closing(Workspace(tmp_path)) as workspace:
        yield workspace


def launcher(lloyd, kernel):
    script = lloyd.write("emulated", f'#!/bin/sh\nexec {shlex.join(EMULATED[kernel])} "$@"\n')
    script.chmod(0o700)
    return script


@pytest.mark.parametrize("kernel", EMULATED)
def test_a_kernel_that_the_processor_lacks_is_refused(lloyd, kernel):
    rows = lloyd.write("rows.npy", overlapping_groups(10, 2))
    done = lloyd.run("fit", rows, "-k", 2, program=launcher(lloyd, kernel), LLOYD_KERNEL="avx512")
    assert done.returncode == 2
    assert f"its best is {kernel}" in done.stderr


@pytest.mark.parametrize("kernel", EMULATED)
@pytest.mark.parametrize("suffix", LAYOUTS.values())
@pytest.mark.parametrize(
    ("count", "columns", "dtype", "init"),
    [
        (9001, 3, np.float32, "plusplus"),
        (4001, 19, np.float64, "parallel"),
        (1501, 70, np.float32, "plusplus"),
        (601, 5, np.float32, "parallel"),
        (601, 390, np.float64, "random"),
    ],
)
def test_same_bytes(lloyd, kernel, suffix, count, columns, dtype, init):
    rows = lloyd.write(f"rows{suffix}", overlapping_groups(count, columns).astype(dtype))
    options = [rows, "-k", 37, "--init", init, "--seed", 11, "--max-iter", 12, "--tol", 0]
    expected = lloyd.fit(*options).bytes()
    assert lloyd.fit(*options, program=launcher(lloyd, kernel)).bytes() == expected
