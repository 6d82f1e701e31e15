"""seeds.py LLOYD FOLDER: writes the fuzzers' first inputs to FOLDER/text, /binary and /model."""

import gzip
import io
import lzma
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

ROWS = np.random.default_rng(0).integers(0, 4, (6, 3)) * 2.5
LONG = "".join(f'"r{r}\nx",{r},{r % 7}.25,{"" if r % 50 else "note"}\n' for r in range(120))
DELIMITED = [
    "a,b,c\n1,2.5,3e2\n4,,-6\n",
    "\ufeffTitle\r\n\r\nid;a;b\r\n007;2,5;1.000\r\n8;n/a;3\r\n;;\r\n",
    'sep=|\nname|a|b\n"Lee ""Al""\nJr"|1|2\nZoë|3|$4\nTotal|4|6\n',
    "# a b\n  1.5   2\n 3 4 \n",
    ",0,1\n0,1,2\n1,3,4\n2,5,6\n3,9,12\n",
    "user_id,a,b,c\n" + LONG,
]
EXPORTS = [
    'Customer No,Order Date,a,b\n00123,45123,"$1,200.50",5%\n7,2024-01-31,($3),6 %\nTotal,,9,\n',
    "a;b;c\n1.500 €;12furlongs;12 PCS\n- €;3,5 sq ft;7 l/100km\n" * 9,
    "a,b,zip\n" + "1.500,950,02134\n12,1.234,90210\nSum,1,\n" * 30,
]
LIBSVM = ["1 qid:3 2:1 1:2.5 # a\n-1 3:nan\n", "1,2 0:1 5:2\n0\n" * 90]
ONEDAL = ["1,3,5,\n2,1,1,3,\n2.5,1,4.5,3,\n", "0,0,1\r\n4\r\n7"]

# The second byte of an input; harness_options() has their meaning.
CHOICES = [0, 1, 2, 3, 4, 5 + 8, 6 + 16, 32]


def text_seeds() -> Iterator[bytes]:
    for form, texts in ((0, DELIMITED + LIBSVM), (2, LIBSVM), (3, ONEDAL)):
        for text in texts:
            yield from (bytes([form, choice, 0]) + text.encode() for choice in CHOICES)
    for text in EXPORTS:
        yield from (bytes([0, 8, rules]) + text.encode() for rules in (0, 64, 128, 192))
    yield bytes([0, 7, 0]) + DELIMITED[2].encode("utf-16le")
    yield bytes(3) + gzip.compress(LONG.encode(), mtime=0) * 2
    yield bytes(3) + lzma.compress(LONG.encode(), preset=0)


def npy(array: Any) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def npz_members(matrix: Any) -> bytes:
    file = io.BytesIO()
    scipy.sparse.save_npz(file, matrix)
    with zipfile.ZipFile(file) as archive:
        return b"".join(
            name.removesuffix(".npy").encode() + b":" + archive.read(name) + b"\n--\n"
            for name in archive.namelist()
        )


def binary_seeds() -> Iterator[bytes]:
    arrays = [ROWS.astype(dtype) for dtype in ("<f8", ">f4", "f2", "u1", ">i2", "i8", "?")]
    for choice, array in enumerate([*arrays, np.asfortranarray(ROWS), ROWS[0], ROWS.repeat(30, 0)]):
        yield bytes([0, CHOICES[choice % len(CHOICES)], 0]) + npy(array)
        yield bytes(3) + gzip.compress(npy(array), mtime=0)
    for form, dtype in ((1, "f4"), (2, "u1")):
        rows = (np.int32(3).tobytes() + row.astype(dtype).tobytes() for row in ROWS)
        yield bytes([form, 0, 0]) + b"".join(rows)
    for layout in ("csr", "csc", "coo"):
        yield bytes([3, 0, 0]) + npz_members(scipy.sparse.csr_matrix(ROWS).asformat(layout))


def model_seeds(lloyd: str, folder: Path) -> Iterator[bytes]:
    dense = "id,a,b\n1,1,2\n2,3,5\n3,9,4\n"
    model = folder / "seed.model"
    fits: list[tuple[str, list[str]]] = [
        (dense, []),
        (dense, ["--standardize", "--metric", "cosine"]),
        ("0 1:1 90:2\n0 2:1\n0 1:3\n", []),
    ]
    for text, options in fits:
        command = [lloyd, "fit", "-", "-k", "2", "--model", str(model), *options]
        subprocess.run(command, input=text.encode(), stdout=subprocess.DEVNULL, check=True)
        yield model.read_bytes()
    model.unlink()


def main(lloyd: str, folder: Path) -> None:
    targets = {"text": text_seeds(), "binary": binary_seeds(), "model": model_seeds(lloyd, folder)}
    for target, seeds in targets.items():
        (folder / target).mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds):
            (folder / target / f"seed-{number}").write_bytes(seed)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
