"""Centroids, and the way to compare rows with them. The file is that of `lloyd fit --model`."""

import os
import secrets
import struct
from functools import cached_property
from pathlib import Path
from typing import TypeAlias, get_args

import numpy as np
import xxhash
from numpy.typing import NDArray

from . import messages, tables
from .errors import InputError
from .messages import Message
from .options import Metric, check_choice
from .rows import Data, Matrix, Rows

AnyPath: TypeAlias = str | os.PathLike[str]

HEADER = struct.Struct("<8sQQQ")  # docs/outputs.md describes it
MAGIC = b"LLOYDMDL"
FORMAT_VERSION = 1


class Model:
    """Comes from a fit, `load` or `of_centroids`. `message` is model.proto's, to read only."""

    def __init__(self, message: Message) -> None:
        self.message = message

    @classmethod
    def of_centroids(cls, centroids: Data, metric: Metric = "euclidean") -> "Model":
        check_choice("metric", metric, get_args(Metric))
        rows = Rows(centroids)
        values = rows.values.astype(np.float64, copy=False)
        if metric == "cosine":
            squares = values.multiply(values) if rows.sparse else np.square(values)
            if not np.allclose(squares.sum(axis=1), 1):
                raise InputError("under the cosine metric, centroids must be of unit length")
        message = messages.Model(
            lloyd_version=messages.RELEASE,
            centroids=tables.message_of(values),
            view=messages.View(metric=metric.upper()),
            column_names=map(messages.raw, rows.names),
            index_base=1,
            precision="FLOAT64",
            sizes=[0] * rows.count,
        )
        return cls(message)

    @property
    def centroids(self) -> Matrix:
        """A copy: k x columns float64, in the data's units, and CSR if the data was sparse."""
        return tables.unpack(self.message.centroids)

    @cached_property
    def column_names(self) -> tuple[str, ...]:
        return messages.texts(self.message.column_names)

    @property
    def metric(self) -> str:
        return messages.name_in(self.message.view, "metric")

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.array(self.message.sizes, np.int64)

    @property
    def cost(self) -> float:
        return float(self.message.cost)

    @property
    def iterations(self) -> int:
        return int(self.message.iterations)

    @property
    def converged(self) -> bool:
        return bool(self.message.converged)

    def __repr__(self) -> str:
        shape = self.message.centroids.shape
        return f"<lloyd.Model of {shape.rows} clusters in {shape.columns} columns>"

    # --- The file ---

    def __bytes__(self) -> bytes:
        packed: bytes = self.message.SerializeToString()
        checksum = xxhash.xxh3_64_intdigest(packed, FORMAT_VERSION)
        return HEADER.pack(MAGIC, FORMAT_VERSION, len(packed), checksum) + packed

    def __reduce__(self) -> tuple[object, ...]:
        return Model.of_bytes, (bytes(self),)

    @classmethod
    def of_bytes(cls, content: bytes, name: str = "the model") -> "Model":
        if not content.startswith(MAGIC) or len(content) < HEADER.size:
            raise InputError(f"{name} is not a model, or is cut off")
        _, format_version, size, checksum = HEADER.unpack_from(content)
        packed = content[HEADER.size :]
        if len(packed) != size or xxhash.xxh3_64_intdigest(packed, format_version) != checksum:
            raise InputError(f"{name} is damaged or cut off: copy or write it again")
        message = messages.Model.FromString(packed)
        known = messages.View()
        known.CopyFrom(message.view)
        known.DiscardUnknownFields()
        if format_version != FORMAT_VERSION or known.ByteSize() != message.view.ByteSize():
            raise InputError(f"{name} needs a newer lloyd")
        return cls(message)

    @classmethod
    def load(cls, path: AnyPath) -> "Model":
        return cls.of_bytes(Path(path).read_bytes(), os.fspath(path))

    def save(self, path: AnyPath) -> None:
        """The file appears whole or not at all. A private one stays private."""
        target = Path(path).resolve()
        if target.exists() and not target.is_file():
            raise InputError(f"{path} is not a regular file")
        unfinished = target.with_name(f".lloyd-{secrets.token_hex(8)}")
        try:
            with unfinished.open("xb") as file:
                if target.exists():
                    unfinished.chmod(target.stat().st_mode)
                file.write(bytes(self))
            unfinished.replace(target)
        finally:
            unfinished.unlink(missing_ok=True)


def check_suits(model: Model, columns: int, sparse: bool) -> None:
    shape = model.message.centroids.shape
    if columns != shape.columns:
        raise InputError(f"the data has {columns} columns, but the model has {shape.columns}")
    if model.message.HasField("centres") and sparse != shape.sparse:
        raise InputError(
            f"a standardized cosine model takes only {'sparse' if shape.sparse else 'dense'} rows, "
            "like those it was fitted to"
        )


def model_of_job(fit: Message, dataset: Message, done: Message, results: Message) -> Model:
    """From a Fit, anything with its dataset's shape and schema, and a FitDone with its tables."""
    asked, schema = fit.view, dataset.schema
    message = messages.Model(
        lloyd_version=messages.RELEASE,
        id_name=schema.id_name,
        points_group=schema.points_group,
        index_base=0 if schema.counts_from_zero else 1,
        precision=dataset.shape.type,
        seed=fit.seed,
        sizes=np.frombuffer(results[done.SIZES].values, np.int64).tolist(),
    )
    for field in ("method", "iterations", "converged", "rows", "skipped", "filled", "cost"):
        setattr(message, field, getattr(done, field))
    message.centroids.CopyFrom(results[done.CENTROIDS])
    view = message.view
    view.missing, view.standardize, view.metric = asked.missing, asked.standardize, asked.metric
    if means := results[done.MEANS].values:
        view.means.extend(np.frombuffer(means).tolist())
    if factors := results[done.FACTORS].values:
        view.factors.extend(np.frombuffer(factors).tolist())
        if results[done.CENTRES].shape.rows:
            message.centres.CopyFrom(results[done.CENTRES])
    names, dresses = schema.column_names, schema.dresses
    if asked.columns:
        dresses = [dresses[c] for c in asked.columns if dresses]
        names = [names[c] if names else b"column %d" % (c + 1) for c in asked.columns]
    message.column_names.extend(names)
    message.dresses.extend(dresses)
    return Model(message)
