"""Shard files that change under a running job cost time, and neither a worker nor a byte."""

import os
import signal
from pathlib import Path

import pytest

from driver import until
from samples import LAYOUTS, ROWS, SHORT_FIT


def overwrite(path):
    """In place, so that a mapping changes. Values, offsets and indices all become nonsense."""
    with path.open("r+b") as file:
        file.seek(128)
        file.write(b"\x3f" * (path.stat().st_size - 128))


def rot(path):
    """As a disk does it: some values change, and nothing says so."""
    before = path.stat()
    with path.open("r+b") as file:
        file.seek(128)
        file.write(bytes(4096))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def cut_short(path):
    os.truncate(path, 5000)


def mapped_shards(cluster, worker):
    maps = Path(f"/proc/{cluster.workers[worker].process.pid}/maps").read_text()
    return [path for path in cluster.shard_files(worker) if str(path) in maps]


def submit_until_third_pass(daemons, gate, suffix=".npy"):
    """Returns the job, and the bytes that it must give."""
    clean = daemons.add_with_clean_fit("rows", ROWS, suffix=suffix)
    gate.expect(*["lloyd_pass"] * 5)
    return daemons.submit("@rows", *SHORT_FIT), clean


@pytest.mark.parametrize("suffix", LAYOUTS.values())
@pytest.mark.parametrize("damage", [overwrite, rot, cut_short])
def test_the_job_starts_over_and_the_worker_lives(daemons, gate, damage, suffix):
    job, clean = submit_until_third_pass(daemons, gate, suffix)
    with gate.held() as worker:
        for path in mapped_shards(daemons, worker):
            damage(path)
    assert daemons.result(job).bytes() == clean
    daemons.master.wait_for(f"job {job} starts over")
    assert "was lost" not in daemons.master.log


@pytest.mark.parametrize("suffix", LAYOUTS.values())
@pytest.mark.parametrize("damage", [overwrite, rot, cut_short])
@pytest.mark.usefixtures("gate")
def test_shards_left_open_by_the_job_before_are_not_trusted_blindly(daemons, damage, suffix):
    clean = daemons.add_with_clean_fit("rows", ROWS, suffix=suffix)
    assert daemons.fit("rows").bytes() == clean
    for path in daemons.shard_files(next(iter(daemons.workers))):
        damage(path)
    assert daemons.fit("rows").bytes() == clean
    until(lambda: not any(mapped_shards(daemons, worker) for worker in daemons.workers))


@pytest.mark.usefixtures("gate")
def test_labels_alone_are_not_read_off_shards_that_were_left_open(daemons):
    clean = daemons.add_with_clean_fit("rows", ROWS)
    job = daemons.fit("rows").summary["job"]
    for path in daemons.shard_files(next(iter(daemons.workers))):
        rot(path)
    assert daemons.result(job).bytes() == clean


def test_a_file_that_is_only_touched_is_not_damaged(daemons, gate):
    job, clean = submit_until_third_pass(daemons, gate)
    with gate.held():
        for path in daemons.shard_files():
            path.touch()
    assert daemons.result(job).bytes() == clean
    assert "lost a shard" not in daemons.master.log


@pytest.mark.parametrize("damage", [overwrite, rot])
def test_a_copy_that_the_job_has_moved_away_from_changes_no_byte(daemons, gate, damage):
    job, clean = submit_until_third_pass(daemons, gate)
    with gate.held() as worker:
        for path in mapped_shards(daemons, worker):
            damage(path)
        gate.expect(*["lloyd_pass"] * 5)
    with gate.held():
        gate.expect("measure")
        daemons.stop_worker(worker, signal.SIGKILL)
    with gate.held():
        daemons.restart_worker(worker)
        daemons.wait_for_workers()
    assert daemons.result(job).bytes() == clean
    daemons.master.wait_for(f"job {job} starts over")


def test_a_result_waits_for_the_check_of_a_former_copy(daemons, gate):
    job, clean = submit_until_third_pass(daemons, gate)
    with gate.held() as worker:
        gate.expect("measure")
        daemons.stop_worker(worker, signal.SIGKILL)
    with gate.held():
        gate.expect("check_shard")
        daemons.restart_worker(worker)
        daemons.wait_for_workers()
    with gate.held() as checker:
        assert (checker, daemons.job(job)["state"]) == (worker, "running")
    assert daemons.result(job).bytes() == clean
    assert "starts over" not in daemons.master.log
