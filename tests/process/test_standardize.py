"""--standardize, and the means that --missing mean shares with it."""

import numpy as np
import pytest

from reference import COSTS, assert_close, assert_labels_and_cost, averages, iterate
from samples import LAYOUTS, overlapping_groups

PLAIN = overlapping_groups(600, 7)
ROWS = PLAIN * np.logspace(-3, 3, 7)
GAPPY = np.where(np.random.default_rng(1).random(ROWS.shape) < 0.05, np.nan, ROWS)
START = iterate(ROWS, ROWS[:5], 1)
WEIGHTS = np.random.default_rng(0).random(len(ROWS)).round(1)

layouts = pytest.mark.parametrize("suffix", LAYOUTS.values(), ids=LAYOUTS)


def fit_from(lloyd, suffix, rows, start, *options):
    data = lloyd.write(f"rows{suffix}", rows)
    return lloyd.fit(data, "--start", lloyd.write("start.npy", start), "--tol", 0, *options)


def weighted(lloyd, weights):
    return [] if weights is None else ["--weights-file", lloyd.write("weights.npy", weights)]


@layouts
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_it_agrees_with_scikit_learn(lloyd, sklearn, suffix, weights):
    fit = fit_from(lloyd, suffix, ROWS, ROWS[:5], "--standardize", *weighted(lloyd, weights))
    scaler = sklearn.preprocessing.StandardScaler().fit(ROWS, sample_weight=weights)
    scaled = scaler.transform(ROWS)
    peer = sklearn.cluster.KMeans(5, init=scaled[:5], n_init=1, tol=0)
    peer.fit(scaled, sample_weight=weights)
    assert_close(fit.centroids, scaler.inverse_transform(peer.cluster_centers_))
    assert_labels_and_cost(fit, scaled, peer.cluster_centers_, weights=weights)


@layouts
def test_a_mean_stands_in_for_a_gap(lloyd, sklearn, suffix):
    fit = fit_from(lloyd, suffix, GAPPY, START, "--missing", "mean", "--max-iter", 5)
    filled = sklearn.impute.SimpleImputer().fit_transform(GAPPY)
    assert_close(fit.centroids, iterate(filled, START, 5))
    assert_labels_and_cost(fit, filled, fit.centroids)


@layouts
@pytest.mark.parametrize("metric", COSTS)
@pytest.mark.parametrize("missing", ["mean", "skip"])
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_with_gaps_and_any_metric(lloyd, suffix, metric, missing, weights):
    options = ["--standardize", "--missing", missing, "--metric", metric, "--max-iter", 3]
    fit = fit_from(lloyd, suffix, GAPPY, START, *options, *weighted(lloyd, weights))
    kept = np.isfinite(GAPPY).all(axis=1) | (missing == "mean")
    assert set(fit.labels[~kept]) <= {-1}
    rows, fit.labels = GAPPY[kept], fit.labels[kept]
    weights = None if weights is None else weights[kept]

    means, deviations = averages(rows, weights)
    shifts = means if suffix == LAYOUTS["dense"] else 0
    scaled = (np.where(np.isnan(rows), means, rows) - shifts) / deviations
    centres = iterate(scaled, (START - shifts) / deviations, 3, metric, weights)
    assert_close(fit.centroids, centres * deviations + shifts)
    assert_labels_and_cost(fit, scaled, centres, metric, weights)


@layouts
@pytest.mark.parametrize(("scale", "shift"), [(1e-280, 0), (1e140, 0), (1, 1e9)])
def test_a_columns_unit_and_origin_do_not_matter(lloyd, suffix, scale, shift):
    rows = PLAIN.copy()
    rows[:, 2] = rows[:, 2] * scale + shift
    fit, plain = (fit_from(lloyd, suffix, r, r[:5], "--standardize") for r in (rows, PLAIN))
    assert fit.labels.tolist() == plain.labels.tolist()
    assert fit.cost == pytest.approx(plain.cost, rel=1e-6)


SHARES = np.random.default_rng(0).dirichlet([1] * 9, len(ROWS))
CONSTANTS = {
    "zero": 0,
    "a tenth": 0.1,
    "large": 1e100,
    "but for rounding": SHARES.sum(axis=1),
    "large but for rounding": 1e30 * SHARES.sum(axis=1),
}


@layouts
@pytest.mark.parametrize("constant", CONSTANTS.values(), ids=CONSTANTS)
def test_a_constant_column_changes_nothing(lloyd, suffix, constant):
    rows = np.insert(ROWS, 0, constant, axis=1)
    fit, plain = (fit_from(lloyd, suffix, r, r[:5], "--standardize") for r in (rows, ROWS))
    assert fit.labels.tolist() == plain.labels.tolist()
    assert fit.cost == pytest.approx(plain.cost)
    assert_close(fit.centroids, np.insert(plain.centroids, 0, np.mean(constant), axis=1))


def test_cosine_says_why_the_mean_row_has_no_direction(lloyd):
    data = lloyd.write("rows.npy", np.array([[1.0, 2], [2, 3], [3, 4]]))
    options = ["-k", 1, "--standardize", "--metric", "cosine"]
    lloyd.assert_refused("fit", data, *options, words=["row 2", "once standardized"])
