"""Runs the built programs as a user would, in a folder of the test's own."""

import json
import os
import pty
import re
import subprocess
import tempfile
import termios
import threading
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

BIN = Path(os.environ.get("LLOYD_BIN", Path(__file__).parents[2] / "build/bin")).resolve()
HANG_SECONDS = 120
FIRST_PAUSE, LONGEST_PAUSE = 0.02, 0.5  # a probe may start a process, so long waits ask seldom
RESULT_OPTIONS = ["--json", "--centroids", "centroids.npy", "--labels", "labels.npy"]


def command(program, *arguments, within=()):
    """`within` is a command that runs it in some namespace."""
    return [*map(str, [*within, BIN / program, *arguments])]


def until(probe, accept=bool):
    """For what announces itself in no log. Returns the probe's accepted answer."""
    deadline, pause = time.monotonic() + HANG_SECONDS, FIRST_PAUSE
    while not accept(answer := probe()):
        assert time.monotonic() < deadline, f"still {answer!r}"
        time.sleep(pause)
        pause = min(2 * pause, LONGEST_PAUSE)
    return answer


def assert_mentions(message, words):
    for word in words:
        assert re.search(word, message, re.IGNORECASE), f"no {word!r} in {message!r}"


def environment(**settings):
    """Without the caller's own lloyd settings, and with a status that only sanitizers give."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("LLOYD_")}
    sanitizers = {
        "ASAN_OPTIONS": f"exitcode=99:{os.environ.get('ASAN_OPTIONS', '')}",
        "UBSAN_OPTIONS": f"exitcode=99:print_stacktrace=1:{os.environ.get('UBSAN_OPTIONS', '')}",
    }
    return inherited | sanitizers | {"TERM": "xterm"} | settings


@dataclass
class Fit:
    summary: dict
    centroids: np.ndarray
    labels: np.ndarray

    @property
    def cost(self):
        return self.summary["cost"]

    def bytes(self):
        return self.centroids.tobytes(), self.labels.tobytes(), float(self.cost).hex()


class Background:
    """A running program whose standard error a test can wait on."""

    def __init__(self, words, folder, terminal=False):
        reading, writing = pty.openpty() if terminal else os.pipe()
        if terminal:
            termios.tcsetwinsize(writing, (24, 100))
        self.process = subprocess.Popen(
            words,
            cwd=folder,
            env=environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=writing,
        )
        os.close(writing)
        self.log = ""
        self._closed = False
        self._changed = threading.Condition()
        self._reader = threading.Thread(target=self._read, args=[reading], daemon=True)
        self._reader.start()

    def _read(self, descriptor):
        while not self._closed:
            try:
                chunk = os.read(descriptor, 4096)
            except OSError:  # how a terminal reports its end
                chunk = b""
            with self._changed:
                self.log += chunk.decode(errors="replace")
                self._closed = not chunk
                self._changed.notify_all()
        os.close(descriptor)

    def wait_for(self, pattern):
        with self._changed:
            self._changed.wait_for(
                lambda: self._closed or re.search(pattern, self.log), HANG_SECONDS
            )
            assert re.search(pattern, self.log), f"no {pattern!r} in {self.log!r}"

    def status(self, signal=None):
        """Sends the signal, if any, and waits for the end."""
        if signal:
            self.process.send_signal(signal)
        status = self.process.wait(HANG_SECONDS)
        self._reader.join(HANG_SECONDS)
        return status


class Workspace:
    def __init__(self, folder):
        self.folder = folder
        self.started = []
        self.within = ()

    def write(self, name, content):
        """Takes text, bytes, or rows, which become .npy or LIBSVM as the name says."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_text(content)
        elif isinstance(content, bytes):
            path.write_bytes(content)
        elif path.suffix == ".svm":
            path.write_text("".join(map(libsvm_line, np.asarray(content, float))))
        else:
            np.save(path, content)
        return path

    def files(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir() if path.is_file()}

    def run(self, *arguments, program="lloyd", **settings):
        return subprocess.run(
            command(program, *arguments, within=self.within),
            cwd=self.folder,
            env=environment(**settings),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=HANG_SECONDS,
            check=False,
        )

    def start(self, *arguments, program="lloyd", terminal=False, within=None):
        words = command(program, *arguments, within=self.within if within is None else within)
        self.started.append(Background(words, self.folder, terminal))
        return self.started[-1]

    def output(self, *arguments, **settings):
        done = self.run(*arguments, **settings)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def result(self, *arguments, **settings):
        """Of any command that takes a fit's outputs."""
        for name in ("centroids.npy", "labels.npy"):
            (self.folder / name).unlink(missing_ok=True)
        summary = json.loads(self.output(*arguments, *RESULT_OPTIONS, **settings))
        return Fit(summary, *self.result_tables())

    def result_tables(self):
        return np.load(self.folder / "centroids.npy"), np.load(self.folder / "labels.npy")

    def fit(self, *arguments, **settings):
        return self.result("fit", *arguments, **settings)

    def trace(self):
        """The lines that `--trace trace.jsonl` wrote."""
        return [json.loads(line) for line in (self.folder / "trace.jsonl").read_text().splitlines()]

    def assert_refused(self, *arguments, words, status=2, program="lloyd"):
        """The message must have all the words, and no file may appear or change."""
        before = self.files()
        done = self.run(*arguments, program=program)
        assert done.returncode == status, done.stderr
        assert_mentions(done.stderr, words)
        assert done.stdout == ""
        assert self.files() == before

    def close(self):
        for program in self.started:
            program.process.kill()
            program.status()


@contextmanager
def temporary_workspace():
    # Not pytest's tmp_path, which can be too long for a socket's address.
    with (
        tempfile.TemporaryDirectory(prefix="lloyd-") as folder,
        closing(Workspace(Path(folder))) as workspace,
    ):
        yield workspace


def libsvm_line(row):
    pairs = (f" {column + 1}:{float(row[column])!r}" for column in np.flatnonzero(row))
    return f"0{''.join(pairs)}\n"
