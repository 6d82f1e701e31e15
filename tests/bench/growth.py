"""The `growth` section: time and memory at ten times the rows, columns, k, files or workers."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from contenders import output_of, peak_while
from daemons import Daemons, running
from formats import Size, file_of
from results import Growth, Usage
from stopwatch import best_in_budget

FACTOR = 10
ITERATIONS = "--max-iter 10 --tol 0"


@dataclass(frozen=True)
class Scale:
    rows: int = 150_000
    columns: int = 21
    k: int = 37
    files: int = 50
    workers: int = 2


@dataclass(frozen=True)
class Job:
    name: str
    file: str
    command: str
    linear_in: str  # the axes along which its work grows
    flat_in: str = ""
    on_cluster: bool = False


JOBS = [
    Job("fit", "npy-parts", f"fit DATA -k K {ITERATIONS}", "rows columns k", "files workers"),
    Job("plusplus", "rows.npy", "fit DATA -k K --init plusplus --max-iter 0", "rows columns k"),
    Job(
        "manhattan",
        "rows.npy",
        f"fit DATA -k K --init random --metric manhattan {ITERATIONS}",
        "rows columns k",
    ),
    Job("sparse", "words.npz", f"fit DATA -k K {ITERATIONS}", "rows k", "columns workers"),
    Job("csv", "csv-parts", "fit DATA -k K --init first --max-iter 1", "rows columns", "files"),
    Job("predict", "npy-parts", "predict MODEL DATA", "rows columns k", "files workers"),
    Job("sweep", "rows.npy", f"sweep DATA -k 2,K {ITERATIONS}", "rows columns k", "workers"),
    Job(
        "report",
        "rows.npy",
        "fit DATA -k K --init first --max-iter 1 --report PAGE",
        "rows columns k",
    ),
    Job("add", "npy-parts", "dataset add new DATA", "rows columns", "files workers", True),
    Job("attach", "npy-parts", "dataset attach new DATA", "rows columns", "files workers", True),
    Job(
        "cluster-fit", "rows.npy", f"fit @rows -k K {ITERATIONS}", "rows columns k", "workers", True
    ),
]


@dataclass(frozen=True)
class Step:
    """A job, and the axis along which it is made larger."""

    job: Job
    axis: str

    @property
    def name(self) -> str:
        return f"{self.job.name}.{self.axis}"

    @property
    def aliases(self) -> set[str]:
        return {self.name, self.job.name, self.axis}


STEPS = [Step(job, axis) for job in JOBS for axis in f"{job.linear_in} {job.flat_in}".split()]


@contextmanager
def staged(
    lloyd: Path, workloads: Path, job: Job, scale: Scale
) -> Iterator[tuple[list[str], Daemons | None]]:
    """Gives the command, and the fresh cluster that it runs on."""
    data = file_of(Size(scale.rows, scale.columns, scale.files), job.file, workloads)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        line = job.command.replace("K", str(scale.k))
        places = {"DATA": data, "MODEL": scratch / "model", "PAGE": scratch / "page.html"}
        command = [str(lloyd), *(str(places.get(word, word)) for word in line.split()), "--json"]
        if line.startswith(("fit", "predict")):
            command += ["--labels", str(scratch / "labels.npy")]
        if "MODEL" in line:
            options = ["-k", scale.k, "--max-iter", 1, "--model", places["MODEL"], "--json"]
            output_of([str(word) for word in (lloyd, "fit", data, "--init", "first", *options)])
        if not job.on_cluster:
            yield [*command, "--workers", str(scale.workers)], None
            return
        daemons = stack.enter_context(running(lloyd, scale.workers, readable=workloads))
        if "@rows" in line:
            daemons.ask("dataset", "add", "rows", data)
        yield [*command, *daemons.option], daemons


def usage(lloyd: Path, workloads: Path, job: Job, scale: Scale, runs: int) -> Usage:
    """Memory has a run of its own, since sampling it takes time."""
    with staged(lloyd, workloads, job, scale) as (command, daemons):

        def undo() -> None:
            if daemons and "new" in command:
                daemons.ask("dataset", "remove", "new")

        peak = peak_while(command, [daemons.master, *daemons.workers] if daemons else [])
        undo()
        run = partial(subprocess.run, command, stdout=subprocess.DEVNULL, check=True)
        return Usage(seconds=best_in_budget(run, runs, undo)[0], peak_bytes=peak)


def measure(lloyd: Path, workloads: Path, steps: list[Step], runs: int) -> dict[str, Growth]:
    base = Scale()
    before = {job: usage(lloyd, workloads, job, base, runs) for job in {s.job for s in steps}}
    growths = {}
    for step in steps:
        print(f"growth: {step.name}", file=sys.stderr)
        larger = replace(base, **{step.axis: FACTOR * getattr(base, step.axis)})
        growths[step.name] = Growth(
            before=before[step.job],
            after=usage(lloyd, workloads, step.job, larger, runs),
            work=FACTOR if step.axis in step.job.linear_in.split() else 1,
        )
    return growths
