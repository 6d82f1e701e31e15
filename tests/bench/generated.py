"""Awkward shapes and distributions, which show whether tuning for the workloads has narrowed lloyd.

Each is sized so that the fastest peer takes a second or two on two cores.
"""

import zlib
from collections.abc import Callable

import numpy as np
import scipy.sparse
from numpy.random import Generator

from case import Case
from tables import Table
from workloads import blobs, pixels


def generated(
    file: str,
    k: int,
    draw: Callable[[Generator], Table],
    iterations: int = 25,
    dtype: str = "float32",
) -> Case:
    seed = zlib.crc32(file.encode())
    return Case(file, k, lambda: draw(np.random.default_rng(seed)).astype(dtype), iterations)


def unequal_scales(random: Generator) -> Table:
    return blobs(random, 500_000, 23, 40) * random.permutation(np.logspace(0, 4, 23))


def one_outlier(random: Generator) -> Table:
    table = blobs(random, 500_000, 37, 40)
    table[random.integers(len(table))] *= 1e7
    return table


def missing_codes(random: Generator) -> Table:
    table = blobs(random, 400_000, 12, 40)
    table[random.random(len(table)) < 0.04, 3] = -99_999
    return table


def two_islands(random: Generator) -> Table:
    table = random.normal(size=(400_000, 12))
    table[::2, 3] += 10_000
    return table


def many_duplicates(random: Generator) -> Table:
    distinct = random.integers(0, 5, (20_000, 9))
    return distinct[(len(distinct) * random.random(600_000) ** 3).astype(np.int64)]


def word_counts(random: Generator, rows: int, columns: int, words: int) -> Table:
    """Column frequencies follow Zipf's law."""
    frequencies = 1 / np.arange(10, columns + 10)
    drawn = random.choice(columns, rows * words, p=frequencies / frequencies.sum())
    places = (np.repeat(np.arange(rows), words), random.permutation(columns)[drawn])
    return scipy.sparse.csr_matrix((np.ones(rows * words), places), (rows, columns))


GENERAL = [
    generated("line.npy", 17, lambda random: random.normal(size=(2_000_000, 1))),
    generated("halves.npy", 2, lambda random: random.random((3_000_000, 7))),
    generated("plane.npy", 1000, lambda random: blobs(random, 100_000, 2, 50), dtype="float64"),
    generated("shuffled.npy", 64, lambda random: random.permutation(pixels())[:1_500_000]),
    generated("doubles.npy", 37, lambda random: blobs(random, 700_000, 13, 20), dtype="float64"),
    generated("codebook.npy", 4099, lambda random: random.normal(size=(100_000, 11)), 5),
    generated("crowd.npy", 65_536, lambda random: random.random((80_000, 5)), 1),
    generated("scales.npy", 100, unequal_scales),
    generated("tails.npy", 128, lambda random: random.standard_t(2, (400_000, 19))),
    generated("outlier.npy", 64, one_outlier),
    # In float32 the peers' arithmetic loses the other columns, and no cost could be compared.
    generated("codes.npy", 100, missing_codes, dtype="float64"),
    generated("islands.npy", 100, two_islands, dtype="float64"),
    generated("duplicates.npy", 100, many_duplicates),
    generated("bits.npy", 128, lambda random: random.integers(0, 2, (200_000, 67))),
    generated("noise.npy", 50, lambda random: random.normal(size=(100_000, 301))),
    generated("wide-noise.npy", 100, lambda random: random.normal(size=(20_000, 1999))),
    generated("wide-doubles.npy", 3, lambda random: random.random((60_000, 523)), dtype="float64"),
    generated("counts.svm", 50, lambda random: word_counts(random, 150_000, 30_011, 20)),
    generated("baskets.svm", 30, lambda random: word_counts(random, 300_000, 211, 7)),
]

TINY = generated("tiny.npy", 8, lambda random: blobs(random, 1000, 8, 8))
