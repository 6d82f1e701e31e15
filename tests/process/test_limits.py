"""Too little memory or disk fails what needed it, and nothing else."""

import os
import signal
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from driver import until
from namespaces import made_up_cgroup, small_disk
from protocol import raw_client
from samples import ROWS, SHORT_FIT

WIDE = np.random.default_rng(0).random((2000, 500))  # 8 MB


def test_a_job_that_can_never_fit_is_refused_with_its_bytes(daemons):
    daemons.start_master()
    daemons.start_worker("ash", "--memory", "1M")
    daemons.add("wide", WIDE)
    words = [r"needs \d+ bytes \(\d+ MiB\)", f"there are {768 << 10}"]
    daemons.assert_refuses("fit", "@wide", "-k", 100, words=words)
    assert daemons.ask("job", "list")["jobs"] == []


def test_a_job_queues_until_there_is_memory(daemons, gate):
    daemons.start_worker("small", "--memory", "3M", master=gate.endpoint_for("small"))
    for name in ("ash", "birch"):
        daemons.stop_worker(name)
    daemons.wait_for_workers()
    clean = daemons.add_with_clean_fit("wide", WIDE[:200])
    gate.expect("lloyd_pass")
    jobs = [daemons.submit("@wide", *SHORT_FIT) for _ in range(2)]
    with gate.held():
        shown = daemons.job(jobs[1])
    assert (shown["state"], shown["note"]) == ("queued", "memory on worker small")
    assert [daemons.result(job).bytes() for job in jobs] == [clean, clean]


@contextmanager
def real_cgroup(limit):
    """Gives the words that run a command in a new child of our own group."""
    lines = Path("/proc/self/cgroup").read_text().splitlines()
    ours = Path("/sys/fs/cgroup" + next((line[3:] for line in lines if line[:3] == "0::"), "/"))
    delegated = ours / "cgroup.subtree_control"
    if not os.access(delegated, os.W_OK) or "memory" not in delegated.read_text().split():
        pytest.skip("our cgroup does not delegate version 2's memory controller")
    group = ours / f"lloyd-test-{os.getpid()}"
    group.mkdir()
    try:
        (group / "memory.max").write_text(str(limit))
        yield ["sh", "-c", f'echo $$ > {group}/cgroup.procs && exec "$@"', "sh"]
    finally:
        group.rmdir()


@pytest.mark.parametrize("cgroup", [real_cgroup, made_up_cgroup])
def test_memory_budgets_follow_the_cgroup(daemons, cgroup):
    limit = 400 << 20
    with cgroup(limit) as within:
        try:
            daemons.start_master(within=within)
            daemons.start_worker("ash", within=within)
            daemons.wait_for_workers()
            assert daemons.ask("status")["workers"][0]["memory"] == 0.8 * limit
            daemons.add("wide", "0 1:1\n0 2000000:1\n", suffix=".svm")
            daemons.assert_refuses("fit", "@wide", "-k", 2, words=["limit here is 400 MiB"])
        finally:
            daemons.close()


def test_a_workers_full_disk_fails_the_upload(daemons):
    with small_disk(daemons.state("ash"), "6m") as disk:
        daemons.start_master()
        daemons.start_worker("ash", within=disk.within)
        clean = daemons.add_with_clean_fit("rows", ROWS)
        files = set(disk.folder.iterdir())
        for number, part in enumerate([WIDE, WIDE[:200]]):  # two shards, of which one fits
            daemons.workspace.write(f"parts/{number}.npy", part)
        words = ["worker ash", "No space"]
        daemons.assert_refuses("dataset", "add", "wide", "parts", status=1, words=words)
        until(lambda: set(disk.folder.iterdir()), files.__eq__)
        assert daemons.fit("rows").bytes() == clean


def test_the_masters_full_disk_fails_what_it_cannot_record(daemons):
    with small_disk(daemons.state("master"), "2m") as disk:
        daemons.start_master(within=disk.within)
        daemons.start_worker("ash")
        clean = daemons.add_with_clean_fit("rows", ROWS)
        job = daemons.submit("@rows", *SHORT_FIT)
        daemons.wait_for_job(job, "done")
        # Both are too large for the space that the database's log has already.
        start = daemons.add("start", WIDE[:600])
        names = ",".join(f"{'long' * 250}{number}" for number in range(2500))
        named = daemons.workspace.write("named.csv", f"{names}\n{'1,' * 2499}1\n")

        disk.fill()
        daemons.assert_refuses("fit", "@start", "--start", start, status=1, words=["full"])
        daemons.assert_refuses("dataset", "add", "named", named, status=1, words=["full"])
        assert daemons.result(job).bytes() == clean

        disk.make_room()
        assert daemons.fit("rows").bytes() == clean
        daemons.stop_master(signal.SIGKILL)
        daemons.start_master(within=disk.within)
        assert daemons.result(job).bytes() == clean


def test_room_can_be_made_on_the_masters_full_disk(daemons):
    with small_disk(daemons.state("master"), "8m") as disk:
        daemons.start_master(within=disk.within)
        daemons.start_worker("ash")
        daemons.add("wide", WIDE[:200])
        job = daemons.submit("@wide", "-k", 200, "--init", "first", "--max-iter", 0)
        database, result_bytes = disk.folder / "master.db", 200 * 500 * 8
        until(lambda: database.stat().st_size > result_bytes)

        with raw_client(daemons.clients_endpoint) as client:
            client.ask(stop_job={"job": job})  # a commit, which waits for the log to be copied
            disk.fill()
            for _ in range(200):  # far more commits than the log has room for
                assert client.ask(stop_job={"job": job}).job.job == job
        daemons.ask("job", "remove", job)
        until(lambda: database.stat().st_size < result_bytes)


def test_a_result_too_large_for_the_masters_disk_fails_its_job(daemons):
    with small_disk(daemons.state("master"), "2m") as disk:
        daemons.start_master(within=disk.within)
        daemons.start_worker("ash")
        clean = daemons.add_with_clean_fit("wide", WIDE)
        options = ["-k", 1000, "--init", "first", "--max-iter", 1]
        daemons.assert_refuses("fit", "@wide", *options, status=1, words=["full"])
        assert daemons.job(1)["state"] == "failed"
        assert daemons.fit("wide").bytes() == clean
