"""A cluster within this process, from the installed lloyd. See client/embedded/module.h."""

import ctypes
import shutil
from ctypes import POINTER, c_bool, c_char, c_char_p, c_int, c_size_t, c_uint, c_void_p
from functools import cache
from pathlib import Path

from . import messages, tables
from .errors import InputError, JobError
from .messages import Failure, Message
from .rows import Rows, for_c
from .tables import Body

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
    "module_send": (None, c_void_p, c_char_p, c_size_t, c_char_p, c_size_t),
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
    """A link to a master whose only dataset is the rows. Closing it abandons any job."""

    def __init__(self, module: ctypes.CDLL, rows: Rows, threads: int) -> None:
        self._module = module
        self._reply = Reply()
        self.shape = tables.shape_of(rows.values, rows.weights is not None, rows.dtype)
        if rows.sparse:
            values, offsets, indices = tables.csr_arrays(rows.values)
        else:
            values, offsets, indices = rows.values, None, None
        self._borrowed = for_c(values, rows.dtype), offsets, indices, rows.weights
        addresses = [None if array is None else array.ctypes.data for array in self._borrowed]
        error = Error()
        self._cluster = module.module_start(
            self.shape.type, rows.count, rows.columns, *addresses, threads, error
        )
        if not self._cluster:
            kind = InputError if error.kind == Failure.BAD_INPUT else JobError
            raise kind(error.message.decode(errors="replace"))

    def close(self) -> None:
        self._module.module_stop(self._cluster)

    def send(self, request: Message, body: Body) -> None:
        head, whole = request.SerializeToString(), b"".join(body)
        self._module.module_send(self._cluster, head, len(head), whole, len(whole))

    def receive(self) -> tuple[Message, bytes]:
        reply = self._reply
        while not self._module.module_receive(self._cluster, reply):
            pass  # where Python handles signals
        head = messages.ClientReply.FromString(ctypes.string_at(reply.head, reply.head_size))
        return head, ctypes.string_at(reply.body, reply.body_size) if reply.body_size else b""
