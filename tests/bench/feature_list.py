"""What the `features` section times: each feature as one job, which every interface spells out."""

import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from formats import Size, file_of

ITERATIONS = 10
SWEEP = range(2, 10)
INPUTS = {"small": (Size(4_300, 7), 12), "large": (Size(350_000, 29), 69)}

Outcome = tuple[float, float | None]  # the seconds, and the cost if the job has one


@dataclass(frozen=True)
class Feature:
    name: str
    group: str
    command: str = "fit"  # or predict, sweep, add or attach
    file: str = "rows.npy"
    options: dict[str, Any] = field(default_factory=dict)  # as in Python's lloyd.Options
    weighted: bool = False
    output: tuple[str, str] = ("--labels", "labels.npy")

    @property
    def is_about_files(self) -> bool:
        """Then only the CLI offers it."""
        return self.group in {"formats", "outputs"}


def iterating(name: str, group: str, file: str = "rows.npy", **options: Any) -> Feature:
    options = {"init": "first", "max_iter": ITERATIONS, "tol": 0, **options}
    return Feature(name, group, file=file, options=options, weighted=name == "weights")


ONE_ITERATION = {"init": "first", "max_iter": 1}


def reading(name: str, file: str, **options: Any) -> Feature:
    return Feature(name, "formats", file=file, options=ONE_ITERATION | options)


def writing(name: str, option: str, file: str) -> Feature:
    return Feature(name, "outputs", options=ONE_ITERATION, output=(option, file))


FEATURES = [
    Feature("defaults", "starts"),
    *(iterating(init, "starts", init=init) for init in ("first", "random", "plusplus", "parallel")),
    iterating("restarts", "starts", init="plusplus", restarts=3),
    iterating("refine", "starts", refine=True),
    *(iterating(name, "fitting", metric=name) for name in ("cosine", "manhattan", "chebyshev")),
    iterating("weights", "fitting"),
    iterating("standardize", "fitting", standardize=True),
    iterating("sample", "fitting", init="random", sample=2000),
    iterating("sparse", "fitting", "words.npz"),
    Feature("sweep", "commands", "sweep"),
    Feature("predict", "commands", "predict"),
    Feature("predict-sparse", "commands", "predict", "words.npz"),
    Feature("add", "commands", "add"),
    Feature("attach", "commands", "attach", "npy-parts"),
    reading("from-cold", "rows.npy"),
    reading("npy", "rows.npy"),
    reading("npy-half", "half.npy"),
    reading("npy-by-column", "by-column.npy"),
    reading("npy-parts", "npy-parts"),
    reading("fvecs", "rows.fvecs"),
    reading("bvecs", "rows.bvecs"),
    reading("csv", "rows.csv"),
    reading("csv-ids", "ids.csv"),
    reading("csv-parts", "csv-parts"),
    reading("csv-gzip", "rows.csv.gz"),
    reading("csv-zstd", "rows.csv.zst"),
    reading("libsvm", "words.svm"),
    reading("npz", "words.npz"),
    reading("npz-deflated", "deflated.npz"),
    reading("onedal-csr", "words.csr", format="onedal-csr"),
    writing("labels-npy", "--labels", "labels.npy"),
    writing("labels-csv", "--labels", "labels.csv"),
    writing("centroids-npy", "--centroids", "centroids.npy"),
    writing("centroids-csv", "--centroids", "centroids.csv"),
    writing("centroids-fvecs", "--centroids", "centroids.fvecs"),
    writing("model", "--model", "model.lloyd"),
    writing("report", "--report", "report.html"),
    writing("trace", "--trace", "trace.jsonl"),
]
PREDICTED_FIT = next(feature for feature in FEATURES if feature.name == "first")


@dataclass(frozen=True)
class Trial:
    """A feature on one of the inputs."""

    feature: Feature
    input: str

    @property
    def name(self) -> str:
        return f"{self.feature.name}.{self.input}"

    @property
    def aliases(self) -> set[str]:
        group = self.feature.group
        return {self.name, self.feature.name, self.input, group, f"{group}.{self.input}"}

    @property
    def k(self) -> int:
        return INPUTS[self.input][1]

    @property
    def dataset(self) -> str:
        """The name under which a cluster keeps its rows."""
        return f"{self.input}-{self.feature.file}{'-weighted' * self.feature.weighted}"

    def path(self, workloads: Path, file: str | None = None) -> Path:
        return file_of(INPUTS[self.input][0], file or self.feature.file, workloads)


TRIALS = [Trial(feature, name) for name in INPUTS for feature in FEATURES]


@dataclass(frozen=True)
class Setting:
    """What an interface needs to time a trial."""

    workloads: Path
    scratch: Path  # has a model for each dataset that is predicted
    master: str  # on ipc://, with the trials' datasets
    runs: int

    def words(self) -> list[str]:
        return [str(self.workloads), str(self.scratch), self.master, str(self.runs)]

    def model(self, trial: Trial) -> Path:
        return self.scratch / f"{trial.dataset}.lloyd"


def serve(measure: Callable[[Trial, Setting], Iterator[tuple[str, Outcome]]]) -> None:
    """The main function of a script that times contenders in an interpreter of their own."""
    workloads, scratch, master, runs, *names = sys.argv[1:]
    setting = Setting(Path(workloads), Path(scratch), master, int(runs))
    trials = [trial for trial in TRIALS if trial.name in names]
    print(json.dumps({trial.name: dict(measure(trial, setting)) for trial in trials}))
