"""What can go wrong. The three errors are the CLI's three exit statuses."""

import warnings
from collections.abc import Iterable, Sequence


class LloydError(Exception):
    """The message is the master's."""


class JobError(LloydError, RuntimeError):
    """The work could not be finished, or was cancelled."""


class InputError(LloydError, ValueError):
    """The data or the parameters are wrong."""


class UnreachableError(LloydError, ConnectionError):
    """No master answers, or it refuses access."""


class LloydWarning(UserWarning):
    """The result is sound, but may not be what was expected."""


def blame(cause: str, row: int, column: int | None, names: Sequence[str]) -> InputError:
    """Both count from 0, as the caller's array does."""
    if column is None:
        return InputError(f"row {row}: {cause}")
    return InputError(f"row {row}, column {names[column] if names else column!r}: {cause}")


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(message, LloydWarning, stacklevel=2)
