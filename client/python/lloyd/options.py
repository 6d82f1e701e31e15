"""The parameters of a fit."""

from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Literal, TypeAlias, get_args

from . import messages
from .errors import InputError
from .messages import Message
from .rows import Data, Rows

Init: TypeAlias = Literal["auto", "first", "random", "plusplus", "parallel"]
Metric: TypeAlias = Literal["euclidean", "cosine", "manhattan", "chebyshev"]
Missing: TypeAlias = Literal["error", "skip", "mean"]
Empty: TypeAlias = Literal["relocate", "drop"]

LEAST = {"k": 1, "seed": 0, "max_iter": 0, "rounds": 0, "restarts": 1, "sample": 0}


def check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {choices}, not {value!r}")


def missing_rule(missing: Missing) -> int:
    check_choice("missing", missing, get_args(Missing))
    return int(messages.View.Missing.Value("REFUSE" if missing == "error" else missing.upper()))


@dataclass(frozen=True, eq=False)
class Options:
    """Each means what the `lloyd fit` option of its name does, and has the same default."""

    k: int
    _: KW_ONLY
    init: Init = "auto"
    start: Data | None = None
    """k x columns centres, in place of `init`."""
    seed: int = 0
    max_iter: int = 300
    tol: float = 1e-4
    oversampling: float = 0.5
    rounds: int = 5
    restarts: int = 1
    refine: bool = False
    sample: int = 0
    """0 trains on all rows."""
    empty: Empty = "relocate"
    metric: Metric = "euclidean"
    standardize: bool = False
    missing: Missing | None = None
    """None is the dataset's rule, or else "error"."""

    def __post_init__(self) -> None:
        check_choice("init", self.init, get_args(Init))
        check_choice("empty", self.empty, get_args(Empty))
        check_choice("metric", self.metric, get_args(Metric))
        check_choice("missing", self.missing, (*get_args(Missing), None))
        for name, least in LEAST.items():
            value = getattr(self, name)
            whole = isinstance(value, Integral) and not isinstance(value, bool)
            if not whole or not least <= int(value) < 2**64:
                raise InputError(f"{name} must be a whole number from {least} up, not {value!r}")
        for name in ("tol", "oversampling"):
            if not isinstance(value := getattr(self, name), Real):
                raise InputError(f"{name} must be a number, not {value!r}")
        if self.start is not None and self.init != "auto":
            raise InputError("give init or start, not both")
        if self.restarts > 1 and (self.start is not None or self.init == "first"):
            raise InputError("restarts need starts that differ: not given ones, or the first rows")


def start_of(options: Options, columns: int, names: tuple[str, ...]) -> Rows | None:
    if options.start is None:
        return None
    start = Rows(options.start, wanted=names)
    if (start.count, start.columns) != (options.k, columns):
        raise InputError(
            f"the starting centres must be {options.k} x {columns}, not {start.count} x "
            f"{start.columns}"
        )
    return start


def as_request(options: Options, dataset: Message) -> Message:
    missing = missing_rule(options.missing) if options.missing else dataset.schema.missing
    return messages.Fit(
        dataset=dataset.id,
        k=options.k,
        init=options.init.upper(),
        seed=options.seed,
        max_iterations=options.max_iter,
        tolerance=options.tol,
        oversampling=options.oversampling,
        rounds=options.rounds,
        restarts=options.restarts,
        refine=options.refine,
        sample=options.sample,
        empty=options.empty.upper(),
        view=messages.View(
            metric=options.metric.upper(), standardize=options.standardize, missing=missing
        ),
    )
