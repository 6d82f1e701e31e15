"""The daemons' --metrics."""

import http.client
import select
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack, closing
from functools import partial

import pytest

from driver import HANG_SECONDS, until
from samples import ROWS

IDLE_SECONDS = 10


def fetch(address, path, timeout=HANG_SECONDS):
    with closing(http.client.HTTPConnection(address, timeout=timeout)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()


@pytest.fixture
def address(daemons):
    return daemons.reserve_address()


@pytest.fixture
def get(daemons, address):
    daemons.start(master=["--metrics", address])
    return partial(fetch, address)


def test_promtool_accepts_the_metrics(get):
    if not shutil.which("promtool"):
        pytest.skip("promtool is not on PATH")
    status, text = get("/metrics")
    assert status == 200
    done = subprocess.run(
        ["promtool", "check", "metrics"], input=text, text=True, capture_output=True, check=False
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_the_metrics_follow_the_cluster(daemons, get):
    daemons.add("rows", ROWS)
    daemons.fit("rows")
    daemons.stop_worker("ash", signal.SIGKILL)
    expected = {
        'lloyd_workers{state="ready"} 1',
        'lloyd_workers{state="lost"} 1',
        'lloyd_jobs_ended_total{state="done"} 1',
        "lloyd_datasets 1",
        "lloyd_shards_short 2",
        "lloyd_workers_lost_total 1",
    }
    until(lambda: get("/metrics")[1].splitlines(), expected.issubset)


def test_health_and_no_other_path(get):
    assert [get(path)[0] for path in ("/health", "/other")] == [200, 404]


def test_idle_connections_are_limited_and_closed(daemons, address, get):
    with ExitStack() as stack:
        idle = [
            stack.enter_context(socket.create_connection(address.split(":"), HANG_SECONDS))
            for _ in range(64)
        ]
        assert len(daemons.worker_states()) == 2
        assert get("/health")[0] == 200
        assert select.select(idle, [], [], 0)[0], "it did not have to wait for a place"
        assert {connection.recv(1) for connection in idle} == {b""}


def test_it_answers_again_after_a_full_house_has_left_at_once(daemons, address, get):
    with ExitStack() as stack:
        for _ in range(64):
            stack.enter_context(socket.create_connection(address.split(":"), HANG_SECONDS))
        assert len(daemons.worker_states()) == 2
        daemons.master.process.send_signal(signal.SIGSTOP)
    daemons.master.process.send_signal(signal.SIGCONT)
    assert get("/health", IDLE_SECONDS - 2)[0] == 200


def test_a_worker_says_whether_it_has_joined(daemons, address):
    def lines():
        return fetch(address, "/metrics")[1].splitlines()

    daemons.start_worker("ash", "--metrics", address).wait_for("dialling")
    assert "lloyd_joined 0" in lines()
    daemons.start_master()
    until(lines, lambda seen: "lloyd_joined 1" in seen)
    daemons.stop_master()
    until(lines, lambda seen: "lloyd_joined 0" in seen)
