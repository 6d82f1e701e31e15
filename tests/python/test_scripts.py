"""The package in a Python of its own, outside the checkout: signals, leftovers and the manual."""

import ctypes
import multiprocessing
import os
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest

import lloyd
from driver import Background, until
from samples import LONG_K, ROWS, long_rows
from test_docs import blocks

LONG_FIT = f"""
import sys, tempfile, numpy, lloyd
tempfile.tempdir = "scratch"
master = sys.argv[1] if sys.argv[1:] else None
lloyd.KMeans({LONG_K}, init="k-means++", verbose=1, master=master).fit(numpy.load("long.npy"))
"""


def start_python(workspace, script, *arguments):
    words = [sys.executable, "-I", workspace.write("script.py", script), *arguments]
    workspace.started.append(Background(words, workspace.folder))
    return workspace.started[-1]


def start_long_fit(workspace, *master):
    workspace.write("long.npy", long_rows())
    (workspace.folder / "scratch").mkdir()
    python = start_python(workspace, LONG_FIT, *master)
    python.wait_for(f"/{LONG_K}")
    return python


def test_ctrl_c_ends_a_local_fit_and_leaves_no_file(cli):
    python = start_long_fit(cli)
    assert python.status(signal.SIGINT) == -signal.SIGINT
    assert list((cli.folder / "scratch").iterdir()) == []


def threads():
    return len(list(Path("/proc/self/task").iterdir()))


def test_an_exception_ends_a_local_fit_and_its_threads():
    def give_up(_):
        assert threads() > before
        raise TimeoutError

    rows, before = long_rows(), threads()
    with pytest.raises(TimeoutError):
        lloyd.Local(2).fit(rows, lloyd.Options(LONG_K, init="plusplus"), progress=give_up)
    until(lambda: threads() <= before)


def cost_of_a_fit(seed):
    rows = np.random.default_rng(0).random((40_000, 8))
    return lloyd.Local(2).fit(rows, lloyd.Options(20, seed=seed, max_iter=5)).model.cost


def test_local_fits_run_in_threads_and_after_a_fork():
    costs = [cost_of_a_fit(seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(cost_of_a_fit, range(4))) == costs
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map(cost_of_a_fit, range(4)) == costs


def test_the_processes_rounding_changes_no_result_and_is_kept():
    libm, upward = (
        ctypes.CDLL("libm.so.6"),
        {"x86_64": 0x800, "aarch64": 0x400000}[os.uname().machine],
    )
    rows, options = np.random.default_rng(0).random((40_000, 8)), lloyd.Options(9, max_iter=5)
    usual = lloyd.Local(2).fit(rows, options).model
    libm.fesetround(upward)
    try:
        model = lloyd.Local(2).fit(rows, options).model
        assert libm.fegetround() == upward
    finally:
        libm.fesetround(0)
    assert bytes(model) == bytes(usual)


def test_ctrl_c_cancels_the_job_on_a_cluster(cluster, client):
    python = start_long_fit(cluster.workspace, cluster.clients_endpoint)
    assert python.status(signal.SIGINT) == -signal.SIGINT
    assert [job.state for job in client.jobs()] == ["cancelled"]
    cluster.wait_for_no_shards()


def test_calls_leave_no_file_or_descriptor(venue, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    descriptors = len(list(Path("/proc/self/fd").iterdir()))
    venue.predict(venue.fit(ROWS, lloyd.Options(2)).model, ROWS)
    with pytest.raises(lloyd.InputError):
        venue.fit(ROWS[:1], lloyd.Options(2))
    assert list(tmp_path.iterdir()) == []
    assert len(list(Path("/proc/self/fd").iterdir())) <= descriptors


def test_rows_stay_here_unless_a_master_is_given(cluster, client, monkeypatch):
    monkeypatch.setenv("LLOYD_MASTER", cluster.clients_endpoint)
    lloyd.KMeans(2).fit(ROWS)
    assert client.jobs() == []


def test_a_missing_program_is_explained(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(lloyd.JobError, match="install lloyd"):
        lloyd.KMeans(2).fit(ROWS)


def test_a_program_without_its_module_is_explained(tmp_path):
    program = shutil.copy(shutil.which("lloyd"), tmp_path)
    with pytest.raises(lloyd.JobError, match="lacks its module"):
        lloyd.Local(program=program).fit(ROWS, lloyd.Options(2))


def test_a_link_to_the_program_finds_its_module_and_another_version_is_refused(
    tmp_path, monkeypatch
):
    (tmp_path / "link").symlink_to(shutil.which("lloyd"))
    monkeypatch.setattr("lloyd.messages.RELEASE", "9.9")
    with pytest.raises(lloyd.JobError, match=r"needs 9\.9"):
        lloyd.Local(program=tmp_path / "link").fit(ROWS, lloyd.Options(2))


def test_only_the_estimator_needs_scikit_learn(cli):
    script = """
import sys
sys.modules["sklearn"] = sys.modules["pandas"] = None
from lloyd import *
print("cost", Local().fit([[0], [2]], Options(1)).model.cost, file=sys.stderr)
from lloyd import KMeans
"""
    python = start_python(cli, script)
    assert python.status() == 1
    assert python.log.startswith("cost 2.0\n")
    assert "lloyd.KMeans needs scikit-learn" in python.log


def test_the_package_has_the_programs_version(cli):
    assert cli.output("--version").split() == ["lloyd", version("lloyd")]


def test_the_manuals_examples(cluster):
    examples = blocks("python.md", "python")
    assert len(examples) >= 3
    python = start_python(cluster.workspace, "".join(examples))
    assert python.status() == 0, python.log
    assert "upload " in python.log
