"""Starting and stopping the master and the workers."""

import shutil
import signal
import socket
import sqlite3
import stat
import time
from contextlib import closing

import pytest

from samples import LONG_FIT, ROWS, column, long_rows

STOP_SECONDS = 5
REASONS = {"tcp": ["tcp", "--key"], "abstract": ["abstract"]}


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


def test_the_programs_may_be_started_with_their_standard_streams_closed(lloyd, daemons):
    closed = ["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"]
    daemons.master = lloyd.start(*daemons.master_arguments(), program="lloyd-master", within=closed)
    daemons.start_worker("ash", within=closed)
    assert_serves(lloyd, daemons)
    lloyd.within = ["sh", "-c", 'exec "$@" <&- 2>&-', "sh"]
    assert lloyd.fit("rows.npy", "-k", 2).cost == 10


def test_sockets_are_for_the_owner_and_the_group(daemons):
    daemons.start_master()
    for path in (daemons.clients_socket, daemons.workers_socket):
        assert stat.filemode(path.stat().st_mode) == "srw-rw----"


@pytest.mark.parametrize("side", ["clients", "workers"])
@pytest.mark.parametrize("kind", ["tcp", "abstract"])
def test_the_master_will_not_listen_without_keys(lloyd, daemons, side, kind):
    endpoint = {"tcp": f"tcp://{daemons.reserve_address()}", "abstract": f"ipc://@{lloyd.folder}"}[
        kind
    ]
    arguments = daemons.master_arguments(**{side: endpoint})
    lloyd.assert_refused(*arguments, program="lloyd-master", words=REASONS[kind])


@pytest.fixture(params=["tcp", "abstract"])
def open_endpoint(request, lloyd):
    """Its kind and address. The test holds it, so that a failing guard dials no stranger."""
    if request.param == "tcp":
        with socket.create_server(("127.0.0.1", 0)) as server:
            yield "tcp", f"tcp://127.0.0.1:{server.getsockname()[1]}"
    else:
        with socket.create_server(f"\0{lloyd.folder}", family=socket.AF_UNIX):
            yield "abstract", f"ipc://@{lloyd.folder}"


def test_workers_and_clients_will_not_dial_without_keys(lloyd, daemons, open_endpoint):
    kind, endpoint = open_endpoint
    refusal = {"words": REASONS[kind], "status": 3 if kind == "tcp" else 2}
    arguments = daemons.worker_arguments("ash", master=endpoint)
    lloyd.assert_refused(*arguments, program="lloyd-worker", **refusal)
    data = lloyd.write("rows.npy", column(1, 2))
    lloyd.assert_refused("fit", data, "-k", 1, "--master", endpoint, **refusal)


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


def test_two_workers_cannot_share_a_state_folder(lloyd, cluster):
    done = lloyd.run(*cluster.worker_arguments("ash"), program="lloyd-worker")
    assert done.returncode in (1, 2), done.stderr
    assert str(cluster.state("ash")) in done.stderr
    assert cluster.worker_states() == dict.fromkeys(cluster.workers, "ready")


def test_sigterm_in_mid_job_stops_every_daemon_and_keeps_the_job(cluster):
    cluster.add("long", long_rows())
    job = cluster.submit("@long", *LONG_FIT)
    cluster.wait_for_job(job, "running")
    for daemon in (cluster.workers["ash"], cluster.master, *cluster.workers.values()):
        daemon.process.terminate()
        assert daemon.process.wait(STOP_SECONDS) == 0, daemon.log
    cluster.start_master()
    for name in cluster.workers:
        cluster.restart_worker(name)
    cluster.wait_for_job(job, "running")


def test_a_master_on_an_empty_state_erases_nothing(cluster):
    clean = cluster.add_with_clean_fit("rows", ROWS)
    files = cluster.shard_files()
    cluster.stop_master()
    cluster.start_master(state="empty")
    for worker in cluster.workers.values():
        worker.wait_for("refused.*belongs to cluster")
    assert cluster.worker_states() == {}
    assert cluster.shard_files() == files
    cluster.stop_master()
    cluster.start_master()
    assert cluster.fit("rows").bytes() == clean


def test_a_master_on_a_backup_erases_nothing_newer(cluster):
    cluster.add("early", ROWS)
    cluster.stop_master()
    shutil.copytree(cluster.state("master"), cluster.state("backup"))
    cluster.start_master()
    cluster.wait_for_workers()
    clean = cluster.add_with_clean_fit("late", ROWS[:2000])
    cluster.stop_master()
    time.sleep(1)  # a dataset's id comes from the date, in seconds

    cluster.start_master(state="backup")
    cluster.wait_for_workers()
    cluster.add("other", ROWS[1000:])
    cluster.ask("dataset", "remove", "other")
    cluster.fit("early")
    cluster.stop_master()
    cluster.start_master()
    assert cluster.fit("late").bytes() == clean


def test_a_database_from_a_newer_version_is_left_alone(lloyd, daemons):
    daemons.start_master()
    daemons.stop_master()
    path = daemons.state("master") / "master.db"
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 999")
    before = path.read_bytes()
    words = ["master.db", "999", "newer"]
    lloyd.assert_refused(*daemons.master_arguments(), program="lloyd-master", words=words)
    assert path.read_bytes() == before


def test_a_workers_state_from_a_newer_version_is_left_alone(lloyd, cluster):
    cluster.add("rows", ROWS)
    cluster.stop_worker("ash")
    files = cluster.shard_files("ash")
    with (cluster.state("ash") / "identity").open("r+b") as identity:
        identity.write(b"LLOYDWRK" + (999).to_bytes(8, "little"))
    words = ["identity", "newer"]
    lloyd.assert_refused(*cluster.worker_arguments("ash"), program="lloyd-worker", words=words)
    assert cluster.shard_files("ash") == files


def test_sighup_stops_no_daemon(cluster):
    for daemon in (cluster.master, *cluster.workers.values()):
        daemon.process.send_signal(signal.SIGHUP)
    clean = cluster.add_with_clean_fit("rows", ROWS)
    assert cluster.fit("rows").bytes() == clean
    assert "was lost" not in cluster.master.log


def test_a_daemon_refuses_an_endpoint_within_its_process(lloyd, daemons):
    for program, arguments in (
        ("lloyd-master", daemons.master_arguments(workers="inproc://here")),
        ("lloyd-worker", daemons.worker_arguments("ash", master="inproc://here")),
    ):
        lloyd.assert_refused(*arguments, program=program, words=["inproc://here", "ipc://"])
