"""Streams rows to the workers, a few shards at a time."""

from contextlib import suppress

from . import messages, tables
from .errors import InputError, UnreachableError
from .link import LostError
from .messages import Message
from .reports import Progress
from .rows import Rows
from .session import Session

SHARD_BYTES = 8 << 20
MOST_ATTEMPTS = 5  # an upload that keeps losing its master may be what brings it down


def stream(session: Session, rows: Rows, plan: Message) -> None:
    shards = list(rows.cut(SHARD_BYTES, max(plan.workers, 1)))
    sent = answered = stored = 0
    while stored < rows.count:
        if sent < len(shards) and sent - answered < max(plan.in_flight, 1):
            shard = shards[sent]
            weights = None if rows.weights is None else rows.weights[shard]
            count = shard.stop - shard.start
            head = {"dataset": plan.dataset, "first_row": shard.start, "rows": count}
            session.send("append_rows", head, tables.pack(rows.block(shard), weights), sent > 0)
            sent += 1
        else:
            stored += session.receive()[0].rows
            answered += 1
            session.report(Progress("upload", stored, rows.count))


def was_completed(session: Session, name: str, dataset: int) -> bool:
    """Only the last answer may have been lost, and then the name is taken."""
    with suppress(InputError):
        info = session.ask("show_dataset", name=name)
        return bool(info.id == dataset and info.complete)
    return False


def upload(session: Session, rows: Rows, name: str = "", replicas: int = 0) -> Message:
    """With no name the dataset is temporary. Gives as much of its DatasetInfo as a job needs."""
    shape = tables.shape_of(rows.values, rows.weights is not None, rows.dtype)
    schema = {"column_names": list(map(messages.raw, rows.names))}
    session.column_names = rows.names
    for _ in range(MOST_ATTEMPTS):
        plan = session.ask(
            "create_dataset", name=name, shape=shape, replicas=replicas, schema=schema
        )
        try:
            stream(session, rows, plan)
        except LostError as loss:
            session.reconnect(loss)
            if not (name and was_completed(session, name, plan.dataset)):
                continue
        return messages.DatasetInfo(id=plan.dataset, shape=shape, schema=schema)
    raise UnreachableError(f"the master was lost in each of {MOST_ATTEMPTS} tries to upload")
