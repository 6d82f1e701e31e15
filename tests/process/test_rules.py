"""Ties, stopping, empty clusters and shortages of rows."""

import numpy as np
import pytest

from samples import INITS, LAYOUTS, column, overlapping_groups, plain_lloyd


@pytest.fixture(params=LAYOUTS.values())
def fit_from(request, lloyd):
    def fit(rows, start, *options):
        data = lloyd.write(f"rows{request.param}", rows)
        return lloyd.fit(data, "--start", lloyd.write("start.npy", start), *options)

    return fit


def test_labels_sizes_and_cost_belong_to_the_returned_centroids(fit_from):
    fit = fit_from(column(1, 4, 5, 6, 19), column(1, 4), "--max-iter", 1)
    assert fit.centroids.tolist() == [[1], [8.5]]
    assert fit.labels.tolist() == [0, 0, 1, 1, 1]
    assert fit.summary["sizes"] == [2, 3]
    assert fit.cost == 137.75
    assert (fit.summary["iterations"], fit.summary["converged"]) == (1, False)


def test_a_tie_goes_to_the_lowest_index(fit_from):
    corners = np.array([[3.0, 3], [1, 3], [3, 1], [1, 1]])
    between = [[2, 2], [1, 2], [2, 1], [2, 3]]
    fit = fit_from(np.vstack([corners, between]), corners, "--max-iter", 0)
    assert fit.labels.tolist() == [0, 1, 2, 3, 0, 1, 2, 0]
    assert fit.centroids.tolist() == corners.tolist()


def test_a_tolerance_stops_the_same_path_sooner(fit_from):
    rows = overlapping_groups(1000, 6)
    loose, exact = (fit_from(rows, rows[:9], "--tol", tolerance) for tolerance in (0.05, 0))
    assert loose.summary["converged"]
    assert loose.summary["iterations"] < exact.summary["iterations"]
    _, labels, _ = plain_lloyd(rows, rows[:9], loose.summary["iterations"])
    assert loose.labels.tolist() == labels.tolist()


@pytest.mark.parametrize("workers", [1, 4])
def test_an_empty_cluster_takes_the_farthest_row_from_its_donor(fit_from, workers):
    rows, start = column(1, 2, 3, 20, 21, 28), column(2, -900, 21)
    fit = fit_from(rows, start, "--max-iter", 1, "--workers", workers)
    assert fit.centroids.tolist() == [[2], [28], [20.5]]
    assert fit.labels.tolist() == [0, 0, 0, 2, 2, 1]
    assert fit.cost == 2.5


def test_empty_clusters_fill_in_order_and_spare_a_last_row(fit_from):
    fit = fit_from(column(1, 5, 11, 15), column(-900, 3, -800, 13), "--max-iter", 1, "--workers", 2)
    assert fit.centroids.tolist() == [[1], [5], [11], [15]]


def test_dropping_empty_clusters_renumbers_the_rest(fit_from):
    fit = fit_from(column(31, 1, 33, 2), column(-900, 1, 900, 30), "--empty", "drop", "--tol", 0)
    assert fit.centroids.tolist() == [[1.5], [32]]
    assert fit.labels.tolist() == [1, 0, 1, 0]
    assert (fit.summary["k"], fit.cost) == (2, 2.5)


@pytest.mark.parametrize("suffix", LAYOUTS.values())
@pytest.mark.parametrize("init", [*INITS, "auto"])
def test_fewer_distinct_rows_than_k_give_fewer_clusters_and_a_warning(lloyd, init, suffix):
    rows = column(7, 7, 7, 7, 7, -2, 3, -2, 7, 3)
    fit = lloyd.fit(lloyd.write(f"rows{suffix}", rows), "-k", 5, "--init", init, "--tol", 0)
    assert sorted(fit.centroids.tolist()) == [[-2], [3], [7]]
    assert fit.centroids[fit.labels].tolist() == rows.tolist()
    assert (fit.summary["k"], fit.cost) == (3, 0)
    assert any("distinct" in warning for warning in fit.summary["warnings"])


@pytest.mark.parametrize("init", [*INITS, "auto"])
def test_empty_parts_and_more_workers_than_rows(lloyd, init):
    parts = [column(8, -1), column(), column(40), column(), column(3, 17)]
    files = [lloyd.write(f"part{number}.npy", part) for number, part in enumerate(parts)]
    fit = lloyd.fit(*files, "-k", 5, "--init", init, "--workers", 7)
    assert fit.centroids[fit.labels].tolist() == np.vstack(parts).tolist()
    assert fit.summary["sizes"] == [1] * 5
