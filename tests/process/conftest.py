import os
import signal
from contextlib import closing
from importlib import import_module
from pathlib import Path

import pytest

pytest.register_assert_rewrite("cluster", "driver", "gate", "protocol", "samples")

from cluster import Cluster  # noqa: E402
from driver import temporary_workspace  # noqa: E402
from gate import Gate  # noqa: E402

# A shell's background job ignores SIGINT, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Under --dist loadgroup, only one of pytest's workers then pays for the import."""
    for item in items:
        if "sklearn" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("sklearn"))


@pytest.fixture
def sklearn():
    for module in ("cluster", "impute", "metrics", "preprocessing"):
        import_module(f"sklearn.{module}")
    return import_module("sklearn")


@pytest.fixture
def lloyd():
    with temporary_workspace() as workspace:
        yield workspace


@pytest.fixture
def daemons():
    """A cluster with nothing started yet."""
    with temporary_workspace() as workspace, closing(Cluster(workspace)) as cluster:
        yield cluster


@pytest.fixture
def cluster(daemons):
    """A master and three workers."""
    daemons.start_master()
    for name, threads in {"ash": 1, "birch": 2, "cedar": 1}.items():
        daemons.start_worker(name, threads=threads)
    daemons.wait_for_workers()
    return daemons


@pytest.fixture
def allowed(daemons):
    """Starts `daemons` with two workers, which may attach the files in this folder."""
    folder = daemons.workspace.folder / "allowed"
    folder.mkdir()
    daemons.start(workers=["--allow-path", folder])
    return folder


@pytest.fixture
def gate(daemons):
    """Starts `daemons` with two workers, whose orders pass through this."""
    with closing(Gate(daemons.workers_socket)) as gate:
        daemons.start_master()
        for name in ("ash", "birch"):
            daemons.start_worker(name, master=gate.endpoint_for(name))
        daemons.wait_for_workers()
        yield gate


@pytest.fixture
def public_data():
    if not os.environ.get("LLOYD_TEST_DATA"):
        pytest.skip("LLOYD_TEST_DATA does not name the folder of public data")
    return Path(os.environ["LLOYD_TEST_DATA"]).resolve()
