"""--metric."""

import numpy as np
import pytest

from driver import assert_mentions
from reference import COSTS, assert_close, assert_labels_and_cost, iterate, nearest, unit
from samples import INITS, LAYOUTS, overlapping_groups

ROWS = overlapping_groups(600, 9)

layouts = pytest.mark.parametrize("suffix", LAYOUTS.values(), ids=LAYOUTS)


@layouts
@pytest.mark.parametrize("metric", COSTS)
@pytest.mark.parametrize(("columns", "k"), [(3, 4), (37, 19)])
def test_iterations_agree_with_numpy(lloyd, suffix, metric, columns, k):
    rows = overlapping_groups(900, columns)
    # Means, since a centre with zeros ties with another under Chebyshev.
    start = iterate(rows, rows[:k], 1, "cosine")
    options = [lloyd.write(f"rows{suffix}", rows), "--start", lloyd.write("start.npy", start)]
    options += ["--metric", metric, "--max-iter", 4, "--tol", 0]
    fit = lloyd.fit(*options)
    centres = iterate(rows, start, 4, metric)
    assert_close(fit.centroids, centres)
    assert_labels_and_cost(fit, rows, centres, metric)

    table = np.loadtxt(lloyd.output("fit", *options, "--labels", "-").split()[1:], delimiter=",")
    costs = nearest(rows, centres, metric)[1]
    assert table[:, 1] == pytest.approx(np.sqrt(costs) if metric == "euclidean" else costs, 1e-5)


@layouts
@pytest.mark.parametrize("metric", COSTS)
def test_seeding_measures_by_the_metric(lloyd, suffix, metric):
    options = ["-k", 6, "--init", "plusplus", "--max-iter", 0, "--trace", "trace.jsonl"]
    fit = lloyd.fit(lloyd.write(f"rows{suffix}", ROWS), *options, "--metric", metric)
    errors = [line["cost"] for line in lloyd.trace() if line["step"] == "step2Local"]
    expected = [nearest(ROWS, fit.centroids[:count], metric)[1].sum() for count in range(1, 6)]
    assert np.divide(errors, errors[0]) == pytest.approx(np.divide(expected, expected[0]))


@layouts
@pytest.mark.parametrize("init", [*INITS, "auto"])
def test_cosine_ignores_a_rows_length(lloyd, suffix, init):
    lengths = 2.0 ** np.random.default_rng(0).integers(-200, 200, (len(ROWS), 1))
    options = ["-k", 5, "--init", init, "--metric", "cosine"]
    fit = lloyd.fit(lloyd.write(f"rows{suffix}", ROWS * lengths), *options)
    assert fit.bytes() == lloyd.fit(lloyd.write(f"plain{suffix}", ROWS), *options).bytes()
    assert_close(fit.centroids, unit(fit.centroids))
    assert_labels_and_cost(fit, ROWS, fit.centroids, "cosine")


@layouts
def test_cosine_refuses_or_skips_a_row_of_zeros(lloyd, suffix):
    data = lloyd.write(f"rows{suffix}", np.array([[1.0, 0], [0, 0], [0, 2]]))
    options = [data, "-k", 1, "--metric", "cosine"]
    lloyd.assert_refused("fit", *options, words=["(row|line) 2", "zeros", "--missing skip"])
    fit = lloyd.fit(*options, "--missing", "skip")
    assert fit.labels.tolist() == [0, -1, 0]
    assert fit.cost == pytest.approx(2 - np.sqrt(2))


def test_opposite_rows_leave_a_centre_its_direction(lloyd):
    data = lloyd.write("rows.npy", np.array([[3.0, 4], [-3, -4]]))
    fit = lloyd.fit(data, "-k", 1, "--init", "first", "--metric", "cosine")
    assert_close(fit.centroids, [[0.6, 0.8]])
    assert fit.cost == pytest.approx(2)


CYCLING = np.transpose(
    [
        [11.0, 25, 16, 37, 36, 25, 13, 30, 4],
        [12, 21, 14, 36, 1, 16, 34, 35, 7],
        [20, 9, 8, 19, 19, 38, 25, 9, 6],
    ]
)
# Makes the largest difference what the sum of the differences was.
SIGNS = [[1, 1, 1, 1], [1, 1, -1, -1], [1, -1, 1, -1]]


@layouts
@pytest.mark.parametrize("metric", ["manhattan", "chebyshev"])
def test_a_cycle_ends_the_fit(lloyd, suffix, metric):
    rows = CYCLING if metric == "manhattan" else CYCLING @ SIGNS
    fit = lloyd.fit(lloyd.write(f"rows{suffix}", rows), "-k", 2, "--init=first", "--metric", metric)
    assert not fit.summary["converged"]
    assert fit.summary["iterations"] < 20
    assert_mentions(*fit.summary["warnings"], ["cycle"])
    assert not np.allclose(iterate(rows, fit.centroids, 1, metric), fit.centroids)
    assert_close(iterate(rows, fit.centroids, 2, metric), fit.centroids)
    assert_labels_and_cost(fit, rows, fit.centroids, metric)
