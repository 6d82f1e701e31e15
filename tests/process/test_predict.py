"""`lloyd predict`."""

import json
import signal
import subprocess

import numpy as np
import pytest

from driver import command, environment, until
from samples import LAYOUTS, ROWS, SHORT_FIT, column, long_rows

TREATMENTS = [
    [],
    ["--standardize"],
    ["--precision", "float"],
    ["--metric", "cosine"],
    ["--metric", "cosine", "--standardize"],
    ["--metric", "chebyshev"],
]
SQUARE = "x,y\n0,0\n10,2\n10,0\n0,2\n"


def labelled(lloyd, *arguments):
    """What a fit and a prediction must agree on."""
    summary = json.loads(lloyd.output(*arguments, "--json", "--labels", "labels.csv"))
    keys = ("rows", "columns", "k", "cost", "sizes", "skipped", "filled")
    return {key: summary[key] for key in keys}, (lloyd.folder / "labels.csv").read_bytes()


def lines(lloyd, *arguments):
    return lloyd.output("predict", *arguments, "--labels", "-").splitlines()[1:]


@pytest.fixture
def square(lloyd):
    """Has the centroids (0, 1) and (10, 1)."""
    start = lloyd.write("start.csv", "x,y\n0,0\n10,0\n")
    lloyd.output("fit", lloyd.write("square.csv", SQUARE), "--start", start, "--model", "square")
    return "square"


@pytest.mark.parametrize("suffix", LAYOUTS.values())
@pytest.mark.parametrize("treatment", TREATMENTS, ids=str)
def test_the_fits_rows_get_the_fits_labels_in_batches_of_any_size(lloyd, suffix, treatment):
    data = lloyd.write(f"rows{suffix}", ROWS)
    fit = labelled(lloyd, "fit", data, *SHORT_FIT, *treatment, "--model", "m")
    assert labelled(lloyd, "predict", "m", data) == fit
    assert labelled(lloyd, "predict", "m", data, "--batch", "32K", "--workers", 2) == fit


@pytest.mark.parametrize("rule", ["skip", "mean"])
def test_gaps_follow_the_models_rule_even_where_a_batch_has_nothing_else(lloyd, rule):
    rows = ROWS.copy()
    rows[500:2500, 3] = np.nan
    data = lloyd.write("rows.npy", rows)
    fit = labelled(lloyd, "fit", data, *SHORT_FIT, "--missing", rule, "--model", "m")
    assert fit[0]["skipped"] + fit[0]["filled"] == 2000
    assert labelled(lloyd, "predict", "m", data, "--batch", "32K") == fit
    refused = ["predict", "m", data, "--batch", "32K", "--missing", "error", "--labels", "l.csv"]
    lloyd.assert_refused(*refused, words=["rows.npy, row 501, column 4"])


@pytest.mark.parametrize("suffix", LAYOUTS.values())
@pytest.mark.parametrize("batch", ["16K", "200K", "1G"])
def test_parts_of_any_size_keep_their_order(lloyd, suffix, batch):
    for number, part in enumerate(np.split(ROWS, [1, 9, 500, *range(510, 2900, 100)])):
        lloyd.write(f"parts/{number}{suffix}", part)
    fit = labelled(lloyd, "fit", "parts", *SHORT_FIT, "--model", "m")
    assert labelled(lloyd, "predict", "m", "parts", "--batch", batch) == fit


def test_long_text_is_labelled_as_it_comes(lloyd, square):
    """The first labels must be out before the input has ended."""
    rows = "".join(f"{row:040},{row % 2 * 10},4\n" for row in range(500_000))
    arguments = ["predict", square, "-", "--batch", "1M", "--threads", 2, "--labels", "-"]
    labels = lloyd.folder / "labels.csv"
    with (
        labels.open("w") as output,
        subprocess.Popen(
            command("lloyd", *arguments),
            cwd=lloyd.folder,
            env=environment(),
            stdin=subprocess.PIPE,
            stdout=output,
            text=True,
        ) as process,
    ):
        process.stdin.write(f"id,x,y\n{rows}")
        until(lambda: labels.stat().st_size)
    assert process.returncode == 0
    wanted = "".join(f"{row:040},{row % 2},3\n" for row in range(500_000))
    assert labels.read_bytes() == f"id,cluster,distance\n{wanted}".encode()


