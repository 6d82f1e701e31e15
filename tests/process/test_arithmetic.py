"""Small inputs on which careless arithmetic gives a wrong answer."""

from fractions import Fraction

import numpy as np
import pytest

from samples import LAYOUTS, column


def fit_from(lloyd, rows, start, name="rows.npy"):
    return lloyd.fit(
        lloyd.write(name, rows), "--start", lloyd.write("start.npy", start), "--tol", 0
    )


def exact_mean(values):
    return float(sum(map(Fraction, values)) / len(values))


def test_centroids_keep_all_columns_when_k_is_smaller(lloyd):
    fit = lloyd.fit(lloyd.write("rows.csv", "2,3,4,5,8\n0,1,2,3,4\n"), "-k", 1)
    assert fit.centroids.tolist() == [[1, 2, 3, 4, 6]]
    assert fit.cost == 16


def test_floats_far_from_the_origin(lloyd):
    origin = 2**23
    rows = origin + column(0, 1, 2, 7, 8, 9, dtype=np.float32)
    fit = fit_from(lloyd, rows.astype(np.float32), origin + column(2, 7))
    assert fit.centroids.tolist() == [[origin + 1], [origin + 8]]
    assert fit.labels.tolist() == [0, 0, 0, 1, 1, 1]
    assert fit.cost == 4


def test_tight_clusters_far_apart(lloyd):
    rows = column(-65536.125, -65535.875, 65535.875, 65536.125, dtype=np.float32)
    fit = fit_from(lloyd, rows, column(-3, 3))
    assert fit.centroids.tolist() == [[-65536], [65536]]
    assert fit.cost == 4 * 0.125**2


@pytest.mark.parametrize(("dtype", "large"), [(np.float32, 2.0**25), (np.float64, 2.0**54)])
def test_small_values_after_a_large_one_still_add_up(lloyd, dtype, large):
    values = [large, *[0.5] * 3000]
    fit = fit_from(lloyd, column(*values, dtype=dtype), column(0))
    assert fit.centroids.tolist() == [[exact_mean(values)]]


@pytest.mark.parametrize("suffix", LAYOUTS.values())
def test_a_sentinel_costs_other_clusters_no_digit(lloyd, suffix):
    low, high = [0.7, 0.9, 1.4], [3.3, 3.8]
    fit = fit_from(lloyd, column(*low, -1e35, *high), column(1, -1e35, 3), f"rows{suffix}")
    assert fit.centroids.tolist() == [[exact_mean(low)], [-1e35], [exact_mean(high)]]
    assert fit.cost == pytest.approx(0.26 + 0.125, rel=1e-12)


def test_equal_rows_cost_nothing(lloyd):
    fit = fit_from(lloyd, column(*[0.1] * 7, *[1 / 3] * 49), column(0, 0.4))
    assert fit.centroids.tolist() == [[0.1], [1 / 3]]
    assert fit.cost == 0


def test_implicit_zeros_count(lloyd):
    fit = lloyd.fit(lloyd.write("rows.svm", "0 1:3\n0 2:6\n0 3:9\n"), "-k", 1)
    assert fit.centroids.tolist() == [[1, 2, 3]]
    assert fit.cost == 6 + 24 + 54


def test_sparse_rows_far_from_the_origin(lloyd):
    rows = "0 2:4000000000\n0 1:2 2:4000000002\n0 2:4000000004 3:6\n0 2:4000000006\n"
    fit = lloyd.fit(lloyd.write("rows.svm", rows), "-k", 1)
    assert fit.centroids.tolist() == [[0.5, 4000000003, 1.5]]
    assert fit.cost == pytest.approx(3 + 20 + 27, rel=1e-9)
