"""A master and one-thread workers on ipc://, for as long as a measurement takes."""

import ctypes
import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from contenders import output_of

HANG_SECONDS = 120
POLL_SECONDS = 0.02


def wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up on {condition.__qualname__}")
        time.sleep(POLL_SECONDS)


def cpu_seconds(pid: int) -> float:
    """Of all its threads. /proc counts only hundredths."""
    clock = ctypes.c_int()
    if error := ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise OSError(error, f"process {pid} has no CPU clock")
    return time.clock_gettime(clock.value)


class Daemons:
    def __init__(self, lloyd: Path, folder: Path, endings: ExitStack) -> None:
        self.lloyd = lloyd
        self.folder = folder
        self.endings = endings
        clients, self.for_workers = f"ipc://{folder}/clients.sock", f"ipc://{folder}/workers.sock"
        self.option = ["--master", clients]
        self.workers: list[int] = []
        options = ["--clients", clients, "--workers", self.for_workers]
        self.master = self.start("lloyd-master", "master", options)
        wait_until((folder / "clients.sock").exists)

    def start(self, program: str, name: str, options: list[str]) -> int:
        command = [str(self.lloyd.with_name(program)), "--state", f"{self.folder}/{name}", *options]
        process = self.endings.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        self.endings.callback(process.kill)
        return process.pid

    def grow_to(self, count: int) -> None:
        for name in map("w{}".format, range(len(self.workers), count)):
            options = ["--master", self.for_workers, "--name", name, "--threads", "1"]
            self.workers.append(self.start("lloyd-worker", name, options))
        wait_until(lambda: len(self.ask("status")["workers"]) == count)

    def ask(self, *words: object) -> Any:
        return json.loads(output_of([str(self.lloyd), *map(str, words), *self.option, "--json"]))

    def seconds_for(self, *words: object) -> float:
        began = time.perf_counter()
        self.ask(*words)
        return time.perf_counter() - began


@contextmanager
def running(lloyd: Path, workers: int) -> Iterator[Daemons]:
    with tempfile.TemporaryDirectory(prefix="lloyd-") as folder, ExitStack() as endings:
        daemons = Daemons(lloyd, Path(folder), endings)
        daemons.grow_to(workers)
        yield daemons
