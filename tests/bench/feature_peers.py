"""Times the features' jobs with scikit-learn and oneDAL, in a warm interpreter.

The rows are in memory, unless reading them is the feature. See feature_list.serve.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
import pyarrow.csv
import scipy.sparse
import sklearn.cluster
import sklearnex.cluster
from sklearn import metrics
from sklearn.datasets import load_svmlight_file
from sklearn.preprocessing import StandardScaler, normalize

from feature_list import ITERATIONS, SWEEP, Outcome, Setting, Trial, serve
from formats import in_memory
from peer import fit_onedal, seed_onedal
from stopwatch import best_in_budget
from tables import Table, is_sparse, with_narrow_indices

ESTIMATORS = {"sklearn": sklearn.cluster.KMeans, "oneDAL": sklearnex.cluster.KMeans}
REPLICAS_AWAITED = {"add": 2, "attach": 1}
SILHOUETTE_ROWS = 3000

SCRIPT = """
import sys, numpy, sklearn.cluster
rows, k = numpy.load(sys.argv[1]), int(sys.argv[2])
sklearn.cluster.KMeans(k, init=rows[:k], max_iter=1).fit(rows)
"""

Job = Callable[[], object]


def read_csv(*paths: Path) -> Table:
    table = pyarrow.concat_tables(map(pyarrow.csv.read_csv, paths))
    numbers = table.select([name for name in table.column_names if name.startswith("x")])
    return np.vstack([np.asarray(batch.to_tensor()) for batch in numbers.to_batches()])


def read_vecs(kind: str, path: Path) -> Table:
    content = np.fromfile(path, np.uint8)
    size = 4 + int(content[:4].view(np.int32)[0]) * np.dtype(kind).itemsize
    return content.reshape(-1, size)[:, 4:].view(kind).astype(np.float32)


def read_onedal_csr(path: Path) -> Table:
    lines = zip(path.read_text().splitlines(), ("i4", "i4", "f8"), strict=True)
    offsets, indices, values = (np.fromstring(line, kind, sep=",") for line, kind in lines)
    return scipy.sparse.csr_matrix((values, indices - 1, offsets - 1))


READERS: dict[str, Callable[[Path], Table]] = {
    "npy": lambda path: np.load(path, mmap_mode="c"),
    "npy-half": lambda path: np.load(path, mmap_mode="c").astype(np.float32),
    "npy-by-column": lambda path: np.ascontiguousarray(np.load(path, mmap_mode="c")),
    "npy-parts": lambda path: np.vstack([np.load(part, "r") for part in sorted(path.iterdir())]),
    "fvecs": partial(read_vecs, "f4"),
    "bvecs": partial(read_vecs, "u1"),
    **dict.fromkeys(("csv", "csv-ids", "csv-gzip", "csv-zstd"), read_csv),
    "csv-parts": lambda path: read_csv(*sorted(path.iterdir())),
    "libsvm": lambda path: with_narrow_indices(load_svmlight_file(str(path))[0]),
    **dict.fromkeys(("npz", "npz-deflated"), scipy.sparse.load_npz),
    "onedal-csr": read_onedal_csr,
}


def write_labels_csv(model: Any, rows: Table, path: Path) -> None:
    differences = rows - model.cluster_centers_[model.labels_]
    distances = np.sqrt(np.einsum("ij,ij->i", differences, differences), dtype=np.float64)
    pyarrow.csv.write_csv(pyarrow.table({"cluster": model.labels_, "distance": distances}), path)


WRITERS: dict[str, Callable[[Any, Table, Path], object]] = {
    "labels-npy": lambda model, _, path: np.save(path, model.labels_),
    "labels-csv": write_labels_csv,
    "centroids-npy": lambda model, _, path: np.save(path, model.cluster_centers_),
    "centroids-csv": lambda model, _, path: np.savetxt(path, model.cluster_centers_, delimiter=","),
    "model": lambda model, _, path: path.write_bytes(pickle.dumps(model)),
}


def first_rows(rows: Table, k: int) -> Table:
    return rows[:k].toarray() if is_sparse(rows) else np.array(rows[:k])


def sweep(estimator: Any, rows: Table) -> None:
    for k in SWEEP:
        labels = estimator(k, random_state=0).fit(rows).labels_
        metrics.silhouette_score(rows, labels, sample_size=SILHOUETTE_ROWS, random_state=0)
        metrics.davies_bouldin_score(rows, labels)
        metrics.calinski_harabasz_score(rows, labels)


def estimator_job(estimator: Any, trial: Trial, setting: Setting) -> Job | None:
    feature, k, path = trial.feature, trial.k, trial.path(setting.workloads)
    steps = feature.options.get("max_iter", ITERATIONS)
    make = partial(estimator, k, max_iter=steps, tol=0, n_init=1, random_state=0)

    def from_first(rows: Table, weights: Table = None) -> Any:
        return make(init=first_rows(rows, k)).fit(rows, sample_weight=weights)

    if feature.name in READERS:
        return lambda: from_first(READERS[feature.name](path))
    if path.is_dir():
        return None
    rows = in_memory(path)
    if feature.name in WRITERS:
        output = setting.scratch / feature.output[1]
        return lambda: WRITERS[feature.name](from_first(rows), rows, output)
    if feature.command == "predict":
        return partial(from_first(rows).predict, rows)
    weights = in_memory(trial.path(setting.workloads, "weights.npy"))

    def on_a_sample() -> object:
        drawn = np.random.default_rng(0).choice(len(rows), feature.options["sample"], replace=False)
        return make(init="random").fit(rows[drawn]).predict(rows)

    jobs: dict[str, Job] = {
        "defaults": lambda: estimator(k, random_state=0).fit(rows),
        "first": lambda: from_first(rows),
        "sparse": lambda: from_first(rows),
        "random": lambda: make(init="random").fit(rows),
        "plusplus": lambda: make().fit(rows),
        "restarts": lambda: make(n_init=feature.options["restarts"]).fit(rows),
        "cosine": lambda: from_first(normalize(rows)),
        "weights": lambda: from_first(rows, weights),
        "standardize": lambda: from_first(StandardScaler().fit_transform(rows)),
        "sample": on_a_sample,
        "sweep": lambda: sweep(estimator, rows),
    }
    return jobs.get(feature.name)


def seeded_job(trial: Trial, setting: Setting) -> Job:
    """oneDAL's own k-means||, which its estimator does not offer."""
    rows = in_memory(trial.path(setting.workloads))
    seed = partial(seed_onedal, "parallelPlus", rows, rows[: trial.k], 0)
    return lambda: fit_onedal(rows, seed().centroids, ITERATIONS)


def sync_copies(content: bytes, copies: int, folder: Path) -> None:
    """The least that storing can take."""
    for _ in range(copies):
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(content)
            file.flush()
            os.fsync(file)


def measure(trial: Trial, setting: Setting) -> Iterator[tuple[str, Outcome]]:
    jobs = {name: estimator_job(kind, trial, setting) for name, kind in ESTIMATORS.items()}
    if trial.feature.name == "parallel":
        jobs["oneDAL"] = seeded_job(trial, setting)
    if trial.feature.name == "from-cold":
        command = [sys.executable, "-c", SCRIPT, str(trial.path(setting.workloads)), str(trial.k)]
        jobs["sklearn"] = partial(subprocess.run, command, check=True)
    if copies := REPLICAS_AWAITED.get(trial.feature.command):
        content = trial.path(setting.workloads, "rows.npy").read_bytes()
        jobs["disk"] = partial(sync_copies, content, copies, setting.scratch)
    for name, job in jobs.items():
        if job:
            yield name, (best_in_budget(job, setting.runs)[0], None)


if __name__ == "__main__":
    for kind in ESTIMATORS.values():  # loads the library and starts its threads
        kind(8).fit(np.random.default_rng(0).random((5000, 4)))
    serve(measure)
