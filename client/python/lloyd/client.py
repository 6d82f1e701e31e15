"""Datasets and jobs on a cluster."""

import os
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from . import jobs, messages
from .address import Address
from .errors import InputError, warn
from .messages import Message
from .model import AnyPath, Model, model_of_job
from .options import Options, missing_rule
from .reports import Dataset, Fit, Job, Labels, Listener, Prediction, Status
from .rows import Data, Rows
from .session import Session
from .upload import upload


def reading_of(fields: dict[str, Any]) -> Message:
    reading = messages.Reading()
    for name, value in fields.items():
        field = reading.DESCRIPTOR.fields_by_name.get(name)
        try:
            if not field:
                raise ValueError("there is no such option")
            if name == "missing":
                value = missing_rule(value)
            elif name == "delimiter":
                value = ord(value)
            elif field.enum_type:
                value = field.enum_type.values_by_name[str(value).upper()].number
            elif field.type == field.TYPE_BYTES:
                value = os.fsencode(value)
            setattr(reading, name, value)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"cannot read with {name}={value!r}: {error}") from None
    return reading


def find_rows(
    session: Session, data: Data, weights: ArrayLike | None, wanted: tuple[str, ...] | None = None
) -> Message:
    """Gives the DatasetInfo for a name, or for rows, which it uploads."""
    if not isinstance(data, str):
        return upload(session, Rows(data, weights, wanted))
    if weights is not None:
        raise InputError(f"dataset {data} cannot be given weights now: add it with them")
    dataset = session.ask("show_dataset", name=data)
    if not dataset.complete:
        raise InputError(f"dataset {data} is being added or removed")
    return dataset


class Client:
    """Each call has a connection of its own, so a client needs no closing, and suits any thread.

    `data` is rows, which are uploaded for the one job, or the name of a dataset. The arguments
    here default to LLOYD_MASTER, LLOYD_KEY and LLOYD_MASTER_KEY.
    """

    def __init__(
        self,
        master: str | None = None,
        *,
        key: AnyPath | None = None,
        master_key: AnyPath | None = None,
    ) -> None:
        master = os.environ.get("LLOYD_MASTER") if master is None else master
        if master is None:
            raise InputError("name a master, here or in LLOYD_MASTER")
        self._address = Address(
            master,
            key or os.environ.get("LLOYD_KEY"),
            master_key or os.environ.get("LLOYD_MASTER_KEY"),
        )

    def __repr__(self) -> str:
        return f"lloyd.Client({self._address.endpoint!r})"

    def _connect(self, progress: Listener | None = None) -> "closing[Session]":
        return closing(Session(self._address, progress))

    def _ask(self, kind: str, **fields: object) -> Message:
        with self._connect() as session:
            return session.ask(kind, **fields)

    def status(self) -> Status:
        return Status.of(self._ask("status"))

    # --- Datasets ---

    def add_dataset(
        self,
        name: str,
        data: Data,
        *,
        weights: ArrayLike | None = None,
        replicas: int = 0,
        progress: Listener | None = None,
    ) -> Dataset:
        """Returns once it is durable. 0 replicas is two, or one while there is only one worker."""
        if not name:
            raise InputError("a dataset needs a name")
        rows = Rows(data, weights)
        with self._connect(progress) as session:
            upload(session, rows, name, replicas)
            return Dataset.of(session.ask("show_dataset", name=name))

    def attach_dataset(
        self, name: str, paths: AnyPath | Iterable[AnyPath], *, replicas: int = 0, **reading: Any
    ) -> Dataset:
        """The workers read the files. `reading` is fields of schema.proto's Reading."""
        paths = [paths] if isinstance(paths, str | os.PathLike) else paths
        info = self._ask(
            "attach_dataset",
            name=name,
            paths=[bytes(Path(path).absolute()) for path in paths],
            replicas=replicas,
            reading=reading_of(reading),
        )
        warn(messages.texts(info.schema.warnings))
        return Dataset.of(info)

    def datasets(self) -> list[Dataset]:
        return [Dataset.of(info) for info in self._ask("list_datasets").datasets]

    def dataset(self, name: str) -> Dataset:
        return Dataset.of(self._ask("show_dataset", name=name))

    def remove_dataset(self, name: str) -> None:
        self._ask("remove_dataset", name=name)

    # --- Jobs that last as long as the call, and that Ctrl-C cancels ---

    def fit(
        self,
        data: Data,
        options: Options,
        *,
        weights: ArrayLike | None = None,
        progress: Listener | None = None,
    ) -> Fit:
        with self._connect(progress) as session:
            submission = jobs.fitting(options, find_rows(session, data, weights))
            with jobs.running(session, submission) as job:
                done, results = jobs.await_result(session, job)
                fit = Fit(
                    model_of_job(job.fit, job, done, results), jobs.read_labels(session, done)
                )
                session.ask("release_job", job=job.job)
        return fit

    def predict(self, model: Model, data: Data, *, weights: ArrayLike | None = None) -> Prediction:
        with self._connect() as session:
            dataset = find_rows(session, data, weights, model.column_names)
            with jobs.running(session, jobs.predicting(model, dataset)) as job:
                done, _ = jobs.await_result(session, job)
                prediction = Prediction(jobs.read_labels(session, done), done.cost)
            # Its record would hold nothing that the model does not.
            with suppress(InputError):
                session.ask("remove_job", job=job.job)
        return prediction

    # --- Jobs that outlast the call ---

    def submit(
        self,
        data: Data,
        options: Options,
        *,
        weights: ArrayLike | None = None,
        progress: Listener | None = None,
    ) -> Job:
        """Uploaded rows stay until the job is removed."""
        with self._connect(progress) as session:
            submission = jobs.fitting(options, find_rows(session, data, weights))
            with jobs.running(session, submission, detached=True) as job:
                return Job.of(job)

    def wait(self, job: int, *, progress: Listener | None = None) -> Model:
        """Ctrl-C leaves the job running."""
        with self._connect(progress) as session:
            info = session.ask("show_job", job=job)
            return model_of_job(info.fit, info, *jobs.await_result(session, info))

    def labels(self, job: int) -> Labels:
        """Waits for the job, whose dataset must still be there."""
        with self._connect() as session:
            labels = jobs.read_labels(session, session.ask("wait", job=job))
            session.ask("release_job", job=job)
        return labels

    def jobs(self) -> list[Job]:
        return [Job.of(info) for info in self._ask("list_jobs").jobs]

    def job(self, job: int) -> Job:
        return Job.of(self._ask("show_job", job=job))

    def stop_job(self, job: int) -> Job:
        """It ends after the current iteration, with a result."""
        return Job.of(self._ask("stop_job", job=job))

    def cancel_job(self, job: int) -> Job:
        return Job.of(self._ask("cancel_job", job=job))

    def remove_job(self, job: int) -> None:
        self._ask("remove_job", job=job)
