"""Row weights, in the update, the cost and each way to start."""

import numpy as np
import pytest

from reference import COSTS, assert_close, assert_labels_and_cost, iterate
from samples import INITS, LAYOUTS, column, overlapping_groups

ROWS = overlapping_groups(600, 9)
START = ROWS[:5]
WEIGHTS = np.random.default_rng(0).random(len(ROWS)) ** 3
COPIES = np.random.default_rng(0).integers(4, size=len(ROWS))

layouts = pytest.mark.parametrize("suffix", LAYOUTS.values(), ids=LAYOUTS)


def weighted(lloyd, weights):
    return ["--weights-file", lloyd.write("weights.npy", np.asarray(weights, float))]


def from_start(lloyd, start, iterations=6):
    return ["--start", lloyd.write("start.npy", start), "--max-iter", iterations, "--tol", 0]


@layouts
def test_it_agrees_with_scikit_learn(lloyd, sklearn, suffix):
    data = lloyd.write(f"rows{suffix}", ROWS)
    fit = lloyd.fit(data, *from_start(lloyd, START, 300), *weighted(lloyd, WEIGHTS))
    peer = sklearn.cluster.KMeans(len(START), init=START, n_init=1, tol=0)
    peer.fit(ROWS, sample_weight=WEIGHTS)
    assert_close(fit.centroids, peer.cluster_centers_)
    assert fit.labels.tolist() == peer.labels_.tolist()
    assert fit.cost == pytest.approx(peer.inertia_, rel=1e-9)
    assert fit.summary["sizes"] == np.bincount(peer.labels_).tolist()


@layouts
@pytest.mark.parametrize("metric", COSTS)
def test_every_metric_takes_weights(lloyd, suffix, metric):
    options = [*from_start(lloyd, START), *weighted(lloyd, WEIGHTS), "--metric", metric]
    fit = lloyd.fit(lloyd.write(f"rows{suffix}", ROWS), *options)
    centres = iterate(ROWS, START, 6, metric, WEIGHTS)
    assert_close(fit.centroids, centres)
    assert_labels_and_cost(fit, ROWS, centres, metric, WEIGHTS)


@layouts
@pytest.mark.parametrize("options", [[], ["--standardize"], ["--metric", "cosine"]], ids=str)
def test_whole_weights_are_repeated_rows(lloyd, suffix, options):
    options = [*from_start(lloyd, START), *options]
    fit = lloyd.fit(lloyd.write(f"rows{suffix}", ROWS), *options, *weighted(lloyd, COPIES))
    copied = lloyd.fit(lloyd.write(f"copied{suffix}", ROWS.repeat(COPIES, axis=0)), *options)
    assert_close(fit.centroids, copied.centroids)
    assert fit.labels.repeat(COPIES).tolist() == copied.labels.tolist()
    assert fit.cost == pytest.approx(copied.cost, rel=1e-12)


@layouts
@pytest.mark.parametrize("init", [*INITS, "auto"])
def test_a_row_of_weight_0_is_only_labelled(lloyd, suffix, init):
    counts = COPIES > 0
    rows = np.where(counts[:, None], ROWS, 1000 * ROWS)
    options = ["-k", 5, "--init", init]
    fit = lloyd.fit(lloyd.write(f"rows{suffix}", rows), *options, *weighted(lloyd, COPIES))
    rest = lloyd.write(f"rest{suffix}", rows[counts])
    without = lloyd.fit(rest, *options, *weighted(lloyd, COPIES[counts]))
    assert (fit.centroids.tobytes(), fit.cost) == (without.centroids.tobytes(), without.cost)
    assert_labels_and_cost(fit, rows, fit.centroids, weights=COPIES)


