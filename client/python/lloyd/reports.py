"""What the caller gets back: results, progress, and the cluster's lists."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import messages, tables
from .messages import Message
from .model import Model

Labels: TypeAlias = NDArray[np.int32]  # -1 for a row that was skipped


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    labels: Labels


@dataclass(frozen=True, eq=False)
class Prediction:
    labels: Labels
    cost: float


@dataclass(frozen=True)
class Progress:
    phase: str
    """One of "upload", "waiting", "survey", "init" or "lloyd"."""
    done: int = 0
    """Rows, centres, rounds or iterations."""
    total: int = 0
    changed: int | None = None
    """The rows that changed cluster in an iteration."""
    note: str = ""
    """What the job is waiting for."""

    @classmethod
    def of(cls, report: Message) -> "Progress":
        if not report.step:
            return cls("waiting", note=report.note)
        changed = None if report.changed < 0 else report.changed
        return cls(messages.name_in(report, "phase"), report.done, report.total, changed)

    def __str__(self) -> str:
        if self.note:
            return f"{self.phase}: {self.note}"
        moved = "" if self.changed is None else f", {self.changed} rows moved"
        return f"{self.phase} {self.done}/{self.total}{moved}"


Listener: TypeAlias = Callable[[Progress], object]


@dataclass(frozen=True)
class Dataset:
    name: str
    rows: int
    columns: int
    dtype: str
    sparse: bool
    column_names: tuple[str, ...]
    """Not in lists."""
    replicas: int
    shards_missing: int
    """On no connected worker."""
    complete: bool

    @classmethod
    def of(cls, info: Message) -> "Dataset":
        return cls(
            name=info.name,
            rows=info.shape.rows,
            columns=info.shape.columns,
            dtype=tables.DTYPES[info.shape.type].name,
            sparse=info.shape.sparse,
            column_names=messages.texts(info.schema.column_names),
            replicas=info.replicas,
            shards_missing=info.shards_missing,
            complete=info.complete,
        )


@dataclass(frozen=True)
class Job:
    id: int
    state: str
    """One of "queued", "running", "waiting", "done", "failed" or "cancelled"."""
    dataset: str
    k: int
    iterations: int
    note: str
    """What it is waiting for, or why it failed."""

    @classmethod
    def of(cls, info: Message) -> "Job":
        state, note = messages.name_in(info, "state"), info.failure.message or info.note
        return cls(info.job, state, info.dataset, info.fit.k, info.iterations, note)


@dataclass(frozen=True)
class Worker:
    name: str
    state: str
    """One of "ready", "draining", "drained" or "lost"."""
    threads: int
    memory: int
    shards: int

    @classmethod
    def of(cls, info: Message) -> "Worker":
        state = messages.name_in(info, "state")
        return cls(info.name, state, info.threads, info.memory, info.shards)


@dataclass(frozen=True)
class Status:
    version: str
    workers: tuple[Worker, ...]
    datasets: int
    shards_missing: int

    @classmethod
    def of(cls, info: Message) -> "Status":
        workers = tuple(map(Worker.of, info.workers))
        return cls(info.version, workers, info.datasets, info.shards_missing)
