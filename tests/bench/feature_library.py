"""Times the features through liblloyd. The structures mirror client/lib/lloyd.h."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import (
    POINTER,
    Structure,
    addressof,
    byref,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_uint,
    c_uint64,
    c_void_p,
)
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from feature_list import PREDICTED_FIT, Outcome, Setting, Trial
from formats import in_memory
from results import C_CLIENT, C_LOCAL
from stopwatch import best_in_budget
from tables import Table, is_sparse

INITS = ["auto", "first", "random", "plusplus", "parallel"]
METRICS = ["euclidean", "cosine", "manhattan", "chebyshev"]
MEMBERS = {
    "max_iter": "max_iterations",
    "tol": "tolerance",
    **{name: name for name in ("restarts", "sample", "refine")},
}


class Error(Structure):
    _fields_ = (("kind", c_int), ("message", c_char * 768))


class Options(Structure):
    _fields_ = (
        *((name, c_char_p) for name in ("master", "key", "master_key", "interrupted")),
        ("rows", c_void_p),
        ("threads", c_uint),
    )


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
        ("sample", c_uint64),
        *((name, c_bool) for name in ("refine", "predict")),
    )


class Result(Structure):
    """As far as it is read."""

    _fields_ = (
        ("centroids", Rows),
        ("sizes", c_void_p),
        *((name, c_uint64) for name in ("rows", "iterations")),
        ("cost", c_double),
    )


def borrowing(table: Table, weights: Table = None) -> Rows:
    sparse = (table.indptr.astype(np.uint64), table.indices) if is_sparse(table) else (None, None)
    arrays = (table.data if is_sparse(table) else table, *sparse, weights)
    addresses = (None if array is None else array.ctypes.data for array in arrays)
    rows = Rows(int(table.dtype == np.float64), *table.shape, *addresses)
    rows.arrays = arrays
    return rows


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

    def remove(self) -> None:
        self.call("remove_dataset", self.client, b"new")

    def settings(self, k: int, options: dict[str, Any]) -> Fit:
        fit: Fit = self.calls.lloyd_default_fit(c_uint64(k))
        fit.init = INITS.index(options.get("init", "auto"))
        fit.metric = METRICS.index(options.get("metric", "euclidean"))
        for name in options.keys() & MEMBERS:
            setattr(fit, MEMBERS[name], options[name])
        return fit

    @contextmanager
    def result(self, client: object, dataset: str, fit: Fit) -> Iterator[Any]:
        job = c_uint64()
        self.call("submit", client, dataset.encode(), byref(fit), byref(job))
        result = self.call("wait", client, job)
        labels = np.empty(result.contents.rows, np.int32)
        self.call("read_labels", client, result, c_void_p(labels.ctypes.data))
        yield result.contents
        self.calls.lloyd_free_result(result)

    def cost(self, client: object, dataset: str, fit: Fit) -> float:
        with self.result(client, dataset, fit) as result:
            return float(result.cost)

    def cost_here(self, rows: Rows, fit: Fit) -> float:
        client = self.call("open", byref(Options(rows=addressof(rows))))
        cost = self.cost(client, "rows", fit)
        self.calls.lloyd_close(client)
        return cost

    def both(self, trial: Trial, rows: Rows, fit: Fit, runs: int) -> Iterator[tuple[str, Outcome]]:
        yield C_LOCAL, best_in_budget(partial(self.cost_here, rows, fit), runs)
        yield C_CLIENT, best_in_budget(partial(self.cost, self.client, trial.dataset, fit), runs)

    def measure(self, trial: Trial, setting: Setting) -> Iterator[tuple[str, Outcome]]:
        feature, path = trial.feature, partial(trial.path, setting.workloads)
        offered = feature.options.keys() <= {"init", "metric", *MEMBERS}
        if not offered or feature.is_about_files or feature.command in {"sweep", "attach"}:
            return
        rows = borrowing(
            in_memory(path()), in_memory(path("weights.npy")) if feature.weighted else None
        )
        fit = self.settings(trial.k, feature.options)
        if feature.command == "fit":
            yield from self.both(trial, rows, fit, setting.runs)
        elif feature.command == "predict":
            training = self.settings(trial.k, PREDICTED_FIT.options)
            with self.result(self.client, trial.dataset, training) as model:
                fit.start, fit.predict = addressof(model.centroids), True
                yield from self.both(trial, rows, fit, setting.runs)
        else:
            add = partial(self.call, "add_dataset", self.client, b"new", byref(rows))
            yield C_CLIENT, (best_in_budget(add, setting.runs, self.remove)[0], None)

    def close(self) -> None:
        self.calls.lloyd_close(self.client)
