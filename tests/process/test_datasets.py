"""Adding, showing and removing datasets."""

import signal

import numpy as np
import pytest

from driver import until
from samples import LAYOUTS, ROWS, SHORT_FIT


@pytest.mark.parametrize("suffix", LAYOUTS.values())
def test_a_dataset_needs_its_file_no_more(cluster, suffix):
    path = cluster.add("rows", ROWS, suffix=suffix)
    clean = cluster.clean_fit(path)
    path.unlink()
    assert [cluster.fit("rows").bytes() for _ in range(2)] == [clean, clean]


@pytest.mark.parametrize(
    ("options", "replicas"), [([], 2), (["--replicas", 1], 1), (["--replicas", 3], 3)]
)
def test_replicas_are_spread_evenly(cluster, options, replicas):
    cluster.add("rows", np.zeros((400_000, 16), np.float32), *options)
    shown = cluster.dataset("rows")
    assert (shown["rows"], shown["columns"], shown["replicas"]) == (400_000, 16, replicas)
    assert shown["shards_missing"] == shown["shards_short"] == 0
    share = shown["shards"] * replicas / 3
    assert cluster.holdings("rows") == dict.fromkeys(cluster.workers, share)
    assert [len(cluster.shard_files(name)) for name in cluster.workers] == [share] * 3


def test_a_dataset_may_exceed_its_workers_memory(daemons):
    daemons.start_master()
    daemons.start_worker("ash", "--memory", "4M")
    clean = daemons.add_with_clean_fit("rows", np.random.default_rng(0).random((20_000, 64)))
    assert daemons.fit("rows").bytes() == clean


def test_removing_one_leaves_the_others(cluster):
    clean = cluster.add_with_clean_fit("kept", ROWS)
    cluster.add("gone", ROWS[:100])

    def names():
        return [dataset["name"] for dataset in cluster.ask("dataset", "list")["datasets"]]

    assert names() == ["kept", "gone"]
    cluster.ask("dataset", "remove", "gone")
    assert names() == ["kept"]
    assert cluster.fit("kept").bytes() == clean
    cluster.ask("dataset", "remove", "kept")
    cluster.wait_for_no_shards()


def test_wrong_names_and_counts_are_refused(cluster):
    path = cluster.add("rows", ROWS)
    cluster.assert_refuses("dataset", "add", "rows", path, words=["rows already"])
    cluster.assert_refuses("dataset", "add", "../up", path, words=["letters, digits"])
    cluster.assert_refuses("dataset", "add", "many", path, "--replicas", 9, words=["8"])
    for words in (
        ["dataset", "show", "nil"],
        ["dataset", "remove", "nil"],
        ["fit", "@nil", "-k", 2],
    ):
        cluster.assert_refuses(*words, words=["no dataset nil"])


def test_a_dataset_in_use_cannot_be_removed(daemons, gate):
    daemons.add("rows", ROWS)
    gate.expect("lloyd_pass")
    job = daemons.submit("@rows", *SHORT_FIT)
    with gate.held():
        daemons.assert_refuses("dataset", "remove", "rows", status=1, words=[f"job {job}"])


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=lambda how: how.name)
def test_a_dataset_survives_a_restart_of_everything(cluster, how):
    clean = cluster.add_with_clean_fit("rows", ROWS, "--replicas", 1)
    holdings = cluster.holdings("rows")
    cluster.stop_master(how)
    for name in list(cluster.workers):
        cluster.stop_worker(name, how)
        cluster.restart_worker(name)
    cluster.start_master()
    assert cluster.fit("rows").bytes() == clean
    assert cluster.holdings("rows") == holdings


def start_held_upload(daemons, gate):
    gate.expect("store_shard")
    path = daemons.workspace.write("rows.npy", ROWS)
    return path, daemons.workspace.start("dataset", "add", "rows", path, *daemons.option)


@pytest.mark.parametrize("victim", ["client", "client and master"])
def test_an_abandoned_upload_leaves_nothing(daemons, gate, victim):
    _, client = start_held_upload(daemons, gate)
    with gate.held():
        until(daemons.shard_files)
        client.status(signal.SIGKILL)
        if victim == "client":
            daemons.master.wait_for("abandoned")
        else:
            daemons.stop_master(signal.SIGKILL)
            daemons.start_master()
    assert daemons.ask("dataset", "list")["datasets"] == []
    daemons.add("rows", ROWS)
    daemons.ask("dataset", "remove", "rows")
    daemons.wait_for_no_shards()


def test_an_upload_outlives_a_worker(daemons, gate):
    path, client = start_held_upload(daemons, gate)
    with gate.held() as worker:
        daemons.stop_worker(worker, signal.SIGKILL)
    assert client.status() == 0, client.log
    assert daemons.fit("rows").bytes() == daemons.clean_fit(path)
