"""A cluster within this process, from the installed lloyd. See client/embedded/module.h."""

import ctypes
import shutil
from ctypes import POINTER, c_bool, c_char, c_char_p, c_double, c_int, c_size_t, c_uint, c_void_p
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import messages, tables
from .errors import InputError, JobError, warn
from .jobs import Submission
from .messages import Failure, Message
from .reports import Labels, Listener, Progress
from .rows import Matrix, Rows, canonical, for_c
from .session import error_of

Packed: TypeAlias = tuple[bytes, bytes]  # a Fit, and its starting centres

DATASET = 1
MODULE_FROM_PROGRAM = "../../lib/lloyd/embedded.so"


class Error(ctypes.Structure):
    _fields_ = (("kind", c_int), ("message", c_char * 768))


class Reply(ctypes.Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("head", "body")),
        *((name, c_size_t) for name in ("head_size", "body_size")),
        ("is_quiet_end", c_bool),
        ("cost", c_double),
    )


SIGNATURES = {
    "module_start": (c_void_p, c_int, c_size_t, c_size_t, *[c_void_p] * 4, c_uint, POINTER(Error)),
    "module_submit": (None, c_void_p, *[c_char_p, c_size_t] * 2, c_bool, c_void_p),
    "module_receive": (c_bool, c_void_p, POINTER(Reply)),
    "module_stop": (None, c_void_p),
}


@cache
def module_of(program: str, search_path: str | None) -> ctypes.CDLL:
    if not (found := shutil.which(program, path=search_path)):
        raise JobError(f"there is no program '{program}' on PATH: install lloyd, or name a master")
    try:
        module = ctypes.CDLL(str((Path(found).resolve() / MODULE_FROM_PROGRAM).resolve()))
    except OSError as error:
        raise JobError(f"{found} lacks its module for Python: {error}") from None
    module.module_version.restype = c_char_p
    if (version := module.module_version().decode()) != messages.RELEASE:
        raise JobError(f"{found} is version {version}, and this package needs {messages.RELEASE}")
    for name, (result, *arguments) in SIGNATURES.items():
        function = getattr(module, name)
        function.restype, function.argtypes = result, arguments
    return module


def address_of(array: NDArray[Any] | None) -> int | None:
    if array is None:
        return None
    try:
        return ctypes.addressof(c_char.from_buffer(array.data))
    except (TypeError, ValueError):  # read-only or empty; this way takes several times as long
        return array.ctypes.data


def packed(job: Submission) -> Packed:
    return job.fit.SerializeToString(), b"".join(job.start)


class Embedded:
    """A master whose only dataset is the rows, for one job. Leaving it abandons the job."""

    def __init__(self, module: ctypes.CDLL, rows: Rows, threads: int) -> None:
        self._module = module
        self._reply = Reply()
        self._names = rows.names
        self.labels: Labels = np.empty(rows.count, np.int32)
        error = Error()
        self._cluster = self._start(rows, rows.values, threads, error)
        if not self._cluster and rows.sparse:  # the module checks their order, and far quicker
            self._cluster = self._start(rows, canonical(rows.values, rows.dtype), threads, error)
        if not self._cluster:
            kind = InputError if error.kind == Failure.BAD_INPUT else JobError
            raise kind(error.message.decode(errors="replace"))

    def _start(self, rows: Rows, matrix: Matrix, threads: int, error: Error) -> int | None:
        values, *places = tables.csr_arrays(matrix) if rows.sparse else (matrix, None, None)
        self._borrowed = for_c(values, rows.dtype), *places, rows.weights
        cluster: int | None = self._module.module_start(
            tables.VALUE_TYPES[rows.dtype],
            rows.count,
            rows.columns,
            *map(address_of, self._borrowed),
            threads,
            error,
        )
        return cluster

    def __enter__(self) -> "Embedded":
        return self

    def __exit__(self, *_: object) -> None:
        self._module.module_stop(self._cluster)

    def run(self, job: Packed, progress: Listener | None = None) -> float:
        """Gives the cost, and fills in the labels."""
        fit, start = self._job = job
        wants_progress, labels = progress is not None, address_of(self.labels)
        self._module.module_submit(
            self._cluster, fit, len(fit), start, len(start), wants_progress, labels
        )
        while not self._receive(progress):
            pass  # where Python handles signals
        return float(self._reply.cost)

    def done(self) -> Message:
        return self._head().fit_done

    def results(self) -> Message:
        """The tables of the FitDone."""
        body = ctypes.string_at(self._reply.body, self._reply.body_size)
        return messages.DataCollection.FromString(body).tables

    def _head(self) -> Message:
        reply = self._reply
        return messages.ClientReply.FromString(ctypes.string_at(reply.head, reply.head_size))

    def _receive(self, progress: Listener | None) -> bool:
        """Says whether the job has ended."""
        if not self._module.module_receive(self._cluster, self._reply):
            return False
        if self._reply.is_quiet_end:
            return True
        reply = self._head()
        if reply.HasField("failure"):
            raise error_of(reply.failure, self._names)
        if progress and reply.HasField("progress"):
            progress(Progress.of(reply.progress))
        warn(reply.fit_done.warnings)
        return bool(reply.HasField("fit_done"))
