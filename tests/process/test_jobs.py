"""The queue, and what can be done to a job."""

import signal

import numpy as np
import pytest

from driver import until
from protocol import raw_client
from samples import LONG_FIT, ROWS, SHORT_FIT, long_rows

RUNNING_PER_SIZE = 4


@pytest.mark.parametrize("data", ["@rows", "rows.npy"])
def test_a_detached_jobs_result_outlives_the_master(cluster, data):
    clean = cluster.add_with_clean_fit("rows", ROWS)
    job = cluster.submit(data, *SHORT_FIT)
    result = cluster.result(job)
    assert result.bytes() == clean
    assert cluster.job(job)["iterations"] == result.summary["iterations"]
    cluster.master.wait_for(f"job {job} done")
    cluster.stop_master(signal.SIGKILL)
    cluster.start_master()
    assert cluster.job(job)["state"] == "done"
    assert cluster.result(job).bytes() == clean


def test_a_failed_job_names_its_bad_value_after_its_rows_have_gone(cluster):
    path = cluster.workspace.write("sizes.csv", "width,height\n1,2\n3,1e300\n5,6\n")
    job = cluster.submit(path, "-k", 2)
    cluster.wait_for_job(job, "failed")
    cluster.wait_for_no_shards()
    cluster.stop_master()
    cluster.start_master()
    cluster.assert_refuses("job", "wait", job, words=["sizes.csv", "row 2", "height"])


def test_a_result_keeps_its_column_names_after_its_dataset_has_gone(cluster):
    cluster.add("sizes", "width,height\n1,2\n3,4\n5,6\n", suffix=".csv")
    job = cluster.submit("@sizes", "-k", 2)
    cluster.wait_for_job(job, "done")
    cluster.ask("dataset", "remove", "sizes")
    cluster.ask("job", "wait", job, "--centroids", "centroids.csv")
    assert "width,height" in (cluster.workspace.folder / "centroids.csv").read_text()


def test_unfinished_jobs_outlive_the_master(daemons):
    daemons.start_master()
    daemons.start_worker("ash")
    clean = daemons.add_with_clean_fit("rows", ROWS)
    daemons.stop_worker("ash")
    jobs = [daemons.submit("@rows", *SHORT_FIT) for _ in range(RUNNING_PER_SIZE + 2)]
    assert {daemons.job(job)["state"] for job in jobs} == {"waiting"}
    daemons.stop_master(signal.SIGKILL)
    daemons.start_master()
    daemons.restart_worker("ash")
    assert [daemons.result(job).bytes() for job in jobs] == [clean] * len(jobs)


def test_waiting_jobs_keep_no_other_from_running(daemons):
    daemons.start_master()
    daemons.start_worker("ash")
    daemons.add("away", ROWS)
    daemons.stop_worker("ash")
    for _ in range(RUNNING_PER_SIZE):
        daemons.submit("@away", *SHORT_FIT)
    daemons.start_worker("birch")
    clean = daemons.add_with_clean_fit("rows", ROWS)
    assert daemons.fit("rows").bytes() == clean


def test_stop_keeps_the_result_so_far(daemons, gate):
    path = daemons.add("rows", ROWS)
    gate.expect(*["lloyd_pass"] * 6)
    job = daemons.submit("@rows", "-k", 21, "--init", "random", "--tol", 0)
    with gate.held():
        daemons.ask("job", "stop", job)
    result = daemons.result(job)
    assert not result.summary["converged"]
    iterations = result.summary["iterations"]
    assert 2 <= iterations <= 4
    so_far = daemons.workspace.fit(
        path, "-k", 21, "--init", "random", "--tol", 0, "--max-iter", iterations
    )
    assert result.bytes() == so_far.bytes()


def test_cancel_and_remove(cluster):
    cluster.add("long", long_rows())
    job = cluster.submit("@long", *LONG_FIT)
    cluster.assert_refuses("job", "remove", job, words=["cancel it first"])
    follower = cluster.workspace.start("job", "wait", job, *cluster.option, terminal=True)
    follower.wait_for("initialising")
    cluster.ask("job", "cancel", job)
    assert follower.status() == 1, follower.log
    assert "cancelled" in follower.log
    assert [worker["memory_reserved"] for worker in cluster.ask("status")["workers"]] == [0, 0, 0]

    listed = cluster.ask("job", "list")["jobs"]
    assert [(entry["job"], entry["state"]) for entry in listed] == [(job, "cancelled")]
    cluster.ask("job", "remove", job)
    assert cluster.ask("job", "list")["jobs"] == []
    for verb in ("show", "wait", "stop", "cancel", "remove"):
        cluster.assert_refuses("job", verb, job, words=[f"no job {job}"])


