"""Times the features through liblloyd. The structures mirror client/lib/lloyd.h."""

import ctypes
from collections.abc import Iterator
from ctypes import POINTER, Structure, byref, c_char, c_char_p, c_double, c_int, c_uint64, c_void_p
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from feature_list import Outcome, Setting, Trial
from formats import in_memory
from results import C_LIBRARY
from stopwatch import best_in_budget
from tables import Table

INITS = ["auto", "first", "random", "plusplus", "parallel"]
METRICS = ["euclidean", "cosine", "manhattan", "chebyshev"]
MEMBERS = {"max_iter": "max_iterations", "tol": "tolerance", "restarts": "restarts"}


class Error(Structure):
    _fields_ = (("kind", c_int), ("message", c_char * 768))


class Options(Structure):
    _fields_ = tuple((name, c_char_p) for name in ("master", "key", "master_key", "interrupted"))


class Rows(Structure):
    _fields_ = (
        ("type", c_int),
        *((name, c_uint64) for name in ("rows", "columns")),
        *((name, c_void_p) for name in ("values", "offsets", "indices", "weights")),
    )


class Fit(Structure):
    _fields_ = (
        ("k", c_uint64),
        *((name, c_int) for name in ("init", "metric")),
        *((name, c_uint64) for name in ("seed", "restarts", "max_iterations")),
        ("tolerance", c_double),
        ("start", c_void_p),
    )


class Result(Structure):
    """As far as it is read."""

    _fields_ = (
        ("centroids", Rows),
        ("sizes", c_void_p),
        *((name, c_uint64) for name in ("rows", "iterations")),
        ("cost", c_double),
    )


class Library:
    def __init__(self, path: Path, master: str) -> None:
        self.calls = ctypes.CDLL(str(path))
        self.calls.lloyd_open.restype = POINTER(c_char)
        self.calls.lloyd_default_fit.restype = Fit
        self.calls.lloyd_wait.restype = POINTER(Result)
        self.client = self.call("open", byref(Options(master.encode())))

    def call(self, name: str, *arguments: object) -> Any:
        error = Error()
        if not (answer := getattr(self.calls, f"lloyd_{name}")(*arguments, byref(error))):
            raise RuntimeError(error.message.decode())
        return answer

    def add(self, floats: Table) -> None:
        self.call(
            "add_dataset", self.client, b"new", byref(Rows(0, *floats.shape, floats.ctypes.data))
        )

    def remove(self) -> None:
        self.call("remove_dataset", self.client, b"new")

    def fit(self, trial: Trial) -> float:
        options, job = trial.feature.options, c_uint64()
        fit = self.calls.lloyd_default_fit(c_uint64(trial.k))
        fit.init = INITS.index(options.get("init", "auto"))
        fit.metric = METRICS.index(options.get("metric", "euclidean"))
        for name in options.keys() & MEMBERS:
            setattr(fit, MEMBERS[name], options[name])
        self.call("submit", self.client, trial.dataset.encode(), byref(fit), byref(job))
        result = self.call("wait", self.client, job)
        labels = np.empty(result.contents.rows, np.int32)
        self.call("read_labels", self.client, result, c_void_p(labels.ctypes.data))
        cost: float = result.contents.cost
        self.calls.lloyd_free_result(result)
        return cost

    def measure(self, trial: Trial, setting: Setting) -> Iterator[tuple[str, Outcome]]:
        feature = trial.feature
        offered = feature.options.keys() <= {"init", "metric", *MEMBERS}
        if feature.command == "fit" and offered and not feature.is_about_files:
            yield C_LIBRARY, best_in_budget(partial(self.fit, trial), setting.runs)
        elif feature.command == "add":
            add = partial(self.add, in_memory(trial.path(setting.workloads)))
            yield C_LIBRARY, (best_in_budget(add, setting.runs, self.remove)[0], None)

    def close(self) -> None:
        self.calls.lloyd_close(self.client)
