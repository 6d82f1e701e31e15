import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import lloyd
from driver import until
from keys import Keys
from samples import LONG_K, ROWS, long_rows

OPTIONS = lloyd.Options(5, init="parallel", max_iter=20, tol=0)
LONG_OPTIONS = lloyd.Options(LONG_K, init="plusplus")
FRAME = pd.DataFrame(ROWS[:, :3], columns=[*"abc"])


def assert_as_local(fit, *arguments, **settings):
    expected = lloyd.Local().fit(*arguments, **settings)
    assert bytes(fit.model) == bytes(expected.model)
    assert np.array_equal(fit.labels, expected.labels)


def test_datasets(client):
    added = client.add_dataset("people", FRAME, replicas=2)
    assert added == lloyd.Dataset("people", 3001, 3, "float64", False, ("a", "b", "c"), 2, 0, True)
    assert [dataset.name for dataset in client.datasets()] == ["people"]
    states = {worker.name: worker.state for worker in client.status().workers}
    assert states == {"ash": "ready", "birch": "ready"}
    assert_as_local(client.fit("people", OPTIONS), FRAME, OPTIONS)
    fit = client.fit(FRAME[["c", "a"]], OPTIONS)
    assert np.array_equal(client.predict(fit.model, "people").labels, fit.labels)
    with pytest.raises(lloyd.InputError, match="people"):
        client.add_dataset("people", ROWS)
    with pytest.raises(lloyd.InputError, match="add it with them"):
        client.fit("people", OPTIONS, weights=np.ones(len(FRAME)))
    client.remove_dataset("people")
    with pytest.raises(lloyd.InputError, match="people"):
        client.dataset("people")


def test_an_attached_dataset_keeps_its_rule_for_gaps(cluster, client):
    path = cluster.workspace.write("rows.csv", "x;y;z\n1;2;7\n;4;7\n9;9;7\n")
    dataset = client.attach_dataset("gaps", path, missing="skip", delimiter=";", exclude="z")
    assert dataset.column_names == ("x", "y")
    assert client.fit("gaps", lloyd.Options(2, init="first")).labels.tolist() == [0, -1, 1]
    with pytest.raises(lloyd.InputError, match=r"^row 1, column 'x': "):
        client.fit("gaps", lloyd.Options(2, missing="error"))
    with pytest.raises(lloyd.InputError, match="colour"):
        client.attach_dataset("other", path, colour="red")


def test_a_model_keeps_to_the_units_that_it_was_fitted_in(cluster, client):
    for unit, text in {"kg": "a,b\n1,2 kg\n", "lb": "b,a\n4 lb,1\n"}.items():
        client.attach_dataset(unit, cluster.workspace.write(f"{unit}.csv", text), formatted=True)
    model = client.fit("kg", lloyd.Options(1)).model
    cluster.ask("fit", "@kg", "-k", 1, "--model", "m")
    assert bytes(model) == (cluster.workspace.folder / "m").read_bytes()
    assert client.predict(model, "kg").cost == 0
    with pytest.raises(lloyd.InputError, match="column 'b' has another currency or unit"):
        client.predict(model, "lb")


def test_a_column_in_another_unit_is_counted_from_0(cluster, client):
    for unit in ("kg", "lb"):
        path = cluster.workspace.write(f"{unit}.csv", f"1,2 {unit}\n3,4 {unit}\n")
        client.attach_dataset(unit, path, formatted=True)
    with pytest.raises(lloyd.InputError, match="column 1 has another currency or unit"):
        client.predict(client.fit("kg", lloyd.Options(1)).model, "lb")


def test_libsvm_datasets_are_labelled_whatever_their_last_index(cluster, client):
    for name, text in {
        "wide": "0 1:1\n0 3:9\n",
        "narrow": "0 1:2\n",
        "zero": "0 0:1 2:1\n",
    }.items():
        client.attach_dataset(name, cluster.workspace.write(f"{name}.svm", text))
    model = client.fit("wide", lloyd.Options(2, init="first")).model
    assert client.predict(model, "narrow").cost == 1
    with pytest.raises(lloyd.InputError, match="different bases"):
        client.predict(model, "zero")


def test_a_submitted_job_outlasts_its_call(cluster, client):
    job = client.submit(ROWS, OPTIONS).id
    assert_as_local(lloyd.Fit(client.wait(job), client.labels(job)), ROWS, OPTIONS)
    assert [(listed.id, listed.state) for listed in client.jobs()] == [(job, "done")]
    assert np.array_equal(client.labels(job), cluster.result(job).labels)
    client.remove_job(job)
    cluster.wait_for_no_shards()


