"""The model file, `lloyd show` and --start MODEL."""

import json
from pathlib import Path

import numpy as np
import pytest

from samples import LAYOUTS, ROWS, SHORT_FIT

VERSION_1 = Path(__file__).with_name("version1.lloyd")
PEOPLE = "key_id,age,pay\na,20,1000\nb,22,3000\nc,60,1000\nd,62,3000\n"


def shown(lloyd, model):
    return json.loads(lloyd.output("show", model, "--json"))


@pytest.mark.parametrize("suffix", LAYOUTS.values())
def test_a_model_holds_its_fit(lloyd, suffix):
    fit = lloyd.fit(lloyd.write(f"rows{suffix}", ROWS), *SHORT_FIT, "--seed", 5, "--model", "m")
    model = shown(lloyd, "m")
    for key in ("rows", "columns", "k", "cost", "sizes", "iterations", "converged", "seed"):
        assert model[key] == fit.summary[key]
    assert model["sparse"] == (suffix == ".svm")
    assert f"lloyd {model['lloyd_version']}\n" == lloyd.output("--version")
    lloyd.output("show", "m", "--centroids", "shown.npy")
    assert np.load(lloyd.folder / "shown.npy").tobytes() == fit.centroids.tobytes()


def test_a_version_1_model_still_opens(lloyd):
    """It was fitted to PEOPLE with --standardize --missing mean."""
    model = shown(lloyd, VERSION_1)
    assert (model["column_names"], model["id_column"]) == (["age", "pay"], "key_id")
    assert (model["means"], model["sizes"]) == ([41, 2000], [2, 2])
    assert lloyd.output("show", VERSION_1, "--centroids", "-") == "age,pay\n21,2000\n61,2000\n"
    new = lloyd.write("new.csv", "pay,key_id,age\n4000,x,61\n,y,21\n")
    assert lloyd.output("predict", VERSION_1, new, "--labels", "-") == (
        "key_id,cluster,distance\nx,1,2\ny,0,0\n"
    )


def test_no_cut_or_changed_byte_goes_unnoticed(lloyd):
    whole = VERSION_1.read_bytes()
    for size in (8, 20, 32, len(whole) // 2, len(whole) - 1):
        lloyd.assert_refused("show", lloyd.write("m", whole[:size]), words=["m is cut off"])
    for place in (8, 23, 24, 32, len(whole) // 2, len(whole) - 1):
        changed = whole[:place] + bytes([whole[place] ^ 2]) + whole[place + 1 :]
        lloyd.assert_refused("show", lloyd.write("m", changed), words=["m is damaged"])
    lloyd.assert_refused("show", lloyd.write("m", whole + b"\n"), words=["damaged"])
    for other in (b"", PEOPLE):
        lloyd.assert_refused("show", lloyd.write("m", other), words=["not a model", "--model"])


def test_show_fits_a_screen_whatever_k_is(lloyd):
    data = lloyd.write("rows.npy", np.random.default_rng(0).random((10_000, 50)))
    lloyd.output("fit", data, "-k", 10_000, "--init", "first", "--max-iter", 0, "--model", "m")
    lines = lloyd.output("show", "m").splitlines()
    assert "10000 clusters" in lines[0]
    assert len(lines) < 35
    assert max(map(len, lines)) <= 100


def test_a_model_is_an_input_that_is_never_overwritten(lloyd):
    data = lloyd.write("people.csv", PEOPLE)
    model = lloyd.write("m.csv", VERSION_1.read_bytes())
    lloyd.assert_refused("fit", data, "--start", model, "--model", model, words=["overwrite"])
    lloyd.assert_refused("show", model, "--centroids", model, words=["overwrite"])
    for target in (model, data):
        lloyd.assert_refused("predict", model, data, "--labels", target, words=["overwrite"])


def test_a_model_is_not_taken_for_data(lloyd):
    lloyd.assert_refused("fit", VERSION_1, "-k", 1, words=["is a model", "--start"])


def test_start_keeps_the_numbers_and_finds_the_columns(lloyd):
    new = lloyd.write("new.csv", "shoe,PAY,age\n1,2000,70\n9x,,10\n5,2000,12\n")
    fit = lloyd.fit(new, "--start", VERSION_1)
    assert fit.labels.tolist() == [1, 0, 0]
    assert fit.centroids.tolist() == [[11, 2000], [70, 2000]]
    assert fit.summary["left_out"] == [{"name": "shoe", "reason": "not in the model"}]
    lloyd.assert_refused("fit", new, "--start", VERSION_1, "-k", 3, words=["2 clusters"])
    short = lloyd.write("short.csv", "age,tax\n1,2\n3,4\n")
    lloyd.assert_refused("fit", short, "--start", VERSION_1, words=["'pay'", "missing"])


def test_start_keeps_the_scaling_unless_asked_for_a_new_one(lloyd):
    new = lloyd.write("new.csv", "age,pay\n10,0\n70,8\n")
    for options, means in (([], [41, 2000]), (["--standardize"], [40, 4])):
        lloyd.output("fit", new, "--start", VERSION_1, *options, "--model", "m")
        assert shown(lloyd, "m")["means"] == means


@pytest.mark.parametrize("suffix", LAYOUTS.values())
@pytest.mark.parametrize(
    "options", [[], ["--metric", "manhattan"], ["--metric", "cosine", "--standardize"]], ids=str
)
def test_a_fit_goes_on_from_its_model_as_if_it_had_not_stopped(lloyd, suffix, options):
    data = lloyd.write(f"rows{suffix}", ROWS)
    begin = [data, "-k", 9, "--init", "first", "--tol", 0, *options]
    lloyd.output("fit", *begin, "--max-iter", 2, "--model", "m")
    resumed = lloyd.fit(data, "--start", "m", "--tol", 0, "--max-iter", 2)
    assert resumed.bytes() == lloyd.fit(*begin, "--max-iter", 4).bytes()


def test_start_keeps_the_meaning_of_sparse_indices(lloyd):
    lloyd.output(
        "fit", lloyd.write("old.svm", "0 0:4\n0 2:4\n"), "-k", 2, "--init", "first", "--model", "m"
    )
    for rows, centroids in (
        ("0 2:5\n0 1:1\n", [[0, 1, 0], [0, 0, 5]]),
        ("0 2:5 3:1\n0 1:1\n", [[0, 1, 0, 0], [0, 0, 5, 1]]),
    ):
        assert (
            lloyd.fit(lloyd.write("new.svm", rows), "--start", "m").centroids.tolist() == centroids
        )
