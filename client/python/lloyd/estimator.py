"""lloyd as a scikit-learn estimator."""

import copy
import os
import sys
from numbers import Integral
from typing import Any, cast
from weakref import WeakKeyDictionary

import numpy as np
import sklearn.utils.validation
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_matrix, issparse
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.metrics import pairwise_distances
from sklearn.utils import check_random_state

from . import messages
from .client import Client
from .errors import InputError
from .local import Local
from .model import AnyPath, Model
from .options import Init, Metric, Options
from .reports import Labels, Prediction, Progress
from .rows import Data, Matrix, Rows, as_sparse, check_places, is_frame, numeric

SKLEARN_INITS = {"k-means++": "plusplus", "k-means||": "parallel"}
TRANSFORM_BYTES = 32 << 20
PLAIN_TYPES = (np.ndarray, csr_matrix)

# Not in the estimator, which scikit-learn wants unchanged by a prediction.
_latest_models: "WeakKeyDictionary[KMeans, tuple[object, Matrix, Model]]" = WeakKeyDictionary()


def validated(estimator: BaseEstimator, data: Data, **settings: object) -> Matrix:
    """Without the pass that looks for NaN, since lloyd makes that one anyway."""
    if validate := getattr(sklearn.utils.validation, "validate_data", None):  # from 1.6
        return validate(estimator, data, ensure_all_finite=False, **settings)
    return estimator._validate_data(data, force_all_finite=False, **settings)