CORNERS, DRAWS = 1500, 150
CORNER_WEIGHTS = np.tile([1.0, 4.0], CORNERS // 2)


def corners(lloyd, suffix):
    """Any two are equally far apart, so only the weights can bias a draw. Returns the rows, the
    arguments that fit them, and the cost of one with another as its centre."""
    if suffix == ".svm":
        rows, metric, cost = np.eye(CORNERS, dtype=np.uint8), "euclidean", 2
    else:  # a cube's, since so many dense columns are slow
        bits = np.arange(CORNERS)[:, None] >> np.arange(CORNERS.bit_length()) & 1
        rows, metric, cost = bits.astype(np.uint8), "chebyshev", 1
    path = lloyd.write(f"rows{suffix}", rows)
    return rows, [path, "--metric", metric, *weighted(lloyd, CORNER_WEIGHTS)], cost


@layouts
@pytest.mark.parametrize("init", ["random", "plusplus"])
def test_centres_are_drawn_in_proportion_to_weight(lloyd, suffix, init):
    table, options, _ = corners(lloyd, suffix)
    options += ["-k", DRAWS, "--init", init, "--max-iter", 0]
    numbers = {row.tobytes(): number for number, row in enumerate(table)}
    starts = [lloyd.fit(*options, "--seed", seed).centroids for seed in range(4)]
    drawn = [[numbers[row.tobytes()] for row in start.astype(np.uint8)] for start in starts]
    assert {len(set(rows)) for rows in drawn} == {DRAWS}
    # Four in five, less a little as they are used up. Squared weights would give 0.94.
    assert np.mean(CORNER_WEIGHTS[np.concatenate(drawn)] == 4) == pytest.approx(0.79, abs=0.05)


@layouts
@pytest.mark.parametrize("init", ["parallel", "auto"])
def test_candidates_are_drawn_in_proportion_to_weight(lloyd, suffix, init):
    options = ["-k", 2 * DRAWS, "--init", init, "--max-iter", 0, "--trace", "trace.jsonl"]
    _, data, cost = corners(lloyd, suffix)
    lloyd.output("fit", *data, *options)
    errors = [line["cost"] for line in lloyd.trace() if line["step"] == "step2Local"]
    left = CORNER_WEIGHTS  # what each row is expected to add to the error, in units of that cost
    for _ in range(3):
        left = left * (1 - CORNER_WEIGHTS / left.sum()) ** DRAWS
    assert (errors[0] - errors[3]) / cost == pytest.approx((CORNER_WEIGHTS - left).sum(), rel=0.06)


@pytest.mark.parametrize("init", ["random", "plusplus", "parallel", "auto"])
def test_a_start_keeps_to_the_heavy_rows(lloyd, init):
    data = lloyd.write("rows.npy", column(*range(100, 200), 1, 2, 3))
    options = ["-k", 3, "--init", init, "--max-iter", 0, *weighted(lloyd, [1e-12] * 100 + [1] * 3)]
    assert sorted(lloyd.fit(data, *options).centroids.ravel()) == pytest.approx([1, 2, 3], abs=1e-3)


@layouts
def test_an_empty_cluster_takes_a_row_with_all_its_weight(lloyd, suffix):
    data = lloyd.write(f"rows{suffix}", column(1, 2, 10, 40))
    options = [*from_start(lloyd, column(2, -500), 1), *weighted(lloyd, [3, 1, 5, 0])]
    fit = lloyd.fit(data, *options)
    assert fit.centroids.ravel().tolist() == [1.25, 10]
    assert (fit.labels.tolist(), fit.cost) == ([0, 0, 1, 1], 0.75)


def test_a_cluster_of_weightless_rows_is_empty(lloyd):
    data = lloyd.write("rows.npy", column(1, 3, 40))
    options = [*from_start(lloyd, column(1, 40)), *weighted(lloyd, [1, 1, 0])]
    assert lloyd.fit(data, *options).centroids.ravel().tolist() == [1, 3]
    assert lloyd.fit(data, *options, "--empty", "drop").centroids.ravel().tolist() == [2]


@pytest.mark.parametrize(
    ("weights", "words"),
    [
        ([1, -1, 1], ["row 2", "negative"]),
        ([1, 1, np.nan], ["row 3"]),
        ([np.inf, 1, 1], ["row 1"]),
        ([0, 0, 0], ["3 have weight 0"]),
        ([0, 1, 0], ["k is 2", "2 have weight 0"]),
        ([1, 1], ["2 weights", "more rows"]),
        ([1e200, 1e200, 1e200], ["largest weight"]),
        ([1e-80, 1, 1], ["too small to count"]),
    ],
    ids=str,
)
def test_bad_weights_are_refused(lloyd, weights, words):
    data = lloyd.write("rows.npy", column(1, 2, 4))
    lloyd.assert_refused("fit", data, "-k", 2, *weighted(lloyd, weights), words=words)
