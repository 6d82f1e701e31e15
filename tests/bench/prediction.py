"""Times `lloyd predict` beside scikit-learn's, and the writing of CSV labels.

As a script it times the peer, in a process of its own: prediction.py DATA CENTROIDS RUNS
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans

from case import Problem
from contenders import output_of
from report import CSV_LABELS, NO_LABELS
from results import LLOYD, Entry, Timing
from stopwatch import best_seconds
from tables import read_table

PEER = "sklearn predict"


def time_sklearn(data: Path, centroids_file: Path, runs: int) -> Timing:
    table = read_table(data)
    centroids = np.load(centroids_file).astype(table.dtype)
    # Fitted to its own centres, a model keeps them.
    model = KMeans(len(centroids), init=centroids, n_init=1, max_iter=1).fit(centroids)
    cost = -float(model.score(table))  # also starts its threads
    seconds = best_seconds(lambda: model.predict(table), runs)
    return Timing(seconds=seconds, runs=runs, iterations=0, cost=cost)


@contextmanager
def fitted(lloyd: Path, problem: Problem) -> Iterator[Path]:
    """A folder with the problem's model and centroids.npy."""
    with tempfile.TemporaryDirectory() as folder:
        start = ["--start", str(problem.start), "--max-iter", str(problem.shape["iterations"])]
        outputs = ["--model", f"{folder}/model", "--centroids", f"{folder}/centroids.npy"]
        output_of([str(lloyd), "fit", str(problem.data), *start, *outputs])
        yield Path(folder)


def time_predict(lloyd: Path, problem: Problem, folder: Path, labels: str, runs: int) -> Timing:
    """The whole process. Each run writes a new file, since replacing one takes time too."""
    command = [str(lloyd), "predict", str(folder / "model"), str(problem.data), "--json"]
    summaries: list[str] = []

    def run() -> None:
        outputs = ["--labels", f"{folder}/{len(summaries)}{labels}"] if labels else []
        summaries.append(output_of([*command, *outputs]))

    seconds = best_seconds(run, runs)
    return Timing(seconds=seconds, runs=runs, iterations=0, cost=json.loads(summaries[0])["cost"])


def beside_sklearn(lloyd: Path, problem: Problem, runs: int) -> Entry:
    with fitted(lloyd, problem) as folder:
        words = [sys.executable, __file__, problem.data, folder / "centroids.npy", runs]
        peer = json.loads(output_of([str(word) for word in words]))
        ours = time_predict(lloyd, problem, folder, ".npy", runs)
    return Entry(shape=problem.shape, timings={PEER: peer, LLOYD: ours})


def with_and_without_csv(lloyd: Path, problem: Problem, runs: int) -> Entry:
    with fitted(lloyd, problem) as folder:
        timings = {
            name: time_predict(lloyd, problem, folder, labels, runs)
            for name, labels in ((NO_LABELS, ""), (CSV_LABELS, ".csv"))
        }
    return Entry(shape=problem.shape, timings=timings)


if __name__ == "__main__":
    print(json.dumps(time_sklearn(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))))
