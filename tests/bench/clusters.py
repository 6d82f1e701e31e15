"""How often a default fit finds every true cluster. Each seed draws both the set and the fit."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans

from case import Case
from contenders import output_of
from hard_sets import KINDS, Points, finds_all, generate
from results import LLOYD

SEEDS = 100
PEER = "sklearn default"


def case_of(kind: str) -> Case:
    rows, centres = generate(kind, 0)
    return Case(f"{kind}.npy", len(centres), lambda: rows)


HARD_SETS = [case_of(kind) for kind in KINDS]


def lloyd_centres(lloyd: Path, rows: Points, k: int, seed: int) -> Points:
    with tempfile.TemporaryDirectory() as folder:
        data, output = f"{folder}/rows.npy", f"{folder}/centroids.npy"
        np.save(data, rows)
        options = ["-k", str(k), "--seed", str(seed), "--centroids", output]
        output_of([str(lloyd), "fit", data, *options])
        centres: Points = np.load(output)
    return centres


def sklearn_centres(rows: Points, k: int, seed: int) -> Points:
    centres: Points = KMeans(k, random_state=seed).fit(rows).cluster_centers_
    return centres


def successes(lloyd: Path, case: Case) -> dict[str, list[bool]]:
    sets = [generate(Path(case.file).stem, seed) for seed in range(SEEDS)]
    fits: dict[str, Callable[[Points, int, int], Points]] = {
        PEER: sklearn_centres,
        LLOYD: partial(lloyd_centres, lloyd),
    }
    return {
        name: [finds_all(fit(rows, case.k, seed), true) for seed, (rows, true) in enumerate(sets)]
        for name, fit in fits.items()
    }
