"""Starting and stopping the master and the workers."""

import signal
import socket
import stat

import pytest

from samples import column, start_long_fit


def assert_serves(lloyd, cluster):
    fit = lloyd.fit(lloyd.write("rows.npy", column(1, 3, 20, 24)), "-k", 2, *cluster.option)
    assert fit.cost == 10


def test_a_worker_may_start_before_its_master(lloyd, daemons):
    daemons.start_worker("early")
    daemons.workers["early"].wait_for("\n")
    daemons.start_master()
    daemons.start_worker("late")
    daemons.wait_for_workers()
    assert_serves(lloyd, daemons)


def test_sockets_are_for_the_owner_and_the_group(daemons):
    daemons.start_master()
    for path in (daemons.clients_socket, daemons.workers_socket):
        assert stat.filemode(path.stat().st_mode) == "srw-rw----"


@pytest.mark.parametrize("side", ["clients", "workers"])
@pytest.mark.parametrize("kind", ["tcp", "abstract"])
def test_the_master_will_not_listen_without_access_control(lloyd, daemons, side, kind):
    endpoint = {"tcp": "tcp://127.0.0.1:*", "abstract": f"ipc://@{lloyd.folder}"}[kind]
    arguments = daemons.master_arguments(**{side: endpoint})
    lloyd.assert_refused(*arguments, program="lloyd-master", words=[kind])


@pytest.fixture(params=["tcp", "abstract"])
def open_endpoint(request, lloyd):
    """Its kind and address. The test holds it, so that a failing guard dials no stranger."""
    if request.param == "tcp":
        with socket.create_server(("127.0.0.1", 0)) as server:
            yield "tcp", f"tcp://127.0.0.1:{server.getsockname()[1]}"
    else:
        with socket.create_server(f"\0{lloyd.folder}", family=socket.AF_UNIX):
            yield "abstract", f"ipc://@{lloyd.folder}"


def test_workers_and_clients_will_not_dial_without_access_control(lloyd, daemons, open_endpoint):
    kind, endpoint = open_endpoint
    arguments = daemons.worker_arguments("ash", master=endpoint)
    lloyd.assert_refused(*arguments, program="lloyd-worker", words=[kind])
    data = lloyd.write("rows.npy", column(1, 2))
    lloyd.assert_refused("fit", data, "-k", 1, "--master", endpoint, words=[kind])


@pytest.mark.parametrize("shared", ["state", "clients", "workers"])
def test_a_second_master_cannot_take_the_first_ones_place(lloyd, cluster, shared):
    own = {
        "state": "second",
        "clients": f"ipc://{lloyd.folder}/clients.sock",
        "workers": f"ipc://{lloyd.folder}/workers.sock",
    }
    del own[shared]
    done = lloyd.run(*cluster.master_arguments(**own), program="lloyd-master")
    assert done.returncode in (1, 2), done.stderr
    assert str(cluster.workspace.folder) in done.stderr
    assert_serves(lloyd, cluster)


def test_a_killed_master_leaves_nothing_in_its_successors_way(lloyd, daemons):
    daemons.start_master()
    daemons.master.status(signal.SIGKILL)
    daemons.start_master()
    daemons.start_worker("ash")
    daemons.wait_for_workers()
    assert_serves(lloyd, daemons)


def test_sigterm_in_mid_job_stops_every_daemon_cleanly(lloyd, cluster):
    client = start_long_fit(lloyd, *cluster.option)
    cluster.stop()
    assert client.status() in (1, 3), client.log
    assert list(lloyd.files()) == ["long.npy"]
