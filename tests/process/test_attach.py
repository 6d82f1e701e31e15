"""Workers import files themselves, from under --allow-path."""

import os
import signal
from contextlib import closing

import numpy as np
import pytest

from driver import until
from gate import Gate
from samples import LAYOUTS, ROWS

PARTS = dict(zip(["part1", "part2", "part10"], np.split(ROWS, [700, 1900]), strict=True))


@pytest.mark.parametrize("suffix", LAYOUTS.values())
def test_a_shared_directory_is_read_once_in_natural_order(daemons, allowed, suffix):
    for name, part in PARTS.items():
        daemons.workspace.write(f"allowed/{name}{suffix}", part)
    daemons.ask("dataset", "attach", "rows", allowed)
    clean = daemons.clean_fit(daemons.workspace.write(f"whole{suffix}", ROWS))
    assert daemons.fit("rows").bytes() == clean

    daemons.wait_for_replicas("rows")
    for path in allowed.iterdir():
        path.unlink()
    daemons.stop_worker("ash", signal.SIGKILL)
    assert daemons.fit("rows").bytes() == clean


def test_each_worker_brings_its_own_files(daemons):
    daemons.start_master()
    paths = [daemons.workspace.write(f"disk-{name}/rows.npy", part) for name, part in PARTS.items()]
    for name, path in zip(("cedar", "ash", "birch"), paths, strict=True):
        daemons.start_worker(name, "--allow-path", path.parent)
    daemons.wait_for_workers()
    daemons.ask("dataset", "attach", "rows", *paths)
    assert daemons.fit("rows").bytes() == daemons.clean_fit(*paths)


def test_a_link_may_point_within_the_folder(daemons, allowed):
    path = daemons.workspace.write("allowed/rows.npy", ROWS)
    (allowed / "link.npy").symlink_to(path)
    daemons.ask("dataset", "attach", "rows", allowed / "link.npy")
    assert daemons.dataset("rows")["rows"] == len(ROWS)


def assert_not_attached(cluster, path, words):
    cluster.assert_refuses("dataset", "attach", "rows", path, words=words)
    assert cluster.ask("dataset", "list")["datasets"] == []
    cluster.wait_for_no_shards()


def test_no_path_leaves_the_folder(daemons, allowed):
    outside = daemons.workspace.write("allowed-not/rows.npy", ROWS)
    daemons.workspace.write("allowed/mixed/a.npy", ROWS)
    (allowed / "mixed/b.npy").symlink_to(outside)
    (allowed / "file.npy").symlink_to(outside)
    (allowed / "folder").symlink_to(outside.parent)
    for path in (outside, "../allowed-not/rows.npy", "file.npy", "folder/rows.npy", "mixed"):
        assert_not_attached(daemons, allowed / path, ["--allow-path"])


def test_nothing_is_allowed_by_default(cluster):
    assert_not_attached(cluster, cluster.workspace.write("rows.npy", ROWS), ["no --allow-path"])


def test_bad_files_are_named_and_leave_nothing(daemons, allowed):
    daemons.workspace.write("allowed/uneven/a.npy", ROWS)
    daemons.workspace.write("allowed/uneven/b.npy", ROWS[:, :5])
    assert_not_attached(daemons, allowed / "uneven", ["b.npy", "columns"])
    os.mkfifo(allowed / "pipe.csv")
    assert_not_attached(daemons, allowed / "pipe.csv", ["pipe.csv", "regular file"])


def give_each_worker_a_file(daemons, *texts):
    daemons.start_master()
    paths = []
    for name, text in zip(("ash", "birch"), texts, strict=True):
        paths.append(daemons.workspace.write(f"disk-{name}/rows.csv", text))
        daemons.start_worker(name, "--allow-path", paths[-1].parent)
    daemons.wait_for_workers()
    return paths


@pytest.mark.parametrize(
    ("texts", "option", "words"),
    [
        (["1,red,2\n3,blue,4\n", "1,2,red\n3,4,blue\n"], "--no-header", ["line 1", "red"]),
        (["a,b\n1,2 kg\n", "b,a\n4 lb,3\n"], "--formatted", ["line 2", "'4 lb' differs"]),
    ],
)
def test_workers_may_not_read_a_column_in_different_ways(daemons, texts, option, words):
    paths = give_each_worker_a_file(daemons, *texts)
    daemons.assert_refuses("dataset", "attach", "rows", *paths, option, words=words)


def test_dates_in_a_part_without_a_header_are_left_out_as_in_a_fit(daemons):
    paths = give_each_worker_a_file(daemons, "date,a\n45123,1\n", "45124,2\n45125,6\n")
    daemons.ask("dataset", "attach", "rows", *paths)
    for data in (paths, ["@rows"]):
        fit = daemons.ask("fit", *data, "-k", 1)
        assert (fit["cost"], fit["left_out"]) == (14, [{"name": "date", "reason": "date"}])


