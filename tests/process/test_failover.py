"""A dead or frozen daemon costs time, and changes no byte."""

import signal
import time

import numpy as np
import pytest

from driver import RESULT_OPTIONS, assert_mentions
from samples import INITS, LAYOUTS, ROWS, SHORT_FIT

SILENCE_SECONDS = 10  # after which the master gives up on a worker
CHECKPOINT_SECONDS = 10
DRAWS = ["step2_local", "step4_local", "step2_local"]
INIT_STEPS = {"first": [], "random": [], "plusplus": DRAWS, "parallel": DRAWS}


def stops_on_the_way(init):
    """For Gate.expect(), in the order of a fit. Some are the first of their kind, some later."""
    once = [[step] for step in ("survey", "step1_local", *INIT_STEPS[init], "lloyd_pass")]
    return [*once, ["lloyd_pass"] * 6, ["measure"], ["fetch_labels"]]


def kill_worker(cluster, worker):
    cluster.wait_for_workers()
    cluster.stop_worker(worker, signal.SIGKILL)
    cluster.wait_for_news(worker, "was lost")
    cluster.restart_worker(worker)


def kill_master(cluster, _worker):
    cluster.stop_master(signal.SIGKILL)
    cluster.start_master()


@pytest.mark.parametrize("suffix", LAYOUTS.values())
@pytest.mark.parametrize("init", INITS)
@pytest.mark.parametrize("kill", [kill_worker, kill_master])
def test_sigkill_at_every_step(lloyd, daemons, gate, kill, init, suffix):
    path = daemons.add("rows", ROWS, suffix=suffix)
    options = [*SHORT_FIT, "--init", init]
    first, *later = stops_on_the_way(init)
    gate.expect(*first)
    client = lloyd.start("fit", "@rows", *options, *daemons.option, *RESULT_OPTIONS)
    for following in [*later, []]:
        with gate.held() as worker:
            gate.expect(*following)
            kill(daemons, worker)
    assert client.status() == 0, client.log
    clean = daemons.clean_fit(path, "--init", init)
    assert tuple(table.tobytes() for table in lloyd.result_tables()) == clean[:2]
    assert daemons.result(1).bytes() == clean


def test_a_survey_is_made_once_for_each_view(lloyd, daemons, gate):
    path = daemons.add("rows", ROWS)
    for view in ([], ["--standardize"], ["--metric", "cosine"]):
        options = [*SHORT_FIT, "--init", "first", *view]
        clean = lloyd.fit(path, *options).bytes()
        surveys = []
        for _ in range(2):
            gate.passed.clear()
            assert lloyd.fit("@rows", *options, *daemons.option).bytes() == clean
            surveys.append(gate.passed.count("survey"))
        assert surveys[1] < surveys[0]


def test_only_so_many_surveys_are_remembered(lloyd, daemons, gate):
    def is_surveyed(name):
        gate.passed.clear()
        lloyd.fit(f"@{name}", "-k", "1", "--init", "first", *daemons.option)
        return "survey" in gate.passed

    names = [f"wide{n}" for n in range(20)]
    for name in names:
        daemons.add(name, np.ones((1, 10000)))
        assert is_surveyed(name)
    assert not is_surveyed(names[-1])
    assert is_surveyed(names[0])


def test_a_worker_may_die_before_it_hears_of_a_job_that_needed_no_survey(daemons, gate):
    clean = daemons.clean_fit(daemons.add("rows", ROWS), "--init", "first")
    arguments = ["@rows", *SHORT_FIT, "--init", "first"]
    assert daemons.result(daemons.submit(*arguments)).bytes() == clean
    gate.expect("step1_local")
    job = daemons.submit(*arguments)
    with gate.held() as worker:
        kill_worker(daemons, worker)
    assert daemons.result(job).bytes() == clean


def submit_until(daemons, gate, init, suffix, step):
    """Returns the job, and the bytes that it must give."""
    clean = daemons.clean_fit(daemons.add("rows", ROWS, suffix=suffix), "--init", init)
    gate.expect(step)
    return daemons.submit("@rows", *SHORT_FIT, "--init", init), clean


