"""How the work is divided or sped up changes no bit of the result."""

import numpy as np
import pytest

from samples import INITS, LAYOUTS, overlapping_groups

SETTINGS = [
    ["--workers", 2, "--threads", 2],
    ["--workers", 5, "--threads", 1],
    ["--threads", 3],
    ["--memory", "1K"],
    ["--memory", "1M"],
]


def with_outlier(rows):
    rows[len(rows) // 2] *= 1e9
    return rows


TABLES = {
    "narrow": overlapping_groups(9001, 3),
    "wide": overlapping_groups(1501, 70),
    "ties": np.ceil(np.abs(overlapping_groups(4001, 9))),
    "outlier": with_outlier(overlapping_groups(4001, 19)),
}


@pytest.mark.parametrize("suffix", LAYOUTS.values())
@pytest.mark.parametrize(("table", "init"), list(zip(TABLES, INITS[::-1], strict=True)))
def test_workers_threads_memory_kernels_and_files(lloyd, table, init, suffix):
    rows = TABLES[table]
    options = ["-k", 37, "--init", init, "--seed", 11, "--max-iter", 12, "--tol", 0]
    whole = lloyd.write(f"rows{suffix}", rows)
    expected = lloyd.fit(whole, *options, "--workers", 1, "--threads", 1).bytes()

    for setting in SETTINGS:
        assert lloyd.fit(whole, *options, *setting).bytes() == expected, setting
    assert lloyd.fit(whole, *options, LLOYD_KERNEL="portable").bytes() == expected

    pieces = np.split(rows, [1, 18, len(rows) // 3])
    parts = [lloyd.write(f"part{number}{suffix}", piece) for number, piece in enumerate(pieces)]
    assert lloyd.fit(*parts, *options, "--workers", 3).bytes() == expected


def test_text_and_binary_files(lloyd):
    rows = TABLES["narrow"]
    text = "".join(",".join(map(repr, row)) + "\n" for row in rows.tolist())
    files = lloyd.write("rows.csv", text), lloyd.write("rows.npy", rows)
    from_text, from_binary = (lloyd.fit(file, "-k", 5).bytes() for file in files)
    assert from_text == from_binary


@pytest.mark.parametrize("init", INITS)
def test_dense_and_sparse_costs_agree(lloyd, init):
    dense, sparse = (
        lloyd.fit(
            lloyd.write(f"rows{suffix}", TABLES["wide"]), "-k", 20, "--init", init, "--tol", 0
        )
        for suffix in LAYOUTS.values()
    )
    assert sparse.cost == pytest.approx(dense.cost, rel=1e-9)