def print_progress(progress: Progress) -> None:
    print(progress, file=sys.stderr)


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """k-means, within this process or on a cluster. Both give the same bytes.

    Parameters
    ----------
    n_clusters : int
    init : "auto", "k-means++", "k-means||", "random", "first", or an array of centres
    n_init : int or "auto"
        Keeps the best of so many starts. "auto" is 1.
    max_iter : int
    tol : float
        Stops when at most this share of the rows changed cluster. Unlike scikit-learn's, it does
        not depend on the data's scale.
    metric : "euclidean", "cosine", "manhattan" or "chebyshev"
    max_samples : int or None
        Trains on so many rows, and labels all.
    random_state : int, RandomState or None
        An int is the CLI's --seed.
    n_jobs : int or None
        The threads to use without a master. None or -1 is one for each processor, -2 one fewer.
    verbose : int
        Prints the progress to standard error.
    master : str or None
        The endpoint of a cluster.
    key, master_key : path or None
        The key files, for a master on tcp://.

    Attributes
    ----------
    cluster_centers_ : float64 array of n_clusters x n_features_in_
        There are fewer, and a warning, if the data has fewer distinct rows.
    labels_ : int32 array
    inertia_ : float
    n_iter_ : int
    n_features_in_ : int
    feature_names_in_ : array of str, after a fit on a DataFrame with names
    """

    _column_names: tuple[str, ...] = ()

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: str | ArrayLike = "auto",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        metric: Metric = "euclidean",
        max_samples: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
        master: str | None = None,
        key: AnyPath | None = None,
        master_key: AnyPath | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.metric = metric
        self.max_samples = max_samples
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.master = master
        self.key = key
        self.master_key = master_key

    def fit(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> "KMeans":
        options = self._options()
        rows = copy.copy(self)._rows(X, reset=True)  # a fit that fails leaves the last one whole
        if sample_weight is not None and not np.asarray(sample_weight).any():
            raise InputError("every weight is zero")
        progress = print_progress if self.verbose else None
        fit = self._venue().fit(rows, options, weights=sample_weight, progress=progress)
        self._rows(rows, reset=True)
        self._column_names = fit.model.column_names  # feature_names_in_ has only text
        centres = fit.model.centroids
        self.cluster_centers_ = centres if isinstance(centres, np.ndarray) else centres.toarray()
        self.labels_ = fit.labels
        self.inertia_ = fit.model.cost
        self.n_iter_ = fit.model.iterations
        return self

    def fit_predict(
        self, X: Data, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Labels:
        return self.fit(X, sample_weight=sample_weight).labels_

    def fit_transform(
        self, X: Data, y: object = None, sample_weight: ArrayLike | None = None
    ) -> NDArray[np.floating[Any]]:
        return self.fit(X, sample_weight=sample_weight).transform(X)

    def predict(self, X: Data) -> Labels:
        """On the rows of the fit, this is `labels_`."""
        return self._label(X, None).labels

    def score(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the cost of the rows."""
        return -self._label(X, sample_weight).cost

    def transform(self, X: Data) -> NDArray[np.floating[Any]]:
        """Each row's distance from each centre, by the metric and not squared."""
        rows = Rows(self._rows(X, reset=False))
        centres = self.cluster_centers_
        distances = np.empty((rows.count, len(centres)), np.result_type(rows.dtype, np.float32))
        # Dot products lose the digits of data that lies far from the origin.
        origin = centres.mean(axis=0) if self.metric == "euclidean" and not rows.sparse else None
        centres = centres if origin is None else centres - origin
        keeps_sparse = rows.sparse and self.metric != "chebyshev"
        width = len(centres) + (0 if keeps_sparse else rows.columns)
        step = TRANSFORM_BYTES // (8 * width) + 1
        for first in range(0, rows.count, step):
            block = rows.values[first : first + step].astype(np.float64)
            sklearn.utils.assert_all_finite(block, input_name="X")
            block = block.toarray() if rows.sparse and not keeps_sparse else block
            block = block if origin is None else np.subtract(block, origin, order="C")
            distances[first : first + step] = pairwise_distances(block, centres, self.metric)
        return distances

    # --- To lloyd's terms ---

    def _venue(self) -> Local | Client:
        if self.master is not None:
            return Client(self.master, key=self.key, master_key=self.master_key)
        if self.n_jobs is not None and self.n_jobs < -1:
            return Local(max(len(os.sched_getaffinity(0)) + 1 + self.n_jobs, 1))
        return Local(None if self.n_jobs == -1 else self.n_jobs)

    def _options(self) -> Options:
        method = SKLEARN_INITS.get(self.init, self.init) if isinstance(self.init, str) else None
        seed: Any = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**63, dtype=np.uint64)
        starts_differ = method not in {None, "first"}
        return Options(
            self.n_clusters,
            init=cast(Init, "auto" if method is None else method),
            start=self.init if method is None else None,
            seed=int(seed),
            max_iter=self.max_iter,
            tol=self.tol,
            restarts=cast(int, self.n_init) if starts_differ and self.n_init != "auto" else 1,
            sample=self.max_samples or 0,
            metric=self.metric,
        )

    def _is_like_the_fit(self, data: Data) -> bool:
        """Then scikit-learn's checks, which take longer than a small job, would find nothing."""
        if type(data) not in PLAIN_TYPES or data.dtype.kind != "f" or self._column_names:
            return False
        shape, known = data.shape, vars(self)
        if "cluster_centers_" not in known or "feature_names_in_" in known:
            return False
        return bool(shape[1:] == (known.get("n_features_in_"),) and shape[0])

    def _rows(self, data: Data, reset: bool) -> Data:
        if not reset:
            if self._is_like_the_fit(data):
                return data
            sklearn.utils.validation.check_is_fitted(self, "cluster_centers_")
        data = numeric(data, None if reset else self._column_names)
        if is_frame(data):  # it keeps its names, for messages, and is converted once
            validated(self, data.iloc[:1], accept_sparse=True, reset=reset)
            return data
        if issparse(data) and data.format != "csr":  # scikit-learn converts it
            check_places(data)
        return validated(self, data, accept_sparse="csr", reset=reset)

    def _label(self, data: Data, weights: ArrayLike | None) -> Prediction:
        rows = self._rows(data, reset=False)
        return self._venue().predict(self._model(issparse(rows)), rows, weights=weights)

    def _model(self, sparse: bool) -> Model:
        """Of the attributes as they are, since the caller may have changed them."""
        centres = self.cluster_centers_
        traits = (sparse, self.metric, self._column_names)
        # A subclass may have no hash, and centres of another type need not copy or compare.
        can_keep = type(self).__hash__ is not None and type(centres) is np.ndarray
        latest = _latest_models.get(self) if can_keep else None
        if latest and latest[0] == traits and np.array_equal(latest[1], centres):
            return latest[2]
        model = Model.of_centroids(as_sparse(centres) if sparse else centres, self.metric)
        model.message.column_names[:] = map(messages.raw, self._column_names)
        if can_keep:
            _latest_models[self] = traits, centres.copy(), model
        return model

    # --- For scikit-learn ---

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _more_tags(self) -> dict[str, object]:  # before 1.6
        return {"preserves_dtype": [np.float64, np.float32]}