@pytest.mark.parametrize(
    ("init", "suffix", "step"),
    [
        ("first", ".npy", "lloyd_pass"),
        ("random", ".svm", "step1_local"),
        ("plusplus", ".npy", "step4_local"),
        ("parallel", ".svm", "step2_local"),
    ],
)
def test_a_frozen_worker_is_replaced_and_may_come_back(daemons, gate, init, suffix, step):
    job, clean = submit_until(daemons, gate, init, suffix, step)
    with gate.held() as worker:
        daemons.workers[worker].process.send_signal(signal.SIGSTOP)
        gate.expect("measure")
    with gate.held():
        assert daemons.worker_states()[worker] == "lost"
        daemons.workers[worker].process.send_signal(signal.SIGCONT)  # with a stale order to answer
        daemons.wait_for_workers()
    assert daemons.result(job).bytes() == clean


@pytest.mark.parametrize(
    ("init", "suffix", "step"),
    [
        ("first", ".svm", "survey"),
        ("random", ".npy", "lloyd_pass"),
        ("plusplus", ".svm", "step2_local"),
        ("parallel", ".npy", "step4_local"),
    ],
)
def test_a_frozen_master_gives_up_on_nobody(daemons, gate, init, suffix, step):
    job, clean = submit_until(daemons, gate, init, suffix, step)
    with gate.held():
        daemons.master.process.send_signal(signal.SIGSTOP)
    time.sleep(SILENCE_SECONDS + 2)  # the fault's length, not a wait for anything
    daemons.master.process.send_signal(signal.SIGCONT)
    assert daemons.result(job).bytes() == clean
    assert "was lost" not in daemons.master.log


@pytest.mark.parametrize("suffix", LAYOUTS.values())
def test_a_restarted_master_resumes_from_its_checkpoint(daemons, gate, suffix):
    clean = daemons.add_with_clean_fit("rows", ROWS, suffix=suffix)
    daemons.add("spare", ROWS[:2])
    gate.expect(*["lloyd_pass"] * 7)  # two to an iteration
    job = daemons.submit("@rows", *SHORT_FIT)
    with gate.held():
        time.sleep(CHECKPOINT_SECONDS + 0.5)  # a slow iteration, not a wait for anything
        gate.expect(*["lloyd_pass"] * 5)
    with gate.held():
        daemons.ask("dataset", "remove", "spare")  # which is on disk only after the checkpoint
        daemons.stop_master(signal.SIGKILL)
    gate.passed.clear()
    gate.expect("lloyd_pass")
    daemons.start_master()
    with gate.held():
        assert daemons.job(job)["iterations"] > 0
    assert daemons.result(job).bytes() == clean
    daemons.master.wait_for(f"job {job} resumes")
    assert "step1_local" not in gate.passed
    assert 0 < gate.passed.count("lloyd_pass") < 2 * 9


def test_a_fit_of_a_file_outlives_a_worker_and_the_master(lloyd, daemons, gate):
    path = lloyd.write("rows.npy", ROWS)
    gate.expect("step2_local")
    client = lloyd.start("fit", path, *SHORT_FIT, *daemons.option, *RESULT_OPTIONS)
    with gate.held() as worker:
        gate.expect("lloyd_pass")
        kill_worker(daemons, worker)
    with gate.held() as worker:
        kill_master(daemons, worker)
    assert client.status() == 0, client.log
    assert tuple(table.tobytes() for table in lloyd.result_tables()) == daemons.clean_fit(path)[:2]


MISSING_SHARD = [r"shard \d of 2 of dataset rows", r"rows \d+ to \d+"]


def test_a_job_waits_for_its_shard_and_says_which(lloyd, daemons, gate):
    clean = daemons.add_with_clean_fit("rows", ROWS, "--replicas", 1)
    gate.expect("lloyd_pass")
    job = daemons.submit("@rows", *SHORT_FIT)
    with gate.held() as worker:
        daemons.stop_worker(worker, signal.SIGKILL)
    assert_mentions(daemons.wait_for_job(job, "waiting")["note"], MISSING_SHARD)
    assert daemons.dataset("rows")["shards_missing"] == 1
    lloyd.start("job", "wait", job, *daemons.option).wait_for(MISSING_SHARD[0])
    daemons.restart_worker(worker)
    assert daemons.result(job).bytes() == clean


def test_a_job_fails_when_patience_runs_out(daemons):
    daemons.start(master=["--patience", 1])
    daemons.add("rows", ROWS, "--replicas", 1)
    daemons.stop_worker("ash", signal.SIGKILL)
    words = ["gave up after 1 s", *MISSING_SHARD]
    daemons.assert_refuses("fit", "@rows", *SHORT_FIT, *RESULT_OPTIONS, status=1, words=words)
    assert daemons.job(1)["state"] == "failed"
