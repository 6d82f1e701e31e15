"""Options and models mean here what they do to the CLI."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import lloyd
from samples import ROWS

GAPPED = np.where(np.arange(ROWS.size).reshape(ROWS.shape) % 997 == 0, np.nan, ROWS)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"init": "parallel", "oversampling": 1.5, "rounds": 2, "seed": 2**64 - 1, "tol": 0.01},
        {"init": "random", "refine": True, "empty": "drop"},
        {"metric": "cosine", "standardize": True, "max_iter": 5},
        {"missing": "skip", "max_iter": 5},
        {"missing": "mean", "standardize": True, "max_iter": 5},
        {"start": ROWS[:6]},
    ],
    ids=",".join,
)
def test_the_model_is_the_clis_byte_for_byte(cli, venue, settings, sparse):
    rows = GAPPED if "missing" in settings else ROWS
    weights = np.linspace(0, 2, len(rows))
    path = cli.write("rows.npy", rows)
    if sparse:
        rows, path = scipy.sparse.csr_matrix(rows), path.with_suffix(".npz")
        scipy.sparse.save_npz(path, rows)
    words = ["--weights-file", cli.write("weights.npy", weights), "--model", "model"]
    for name, value in settings.items():
        value = cli.write("start.npy", value) if name == "start" else value
        words += [f"--{name.replace('_', '-')}", *([] if value is True else [value])]
    expected = cli.fit(path, "-k", 6, *words)

    fit = venue.fit(rows, lloyd.Options(6, **settings), weights=weights)
    assert fit.model.message == lloyd.Model.load(cli.folder / "model").message
    assert bytes(fit.model) == (cli.folder / "model").read_bytes()
    assert np.array_equal(fit.labels, expected.labels)
    prediction = venue.predict(pickle.loads(pickle.dumps(fit.model)), rows, weights=weights)
    assert np.array_equal(prediction.labels, expected.labels)
    assert prediction.cost == expected.cost


def test_the_cli_finds_a_saved_models_columns_by_name(cli, venue):
    frame = pd.DataFrame(ROWS[:, :3], columns=["a", "b", "ç"])
    fit = venue.fit(frame, lloyd.Options(3))
    private = cli.write("model", "an older one")
    private.chmod(0o600)
    fit.model.save(private)
    assert private.stat().st_mode & 0o777 == 0o600
    frame.iloc[:, ::-1].to_csv(cli.folder / "rows.csv", index=False)
    cli.output("predict", "model", "rows.csv", "--labels", "labels.npy")
    assert np.array_equal(np.load(cli.folder / "labels.npy"), fit.labels)
    assert np.array_equal(venue.predict(fit.model, frame.iloc[:, ::-1]).labels, fit.labels)
    assert sorted(cli.files()) == ["labels.npy", "model", "rows.csv"]


def test_one_model_labels_rows_of_any_kind_in_turn():
    frame = pd.DataFrame(ROWS[:, :3], columns=[*"abc"])
    fit = lloyd.Local().fit(frame, lloyd.Options(3))
    for rows in frame, frame, frame.iloc[:, ::-1], scipy.sparse.csr_matrix(frame), frame.to_numpy():
        assert np.array_equal(lloyd.Local().predict(fit.model, rows).labels, fit.labels)


def test_rows_of_another_width_are_refused(venue):
    with pytest.raises(lloyd.InputError, match="has 2 columns, but the model has 13"):
        venue.predict(lloyd.Model.of_centroids(ROWS[:2]), scipy.sparse.csr_matrix(ROWS[:, :2]))


def test_a_damaged_or_newer_model_is_refused():
    model = lloyd.Model.of_centroids(ROWS[:2])
    whole = bytes(model)
    for content in (b"", whole[:20], whole[:-1], whole + b"\0", whole[:-1] + b"\7"):
        with pytest.raises(lloyd.InputError, match="cut off"):
            lloyd.Model.of_bytes(content)
    model.message.view.MergeFromString(bytes([15 << 3, 1]))
    with pytest.raises(lloyd.InputError, match="newer lloyd"):
        lloyd.Model.of_bytes(bytes(model))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"k": 0}, "k must be"),
        ({"k": 2.5}, "k must be"),
        ({"seed": -1}, "seed must be"),
        ({"tol": "0"}, "tol must be"),
        ({"tol": -1}, "tol"),
        ({"init": "best"}, "init must be one of"),
        ({"start": ROWS[:3]}, "must be 2 x 13, not 3 x 13"),
        ({"start": ROWS[:2], "init": "random"}, "not both"),
        ({"start": GAPPED[:2]}, "^the starting centres: row 0, column 0: NaN"),
        ({"start": ROWS[:2] * [[1], [0]], "metric": "cosine"}, "centres: row 1: it is all zeros"),
        ({"init": "first", "restarts": 2}, "starts that differ"),
    ],
)
def test_bad_options_are_refused(venue, settings, message):
    with pytest.raises(lloyd.InputError, match=message):
        venue.fit(ROWS, lloyd.Options(**{"k": 2} | settings))
