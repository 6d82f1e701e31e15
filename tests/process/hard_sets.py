"""Two-dimensional sets with known clusters, of the kinds on which k-means misses some."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Points = NDArray[np.float64]


def scattered(random: Generator, count: int, apart: float) -> Points:
    """Centres in a square, no two nearer than `apart`."""
    centres = np.empty((0, 2))
    while len(centres) < count:
        centre = random.uniform(0, apart * 1.35 * count**0.5, 2)
        if not len(centres) or np.linalg.norm(centres - centre, axis=1).min() >= apart:
            centres = np.vstack([centres, centre])
    return centres


def grid(side: int, apart: float) -> Points:
    return apart * np.array([(x, y) for x in range(side) for y in range(side)], float)


def curve(count: int, apart: float) -> Points:
    x = np.linspace(0, count * apart, 100 * count)
    points = np.column_stack([x, 12 * np.sin(x / 12)])
    along = np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))
    return points[np.searchsorted(along, apart * np.arange(count))]


def unbalanced(random: Generator) -> Points:
    """A few large clusters close together, and small ones far from them and from each other."""
    return np.vstack([scattered(random, 5, 8), 45 + scattered(random, 10, 12)])


# Each gives the centres, in standard deviations, and the clusters' sizes.
KINDS: dict[str, Callable[[Generator], tuple[Points, int | list[int]]]] = {
    "touching": lambda random: (scattered(random, 15, 5), 330),
    "overlapping": lambda random: (scattered(random, 15, 3), 330),
    "fifty": lambda random: (scattered(random, 50, 4), 150),
    "hundred": lambda random: (scattered(random, 100, 4), 100),
    "grid": lambda random: (grid(10, 4), 300),
    "curve": lambda random: (curve(100, 5), 300),
    "unbalanced": lambda random: (unbalanced(random), [2000] * 5 + [100] * 10),
    "mixed": lambda random: (scattered(random, 30, 8), [1000, 50, 200] * 10),
}


def generate(kind: str, seed: int) -> tuple[Points, Points]:
    """Returns the rows and the true centres."""
    random = np.random.default_rng(seed)
    centres, sizes = KINDS[kind](random)
    rows = np.repeat(centres, sizes, axis=0)
    return random.permutation(rows + random.standard_normal(rows.shape)), centres


def finds_all(found: Points, true: Points) -> bool:
    """Whether each centre of either set is the nearest to some centre of the other."""
    distances = np.linalg.norm(found[:, None] - true[None], axis=2)
    return len(set(distances.argmin(0))) == len(set(distances.argmin(1))) == len(true)
