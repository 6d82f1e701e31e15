"""The results file, which each run updates in the cases that it measured."""

import json
from pathlib import Path
from typing import NotRequired, TypedDict

LLOYD = "lloyd"
MEGABYTE = 10**6

EMBEDDED = "embedded"
COMMAND, IPC, CURVE = "CLI", "CLI, ipc://", "CLI, CURVE"
C_LOCAL, C_CLIENT, PYTHON_LOCAL, PYTHON_CLIENT = "C", "C, ipc://", "Python", "Python, ipc://"
INTERFACES = [C_LOCAL, PYTHON_LOCAL, COMMAND, C_CLIENT, PYTHON_CLIENT, IPC, CURVE]


class Shape(TypedDict):
    rows: int
    columns: int
    values: int  # stored ones
    kind: str  # "float32", "float64" or "sparse"
    k: int
    iterations: int


class Timing(TypedDict):
    seconds: float  # the best of `runs`
    runs: int
    iterations: int
    cost: float


class Entry(TypedDict):
    shape: Shape
    timings: dict[str, Timing]  # by contender
    peak_bytes: NotRequired[int]
    successes: NotRequired[dict[str, list[bool]]]  # by contender, for each seed


Entries = dict[str, Entry]  # by case


class Figure(TypedDict):
    what: str
    value: float
    unit: str
    target: str


Times = dict[str, float]  # seconds, by interface or peer


class Usage(TypedDict):
    seconds: float
    peak_bytes: int


class Growth(TypedDict):
    before: Usage
    after: Usage
    work: int  # how many times as much the job then has to do


class Results(TypedDict):
    processor: str
    versions: dict[str, str]  # by contender, with its BLAS kernel
    tables: dict[str, Entries]
    files: NotRequired[list[Figure]]
    service: NotRequired[list[Figure]]
    features: NotRequired[dict[str, Times]]
    growth: NotRequired[dict[str, Growth]]


def read_results(path: Path) -> Results:
    results: Results = json.loads(path.read_text())
    return results


def write_results(path: Path, results: Results) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(results, indent=1) + "\n")


def peer_timings(entry: Entry) -> dict[str, Timing]:
    return {name: timing for name, timing in entry["timings"].items() if name != LLOYD}


def speedup(entry: Entry) -> float | None:
    """Against the fastest peer. None until both sides have been timed."""
    peers = peer_timings(entry)
    if not peers or LLOYD not in entry["timings"]:
        return None
    return min(timing["seconds"] for timing in peers.values()) / entry["timings"][LLOYD]["seconds"]


def speedups(entries: Entries) -> dict[str, float]:
    return {case: ratio for case, entry in entries.items() if (ratio := speedup(entry))}


def cost_gap(entry: Entry) -> float | None:
    """Relative, to the nearest peer: peers differ in rounding and in refilling empty clusters."""
    if speedup(entry) is None:
        return None
    ours = entry["timings"][LLOYD]["cost"]
    return min(abs(ours / timing["cost"] - 1) for timing in peer_timings(entry).values())
