"""Requests and their answers, across a restart of the master. docs/api.md has the rules."""

import time
from collections.abc import Sequence
from contextlib import suppress

from . import messages
from .address import Address
from .errors import InputError, JobError, LloydError, UnreachableError, blame
from .link import Link, LostError
from .messages import Failure, Message
from .reports import Listener, Progress
from .tables import Body

SECONDS_FOR_A_RESTART = 60
SECONDS_BETWEEN_ATTEMPTS = 0.2
WHOLE_ROW = 2**64 - 1
# A second one would fail if the first had been carried out.
ONLY_ONCE = {"remove_dataset", "remove_job"}


def error_of(failure: Message, names: Sequence[str]) -> LloydError:
    if failure.HasField("place"):
        column = None if failure.place.column == WHOLE_ROW else failure.place.column
        if failure.place.in_start:
            blamed = blame(failure.message, failure.place.row, column, ())
            return InputError(f"the starting centres: {blamed}")
        return blame(failure.message, failure.place.row, column, names)
    kinds = {Failure.BAD_INPUT: InputError, Failure.UNAVAILABLE: UnreachableError}
    return kinds.get(failure.kind, JobError)(failure.message)


class Session:
    """Its unfinished datasets go when it is closed. Only a patient one waits for a lost master."""

    def __init__(
        self, address: Address, progress: Listener | None = None, patient: bool = True
    ) -> None:
        self.address = address
        self.column_names: Sequence[str] = ()  # for a failure that blames a value
        self._link = Link(address)
        self._progress = progress
        self._patient = patient
        self._id = 0
        self._greet()

    def close(self) -> None:
        self._link.close()

    def report(self, progress: Progress) -> None:
        if self._progress:
            self._progress(progress)

    def send(self, kind: str, head: Message, body: Body | None = None, more: bool = False) -> None:
        """With `more`, the answers to the requests before this one are still wanted."""
        self._id += not more
        self._link.send(messages.ClientRequest(id=self._id, **{kind: head}), body or [])

    def receive(self) -> tuple[Message, Message]:
        """The head of the next answer, and its tables."""
        while True:
            reply, body = self._link.receive()
            kind = reply.WhichOneof("kind")
            if kind == "progress":
                self.report(Progress.of(reply.progress))
            elif kind == "failure" and reply.id in {self._id, 0}:  # 0 if it could not be read
                raise error_of(reply.failure, self.column_names)
            elif kind != "heartbeat" and reply.id == self._id:
                return getattr(reply, kind), messages.DataCollection.FromString(body).tables

    def ask(self, kind: str, **fields: object) -> Message:
        return self.fetch(kind, fields)[0]

    def _greet(self) -> None:
        try:
            self.send("greet", {})
            self.receive()
        except BaseException:
            self.close()
            raise

    def reconnect(self, loss: LostError) -> None:
        self.close()
        self.report(Progress("waiting", note=f"{loss}; it may be restarting"))
        deadline = time.monotonic() + SECONDS_FOR_A_RESTART
        while time.monotonic() < deadline:
            with suppress(LostError):
                self._link = Link(self.address)
                return self._greet()
            time.sleep(SECONDS_BETWEEN_ATTEMPTS)
        raise UnreachableError(f"{loss}, and was not back within {SECONDS_FOR_A_RESTART} s")

    def fetch(self, kind: str, head: Message, body: Body | None = None) -> tuple[Message, Message]:
        while True:
            try:
                self.send(kind, head, body)
                return self.receive()
            except LostError as loss:
                if kind in ONLY_ONCE or not self._patient:
                    raise UnreachableError(
                        f"it is not known whether that was done: {loss}"
                    ) from None
                self.reconnect(loss)
