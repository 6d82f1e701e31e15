"""Markdown's tables."""

from collections.abc import Iterable


def markdown_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
