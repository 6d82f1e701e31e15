"""What the fitting options should give, worked out with NumPy and SciPy."""

import numpy as np
from scipy.spatial.distance import cdist

# SciPy's names for what a row adds to the cost.
COSTS = {
    "euclidean": "sqeuclidean",
    "cosine": "cosine",
    "manhattan": "cityblock",
    "chebyshev": "chebyshev",
}


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def nearest(rows, centres, metric="euclidean"):
    """Each row's label and cost."""
    costs = cdist(rows, centres, COSTS[metric])
    return costs.argmin(axis=1), costs.min(axis=1)


def iterate(rows, centres, iterations, metric="euclidean", weights=None):
    """Returns the centres. It has no rule for empty clusters."""
    place = unit if metric == "cosine" else np.asarray
    rows, weights = place(rows), np.ones(len(rows)) if weights is None else weights
    for _ in range(iterations):
        members = (nearest(rows, centres, metric)[0] == np.arange(len(centres))[:, None]) * weights
        centres = place(members @ rows / members.sum(axis=1, keepdims=True))
    return centres


def averages(rows, weights=None):
    """Each column's mean, and its standard deviation with that mean in the gaps."""
    means = np.ma.average(np.ma.masked_invalid(rows), axis=0, weights=weights).data
    return means, np.sqrt(np.average(np.nan_to_num(rows - means) ** 2, axis=0, weights=weights))


def assert_labels_and_cost(fit, rows, centres, metric="euclidean", weights=None):
    labels, costs = nearest(rows, centres, metric)
    np.testing.assert_array_equal(fit.labels, labels)
    np.testing.assert_allclose(
        fit.cost, np.sum(costs if weights is None else costs * weights), 1e-9
    )


def assert_close(centroids, expected):
    np.testing.assert_allclose(centroids, expected, rtol=1e-9, atol=1e-12)
