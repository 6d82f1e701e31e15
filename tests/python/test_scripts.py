"""The package in a Python of its own, outside the checkout: signals, leftovers and the manual."""

import signal
import sys
from importlib.metadata import version
from pathlib import Path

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


def child_of(python):
    pid = python.process.pid
    (child,) = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return Path("/proc", child)


def has_ended(process):
    """An orphan may stay a zombie, where nothing collects those."""
    try:
        return "State:\tZ" in (process / "status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_ctrl_c_leaves_no_process_or_file(cli):
    python = start_long_fit(cli)
    child = child_of(python)
    assert python.status(signal.SIGINT) == -signal.SIGINT
    assert not child.exists()
    assert list((cli.folder / "scratch").iterdir()) == []


def test_a_killed_python_takes_its_fit_and_rows_with_it(cli):
    python = start_long_fit(cli)
    child = child_of(python)
    python.status(signal.SIGKILL)
    until(lambda: has_ended(child))
    assert [path for path in (cli.folder / "scratch").rglob("*") if not path.is_dir()] == []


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
