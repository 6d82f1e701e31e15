"""What the daemons cost and withstand. Times of commands are of the whole `lloyd` process."""

import os
import signal
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from contenders import anonymous_bytes
from daemons import Daemons, cpu_seconds, wait_until
from results import MEGABYTE, Figure

IDLE_WINDOW_SECONDS = 0.05
IDLE_SHARE = 0.05

Measurement = Callable[[Daemons, int], Iterator[Figure]]  # given two workers, and how many runs


def figure(what: str, value: float, unit: str = "", target: str = "") -> Figure:
    return Figure(what=what, value=value, unit=unit, target=target)


def write_noise(daemons: Daemons, rows: int, columns: int) -> Path:
    """With no clusters to find, a fit keeps moving."""
    path = daemons.folder / "noise.npy"
    with path.open("wb") as file:
        np.save(file, np.random.default_rng(0).random((rows, columns), np.float32))
        os.fsync(file)  # or the workers' own syncs would pay for it
    return path


def add_noise(daemons: Daemons, rows: int, columns: int) -> None:
    daemons.ask("dataset", "add", "noise", write_noise(daemons, rows, columns))


def fit_noise(k: int, iterations: int, init: str = "random") -> list[object]:
    return ["fit", "@noise", "-k", k, "--init", init, "--max-iter", iterations, "--tol", 0]


def step_overhead(daemons: Daemons, runs: int) -> Iterator[Figure]:
    k = 1000
    add_noise(daemons, 2 * k, 2)
    fits = [daemons.ask(*fit_noise(k, 0, "plusplus")) for _ in range(runs)]
    step = min(fit["seconds"]["init"] for fit in fits) / (2 * k - 1)
    yield figure("a step of k-means++ on 2,000 x 2", 1e3 * step, "ms", "under 1")


def upload(daemons: Daemons, runs: int) -> Iterator[Figure]:
    path = write_noise(daemons, 500_000, 128)
    for replicas in (1, 2):
        seconds = []
        for _ in range(runs):
            seconds.append(daemons.seconds_for("dataset", "add", "a", path, "--replicas", replicas))
            daemons.ask("dataset", "remove", "a")
            wait_until(lambda: not any(daemons.folder.glob("*/*.shard")))
        speed = path.stat().st_size / MEGABYTE / min(seconds)
        yield figure(f"`dataset add --replicas {replicas}` of 256 MB", speed, "MB/s", "over 200")


def workers_cpu(daemons: Daemons) -> float:
    return sum(map(cpu_seconds, daemons.workers))


def workers_are_idle(daemons: Daemons) -> bool:
    before = workers_cpu(daemons)
    time.sleep(IDLE_WINDOW_SECONDS)
    return workers_cpu(daemons) - before < IDLE_SHARE * IDLE_WINDOW_SECONDS


def during_a_heavy_job(daemons: Daemons, _runs: int) -> Iterator[Figure]:
    add_noise(daemons, 500_000, 128)
    before = workers_cpu(daemons)
    job = daemons.ask(*fit_noise(16_384, 300), "--detach")["job"]
    wait_until(lambda: workers_cpu(daemons) > before + 2)
    times = [1e3 * daemons.seconds_for("status") for _ in range(100)]
    yield figure("`status` during a heavy job, median", statistics.median(times), "ms")
    yield figure("`status` during a heavy job, worst of 100", max(times), "ms", "under 100")

    began = time.perf_counter()
    if daemons.ask("job", "cancel", job)["state"] != "cancelled":
        raise RuntimeError("the heavy job ended by itself")
    wait_until(lambda: workers_are_idle(daemons))
    seconds = time.perf_counter() - began - IDLE_WINDOW_SECONDS
    yield figure("from `job cancel` to idle workers", 1e3 * seconds, "ms", "under 1,000")


def large_tables(daemons: Daemons, _runs: int) -> Iterator[Figure]:
    add_noise(daemons, 20_000, 768)
    seconds = daemons.seconds_for(*fit_noise(8192, 2))
    yield figure("k x d of 8,192 x 768: 2 iterations on 20,000 rows", seconds, "s", "completes")


def crowd(daemons: Daemons, _runs: int) -> Iterator[Figure]:
    daemons.grow_to(32)
    add_noise(daemons, 32_000, 16)
    os.kill(daemons.workers[0], signal.SIGSTOP)  # so that the queue builds up
    jobs = [daemons.ask(*fit_noise(16, 10), "--detach")["job"] for _ in range(100)]
    began = time.perf_counter()
    os.kill(daemons.workers[0], signal.SIGCONT)
    costs = {daemons.ask("job", "wait", job)["cost"] for job in jobs}
    if len(costs) != 1:
        raise RuntimeError(f"equal jobs had the costs {costs}")
    yield figure("100 queued jobs on 32 workers", time.perf_counter() - began, "s", "completes")


def endurance(daemons: Daemons, _runs: int) -> Iterator[Figure]:
    """The master keeps the records of 1,000 jobs, so only the second thousand can be flat."""
    add_noise(daemons, 1000, 8)
    for done in range(1, 2001):
        daemons.ask(*fit_noise(8, 3), "--labels", daemons.folder / "labels.npy")
        if done not in (100, 1000, 2000):
            continue
        wait_until(lambda: workers_are_idle(daemons))
        for name, pid in (("the master", daemons.master), ("a worker", daemons.workers[0])):
            descriptors = len(list(Path(f"/proc/{pid}/fd").iterdir()))
            memory = anonymous_bytes(pid) / MEGABYTE
            yield figure(f"{name}'s memory after {done:,} jobs", memory, "MB", "flat")
            yield figure(f"{name}'s descriptors after {done:,} jobs", descriptors, "", "flat")


def master_seconds_per_iteration(daemons: Daemons, k: int) -> float:
    """The difference of two fits, so that their starts and ends cancel."""
    seconds, iterations = [], []
    for most in (2, 12):
        before = cpu_seconds(daemons.master)
        iterations.append(int(daemons.ask(*fit_noise(k, most))["iterations"]))
        seconds.append(cpu_seconds(daemons.master) - before)
    return (seconds[1] - seconds[0]) / (iterations[1] - iterations[0])


def scaling(daemons: Daemons, _runs: int) -> Iterator[Figure]:
    path = write_noise(daemons, 250_000, 128)
    for workers in (2, 4, 8, 16, 32):
        daemons.grow_to(workers)
        daemons.ask("dataset", "add", "noise", path, "--replicas", 1)
        what = f"the master's CPU per iteration, k x d of 256 x 128, {workers} workers"
        yield figure(what, 1e3 * master_seconds_per_iteration(daemons, 256), "ms")
        daemons.ask("dataset", "remove", "noise")


MEASUREMENTS: list[Measurement] = [
    step_overhead,
    upload,
    during_a_heavy_job,
    large_tables,
    crowd,
    endurance,
    scaling,
]
