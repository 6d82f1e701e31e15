"""Jobs on this machine, each on a cluster of its own within this process."""

import os
from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from . import jobs, messages, tables
from .embedded import DATASET, Embedded, Packed, module_of, packed
from .errors import InputError
from .messages import Message
from .model import AnyPath, Model, model_of_job
from .options import Options
from .reports import Fit, Listener, Prediction
from .rows import Data, Rows

Kind: TypeAlias = tuple[np.dtype[Any], int, bool, tuple[str, ...]]  # as described() takes it

MOST_THREADS = 1024
KINDS_REMEMBERED = 8

_latest_predictions: WeakKeyDictionary[Model, tuple[Kind, Packed]] = WeakKeyDictionary()


@lru_cache(KINDS_REMEMBERED)
def described(dtype: np.dtype[Any], columns: int, sparse: bool, names: tuple[str, ...]) -> Message:
    """As much of a DatasetInfo as a job needs. It is shared, so nobody may change it."""
    shape = {"type": tables.VALUE_TYPES[dtype], "columns": columns, "sparse": sparse}
    schema = {"column_names": list(map(messages.raw, names))}
    return messages.DatasetInfo(id=DATASET, shape=shape, schema=schema)


def kind_of(rows: Rows) -> Kind:
    return rows.dtype, rows.columns, rows.sparse, rows.names


def prediction_by(model: Model, kind: Kind) -> Packed:
    """Building one takes as long as labelling some thousands of rows."""
    latest = _latest_predictions.get(model)
    if latest is None or latest[0] != kind:
        latest = _latest_predictions[model] = kind, packed(jobs.predicting(model, described(*kind)))
    return latest[1]


@dataclass(frozen=True)
class Local:
    """Clusters on this machine, whatever LLOYD_MASTER says. Any exception ends the job."""

    threads: int | None = None
    """None is one for each processor."""
    program: AnyPath = "lloyd"
    """Says which installation to use."""

    def __post_init__(self) -> None:
        threads = 1 if self.threads is None else self.threads
        if not isinstance(threads, Integral) or not 1 <= threads <= MOST_THREADS:
            raise InputError(f"threads must be from 1 to {MOST_THREADS}, not {threads!r}")

    def fit(
        self,
        data: Data,
        options: Options,
        *,
        weights: ArrayLike | None = None,
        progress: Listener | None = None,
    ) -> Fit:
        rows = Rows(data, weights, unchecked=True)
        dataset = described(*kind_of(rows))
        job = jobs.fitting(options, dataset)
        with self._start(rows) as cluster:
            cluster.run(packed(job), progress)
            model = model_of_job(job.fit, dataset, cluster.done(), cluster.results())
            return Fit(model, cluster.labels)

    def predict(self, model: Model, data: Data, *, weights: ArrayLike | None = None) -> Prediction:
        rows = Rows(data, weights, model.column_names, unchecked=True)
        job = prediction_by(model, kind_of(rows))
        with self._start(rows) as cluster:
            return Prediction(cluster.labels, cluster.run(job))

    def _start(self, rows: Rows) -> Embedded:
        module = module_of(os.fspath(self.program), os.environ.get("PATH"))
        return Embedded(module, rows, int(self.threads or 0))