def test_text_may_be_larger_than_a_workers_memory(daemons):
    path = daemons.workspace.write("allowed/rows.csv", "1,2\n" * 300_000)
    daemons.start_master()
    daemons.start_worker("ash", "--allow-path", path.parent, "--memory", "2M")
    daemons.wait_for_workers()
    assert daemons.ask("dataset", "attach", "rows", path)["rows"] == 300_000


@pytest.fixture
def gated(daemons):
    """A gate before two workers that share the test's folder."""
    with closing(Gate(daemons.workers_socket)) as gate:
        daemons.start_master()
        for name in ("ash", "birch"):
            options = ["--allow-path", daemons.workspace.folder]
            daemons.start_worker(name, *options, master=gate.endpoint_for(name))
        daemons.wait_for_workers()
        yield gate


def test_no_worker_waits_for_anothers_import(daemons, gated):
    paths = [daemons.workspace.write(f"{name}.npy", part) for name, part in PARTS.items()]
    gated.expect("import")
    attach = daemons.workspace.start("dataset", "attach", "rows", *paths, *daemons.option)
    with gated.held() as worker:
        until(daemons.shard_files)
        assert daemons.shard_files(worker) == []
    assert attach.status() == 0
    assert daemons.fit("rows").bytes() == daemons.clean_fit(*paths)


@pytest.mark.parametrize("later", ["1,2\n", "1,2\n3,4\n5,6\n"])
def test_a_file_that_changes_meanwhile_leaves_nothing(daemons, gated, later):
    path = daemons.workspace.write("rows.csv", "1,2\n3,4\n")
    gated.expect("import")
    attach = daemons.workspace.start("dataset", "attach", "rows", path, *daemons.option)
    with gated.held():
        path.write_text(later)
    assert attach.status() == 2
    assert "rows.csv: the file changed" in attach.log
    daemons.wait_for_no_shards()


def give_each_worker_a_copy(daemons, *copies):
    """Returns the one path, which leads each to its own."""
    daemons.start_master()
    for name, rows in zip(("ash", "birch"), copies, strict=True):
        folder = daemons.workspace.write(f"disk-{name}/rows.npy", rows).parent
        daemons.start_worker(name, "--allow-path", folder, within=["env", "-C", folder])
    daemons.wait_for_workers()
    return "/proc/self/cwd/rows.npy"


def test_copies_are_compared_whole(daemons):
    other = ROWS.copy()
    other[len(other) // 2] += 1
    path = give_each_worker_a_copy(daemons, ROWS, other)
    assert_not_attached(daemons, path, ["differs between workers"])


def test_equal_copies_count_once(daemons):
    path = give_each_worker_a_copy(daemons, ROWS, ROWS)
    assert daemons.ask("dataset", "attach", "rows", path)["rows"] == len(ROWS)


def test_a_lost_workers_files_are_not_left_out(daemons, allowed):
    daemons.workspace.write("allowed/rows.npy", ROWS)
    daemons.stop_worker("ash", signal.SIGKILL)
    daemons.wait_for_worker("ash", "lost")
    daemons.assert_refuses("dataset", "attach", "rows", allowed, status=1, words=["ash is lost"])


@pytest.mark.parametrize("way", ["add", "attach"])
@pytest.mark.parametrize("suffix", LAYOUTS.values())
def test_small_files_share_shards(daemons, allowed, suffix, way):
    for number, part in enumerate(np.array_split(ROWS, 40)):
        daemons.workspace.write(f"allowed/{number}{suffix}", part)
    assert 2 <= daemons.ask("dataset", way, "rows", allowed)["shards"] <= 4
    assert daemons.fit("rows").bytes() == daemons.clean_fit(allowed)


@pytest.mark.parametrize("way", ["add", "attach"])
def test_files_that_share_a_shard_keep_their_ids_and_weights(daemons, allowed, way):
    for part in range(12):
        lines = (f"c{r},{r % 7},{r % 5},{1 + r % 3}\n" for r in range(9 * part, 9 * part + 9))
        daemons.workspace.write(f"allowed/{part}.csv", "id,x,y,w\n" + "".join(lines))
    daemons.ask("dataset", way, "rows", allowed, "--weights", "w")
    options = ["-k", 3, "--labels", "-"]
    stored = daemons.workspace.output("fit", "@rows", *options, *daemons.option)
    assert stored == daemons.workspace.output("fit", allowed, "--weights", "w", *options)
    assert stored.splitlines()[-1].startswith("c107,")


@pytest.mark.parametrize("way", ["add", "attach"])
def test_a_counter_that_runs_through_small_parts_is_refused(daemons, allowed, way):
    for part in range(6):
        lines = (f"{r % 7}.5,{r}\n" for r in range(40 * part, 40 * part + 40))
        daemons.workspace.write(f"allowed/{part}.csv", "mass,seq\n" + "".join(lines))
    words = ["0.csv and the other files", "column 2", "seq", "counts the rows"]
    daemons.assert_refuses("dataset", way, "rows", allowed, words=words)
    assert daemons.ask("dataset", way, "rows", allowed, "--id", "seq")["rows"] == 240
