"""Ids, chosen columns and gaps on their way to the outputs, wherever the rows are kept."""

import csv
import json
import os
import pty
import subprocess
import tty

import numpy as np
import pytest

from driver import HANG_SECONDS, command, environment
from samples import overlapping_groups

IDS = ["007", "-12", "", "Lee, Al", 'say "hi"', "two\nlines", "a;b", "Zoë", "=1+1", "@A1", "-x"]
ROWS = overlapping_groups(40 * len(IDS), 4)
GAP_ROWS = [3, 200]
ESCAPE = "\x1b]0x\x07\u009b2J"


def write_people(path):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["a", "user_id", "b", "town", "c", "w"])
        for number, (a, b, c, _) in enumerate(ROWS.tolist()):
            gap = number in GAP_ROWS
            writer.writerow([a, IDS[number % len(IDS)], "" if gap else b, "Ely", c, number % 3])
    return path


@pytest.fixture
def people(allowed):
    return write_people(allowed / "people.csv")


def outputs(lloyd, *arguments, model=True):
    files = {"--labels": "labels.csv"} | ({"--model": "model"} if model else {})
    summary = json.loads(lloyd.output(*arguments, "--json", *sum(files.items(), ())))
    keys = ("rows", "cost", "sizes", "skipped", "filled", "column_names", "id_column")
    return (
        {key: summary[key] for key in keys},
        sorted(column["name"] for column in summary["left_out"]),
        *((lloyd.folder / name).read_bytes() for name in files.values()),
    )


def test_each_row_has_one_record_with_its_id(lloyd):
    data = write_people(lloyd.folder / "people.csv")
    summary, left_out, *_ = outputs(
        lloyd, "fit", data, "-k", 3, "--missing", "skip", "--workers", 3
    )
    assert (summary["skipped"], summary["id_column"]) == (2, "user_id")
    assert (summary["column_names"], left_out) == (list("abcw"), ["town", "user_id"])
    with (lloyd.folder / "labels.csv").open(newline="", encoding="utf-8") as file:
        header, *records = csv.reader(file)
    assert header == ["user_id", "cluster", "distance"]
    assert [record[0] for record in records] == [*IDS[:-3], "'=1+1", "'@A1", "'-x"] * 40
    assert [row for row, record in enumerate(records) if record[1:] == ["-1", ""]] == GAP_ROWS


@pytest.mark.parametrize("how", ["add", "attach"])
def test_a_dataset_gives_what_its_file_gives(daemons, people, how):
    lloyd = daemons.workspace
    daemons.ask("dataset", how, "people", people, "--missing", "skip")
    for options in (
        [],
        ["--columns", "c,A", "--standardize"],
        ["--exclude", "a", "--missing", "mean"],
        ["--weights", "w"],
    ):
        fit = ["-k", 3, *options]
        wanted = outputs(lloyd, "fit", people, "--missing", "skip", *fit)
        assert outputs(lloyd, "fit", "@people", *fit, *daemons.option) == wanted
        job = daemons.submit("@people", *fit)
        assert outputs(lloyd, "job", "wait", job, *daemons.option) == wanted
        weights = options if "--weights" in options else []
        for data in ([people], ["@people", *daemons.option]):
            assert outputs(lloyd, "predict", "model", *data, *weights, model=False) == wanted[:3]


@pytest.mark.parametrize("how", ["add", "attach"])
def test_narrow_rows_stay_narrow_and_count_as_their_values(daemons, people, how):
    lloyd = daemons.workspace
    for kind in ("f2", "u1", "i1"):
        rows = (np.abs(ROWS) * 15 - (0 if kind == "u1" else 20)).astype(kind)
        daemons.ask("dataset", how, kind, lloyd.write(people.with_name(f"{kind}.npy"), rows))
        assert daemons.dataset(kind)["bytes"] == rows.nbytes
        wide = daemons.clean_fit(lloyd.write("wide.npy", rows.astype(float)), "--model", "m")
        assert daemons.fit(kind).bytes() == wide
        lloyd.output("predict", "m", f"@{kind}", "--labels", "labels.npy", *daemons.option)
        assert np.load(lloyd.folder / "labels.npy").tobytes() == wide[1]


def test_a_damaged_id_is_never_served(daemons, people):
    lloyd = daemons.workspace
    daemons.ask("dataset", "add", "people", people, "--missing", "skip")
    daemons.stop_worker("ash")
    for shard in daemons.shard_files("ash"):
        assert b"Lee, Al" in shard.read_bytes()
        shard.write_bytes(shard.read_bytes().replace(b"Lee, Al", b"Lee, Bo"))
    daemons.restart_worker("ash")
    daemons.wait_for_workers()
    wanted = outputs(lloyd, "fit", people, "--missing", "skip", "-k", 3)
    assert outputs(lloyd, "fit", "@people", "-k", 3, *daemons.option) == wanted


