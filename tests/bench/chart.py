#!/usr/bin/env python3
"""Draws lloyd's speed over the fastest peer's as an SVG bar chart, on standard output."""

import argparse
import sys
from pathlib import Path
from statistics import geometric_mean
from xml.sax.saxutils import escape

from results import read_results, speedups

WIDTH, LEFT, RIGHT, TOP, BOTTOM, ROW, BAR = 720, 160, 60, 52, 30, 26, 18
# Middle tones on no background read well on both white and black pages.
INK, CASE_COLOUR, MEAN_COLOUR = "#767d86", "#2f81d6", "#c9700f"
MEAN = "geometric mean"


def text(x: float, y: float, words: str, anchor: str = "start", weight: str = "normal") -> str:
    style = f'text-anchor="{anchor}" font-weight="{weight}"'
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'


def draw(ratios: dict[str, float], processor: str) -> str:
    bars = ratios | {MEAN: geometric_mean(ratios.values())}
    longest = max(*bars.values(), 1)
    scale = (WIDTH - LEFT - RIGHT) / longest
    floor = TOP + ROW * len(bars)
    size = f'width="{WIDTH}" height="{floor + BOTTOM}" viewBox="0 0 {WIDTH} {floor + BOTTOM}"'
    title = "Times faster than the fastest peer"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img" fill="{INK}"'
        ' font-family="sans-serif" font-size="14">',
        f"<title>{title}</title>",
        text(LEFT, 18, title, weight="bold"),
        text(LEFT, 38, processor),
    ]
    for row, (name, ratio) in enumerate(bars.items()):
        top, length = TOP + ROW * row + (ROW - BAR) / 2, ratio * scale
        colour, weight = (MEAN_COLOUR, "bold") if name == MEAN else (CASE_COLOUR, "normal")
        baseline = top + BAR - 4
        parts += [
            text(LEFT - 8, baseline, name, "end", weight),
            f'<rect x="{LEFT}" y="{top}" width="{length:.1f}" height="{BAR}" fill="{colour}"/>',
            text(LEFT + max(length, scale) + 6, baseline, f"{ratio:.1f}x", weight="bold"),
        ]
    parity = LEFT + scale
    parts += [
        f'<path d="M{parity:.1f} {TOP}V{floor + 4}" stroke="{INK}" stroke-dasharray="4 3"/>',
        text(parity, floor + 20, "1x: the peer", "middle"),
        "</svg>",
    ]
    return "\n".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the JSON file that tests/bench/run wrote")
    tables = ["lloyd", "plusplus", "parallel", "general"]
    parser.add_argument("table", nargs="?", default="lloyd", choices=tables)
    arguments = parser.parse_args()
    results = read_results(arguments.results)
    ratios = speedups(results["tables"].get(arguments.table, {}))
    if not ratios:
        sys.exit(f"{arguments.results} has no times of both lloyd and a peer in {arguments.table}")
    print(draw(ratios, results["processor"]))


if __name__ == "__main__":
    main()
