"""includes.py FILE...: checks that includes point one way. Paths start at the checkout's top."""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# A folder includes from the layers before its own, from itself, and from the folder around it.
LAYERS = [
    ["proto", "common/base"],
    ["common/table", "common/exact"],
    ["common/format", "common/kernel"],
    ["common/engine"],
    ["common/wire"],
    ["common/net", "master/store", "master/fit", "worker/vault"],
    ["master/base"],
    ["master/data"],
    ["master/jobs"],
    ["master", "worker"],
    ["client/embedded"],
    ["client/lib"],
    ["client/explain"],
    ["client/cli"],
    ["tests"],
]
DEPTHS = {Path(folder): depth for depth, layer in enumerate(LAYERS) for folder in layer}


def home(path: Path) -> Path:
    for folder in path.parents:
        if folder in DEPTHS:
            return folder
    sys.exit(f"{path} is in none of the layers in {__file__}")


def includes(path: Path) -> list[Path]:
    return [Path(name) for name in re.findall(r'^#include "(.+)"', path.read_text(), re.M)]


def faults(graph: dict[Path, list[Path]]) -> Iterator[str]:
    for path, headers in graph.items():
        for header in headers:
            if not path.is_relative_to(home(header)) and DEPTHS[home(header)] >= DEPTHS[home(path)]:
                yield f"{path} includes {header}, but {home(path)} may not use {home(header)}"
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as cycle:
        yield f"these include each other: {', '.join(map(str, cycle.args[1][1:]))}"


if __name__ == "__main__":
    sys.exit("\n".join(faults({path: includes(path) for path in map(Path, sys.argv[1:])})) or None)