def test_a_dataset_refuses_what_it_cannot_do(daemons, people):
    daemons.ask("dataset", "add", "people", people, "--missing", "mean")
    fit = ["fit", "@people", "-k", 2]
    daemons.assert_refuses(*fit, "--columns", "z", words=["'z'"])
    daemons.assert_refuses(*fit, "--columns", "w", "--weights", "w", words=["no columns"])
    daemons.assert_refuses(*fit, "--id", "a", words=["when it was added"])
    daemons.assert_refuses(*fit, "--columns", "c,b", "--missing", "error", words=["row 4", "'b'"])


def test_a_start_table_meets_the_chosen_columns(daemons, people):
    lloyd = daemons.workspace
    daemons.ask("dataset", "add", "people", people, "--missing", "skip")
    start = lloyd.write("start.csv", "a,c\n1,2\n3,4\n")
    arguments = ["@people", "--columns", "c,a", "--start", start, "--max-iter", 0]
    assert lloyd.fit(*arguments, *daemons.option).centroids.tolist() == [[2, 1], [4, 3]]


def test_standardised_centroids_are_in_the_datas_units(lloyd):
    rows = ROWS * [1, 1e3, 1e-3, 1] + 50
    fit = lloyd.fit(lloyd.write("rows.npy", rows), "-k", 3, "--standardize", "--tol", 0)
    means = [rows[fit.labels == cluster].mean(axis=0) for cluster in range(3)]
    np.testing.assert_allclose(fit.centroids, means, rtol=1e-12)
    scaled = (rows - fit.centroids[fit.labels]) / rows.std(axis=0)
    assert fit.cost == pytest.approx(np.square(scaled).sum())


def test_the_readable_summary_accounts_for_columns_and_gaps(lloyd):
    fit = ["fit", write_people(lloyd.folder / "people.csv"), "-k", 2, "--exclude", "w", "--missing"]
    words = " ".join(lloyd.output(*fit, "skip").split())
    for phrase in ("columns a, b, c", "town (text)", "w (excluded)", "skipped 2 rows"):
        assert phrase in words
    assert "filled 2 gaps" in " ".join(lloyd.output(*fit, "mean").split())


def on_a_terminal(lloyd, *arguments):
    """For output that is short enough to wait in the terminal's buffer."""
    screen, terminal = pty.openpty()
    tty.setraw(terminal)
    subprocess.run(
        command("lloyd", *arguments),
        cwd=lloyd.folder,
        env=environment(TERM="dumb"),
        stdout=terminal,
        stderr=terminal,
        timeout=HANG_SECONDS,
        check=False,
    )
    os.write(terminal, b"\0")
    seen = b""
    while not seen.endswith(b"\0"):
        seen += os.read(screen, 4096)
    os.close(terminal)
    os.close(screen)
    return seen[:-1].decode()


def test_no_control_character_reaches_a_terminal(daemons, people):
    lloyd = daemons.workspace
    text = f"{ESCAPE}_id,{ESCAPE}x,{ESCAPE}note\n{ESCAPE},1,{ESCAPE}\n" + f"b,2,{'c' * 999}\n"
    data = lloyd.write(f"{ESCAPE}.csv", text.encode())
    for arguments in (
        ["fit", data, "-k", 1, "--labels", "-", "--model", "m"],
        ["fit", data, "-k", 1, "--centroids", "/dev/stdout"],
        ["fit", data, "-k", 1, "--json"],
        ["fit", data, "-k", 1, "--columns", f"{ESCAPE}note"],
        ["show", "m"],
        ["show", "m", "--json"],
        ["show", "m", "--centroids", "-"],
        ["predict", "m", data, "--labels", "-"],
        ["predict", "m", people],
        ["dataset", "add", "odd", data, *daemons.option],
        ["dataset", "show", "odd", *daemons.option],
        ["fit", "@odd", "-k", 1, "--labels", "-", *daemons.option],
    ):
        seen = on_a_terminal(lloyd, *arguments)
        assert "?]0x???2J" in seen, arguments
        assert seen.replace("\n", "").isprintable(), arguments
    assert "not for a terminal" in on_a_terminal(lloyd, "fit", data, "-k", 1, "--model", "-")
    assert f"\n{ESCAPE}," in lloyd.output("predict", "m", data, "--labels", "-").replace('"', "")


@pytest.mark.parametrize("k", [128, 129])
def test_labels_on_either_side_of_what_a_byte_holds(lloyd, k):
    rows = np.append(np.arange(k), np.nan)[:, None]
    fit = lloyd.fit(lloyd.write("rows.npy", rows), "-k", k, "--init", "first", "--missing", "skip")
    assert fit.labels.tolist() == [*range(k), -1]
