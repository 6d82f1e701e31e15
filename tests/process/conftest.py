import os
import signal
from contextlib import closing
from pathlib import Path

import pytest

pytest.register_assert_rewrite("cluster", "driver", "gate", "protocol", "samples")

from cluster import Cluster  # noqa: E402
from driver import temporary_workspace  # noqa: E402
from gate import Gate  # noqa: E402

# A shell's background job ignores SIGINT, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

STRIDE = 25


def pytest_collection_modifyitems(config, items):
    """xdist hands out runs of neighbours, and the tests that wait for a timeout are neighbours.
    One worker would sit through them all."""
    if hasattr(config, "workerinput"):
        items[:] = [item for first in range(STRIDE) for item in items[first::STRIDE]]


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
