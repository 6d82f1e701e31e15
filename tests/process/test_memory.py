"""--memory holds for the whole process, at the least that gives no warning."""

import re
from functools import cache

import numpy as np
import pytest
import scipy.sparse

from driver import until
from namespaces import made_up_cgroup

pytestmark = pytest.mark.heavy  # and the sanitizers need far more than the limits

MIB = 2**20
LEAST_LIMIT = 48  # in MiB; the program's own share is the same from here up


@cache
def noise(rows, columns, dtype=np.float32):
    return np.random.default_rng(0).standard_normal((rows, columns), np.float32).astype(dtype)


def weighted():
    rows = np.abs(noise(1_500_000, 3))
    rows[::9, 2] = 0
    rows[::11, 0] = np.nan
    return rows


def words(rows=40_000):
    """Spread evenly over many columns, so the centres have nearly as many values as the rows."""
    random, each = np.random.default_rng(0), 10
    columns = np.arange(each) * 5000 + random.integers(5000, size=(rows, each))
    parts = random.random(rows * each), columns.ravel(), np.arange(rows + 1) * each
    return scipy.sparse.csr_matrix(parts)


JOBS = {
    "rows": (lambda: noise(2_000_000, 8, np.float16), "-k 40 --metric cosine --init parallel"),
    "centres": (lambda: noise(6000, 256), "-k 1500 --init random --restarts 2 --workers 2"),
    "weighted centres": (
        lambda: np.abs(np.random.default_rng(0).standard_normal((5000, 257))),
        "-k 1000 --init first --weights 257",
    ),
    "candidates": (lambda: noise(8000, 256), "-k 1500 --init parallel"),
    "coreset": (lambda: noise(60_000, 96), "-k 24 --report report.html"),
    "polished": (lambda: words(12_000), "-k 16"),
    "chosen": (weighted, "-k 20 --weights 3 --missing skip --standardize --init plusplus"),
    "manhattan": (
        lambda: noise(2_000_000, 8, np.float16),
        "-k 9 --metric manhattan --sample 1900000",
    ),
    "sparse": (words, "-k 50 --metric cosine --init parallel"),
}


def write(workspace, rows):
    if not scipy.sparse.issparse(rows):
        return workspace.write("rows.npy", rows)
    scipy.sparse.save_npz(workspace.folder / "rows.npz", rows, compressed=False)
    return workspace.folder / "rows.npz"


def capped(limit):
    """The cap counts threads' stacks in full, though they are hardly touched."""
    return ["prlimit", f"--data={limit * MIB}", f"--stack={MIB // 2}"]


@pytest.mark.parametrize("job", JOBS)
def test_an_embedded_fit_keeps_to_its_limit(lloyd, job):
    rows, options = JOBS[job]
    fit = [write(lloyd, rows()), *options.split(), "--max-iter", 3, "--threads", 2]
    expected = lloyd.fit(*fit).bytes()

    squeezed = lloyd.fit(*fit, "--memory", f"{LEAST_LIMIT}M")
    lacking = re.search(r"may have taken (\d+) MiB more memory", squeezed.summary["warnings"][0])
    assert squeezed.bytes() == expected
    least = LEAST_LIMIT + int(lacking[1]) + 2  # the outputs and the loading vary a little
    for limit in (least, 2 * least):
        lloyd.within = capped(limit)
        kept = lloyd.fit(*fit, "--memory", f"{limit}M")
        assert (kept.bytes(), kept.summary["warnings"]) == (expected, [])


def test_predict_keeps_to_its_limit(lloyd):
    path = lloyd.write("rows.npy", noise(2_000_000, 8).astype(np.int16))  # parsed, to 61 MiB
    expected = lloyd.fit(path, "-k", 9, "--init", "first", "--max-iter", 1, "--model", "model")
    lloyd.within = capped(LEAST_LIMIT)
    lloyd.output("predict", "model", path, "--labels", "labels.npy", "--memory", f"{LEAST_LIMIT}M")
    assert np.array_equal(lloyd.result_tables()[1], expected.labels)


def test_a_cgroups_limit_holds_with_no_option(lloyd):
    limit = 200
    rows = np.asfortranarray(noise(600_000, 64))  # 146 MiB, which cannot be mapped as they are
    fit = [lloyd.write("rows.npy", rows), "-k", 32, "--max-iter", 3, "--threads", 2]
    expected = lloyd.fit(*fit).bytes()
    with made_up_cgroup(limit * MIB) as within:
        lloyd.within = [*within, "env", "-C", lloyd.folder, *capped(limit)]
        assert lloyd.fit(*fit).bytes() == expected


def test_parsed_rows_count_and_only_a_cgroup_refuses(lloyd):
    path = lloyd.write("rows.npy", np.asfortranarray(noise(2_000_000, 8)))  # 61 MiB, not mapped
    fit = [path, "-k", 2, "--init", "first", "--max-iter", 1]
    assert "more memory" in lloyd.fit(*fit, "--memory", "64M").summary["warnings"][0]
    for limit, words in ((64, ["too large", "51 MiB"]), (78, ["more memory than the 78 MiB"])):
        with made_up_cgroup(limit * MIB) as within:
            lloyd.within = [*within, "env", "-C", lloyd.folder]
            lloyd.assert_refused("fit", *fit, "--metric", "cosine", words=words)


def test_a_worker_keeps_to_its_limit_with_more_rows_than_that(daemons):
    daemons.start_master()
    daemons.start_worker("ash", "--memory", "64M", threads=2, within=capped(64))
    daemons.wait_for_workers()
    clean = daemons.add_with_clean_fit("rows", noise(1_000_000, 24))  # 92 MiB
    assert daemons.fit("rows").bytes() == clean


def test_step_5_tells_how_far_it_has_come(daemons):
    daemons.start()
    daemons.add("rows", noise(200_000, 2))
    job = daemons.submit("@rows", "-k", 60_000, "--init", "parallel")
    until(
        lambda: daemons.workspace.output("job", "show", job, *daemons.option),
        lambda shown: re.search(r"initialising, [1-5]?\d{1,4} of 60000", shown),
    )
    assert daemons.ask("job", "cancel", job)["state"] == "cancelled"