def test_the_cost_is_exact_over_batches(lloyd):
    lloyd.output("fit", lloyd.write("zero.npy", column(0)), "-k", 1, "--model", "m")
    data = lloyd.write("rows.npy", column(2**35, *[1] * 2**18))
    summary = json.loads(lloyd.output("predict", "m", data, "--batch", "64K", "--json"))
    assert summary["cost"] == 2**70 + 2**18


def test_npy_labels_are_counted_after_the_last_batch(lloyd):
    data = lloyd.write("rows.npy", ROWS)
    fit = lloyd.fit(data, *SHORT_FIT, "--model", "m")
    lloyd.output("predict", "m", data, data, "--batch", "64K", "--labels", "twice.npy")
    assert np.load(lloyd.folder / "twice.npy").tolist() == fit.labels.tolist() * 2


def test_columns_are_found_by_name(lloyd, square):
    data = lloyd.write("new.csv", "note,Y,unused,x,code\nfar,5,,13,007\n")
    assert lines(lloyd, square, data, "--id", "code") == ["007,1,5"]
    lloyd.assert_refused("predict", square, lloyd.write("x.csv", "x,z\n1,2\n"), words=["'y'"])


def test_listed_columns_may_have_other_names_but_not_each_others(cluster):
    lloyd = cluster.workspace
    lloyd.output("fit", lloyd.write("one.csv", "x,y\n10,1\n"), "-k", 1, "--model", "m")
    path = cluster.add("new", "y,x,east,north\n5,13,16,9\n", suffix=".csv")
    for data in ([path], ["@new", *cluster.option]):
        for listed, wanted in (("y,x", "0,5"), ("east,north", "0,10"), ("x,east", f"0,{234**0.5}")):
            assert lines(lloyd, "m", *data, "--columns", listed) == [wanted]
        lloyd.assert_refused("predict", "m", *data, "--columns", "y,east", words=["'x'"])


def test_without_names_the_count_must_fit(lloyd, square):
    assert lines(lloyd, square, lloyd.write("two.npy", [[3.0, 5]])) == ["0,5"]
    three = lloyd.write("three.npy", [[3.0, 9, 5]])
    lloyd.assert_refused("predict", square, three, words=["3", "2", "columns"])
    assert lines(lloyd, square, three, "--columns", "1,3") == ["0,5"]


def test_a_model_fitted_without_gaps_can_skip_or_fill_them(lloyd, square):
    data = lloyd.write("new.csv", "x,y\n9,\n0,50\n")
    lloyd.assert_refused("predict", square, data, words=["line 2", "--missing"])
    assert lines(lloyd, square, data, "--missing", "skip") == ["-1,", "0,49"]
    lloyd.assert_refused("predict", square, data, "--missing", "mean", words=["no means"])


def test_gaps_get_the_weighted_means_of_the_fitted_rows(lloyd):
    old = lloyd.write("old.csv", "x,y,w\n0,0,3\n10,8,1\n")
    fit = ["-k", 2, "--init", "first", "--weights", "w", "--missing", "mean"]
    lloyd.output("fit", old, *fit, "--model", "m")
    assert lines(lloyd, "m", lloyd.write("new.csv", "x,y\n0,\n10,100\n")) == ["0,2", "1,92"]


def test_new_rows_must_have_the_units_of_the_model(cluster):
    lloyd = cluster.workspace
    old = lloyd.write("old.csv", "age,mass\n30,60 kg\n40,80 kg\n")
    lloyd.output("fit", old, "-k", 2, "--init", "first", "--formatted", "--model", "m")
    for cell in ("81kg", "81"):
        same = lloyd.write("same.csv", f"mass,age\n{cell},40\n")
        assert lines(lloyd, "m", same, "--formatted") == ["1,1"]
    other = lloyd.write("other.csv", "mass,age\n130 lb,30\n180 lb,40\n")
    words = ["'mass'", "unit"]
    lloyd.assert_refused("predict", "m", other, "--formatted", "--labels", "l.csv", words=words)
    long = lloyd.write("long.csv", "mass,age\n" + "130 lb,30\n" * 500_000)
    for path in (other, long):
        piped = ["--formatted", "--labels", "-", "--batch", "64K", "--threads", 1]
        lloyd.assert_refused("predict", "m", path, *piped, words=words)
    lloyd.assert_refused("fit", other, "--start", "m", "--formatted", words=words)
    cluster.ask("dataset", "add", "other", other, "--formatted")
    cluster.assert_refuses("predict", "m", "@other", words=words)
    cluster.ask("fit", "@other", "-k", 1, "--columns", "age,mass", "--model", "pounds")
    lloyd.assert_refused("predict", "pounds", old, "--formatted", words=words)