def test_ctrl_c_on_a_follower_leaves_the_job_running(cluster):
    cluster.add("long", long_rows())
    job = cluster.submit("@long", *LONG_FIT)
    follower = cluster.workspace.start("job", "wait", job, *cluster.option, terminal=True)
    follower.wait_for("initialising")
    assert follower.status(signal.SIGINT) == -signal.SIGINT, follower.log
    assert cluster.job(job)["state"] == "running"


def test_removing_a_detached_job_frees_its_rows(cluster):
    job = cluster.submit(cluster.workspace.write("rows.npy", ROWS), *SHORT_FIT)
    cluster.wait_for_job(job, "done")
    assert cluster.shard_files()
    cluster.ask("job", "remove", job)
    cluster.wait_for_no_shards()


def test_a_small_job_is_not_stuck_behind_large_ones(cluster):
    clean = cluster.add_with_clean_fit("rows", ROWS)
    cluster.add("long", long_rows())
    large = [cluster.submit("@long", *LONG_FIT) for _ in range(RUNNING_PER_SIZE + 1)]
    assert cluster.fit("rows").bytes() == clean
    states = [cluster.job(job)["state"] for job in large]
    assert states == ["running"] * RUNNING_PER_SIZE + ["queued"]
    cluster.ask("job", "cancel", large[0])
    cluster.wait_for_job(large[-1], "running")


def test_a_repeated_submit_starts_one_job(cluster):
    cluster.add("rows", ROWS)

    def submit(token):
        with raw_client(cluster.clients_endpoint) as client:
            fit = {"dataset": client.ask(show_dataset={"name": "rows"}).dataset.id, "k": 3}
            request = {"fit": fit | {"init": "FIRST"}, "token": token, "detached": True}
            return client.ask(submit=request).job.job

    assert [submit(7), submit(7)] == [1, 1]
    cluster.stop_master(signal.SIGKILL)
    cluster.start_master()
    assert [submit(7), submit(8)] == [1, 2]


def test_a_running_job_shows_its_phase(daemons, gate):
    daemons.add("rows", ROWS)
    gate.expect("lloyd_pass")
    job = daemons.submit("@rows", *SHORT_FIT)
    with gate.held():
        assert daemons.job(job)["phase"] == "init"
        assert "initialising" in daemons.workspace.output("job", "show", job, *daemons.option)
    daemons.result(job)
    assert "phase" not in daemons.job(job)


def test_a_detached_job_keeps_its_labels_at_hand_only_for_a_follower(daemons, gate):
    def reserved():
        return sum(worker["memory_reserved"] for worker in daemons.ask("status")["workers"])

    daemons.add("rows", ROWS)
    daemons.wait_for_job(daemons.submit("@rows", *SHORT_FIT), "done")
    assert reserved() == 0
    gate.expect("lloyd_pass")
    job = daemons.submit("@rows", *SHORT_FIT)
    with gate.held():
        for worker in list(daemons.workers):  # so that the follower is told something
            daemons.stop_worker(worker, signal.SIGKILL)
        follower = daemons.workspace.start("job", "wait", job, *daemons.option)
        follower.wait_for("waiting")
    for worker in ("ash", "birch"):
        daemons.restart_worker(worker)
    assert follower.status() == 0, follower.log
    assert reserved() > 0


def test_a_job_with_no_view_gives_every_output(cluster):
    cluster.add("rows", ROWS)
    with raw_client(cluster.clients_endpoint) as client:
        dataset = client.ask(show_dataset={"name": "rows"}).dataset.id
        fit = {"dataset": dataset, "k": 3, "init": "FIRST", "max_iterations": 2}
        job = client.ask(submit={"fit": fit, "token": 1}).job.job
    assert cluster.ask("job", "wait", job, "--model", "m", "--report", "r.html")["k"] == 3
    assert "squared distances" in cluster.workspace.output("job", "wait", job, *cluster.option)
    assert "squared distances" in cluster.workspace.output("show", "m")


def test_few_rows_with_very_many_candidates_do_not_hold_up_a_worker(daemons):
    daemons.start()
    daemons.add("rows", np.random.default_rng(0).random((130_000, 1)))
    options = ["--init", "parallel", "--oversampling", 8000, "--rounds", 1, "--metric", "chebyshev"]
    job = daemons.submit("@rows", "-k", 16, *options)
    until(lambda: "initialising" in daemons.workspace.output("job", "show", job, *daemons.option))
    assert daemons.ask("fit", "@rows", "-k", 1, "--init", "first")["rows"] == 130_000
    assert daemons.ask("job", "cancel", job)["state"] == "cancelled"
