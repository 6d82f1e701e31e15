"""Runs lloyd and the peers as processes, and measures them."""

import json
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from case import Problem
from results import Shape, Timing

ELKAN_MOST_BOUNDS = 2**30  # it keeps one for each row and centre
MEMORY_SAMPLE_SECONDS = 0.001


def output_of(command: list[str]) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def peers_for(shape: Shape) -> list[str]:
    peers = ["oneDAL", "sklearn Lloyd"]
    if shape["rows"] * shape["k"] <= ELKAN_MOST_BOUNDS:
        peers.append("sklearn Elkan")
    if shape["kind"] != "sparse":
        peers.append("faiss")
    return peers


def time_peer(environments: Path, peer: str, problem: Problem, runs: int) -> tuple[Timing, str]:
    """Also gives the peer's version."""
    python = environments / ("faiss" if peer == "faiss" else "main") / "bin/python"
    script = Path(__file__).with_name("peer.py")
    command = [python, script, peer, problem.data, problem.start, problem.shape["iterations"], runs]
    answer = json.loads(output_of([str(word) for word in command]).splitlines()[-1])
    return answer["timing"], answer["version"]


def from_start(problem: Problem) -> list[str]:
    iterations = str(problem.shape["iterations"])
    return ["--start", str(problem.start), "--max-iter", iterations, "--tol", "0"]


@contextmanager
def fit_command(lloyd: Path, problem: Problem, options: list[str]) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        outputs = ["--json", "--labels", f"{folder}/labels.npy"]
        yield [str(lloyd), "fit", str(problem.data), *options, *outputs]


def time_lloyd(
    lloyd: Path, problem: Problem, options: list[str], runs: int, phase: str | None = None
) -> Timing:
    """Times the whole process, or one phase by lloyd's own clock."""
    seconds = []
    for _ in range(runs):
        with fit_command(lloyd, problem, options) as command:
            began = time.perf_counter()
            output = output_of(command)
            whole = time.perf_counter() - began
        summary = json.loads(output)
        seconds.append(summary["seconds"][phase] if phase else whole)
    return Timing(
        seconds=min(seconds), runs=runs, iterations=summary["iterations"], cost=summary["cost"]
    )


def anonymous_bytes(pid: int) -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return 1024 * sum(map(int, re.findall(r"^Rss(?:Anon|Shmem):\s*(\d+) kB", status, re.MULTILINE)))


def peak_while(command: list[str], others: list[int]) -> int:
    """Of the one process that takes most, which is the command's or one of the others.

    It is sampled, because the kernel's own high-water mark counts the mapped rows too.
    """
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, *map(anonymous_bytes, [process.pid, *others]))
            time.sleep(MEMORY_SAMPLE_SECONDS)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak


def peak_memory(lloyd: Path, problem: Problem, options: list[str]) -> int:
    with fit_command(lloyd, problem, options) as command:
        return peak_while(command, [])
