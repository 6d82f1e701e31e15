"""--sample, and all the fitting options on odd rows and on daemons."""

import signal

import numpy as np
import pytest

from driver import assert_mentions
from reference import assert_labels_and_cost
from samples import LAYOUTS, ROWS, column

OPTIONS = [
    ["--metric", "cosine"],
    ["--metric", "manhattan"],
    ["--metric", "chebyshev"],
    ["--standardize"],
    ["--standardize", "--metric", "cosine"],
    ["--sample", 300],
    ["--restarts", 3],
    ["--init", "random", "--refine"],
]

layouts = pytest.mark.parametrize("suffix", LAYOUTS.values(), ids=LAYOUTS)


@layouts
def test_a_sample_trains_and_every_row_is_labelled(lloyd, suffix):
    data = lloyd.write(f"rows{suffix}", ROWS)
    options = [data, "--sample", 200, "--seed", 7]
    drawn = lloyd.fit(*options, "-k", 200, "--init", "first", "--max-iter", 0).centroids
    assert len(set(map(tuple, drawn)) & set(map(tuple, ROWS))) == 200
    fit = lloyd.fit(*options, "-k", 6)
    alone = lloyd.fit(lloyd.write(f"drawn{suffix}", drawn), "-k", 6, "--seed", 7)
    assert fit.centroids.tobytes() == alone.centroids.tobytes()
    assert_labels_and_cost(fit, ROWS, fit.centroids)
    assert fit.summary["sizes"] == np.bincount(fit.labels).tolist()


def test_a_sample_is_even_over_the_parts_and_follows_the_seed(lloyd):
    for number, part in enumerate(np.split(column(*range(4000)), [100, 1000])):
        lloyd.write(f"parts/{number}.npy", part)
    options = ["parts", "--sample", 400, "-k", 400, "--init", "first", "--max-iter", 0]
    drawn = [lloyd.fit(*options, "--workers", 3, "--seed", seed).centroids for seed in range(5)]
    assert len({rows.tobytes() for rows in drawn}) == 5
    counts = np.histogram(drawn, 10, (0, 4000))[0]
    assert np.sum((counts - 200) ** 2 / 200) < 27.9  # chi-squared's 99.9th percentile


def test_a_sample_of_all_rows_changes_nothing(lloyd):
    fit = [lloyd.write("rows.npy", ROWS), "-k", 6]
    assert lloyd.fit(*fit, "--sample", 10**9).bytes() == lloyd.fit(*fit).bytes()
    lloyd.assert_refused("fit", *fit, "--sample", 5, words=["k is 6", "--sample"])


def test_a_sample_with_too_few_distinct_rows_is_blamed(lloyd):
    data = lloyd.write("rows.npy", column(*[0] * 1000, 1, 2, 3))
    assert_mentions(*lloyd.fit(data, "-k", 4, "--sample", 4).summary["warnings"], ["the sample"])


@pytest.mark.parametrize("options", [[], *OPTIONS], ids=str)
def test_as_many_clusters_as_rows_cost_nothing(lloyd, options):
    fit = lloyd.fit(lloyd.write("rows.npy", ROWS[:20]), "-k", 20, *options)
    assert (fit.cost, fit.summary["sizes"]) == (0, [1] * 20)


@pytest.mark.parametrize("options", [[], *OPTIONS], ids=str)
def test_k_beyond_the_distinct_rows_gives_a_cluster_for_each(lloyd, options):
    fit = lloyd.fit(lloyd.write("rows.npy", ROWS[np.arange(30) % 3]), "-k", 7, *options)
    assert (fit.cost, fit.summary["sizes"]) == (0, [10] * 3)


@pytest.mark.parametrize("options", [["--sample", 2], *OPTIONS], ids=str)
def test_a_worker_may_have_no_rows_to_train_on(lloyd, options):
    gaps = np.full((3000, ROWS.shape[1]), np.nan)
    for number, part in enumerate([gaps, ROWS[:1500], gaps, ROWS[1500:], gaps]):
        lloyd.write(f"parts/{number}.npy", part)
    fit = lloyd.fit("parts", "-k", 2, "--missing", "skip", "--workers", 5, *options)
    fit.labels = fit.labels[fit.labels >= 0]
    assert fit.bytes() == lloyd.fit(lloyd.write("rows.npy", ROWS), "-k", 2, *options).bytes()


@layouts
def test_daemons_give_the_same_bytes_even_after_a_restart(cluster, suffix):
    """The labels are worked out again, from what the master has stored of the view."""
    lloyd, random = cluster.workspace, np.random.default_rng(0)
    rows = np.where(random.random(ROWS.shape) < 0.01, np.nan, ROWS)
    weights = ["--weights-file", lloyd.write("weights.npy", random.random(len(rows)).round(1))]
    path = cluster.add("plain", rows, "--missing", "mean", suffix=suffix)
    cluster.add("weighted", rows, *weights, "--missing", "skip", suffix=suffix)
    readings = {"@plain": ["--missing", "mean"], "@weighted": [*weights, "--missing", "skip"]}

    expected = {}
    for name, reading in readings.items():
        for options in [[], *OPTIONS]:
            fit = ["-k", 5, "--max-iter", 8, *options]
            expected[cluster.submit(name, *fit)] = lloyd.fit(path, *reading, *fit).bytes()
    assert {job: cluster.result(job).bytes() for job in expected} == expected
    cluster.stop_master(signal.SIGKILL)
    cluster.start_master()
    assert {job: cluster.result(job).bytes() for job in expected} == expected


@pytest.mark.parametrize(
    ("options", "orders"),
    [
        ([], ["coreset"]),
        (["--init", "random", "--restarts", 1000], ["step1_local"] * 6),
        (["--sample", 500, "--restarts", 1000], ["coreset"] * 6),
    ],
    ids=["refinement", "restarts", "both"],
)
def test_a_stopped_job_has_a_whole_result_and_says_so(daemons, gate, options, orders):
    daemons.add("rows", ROWS)
    gate.expect(*orders)
    job = daemons.submit("@rows", "-k", 9, *options)
    with gate.held():
        daemons.ask("job", "stop", job)
    result = daemons.result(job)
    assert len(result.centroids) == 9
    assert_labels_and_cost(result, ROWS, result.centroids)
    assert_mentions(*result.summary["warnings"], ["stopped"])
