"""Hosts of their own, over CURVE."""

import subprocess
from contextlib import closing

import pytest

from keys import Keys
from namespaces import Network
from samples import ROWS, SHORT_FIT


@pytest.fixture
def network(daemons):
    """The client shares the master's host."""
    with closing(Network()) as network:
        daemons.workspace.within = network.add_host("hub")
        address = network.addresses["hub"]
        keys = Keys(daemons, f"{address}:7070", f"{address}:7071")
        keys.start_master()
        for name in ("ash", "birch"):
            keys.start_worker(name, network.add_host(name))
        daemons.wait_for_workers()
        yield network


def test_a_job_goes_on_without_a_worker_that_is_cut_off(daemons, network):
    clean = daemons.add_with_clean_fit("rows", ROWS)
    assert daemons.fit("rows").bytes() == clean
    network.cut_off("ash")
    assert daemons.fit("rows").bytes() == clean
    daemons.master.wait_for("goes on, with 1 worker")
    assert daemons.worker_states() == {"ash": "lost", "birch": "ready"}
    daemons.workers["ash"].wait_for("lost the master")

    network.connect("ash")
    daemons.wait_for_workers()
    daemons.stop_worker("birch")
    assert daemons.fit("rows").bytes() == clean


def test_a_job_waits_out_a_partition_from_every_worker(daemons, network):
    clean = daemons.add_with_clean_fit("rows", ROWS, suffix=".svm")
    network.cut_off("hub")
    job = daemons.submit("@rows", *SHORT_FIT)
    daemons.wait_for_job(job, "waiting")
    network.connect("hub")
    assert daemons.result(job).bytes() == clean


def test_ipv6(daemons):
    with closing(Network()) as network:
        host = daemons.workspace.within = network.add_host("hub")
        if b"::1" not in subprocess.check_output([*host, "ip", "address", "show", "lo"]):
            pytest.skip("this kernel has no IPv6")
        keys = Keys(daemons, "[::1]:7070", "[::1]:7071")
        keys.start_master()
        keys.start_worker("ash")
        clean = daemons.add_with_clean_fit("rows", ROWS)
        assert daemons.fit("rows").bytes() == clean
