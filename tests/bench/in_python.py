"""Times lloyd.KMeans on rows in memory against the CLI on a file of the same rows.

As a script it times the former, where the package is installed: in_python.py DATA START STEPS RUNS
"""

import json
import os
import sys
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import scipy.sparse

from case import Problem
from contenders import output_of, time_lloyd
from report import CLI, PYTHON
from results import Entry, Timing
from stopwatch import best_seconds
from tables import read_table


def time_estimator(data: Path, start_file: Path, iterations: int, runs: int) -> Timing:
    from lloyd import KMeans  # the rest of the benchmark runs where it is not installed

    rows, start = read_table(data), read_table(start_file)
    model = KMeans(start.shape[0], init=start, max_iter=iterations, tol=0)
    seconds = best_seconds(lambda: model.fit(rows), runs)
    return Timing(seconds=seconds, runs=runs, iterations=model.n_iter_, cost=model.inertia_)


@cache
def interpreter() -> str:
    """One that has the package, as it is in this checkout."""
    tests = Path(__file__).parents[1]
    script = """
        source "$0/../deploy/setup.sh"; source tests/conda.sh; source tests/python/install.sh
        install_python_package "$LLOYD_CACHE/python"; echo "$LLOYD_CACHE/python/bin/python"
    """
    return output_of(["bash", "-ec", script, str(tests)]).strip()


def with_package(lloyd: Path) -> list[str]:
    """The command for a Python whose package runs this program."""
    return ["env", f"PATH={lloyd.parent}:{os.environ['PATH']}", interpreter()]


def beside_cli(lloyd: Path, problem: Problem, options: list[str], runs: int) -> Entry:
    words = [*with_package(lloyd), __file__, problem.data, problem.start]
    words += [problem.shape["iterations"], runs]
    in_python = json.loads(output_of([str(word) for word in words]))
    with tempfile.TemporaryDirectory() as folder:
        if problem.shape["kind"] == "sparse":  # or else the CLI alone would have text to parse
            matrix = Path(folder, "rows.npz")
            scipy.sparse.save_npz(matrix, read_table(problem.data), compressed=False)
            problem = replace(problem, data=matrix)
        timings = {CLI: time_lloyd(lloyd, problem, options, runs), PYTHON: in_python}
    return Entry(shape=problem.shape, timings=timings)


if __name__ == "__main__":
    data, start, iterations, runs = sys.argv[1:]
    print(json.dumps(time_estimator(Path(data), Path(start), int(iterations), int(runs))))
