"""A master and one-thread workers on ipc:// or CURVE, for as long as a measurement takes."""

import ctypes
import json
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from contenders import output_of

LOOPBACK = "127.0.0.1"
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


def free_endpoints() -> tuple[str, str]:
    with socket.create_server((LOOPBACK, 0)) as one, socket.create_server((LOOPBACK, 0)) as other:
        return (
            f"tcp://{LOOPBACK}:{one.getsockname()[1]}",
            f"tcp://{LOOPBACK}:{other.getsockname()[1]}",
        )


class Daemons:
    def __init__(
        self, lloyd: Path, folder: Path, endings: ExitStack, encrypted: bool, readable: Path | None
    ) -> None:
        self.lloyd = lloyd
        self.folder = folder
        self.endings = endings
        self.encrypted = encrypted
        self.workers: list[int] = []
        sockets = f"ipc://{folder}/clients.sock", f"ipc://{folder}/workers.sock"
        self.endpoint, for_workers = free_endpoints() if encrypted else sockets
        self.worker_options = ["--master", for_workers, "--threads", "1"]
        self.worker_options += ["--allow-path", str(readable)] if readable else []
        options = ["--clients", self.endpoint, "--workers", for_workers]
        if encrypted:
            options += ["--key", self.make_key("master", "master-keys")]
            options += [f"--{role}-keys={folder}/{role}-keys" for role in ("client", "worker")]
            (folder / "worker-keys").mkdir()
        self.option = ["--master", self.endpoint, *self.credentials("operator", "client-keys")]
        self.master = self.start("lloyd-master", "master", options)
        status = [str(lloyd), "status", *self.option]
        wait_until(lambda: subprocess.run(status, capture_output=True).returncode == 0)

    def make_key(self, name: str, keys: str) -> str:
        (self.folder / keys).mkdir(exist_ok=True)
        output_of([str(self.lloyd), "keygen", f"{self.folder}/{keys}/{name}"])
        return f"{self.folder}/{keys}/{name}.key"

    def credentials(self, name: str, keys: str) -> list[str]:
        if not self.encrypted:
            return []
        master_key = f"{self.folder}/master-keys/master.pub"
        return ["--key", self.make_key(name, keys), "--master-key", master_key]

    def start(self, program: str, name: str, options: list[str]) -> int:
        command = [str(self.lloyd.with_name(program)), "--state", f"{self.folder}/{name}", *options]
        process = self.endings.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        self.endings.callback(process.kill)
        return process.pid

    def grow_to(self, count: int) -> None:
        for name in map("w{}".format, range(len(self.workers), count)):
            options = [*self.worker_options, "--name", name, *self.credentials(name, "worker-keys")]
            self.workers.append(self.start("lloyd-worker", name, options))
        wait_until(lambda: len(self.ask("status")["workers"]) == count)

    def ask(self, *words: object) -> Any:
        return json.loads(output_of([str(self.lloyd), *map(str, words), *self.option, "--json"]))

    def seconds_for(self, *words: object) -> float:
        began = time.perf_counter()
        self.ask(*words)
        return time.perf_counter() - began


@contextmanager
def running(
    lloyd: Path, workers: int, readable: Path | None = None, encrypted: bool = False
) -> Iterator[Daemons]:
    with tempfile.TemporaryDirectory(prefix="lloyd-") as folder, ExitStack() as endings:
        daemons = Daemons(lloyd, Path(folder), endings, encrypted, readable)
        daemons.grow_to(workers)
        yield daemons
