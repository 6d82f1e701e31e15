"""The eight headline workloads.

The real data is from Debian's dataset-fashion-mnist, mate-backgrounds and wordnet-base.
"""

import gzip
from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from case import Case
from tables import Table

SHARE = Path("/usr/share")
IDX_HEADER_BYTES = 16
PATCH_SIDE = 8


def photo(name: str) -> Image.Image:
    return Image.open(SHARE / f"backgrounds/mate/nature/{name}.jpg")


def unit_range(octets: Table) -> Table:
    return octets.astype(np.float32) / np.float32(255)


def pixels() -> Table:
    return unit_range(np.asarray(photo("TwoWings").convert("RGB")).reshape(-1, 3))


def fashion() -> Table:
    images = bytearray()
    for part in ("train", "t10k"):
        packed = SHARE / f"datasets/fashion-mnist/{part}-images-idx3-ubyte.gz"
        images += gzip.decompress(packed.read_bytes())[IDX_HEADER_BYTES:]
    return unit_range(np.frombuffer(images, np.uint8).reshape(-1, 28 * 28))


@cache
def glosses() -> Table:
    """WordNet's definitions as TF-IDF rows."""
    definitions = [
        line.partition("|")[2]
        for file in sorted((SHARE / "wordnet").glob("data.*"))
        for line in file.read_text().splitlines()
        if "|" in line
    ]
    vectorizer = TfidfVectorizer(min_df=3, stop_words="english", dtype=np.float32)
    table = vectorizer.fit_transform(definitions)
    return table[np.diff(table.indptr) > 0].sorted_indices()


def embeddings() -> Table:
    reduced = TruncatedSVD(256, n_iter=3, random_state=0).fit_transform(glosses())
    return normalize(reduced).astype(np.float32)


def blobs(random: np.random.Generator, rows: int, columns: int, count: int) -> Table:
    """Doubles with unit variance around `count` centres."""
    centres = random.normal(0, 3, (count, columns))
    return centres[random.integers(0, count, rows)] + random.normal(0, 1, (rows, columns))


def grey_patches(random: np.random.Generator, name: str, count: int) -> Table:
    grey = np.asarray(photo(name).convert("L").reduce(2), np.float32)
    windows = sliding_window_view(grey, (PATCH_SIDE, PATCH_SIDE))
    tops = random.integers(0, windows.shape[0], count)
    lefts = random.integers(0, windows.shape[1], count)
    return windows[tops, lefts].reshape(count, -1)


def contrast_normalised_patches(random: np.random.Generator) -> Table:
    names = ("Dune", "Garden", "Wood", "RainDrops")
    patches = random.permutation(np.vstack([grey_patches(random, name, 250_000) for name in names]))
    centred = patches - patches.mean(axis=1, keepdims=True)
    return centred / np.sqrt(centred.var(axis=1, keepdims=True) + 10)


@cache
def drawn_tables() -> dict[str, Table]:
    """These share one random stream, so they are made together and in this order."""
    random = np.random.default_rng(1)
    return {
        "mixture": blobs(random, 2_000_000, 16, 100),
        "uniform": random.random((500_000, 32)).astype(np.float32),
        "patches": contrast_normalised_patches(random),
    }


WORKLOADS = [
    Case("pixels.npy", 64, pixels),
    Case("mixture.npy", 100, lambda: drawn_tables()["mixture"]),
    Case("uniform.npy", 256, lambda: drawn_tables()["uniform"]),
    Case("patches.npy", 256, lambda: drawn_tables()["patches"]),
    Case("embeddings.npy", 1024, embeddings),
    Case("fashion.npy", 10, fashion),
    Case("fashion.npy", 256, fashion),
    Case("glosses.svm", 100, glosses),
]
