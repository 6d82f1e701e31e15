"""The best time of a few runs."""

import math
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

QUICK_SECONDS = 0.02
ENOUGH_SECONDS = 0.5


def best_seconds(action: Callable[[], object], runs: int) -> float:
    return min(once(action)[0] for _ in range(runs))


def once(action: Callable[[], T]) -> tuple[float, T]:
    began = time.perf_counter()
    answer = action()
    return time.perf_counter() - began, answer


def best_in_budget(
    action: Callable[[], T], runs: int, undo: Callable[[], object] = lambda: None
) -> tuple[float, T]:
    """For long lists: slow actions get fewer runs, and quick ones more. `undo` is not timed."""
    best, spent, done = math.inf, 0.0, 0
    while True:
        seconds, answer = once(action)
        undo()
        best, spent, done = min(best, seconds), spent + seconds, done + 1
        if spent > ENOUGH_SECONDS or done >= (3 * runs if best < QUICK_SECONDS else runs):
            return best, answer
