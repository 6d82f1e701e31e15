"""These tests run on the installed package, with the helpers of tests/process on the path."""

import os
import signal
from contextlib import closing, contextmanager

import pytest

import lloyd
from cluster import Cluster
from driver import BIN, environment, temporary_workspace

# A shell's background job ignores SIGINT.
signal.signal(signal.SIGINT, signal.default_int_handler)

_settings = environment(PATH=f"{BIN}:{os.environ['PATH']}", LLOYD_BIN=str(BIN))
os.environ.clear()
os.environ.update(_settings)


@contextmanager
def new_cluster(started=True):
    with temporary_workspace() as workspace, closing(Cluster(workspace)) as cluster:
        if started:
            cluster.start(workers=["--allow-path", workspace.folder])
        yield cluster


@pytest.fixture
def daemons():
    """A cluster with nothing started yet."""
    with new_cluster(started=False) as cluster:
        yield cluster


@pytest.fixture
def cli(daemons):
    return daemons.workspace


@pytest.fixture
def cluster():
    with new_cluster() as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    return lloyd.Client(cluster.clients_endpoint)


@pytest.fixture(scope="session")
def shared_master():
    with new_cluster() as cluster:
        yield cluster.clients_endpoint


@pytest.fixture(params=["local", "cluster"])
def master(request):
    return request.getfixturevalue("shared_master") if request.param == "cluster" else None


@pytest.fixture
def venue(master):
    return lloyd.Client(master) if master else lloyd.Local()
