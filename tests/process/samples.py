"""Seeded data, and the answers of a plain Lloyd."""

import numpy as np
from scipy.spatial.distance import pdist

from driver import RESULT_OPTIONS

INITS = ["first", "random", "plusplus", "parallel"]
LAYOUTS = {"dense": ".npy", "sparse": ".svm"}
SHORT_FIT = ["-k", 21, "--init", "parallel", "--max-iter", 10, "--tol", 0]
LONG_K = 190_000
LONG_FIT = ["-k", LONG_K, "--init", "plusplus"]  # minutes, on long_rows()


def column(*values, dtype=np.float64):
    return np.array(values, dtype).reshape(-1, 1)


def overlapping_groups(rows, columns):
    """About half zeros, and vague enough that Lloyd takes a good many iterations."""
    random = np.random.default_rng([rows, columns])
    centres = random.normal(1, 1, (7, columns))
    table = centres[random.integers(7, size=rows)] + random.normal(size=(rows, columns))
    table[:, :-1] *= random.random((rows, columns - 1)) < 0.5  # LIBSVM needs the last for the width
    return table


def blobs(k, columns, rows, apart=8):
    """Round clusters of variance 1, whose nearest two are so far apart. Row r is in r % k."""
    random = np.random.default_rng([k, columns])
    side = int(np.ceil((2 * k) ** (1 / columns)))
    centres = np.zeros((k, columns))
    while k > 1 and pdist(centres).min() == 0:
        centres = random.integers(side, size=(k, columns)).astype(float)
    centres *= apart / pdist(centres).min() if k > 1 else 1
    return centres[np.arange(rows) % k] + random.normal(size=(rows, columns))


def plain_lloyd(rows, centroids, most_iterations=300):
    """Returns centroids, labels and cost. It has no rule for empty clusters."""
    for iteration in range(most_iterations + 1):
        distances = np.square(rows[:, None] - centroids).sum(axis=2)
        labels = distances.argmin(axis=1)
        assert len(set(labels)) == len(centroids)
        means = np.array([rows[labels == label].mean(axis=0) for label in range(len(centroids))])
        if iteration == most_iterations or np.array_equal(means, centroids):
            break
        centroids = means
    return centroids, labels, distances.min(axis=1).sum()


def long_rows():
    return np.random.default_rng(0).random((200_000, 16), np.float32)


def start_long_fit(workspace, *options):
    """Returns in mid-job: the bar shows its centres being drawn."""
    arguments = [workspace.write("long.npy", long_rows()), *LONG_FIT, *options]
    client = workspace.start("fit", *arguments, *RESULT_OPTIONS, terminal=True)
    client.wait_for(f"/{LONG_K}")
    return client


ROWS = overlapping_groups(3001, 13)
