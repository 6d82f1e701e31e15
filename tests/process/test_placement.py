"""Shards follow the workers as they come, go and lose files."""

import signal
from pathlib import Path

import numpy as np
import pytest

from driver import until
from samples import LAYOUTS, ROWS, SHORT_FIT


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "corrupted": flip_a_bit,
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:100]),
}


@pytest.mark.parametrize("suffix", LAYOUTS.values())
@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_shards_are_made_again(daemons, gate, damage, suffix):
    clean = daemons.add_with_clean_fit("rows", ROWS, suffix=suffix)
    originals = {path: path.read_bytes() for path in daemons.shard_files("ash")}
    for path in originals:
        DAMAGE[damage](path)
    assert daemons.fit("rows").bytes() == clean
    daemons.master.wait_for("ash lost a shard")
    assert "starts over" not in daemons.master.log
    until(lambda: all(path.exists() and path.read_bytes() == originals[path] for path in originals))
    daemons.wait_for_replicas("rows")
    daemons.stop_worker("birch")
    assert daemons.fit("rows").bytes() == clean


def test_a_damaged_spare_does_not_start_a_job_over(daemons, gate):
    clean = daemons.add_with_clean_fit("rows", ROWS)
    gate.expect(*["lloyd_pass"] * 4)
    job = daemons.submit("@rows", *SHORT_FIT)
    with gate.held() as worker:
        maps = Path(f"/proc/{daemons.workers[worker].process.pid}/maps").read_text()
        [spare] = [path for path in daemons.shard_files(worker) if str(path) not in maps]
        flip_a_bit(spare)
        [other] = daemons.workers.keys() - {worker}
        daemons.stop_worker(other, signal.SIGKILL)
    daemons.master.wait_for(f"{worker} lost a shard")
    daemons.restart_worker(other)
    assert daemons.result(job).bytes() == clean
    assert "starts over" not in daemons.master.log


def test_a_second_worker_gets_the_second_replica(daemons):
    daemons.start_master()
    daemons.start_worker("ash")
    clean = daemons.add_with_clean_fit("rows", ROWS)
    daemons.start_worker("birch")
    daemons.wait_for_workers()
    daemons.wait_for_replicas("rows")
    daemons.stop_worker("ash")
    assert daemons.fit("rows").bytes() == clean


def test_a_worker_that_joins_takes_its_share(daemons):
    daemons.start_master()
    daemons.start_worker("ash")
    six_shards = np.resize(ROWS.astype(np.float64), (11_000, 512))  # 43 MiB
    clean = daemons.add_with_clean_fit("rows", six_shards, "--replicas", 1)
    daemons.start_worker("birch")
    until(lambda: daemons.holdings("rows"), {"ash": 3, "birch": 3}.__eq__)
    until(daemons.shard_files, lambda files: len(files) == 6)
    assert daemons.fit("rows").bytes() == clean


def test_a_drained_worker_can_leave_with_nothing_lost(cluster):
    clean = cluster.add_with_clean_fit("rows", ROWS, "--replicas", 1)
    cluster.assert_refuses("worker", "forget", "ash", words=["drain it"])
    cluster.ask("worker", "drain", "ash")
    cluster.wait_for_worker("ash", "drained")
    cluster.wait_for_no_shards("ash")
    cluster.stop_worker("ash")
    cluster.ask("worker", "forget", "ash")
    assert cluster.worker_states() == {"birch": "ready", "cedar": "ready"}
    assert cluster.fit("rows").bytes() == clean


def test_the_last_worker_cannot_be_drained(daemons):
    daemons.start_master()
    daemons.start_worker("ash")
    daemons.add("rows", ROWS)
    daemons.assert_refuses("worker", "drain", "ash", status=1, words=["no other worker"])
    daemons.assert_refuses("worker", "drain", "nil", words=["no worker nil"])


@pytest.mark.parametrize("forgotten", [True, False], ids=["forgotten", "given up on"])
def test_a_dead_workers_replicas_are_made_again(cluster, forgotten):
    clean = cluster.add_with_clean_fit("rows", ROWS)
    cluster.stop_worker("ash", signal.SIGKILL)
    cluster.wait_for_worker("ash", "lost")
    if forgotten:
        cluster.ask("worker", "forget", "ash")
    cluster.wait_for_replicas("rows")
    cluster.stop_worker("birch", signal.SIGKILL)
    assert cluster.fit("rows").bytes() == clean