def test_a_cancelled_job_is_an_error_to_wait_for(client):
    job = client.submit(long_rows(), LONG_OPTIONS).id
    client.cancel_job(job)
    with pytest.raises(lloyd.JobError, match="cancelled"):
        client.wait(job)
    assert client.job(job).state == "cancelled"


def test_a_stopped_job_has_a_result(client):
    job = client.submit(long_rows(), lloyd.Options(2000, init="first", tol=0)).id
    client.stop_job(job)
    with pytest.warns(lloyd.LloydWarning, match="stopped"):
        model = client.wait(job)
    assert not model.converged
    assert model.sizes.sum() == len(long_rows())


def test_a_fit_and_a_prediction_leave_no_rows_behind(cluster, client):
    client.predict(client.fit(ROWS, OPTIONS).model, ROWS)
    assert len(client.jobs()) == 1
    with pytest.raises(lloyd.InputError, match="NaN"):
        client.fit(ROWS * np.nan, OPTIONS)
    cluster.wait_for_no_shards()


def test_large_bodies_and_heads_travel_both_ways(client):
    """The centres exceed the window, and the names a frame."""
    names = [f"a column with a long name, {column}" for column in range(40_000)]
    frame = pd.DataFrame(np.random.default_rng(0).random((40, len(names))), columns=names)
    options = lloyd.Options(30, start=frame[:30], max_iter=1)
    assert_as_local(client.fit(frame, options), frame, options)


def test_threads_share_a_client(client):
    with ThreadPoolExecutor(4) as pool:
        fits = list(pool.map(lambda k: client.fit(ROWS, lloyd.Options(k, max_iter=2)), range(1, 9)))
    assert [len(fit.model.sizes) for fit in fits] == [*range(1, 9)]


@pytest.mark.parametrize("phase", ["upload", "init"])
def test_a_fit_outlasts_a_restart_of_the_master(cluster, client, phase):
    rows, options = np.tile(long_rows(), 6), lloyd.Options(30, init="plusplus", max_iter=2)
    seen = []

    def restart_once(progress):
        if progress.phase == phase and phase not in seen:
            cluster.stop_master(signal.SIGKILL)
            cluster.start_master()
        seen.append(progress.phase)

    fit = client.fit(rows, options, progress=restart_once)
    assert "waiting" in seen[seen.index(phase) :]
    assert_as_local(fit, rows, options)
    assert len(client.jobs()) == 1


def test_an_abandoned_upload_leaves_no_dataset(client):
    with pytest.raises(ZeroDivisionError):
        client.add_dataset("half", np.tile(long_rows(), 6), progress=lambda _: 1 / 0)
    until(client.datasets, lambda datasets: not datasets)


def test_tcp_takes_only_the_right_keys(daemons, monkeypatch):
    keys = Keys(daemons, daemons.reserve_address(), daemons.reserve_address())
    keys.start_master()
    keys.start_worker("ash")
    daemons.wait_for_workers()
    keys.make("stranger")
    monkeypatch.chdir(keys.folder)
    monkeypatch.setenv("LLOYD_MASTER", daemons.clients_endpoint)
    admitted = lloyd.Client(key="operator.key", master_key="master.pub")
    assert_as_local(admitted.fit(ROWS, OPTIONS), ROWS, OPTIONS)
    for key, master_key, error, message in [
        (None, None, lloyd.UnreachableError, "needs key and master_key"),
        ("stranger.key", "master.pub", lloyd.UnreachableError, "refused this key"),
        ("operator.key", "stranger.pub", lloyd.UnreachableError, "master_key is its public key"),
        ("operator.pub", "master.pub", lloyd.InputError, "not a secret key"),
    ]:
        with pytest.raises(error, match=message):
            lloyd.Client(key=key, master_key=master_key).status()
    (keys.folder / "operator.key").chmod(0o644)
    with pytest.raises(lloyd.InputError, match="chmod 600"):
        admitted.status()


def test_a_socket_that_is_not_for_clients_is_unreachable(daemons):
    with pytest.raises(lloyd.UnreachableError, match="no master answers"):
        lloyd.Client(daemons.clients_endpoint).status()
    daemons.start_master()
    with pytest.raises(lloyd.UnreachableError, match=r"refused.*workers"):
        lloyd.Client(daemons.workers_endpoint).status()


@pytest.mark.parametrize("endpoint", ["", "clients.sock", "ipc://@x", "tcp://127.0.0.1:70000"])
def test_a_malformed_endpoint_is_refused_unused(endpoint):
    with pytest.raises(lloyd.InputError, match="a master is"):
        lloyd.Client(endpoint)


def test_a_frame_s_names_are_all_text_or_none():
    with pytest.raises(lloyd.InputError, match="text for names"):
        lloyd.Local().fit(FRAME.set_axis(["c", "b", 0], axis=1), lloyd.Options(2))