def test_sparse_rows_may_be_narrower_or_wider_than_the_model(cluster):
    lloyd = cluster.workspace
    old = lloyd.write("old.svm", "0 1:1\n0 1:7 3:3\n")
    lloyd.output("fit", old, "-k", 2, "--init", "first", "--model", "m")
    for name, rows, wanted in (("narrow", "0 1:7\n", "1,3"), ("wide", "0 1:1 9:2\n", "0,2")):
        path = cluster.add(name, rows, suffix=".svm")
        assert lines(lloyd, "m", path) == lines(lloyd, "m", f"@{name}", *cluster.option) == [wanted]
    path = cluster.add("zero", "0 0:1\n", suffix=".svm")
    lloyd.assert_refused("predict", "m", path, words=["index 0"])
    cluster.assert_refuses("predict", "m", "@zero", words=["at 0", "at 1"])


def test_a_scaled_cosine_keeps_to_its_layout(lloyd):
    data = lloyd.write("rows.npy", ROWS)
    lloyd.output("fit", data, *SHORT_FIT, "--metric", "cosine", "--standardize", "--model", "m")
    lloyd.assert_refused("predict", "m", lloyd.write("rows.svm", ROWS), words=["only dense"])


def test_a_cluster_predicts_the_same_and_keeps_nothing(cluster):
    lloyd = cluster.workspace
    data = lloyd.write("rows.npy", ROWS)
    fit = labelled(lloyd, "fit", data, *SHORT_FIT, "--standardize", "--model", "m")
    assert labelled(lloyd, "predict", "m", data, "--batch", "100K", *cluster.option) == fit
    assert cluster.ask("job", "list")["jobs"] == []
    cluster.wait_for_no_shards()


def test_ctrl_c_while_labels_are_written_leaves_no_file(lloyd):
    data = lloyd.write("long.npy", long_rows())
    lloyd.output("fit", data, "-k", 2000, "--init", "first", "--max-iter", 0, "--model", "m")
    arguments = ["m", *[data] * 500, "--batch", "1M", "--labels", "labels.csv"]
    client = lloyd.start("predict", *arguments, terminal=True)
    client.wait_for(r"labelling, [1-9]\d* rows")
    assert client.status(signal.SIGINT) == -signal.SIGINT, client.log
    assert sorted(lloyd.files()) == ["long.npy", "m"]


def test_positions_in_a_model_mean_nothing_under_a_header(lloyd):
    bare = lloyd.write("bare.csv", "101,1,2\n102,2,2\n103,9,9\n104,8,9\n")
    lloyd.output("fit", bare, "-k", 2, "--init", "first", "--id", 1, "--model", "model")
    named = lloyd.write("named.csv", "x,y,id\n1,2,500\n9,9,600\n")
    assert lines(lloyd, "model", named) == ["500,0,0.5", "600,1,0.5"]
    assert lines(lloyd, "model", bare)[0] == "101,0,0.5"


def test_column_numbers_are_refused_where_a_dataset_s_are_not_its_file_s(lloyd, cluster):
    path = lloyd.write("indexed.csv", ",a,b,c\n0,1,2,3\n1,4,5,7\n2,9,9,8\n")
    lloyd.output("dataset", "add", "indexed", path, *cluster.option)
    fit = ["fit", "@indexed", "-k", 1, *cluster.option]
    for option in ("--columns", "--exclude", "--weights"):
        lloyd.assert_refused(*fit, option, "2", words=["by name", "'a'"])
    assert json.loads(lloyd.output(*fit, "--columns", "a,b", "--json"))["columns"] == 2
