"""Jobs on this machine, each on a cluster of its own within this process."""

import os
from contextlib import closing
from dataclasses import dataclass
from numbers import Integral

from numpy.typing import ArrayLike

from . import jobs, messages
from .embedded import DATASET, Embedded, module_of
from .errors import InputError
from .messages import Message
from .model import AnyPath, Model, model_of_job
from .options import Options
from .reports import Fit, Listener, Prediction
from .rows import Data, Rows
from .session import Session

MOST_THREADS = 1024


def dataset_of(cluster: Embedded, rows: Rows) -> Message:
    dataset = messages.DatasetInfo(id=DATASET, shape=cluster.shape)
    dataset.schema.column_names.extend(map(messages.raw, rows.names))
    return dataset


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
        rows = Rows(data, weights)
        with closing(self._start(rows)) as cluster:
            session, dataset = Session(cluster, progress), dataset_of(cluster, rows)
            job = jobs.fitting(options, dataset).send(session, every_step=progress is not None)
            job.schema.CopyFrom(dataset.schema)
            done, results = jobs.await_result(session, job, every_step=progress is not None)
            return Fit(model_of_job(job, done, results), jobs.read_labels(session, done))

    def predict(self, model: Model, data: Data, *, weights: ArrayLike | None = None) -> Prediction:
        rows = Rows(data, weights, model.column_names)
        with closing(self._start(rows)) as cluster:
            session, dataset = Session(cluster), dataset_of(cluster, rows)
            job = jobs.predicting(model, dataset).send(session)
            job.schema.CopyFrom(dataset.schema)
            done, _ = jobs.await_result(session, job)
            return Prediction(jobs.read_labels(session, done), done.cost)

    def _start(self, rows: Rows) -> Embedded:
        module = module_of(os.fspath(self.program), os.environ.get("PATH"))
        return Embedded(module, rows, int(self.threads or 0))
