"""Times one peer's fit on rows in memory: peer.py PEER DATA START ITERATIONS RUNS

Runs in the peer's own environment, and prints its timing and version as JSON.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_info

from results import Timing
from tables import Table, is_sparse, read_table


class Fit(NamedTuple):
    centroids: Table
    iterations: int


def fit_sklearn(algorithm: str, table: Table, start: Table, iterations: int) -> Fit:
    model = KMeans(
        len(start), init=start, n_init=1, max_iter=iterations, tol=0, algorithm=algorithm
    ).fit(table)
    return Fit(model.cluster_centers_, model.n_iter_)


def fit_by_default(package: str, table: Table, start: Table, _iterations: int) -> Fit:
    model = import_module(f"{package}.cluster").KMeans(len(start), random_state=0).fit(table)
    return Fit(model.cluster_centers_, model.n_iter_)


def fit_faiss(table: Table, start: Table, iterations: int) -> Fit:
    import faiss

    # By default faiss trains on a sample, and warns about small clusters.
    model = faiss.Kmeans(
        table.shape[1],
        len(start),
        niter=iterations,
        min_points_per_centroid=1,
        max_points_per_centroid=len(table),
    )
    model.train(table, init_centroids=start.astype(np.float32))
    return Fit(model.centroids, len(model.obj))


def onedal_precision(table: Table) -> str:
    return "double" if table.dtype == np.float64 else "float"


def fit_onedal(table: Table, start: Table, iterations: int) -> Fit:
    import daal4py

    result = daal4py.kmeans(
        len(start),
        iterations,
        fptype=onedal_precision(table),
        method="lloydCSR" if is_sparse(table) else "defaultDense",
        assignFlag=True,
    ).compute(table, start)
    return Fit(result.centroids, int(result.nIterations.item()))


def seed_onedal(method: str, table: Table, start: Table, _iterations: int) -> Fit:
    import daal4py

    layout = "CSR" if is_sparse(table) else "Dense"
    seeding = daal4py.kmeans_init(
        len(start), fptype=onedal_precision(table), method=method + layout
    )
    return Fit(seeding.compute(table).centroids, 0)


# Each with the Python distribution that provides it.
PEERS: dict[str, tuple[str, Callable[[Table, Table, int], Fit]]] = {
    "oneDAL": ("scikit-learn-intelex", fit_onedal),
    "oneDAL plusplus": ("scikit-learn-intelex", partial(seed_onedal, "plusPlus")),
    "oneDAL parallel": ("scikit-learn-intelex", partial(seed_onedal, "parallelPlus")),
    "oneDAL default": ("scikit-learn-intelex", partial(fit_by_default, "sklearnex")),
    "sklearn default": ("scikit-learn", partial(fit_by_default, "sklearn")),
    "sklearn Lloyd": ("scikit-learn", partial(fit_sklearn, "lloyd")),
    "sklearn Elkan": ("scikit-learn", partial(fit_sklearn, "elkan")),
    "faiss": ("faiss", fit_faiss),
}


def cost(table: Table, centroids: Table) -> float:
    """Recomputed in double, since some peers report a rounded or a stale one."""
    search = NearestNeighbors(n_neighbors=1, algorithm="auto" if len(centroids) > 5000 else "brute")
    distances, _ = search.fit(centroids.astype(np.float64)).kneighbors(table.astype(np.float64))
    return float(np.square(distances).sum())


def describe(distribution: str) -> str:
    kernels = {
        f"{pool['internal_api']} {pool['version']}, {pool.get('architecture')} kernel"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    return f"{distribution} {version(distribution)} (BLAS: {'; '.join(sorted(kernels))})"


def main(peer: str, data: str, start_file: str, iterations: str, runs: str) -> None:
    distribution, fit = PEERS[peer]
    table, start = read_table(Path(data)), read_table(Path(start_file))
    fit(table[:5000], start[:8], 2)  # loads the library and starts its threads
    seconds = []
    for _ in range(int(runs)):
        began = time.perf_counter()
        result = fit(table, start, int(iterations))
        seconds.append(time.perf_counter() - began)
    timing = Timing(
        seconds=min(seconds),
        runs=len(seconds),
        iterations=result.iterations,
        cost=cost(table, result.centroids),
    )
    print(json.dumps({"timing": timing, "version": describe(distribution)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
