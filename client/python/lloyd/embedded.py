"""A cluster within this process, from the installed lloyd. See client/embedded/module.h."""

import ctypes
import shutil
from ctypes import POINTER, c_bool, c_char, c_char_p, c_int, c_size_t, c_uint, c_void_p
from functools import cache
from pathlib import Path

import numpy as np

from . import messages, tables
from .errors import InputError, JobError, warn
from .jobs import Submission
from .messages import Failure, Message
from .reports import Labels, Listener, Progress
from .rows import Rows, for_c
from .session import error_of

DATASET = 1
MODULE_FROM_PROGRAM = "../../lib/lloyd/embedded.so"


class Error(ctypes.Structure):
    _fields_ = (("kind", c_int), ("message", c_char * 768))


class Reply(ctypes.Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("head", "body")),
        *((name, c_size_t) for name in ("head_size", "body_size")),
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


class Embedded:
    """A master whose only dataset is the rows, for one job. Closing it abandons the job."""

    def __init__(self, module: ctypes.CDLL, rows: Rows, threads: int) -> None:
        self._module = module
        self._reply = Reply()
        self._names = rows.names
        self.labels: Labels = np.empty(rows.count, np.int32)
        if rows.sparse:
            values, offsets, indices = tables.csr_arrays(rows.values)
        else:
            values, offsets, indices = rows.values, None, None
        self._borrowed = for_c(values, rows.dtype), offsets, indices, rows.weights
        addresses = [None if array is None else array.ctypes.data for array in self._borrowed]
        error = Error()
        self._cluster = module.module_start(
            tables.VALUE_TYPES[rows.dtype], rows.count, rows.columns, *addresses, threads, error
        )
        if not self._cluster:
            kind = InputError if error.kind == Failure.BAD_INPUT else JobError
            raise kind(error.message.decode(errors="replace"))

    def close(self) -> None:
        self._module.module_stop(self._cluster)

    def run(self, job: Submission, progress: Listener | None = None) -> Message:
        """Gives the FitDone, and fills in the labels."""
        fit, self._start = job.fit.SerializeToString(), b"".join(job.start)
        self._module.module_submit(
            self._cluster,
            *(fit, len(fit), self._start, len(self._start)),
            progress is not None,
            self.labels.ctypes.data,
        )
        while (reply := self._receive()).HasField("progress"):
            if progress:
                progress(Progress.of(reply.progress))
        if reply.HasField("failure"):
            raise error_of(reply.failure, self._names)
        done = reply.fit_done
        warn(done.warnings)
        return done

    def results(self) -> Message:
        """The tables of the FitDone."""
        body = ctypes.string_at(self._reply.body, self._reply.body_size)
        return messages.DataCollection.FromString(body).tables

    def _receive(self) -> Message:
        reply = self._reply
        while not self._module.module_receive(self._cluster, reply):
            pass  # where Python handles signals
        return messages.ClientReply.FromString(ctypes.string_at(reply.head, reply.head_size))
