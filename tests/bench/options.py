"""Times the same iterations plain, with weights, and by cosine."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from case import Problem, distinct_rows
from contenders import from_start, time_lloyd
from report import COSINE, PLAIN, WEIGHTED
from results import Entry
from tables import read_table


def with_each_option(lloyd: Path, problem: Problem, runs: int) -> Entry:
    table = read_table(problem.data)
    has_direction = np.asarray((table != 0).sum(axis=1)).ravel() > 0
    with tempfile.TemporaryDirectory() as folder:
        start, weights = Path(folder, "start.npy"), Path(folder, "weights.npy")
        # The case's own start may have a row of zeros, which cosine refuses.
        np.save(start, distinct_rows(table[has_direction], problem.shape["k"]))
        np.save(weights, np.random.default_rng(0).random(problem.shape["rows"]))
        variants: dict[str, list[str]] = {
            PLAIN: [],
            WEIGHTED: ["--weights-file", str(weights)],
            COSINE: ["--metric", "cosine", *([] if has_direction.all() else ["--missing", "skip"])],
        }
        iterations = from_start(replace(problem, start=start))
        timings = {
            name: time_lloyd(lloyd, problem, [*iterations, *options], runs)
            for name, options in variants.items()
        }
    return Entry(shape=problem.shape, timings=timings)
