"""Fits of the client's own files against running daemons."""

import signal

import numpy as np
import pytest

from driver import RESULT_OPTIONS
from samples import INITS, LAYOUTS, ROWS, SHORT_FIT, column, start_long_fit


def assert_same_as_embedded(lloyd, cluster, name="rows.npy", init="parallel"):
    arguments = [lloyd.write(name, ROWS), *SHORT_FIT, "--init", init]
    assert lloyd.fit(*arguments, *cluster.option).bytes() == lloyd.fit(*arguments).bytes()


@pytest.mark.parametrize("suffix", LAYOUTS.values())
def test_three_workers_give_the_embedded_bytes(lloyd, cluster, suffix):
    for init in INITS:
        assert_same_as_embedded(lloyd, cluster, f"rows{suffix}", init)


def test_an_unreachable_master_gives_status_3(lloyd, daemons):
    arguments = [lloyd.write("rows.npy", ROWS), "-k", 2, *daemons.option, *RESULT_OPTIONS]
    lloyd.assert_refused("fit", *arguments, status=3, words=["clients.sock"])


def test_two_clients_at_once_get_their_own_results(lloyd, cluster):
    jobs = {
        f"labels{k}.npy": [lloyd.write(f"rows{k}.npy", ROWS[k:]), "-k", k, "--init", "plusplus"]
        for k in (300, 400)
    }
    clients = [
        lloyd.start("fit", *arguments, *cluster.option, "--labels", labels)
        for labels, arguments in jobs.items()
    ]
    for client, (labels, arguments) in zip(clients, jobs.items(), strict=True):
        assert client.status() == 0, client.log
        assert np.load(lloyd.folder / labels).tolist() == lloyd.fit(*arguments).labels.tolist()


def test_bad_jobs_do_not_hurt_the_next(lloyd, cluster):
    data = lloyd.write("gap.npy", column(1, 2, 3, 4, np.nan, 6))
    lloyd.assert_refused("fit", data, "-k", 2, *cluster.option, words=["gap.npy", "row 5"])
    data = lloyd.write("few.npy", column(1, 2))
    lloyd.assert_refused("fit", data, "-k", 9, *cluster.option, words=["2 rows"])
    assert_same_as_embedded(lloyd, cluster)


def test_ctrl_c_cancels_the_job_and_leaves_no_file(lloyd, cluster):
    client = start_long_fit(lloyd, *cluster.option)
    assert client.status(signal.SIGINT) == -signal.SIGINT, client.log
    assert list(lloyd.files()) == ["long.npy"]
    cluster.wait_for_job(1, "cancelled")
    cluster.wait_for_no_shards()
    assert_same_as_embedded(lloyd, cluster)


def test_the_rows_of_a_file_last_as_long_as_its_fit(lloyd, cluster):
    assert_same_as_embedded(lloyd, cluster)
    cluster.wait_for_no_shards()
    assert cluster.ask("dataset", "list")["datasets"] == []
