"""Runs the installed `lloyd` on files that last no longer than the call.

The inputs have no names, so even a killed Python cannot leave them behind.
"""

import copy
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike

from . import messages
from .errors import InputError, JobError, LloydError, blame, warn
from .model import AnyPath, Model, check_suits
from .options import Options, as_arguments, start_of
from .reports import Fit, Listener, Prediction, Progress
from .rows import Data, Rows

BAD_INPUT_STATUS = 2


class Run:
    """One process and its files."""

    def __init__(self, program: str, rows: Rows, cleanup: ExitStack) -> None:
        self._program = program
        self._cleanup = cleanup
        self._descriptors: list[int] = []
        self._names = rows.names
        self._data = self.lend(rows)
        self.folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="lloyd-")))
        self.labels = self.folder / "labels.npy"
        self.arguments = [self._data, "--precision=auto", "--json", f"--labels={self.labels}"]
        if rows.weights is not None:
            self.arguments.append(f"--weights-file={self.lend(Rows(rows.weights[:, None]))}")

    def _new_file(self) -> IO[bytes]:
        return self._cleanup.enter_context(tempfile.TemporaryFile())

    def _pass(self, file: IO[bytes]) -> str:
        self._descriptors.append(file.fileno())
        return f"/dev/fd/{file.fileno()}"

    def lend(self, content: Rows | bytes) -> str:
        """Gives the path at which the process will find it."""
        file = self._new_file()
        if isinstance(content, Rows):
            content.write(file)
        else:
            file.write(content)
        file.flush()
        return self._pass(file)

    def finish(self, *command: str, progress: Listener | None = None) -> dict[str, Any]:
        """Gives the summary. A fit is always traced, to end by SIGPIPE if Python is killed."""
        output, log = self._new_file(), self._new_file()
        reading, writing = os.pipe()
        with os.fdopen(reading, "rb") as trace, os.fdopen(writing, "wb") as traced:
            tracing = [f"--trace={self._pass(traced)}"] if command[0] == "fit" else []
            process = subprocess.Popen(
                [self._program, *command, *self.arguments, *tracing],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=log,
                pass_fds=self._descriptors,
                env={name: value for name, value in os.environ.items() if name != "LLOYD_MASTER"},
            )
            try:
                traced.close()
                for line in trace:
                    if progress:
                        step = json.loads(line)
                        progress(
                            Progress(
                                step["phase"], step["done"], step["total"], step.get("changed")
                            )
                        )
                process.wait()
            finally:
                process.kill()
                process.wait()
        output.seek(0)
        log.seek(0)
        if process.returncode:
            raise self._error(process.returncode, log.read().decode(errors="replace"))
        summary: dict[str, Any] = json.load(output)
        warn(summary["warnings"])
        return summary

    def _error(self, status: int, log: str) -> LloydError:
        if status < 0:
            return JobError(f"lloyd was ended by a signal: {signal.strsignal(-status)}")
        message = re.split("(?m)^lloyd: ", log)[-1].strip()
        if place := re.fullmatch(rf"{self._data}, row (\d+)(?:, \w+ (\d+))?: (.*)", message):
            column = int(place[2]) - 1 if place[2] else None
            return blame(place[3], int(place[1]) - 1, column, self._names)
        return (InputError if status == BAD_INPUT_STATUS else JobError)(message)


@dataclass(frozen=True)
class Local:
    """Clusters on this machine, whatever LLOYD_MASTER says. Any exception ends the process."""

    threads: int | None = None
    """None is one for each processor."""
    program: AnyPath = "lloyd"

    def fit(
        self,
        data: Data,
        options: Options,
        *,
        weights: ArrayLike | None = None,
        progress: Listener | None = None,
    ) -> Fit:
        rows = Rows(data, weights)
        start = start_of(options, rows.columns, rows.names)
        with self._prepare(rows) as run:
            run.arguments += [*as_arguments(options), f"--model={run.folder / 'model'}"]
            if start:
                run.arguments.append(f"--start={run.lend(start)}")
            run.finish("fit", progress=progress)
            model = Model.load(run.folder / "model")
            model.message.column_names[:] = [messages.raw(name) for name in rows.names]
            return Fit(model, np.load(run.labels))

    def predict(self, model: Model, data: Data, *, weights: ArrayLike | None = None) -> Prediction:
        rows = Rows(data, weights, model.column_names)
        check_suits(model, rows.columns, rows.sparse)
        # The columns have been matched, and the file has no names or LIBSVM indices.
        nameless = Model(copy.deepcopy(model.message))
        nameless.message.ClearField("column_names")
        nameless.message.index_base = 1
        with self._prepare(rows) as run:
            summary = run.finish("predict", run.lend(bytes(nameless)))
            return Prediction(np.load(run.labels), float(summary["cost"]))

    @contextmanager
    def _prepare(self, rows: Rows) -> Iterator[Run]:
        program = shutil.which(os.fspath(self.program))
        if not program:
            raise JobError(
                f"there is no program '{self.program}' on PATH: install lloyd, or name a master"
            )
        with ExitStack() as cleanup:
            run = Run(program, rows, cleanup)
            run.arguments += [] if self.threads is None else [f"--threads={self.threads}"]
            yield run
