"""Exact k-means for a laptop or a cluster.

`KMeans` is a scikit-learn estimator, and the only part that needs scikit-learn. Beneath it, `Local`
runs jobs within this process, and `Client` speaks to a master.
"""

from typing import TYPE_CHECKING

from .client import Client
from .errors import InputError, JobError, LloydError, LloydWarning, UnreachableError
from .local import Local
from .model import Model
from .options import Options
from .reports import Dataset, Fit, Job, Prediction, Progress, Status, Worker

# Without KMeans, so that `import *` works where scikit-learn is missing.
__all__ = [
    "Client",
    "Dataset",
    "Fit",
    "InputError",
    "Job",
    "JobError",
    "LloydError",
    "LloydWarning",
    "Local",
    "Model",
    "Options",
    "Prediction",
    "Progress",
    "Status",
    "UnreachableError",
    "Worker",
]

if TYPE_CHECKING:
    from .estimator import KMeans as KMeans
else:

    def __getattr__(name):
        if name != "KMeans":
            raise AttributeError(f"module 'lloyd' has no attribute {name!r}")
        try:
            from .estimator import KMeans
        except ModuleNotFoundError as error:
            error.add_note("lloyd.KMeans needs scikit-learn; lloyd.Local and lloyd.Client do not")
            raise
        return KMeans
