"""Submitting a job, following it, and fetching its result."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property

import numpy as np

from . import messages, tables
from .errors import InputError, LloydError, warn
from .messages import Message
from .model import Model, check_suits
from .options import Options, as_request, start_of
from .reports import Labels
from .rows import Matrix, as_sparse, positions
from .session import Session
from .tables import Body


class Submission:
    """Its token makes it one job, however often it is sent."""

    def __init__(self, fit: Message, start: Body) -> None:
        self.fit, self.start = fit, start

    @cached_property
    def _token(self) -> int:
        return secrets.randbits(64) | 1

    def send(self, session: Session, detached: bool = False) -> Message:
        """Gives the JobInfo."""
        head = {"fit": self.fit, "token": self._token, "detached": detached}
        return session.fetch("submit", head, self.start)[0]


def packed(start: Matrix, sparse: bool) -> Body:
    """The master would make it sparse anyway, but only after it had been sent and stored."""
    return tables.pack(as_sparse(start) if sparse else start)


def fitting(options: Options, dataset: Message) -> Submission:
    start = start_of(options, dataset.shape.columns, messages.texts(dataset.schema.column_names))
    centres = start.values.astype(np.float64, copy=False) if start else None
    body = [] if centres is None else packed(centres, dataset.shape.sparse)
    return Submission(as_request(options, dataset), body)


def check_units(model: Model, dataset: Message, columns: Sequence[int]) -> None:
    read, names = dataset.schema.dresses, messages.texts(dataset.schema.column_names)
    for fitted, column in zip(model.message.dresses, columns, strict=False):
        if fitted and read and read[column] not in (0, fitted):
            label = names[column] if names else column
            raise InputError(f"column {label!r} has another currency or unit than the model's")


def predicting(model: Model, dataset: Message) -> Submission:
    stored, shape, schema = model.message, dataset.shape, dataset.schema
    start = stored.centres if stored.HasField("centres") else stored.centroids
    centres, columns, sparse = start.shape, shape.columns, shape.sparse
    fit = messages.Fit()
    fit.dataset, fit.k, fit.start_in_view, fit.predict = dataset.id, centres.rows, True, True
    view = fit.view
    view.CopyFrom(stored.view)
    if (names := schema.column_names) and stored.column_names and names != stored.column_names:
        view.columns[:] = positions(model.column_names, messages.texts(names))
        columns = len(view.columns)
    if sparse and schema.sources:  # from files, which may be LIBSVM
        if stored.index_base == schema.counts_from_zero:
            raise InputError("the indices of the data and of the model count from different bases")
        columns = view.width = max(columns, centres.columns)
    check_suits(model, columns, sparse)
    if stored.dresses:
        check_units(model, dataset, view.columns or range(columns))
    if sparse and not centres.sparse:
        return Submission(fit, packed(tables.unpack(start), sparse=True))
    return Submission(fit, [start.SerializeToString()])


@contextmanager
def running(session: Session, submission: Submission, detached: bool = False) -> Iterator[Message]:
    """Gives the JobInfo. Ctrl-C cancels the job, and so does an exception from a listener."""
    job = None
    try:
        job = submission.send(session, detached=detached)
        yield job
    except LloydError:
        raise
    except BaseException as interruption:
        # The session may be in the middle of a message, and the answer with the id unread.
        try:
            with closing(Session(session.address, patient=False)) as spare:
                job = job or submission.send(spare)
                spare.ask("cancel_job", job=job.job)
                spare.ask("release_job", job=job.job)
        except InputError:
            pass  # it has finished, or never began
        except LloydError as error:
            interruption.add_note(f"the job may go on: {error}")
        raise


def await_result(session: Session, job: Message) -> tuple[Message, Message]:
    """The head and the tables of its FitDone."""
    session.column_names = messages.texts(job.schema.column_names)
    done, results = session.fetch("wait", {"job": job.job})
    warn(done.warnings)
    return done, results


def read_labels(session: Session, done: Message) -> Labels:
    labels = np.empty(done.rows, np.int32)
    count = 0
    while count < done.rows:
        head, results = session.fetch(
            "read_labels", {"job": done.job, "first_row": count, "compact": True}
        )
        table = results[head.LABELS]
        part = np.frombuffer(table.values, tables.DTYPES[table.shape.type])
        labels[count : count + len(part)] = part
        count += len(part)
    return labels
