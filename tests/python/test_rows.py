"""What the package takes as rows, both here and on a cluster."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import lloyd
from samples import ROWS

OPTIONS = lloyd.Options(4, init="plusplus", max_iter=4)
WHOLE = np.random.default_rng(0).integers(0, 100, (200, 3)) * (ROWS[:200, :3] != 0)


def repeated_and_unsorted(rows):
    """Each value as two entries, with the columns descending."""
    values = np.stack([rows[:, ::-1] - 1, np.ones_like(rows)], axis=2).ravel()
    columns = np.tile(np.repeat([2, 1, 0], 2), len(rows))
    return scipy.sparse.csr_matrix((values, columns, 6 * np.arange(len(rows) + 1)))


DENSE = {
    **{
        name: WHOLE.astype(name) for name in ("f2", "f4", ">f4", ">f2", "g", "u1", "i1", "i2", "u8")
    },
    "column-major": np.asfortranarray(WHOLE, float),
    "strided": np.repeat(WHOLE, 2, axis=1).astype(float)[:, ::2],
    "list": WHOLE.tolist(),
    "frame": pd.DataFrame(WHOLE).astype({0: "f4", 1: "u1"}),
    "nullable": pd.DataFrame(WHOLE).astype({0: "Int64", 1: "Float32"}),
}
SPARSE = {
    "csc": scipy.sparse.csc_matrix(WHOLE),
    "coo": scipy.sparse.coo_array(WHOLE.astype("u1")),
    "repeated": repeated_and_unsorted(WHOLE.astype(float)),
    "frame": pd.DataFrame.sparse.from_spmatrix(scipy.sparse.csr_matrix(WHOLE)),
}


def outcome(fit):
    centroids = scipy.sparse.csr_matrix(fit.model.centroids).toarray()
    return centroids.tolist(), fit.labels.tolist(), fit.model.cost


@pytest.mark.parametrize(
    ("plain", "forms"), [(np.asarray, DENSE), (scipy.sparse.csr_matrix, SPARSE)]
)
def test_every_form_of_the_same_values_gives_the_same_result(venue, plain, forms):
    expected = outcome(lloyd.Local().fit(plain(WHOLE.astype(float)), OPTIONS))
    for name, rows in forms.items():
        fit = venue.fit(rows, OPTIONS)
        assert outcome(fit) == expected, name
        assert np.array_equal(venue.predict(fit.model, rows).labels, fit.labels), name


def test_columns_are_found_by_labels_that_are_not_text(venue):
    plain = pd.DataFrame(WHOLE)
    years = plain.set_axis([2020, 2010, 2000], axis=1)
    for fitted, other in [(plain[[2, 0, 1]], plain), (years, years.sort_index(axis=1))]:
        fit = venue.fit(fitted, OPTIONS)
        assert np.array_equal(venue.predict(fit.model, other).labels, fit.labels)
        kmeans = lloyd.KMeans(4).fit(fitted)
        assert np.array_equal(kmeans.predict(other), kmeans.labels_)
        assert np.array_equal(kmeans.transform(other), kmeans.transform(fitted))
    with pytest.raises(lloyd.InputError, match="order 2, 0, 1"):
        venue.predict(venue.fit(plain, OPTIONS).model, plain[[2, 0, 1]])
    with pytest.raises(lloyd.InputError, match="order 2, 0, 1"):
        lloyd.KMeans(4).fit(plain).predict(plain[[2, 0, 1]])


def test_a_matrix_is_not_sorted_in_place():
    matrix = repeated_and_unsorted(WHOLE.astype(float))
    before = matrix.indices.tobytes(), matrix.data.tobytes()
    lloyd.Local().fit(matrix, OPTIONS)
    assert (matrix.indices.tobytes(), matrix.data.tobytes()) == before


@pytest.mark.parametrize(
    ("given", "kept"),
    [("float16",) * 2, ("uint8",) * 2, ("int8",) * 2, ("bool", "uint8"), ("int16", "float32")],
)
def test_narrow_rows_stay_narrow(venue, given, kept):
    model = venue.fit(WHOLE.astype(given), lloyd.Options(2)).model
    assert lloyd.messages.name_in(model.message, "precision") == kept


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, pd.DataFrame])
def test_a_large_array_is_copied_only_to_lie_in_rows_for_a_local_fit(master, form):
    rows = np.random.default_rng(0).integers(0, 256, (20_000, 3_000), np.uint8)
    model, given = lloyd.KMeans(2, init="first", max_iter=0, master=master), form(rows)
    tracemalloc.start()
    try:
        model.fit(given)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    copies = int(master is None and form is np.asfortranarray)
    assert peak < rows.nbytes * (copies + 0.5)
    assert np.array_equal(model.cluster_centers_, rows[:2])


@pytest.mark.parametrize("index", [-1, 3, 2**32 + 2])
def test_a_sparse_index_out_of_range_is_refused(index):
    rows = scipy.sparse.csr_matrix(np.eye(3))
    rows.indices = np.array([0, 1, index])
    with pytest.raises(lloyd.InputError, match="indices of row 2"):
        lloyd.Local().fit(rows, lloyd.Options(2))


@pytest.mark.parametrize("form", ["csr_matrix", "csr_array", "csc_matrix"])
@pytest.mark.parametrize(
    ("indices", "offsets", "message"),
    [
        ([0, 1, 2], [0, 10**9, 2, 3], "offsets of .* 1 descend"),
        ([0, 1, 2], [0, -(10**9), 2, 3], "offsets of .* 0 descend"),
        ([2, 1, 0], [0, 3, 1, 3], "offsets of .* 1 descend"),
        ([0, 10**9, 2], [0, 1, 2, 3], "indices of .* 1 must"),
        ([0, 1, -(10**9)], [0, 0, 0, 3], "indices of .* 2 must"),
    ],
)
def test_scipy_is_not_left_to_follow_bad_offsets_or_indices(form, indices, offsets, message):
    rows = getattr(scipy.sparse, form)((np.ones(3), indices, offsets), (3, 3))
    model = lloyd.KMeans(2).fit(np.eye(3))
    for call in model.fit, model.predict, model.transform, lloyd.Model.of_centroids:
        with pytest.raises(lloyd.InputError, match=message):
            call(rows)


@pytest.mark.parametrize("array", ["data", "indices", "indptr"])
def test_a_matrix_whose_arrays_disagree_is_refused(array):
    rows = scipy.sparse.csr_matrix(np.eye(3))
    setattr(rows, array, getattr(rows, array)[:-1])
    with pytest.raises(ValueError, match=r"size|index pointer"):
        lloyd.Local().fit(rows, lloyd.Options(2))


@pytest.mark.parametrize(("k", "count"), [(128, 1_100_000), (129, 300_000)])
def test_labels_that_take_several_messages_all_arrive(k, count):
    rows = (np.arange(count) % k).astype(np.uint8)[:, None]
    labels = lloyd.Local().predict(lloyd.Model.of_centroids(rows[:k]), rows).labels
    assert np.array_equal(labels, rows[:, 0])


def test_columns_that_were_renumbered_in_place_are_sorted(venue):
    rows = scipy.sparse.csr_matrix(WHOLE + 1.0)
    assert rows.has_canonical_format
    rows.indices = rows.shape[1] - 1 - rows.indices
    centroid = venue.fit(rows, lloyd.Options(1)).model.centroids.toarray()
    assert np.allclose(centroid, rows.toarray().mean(axis=0))


def spoilt(value):
    rows = WHOLE + 1.0
    rows[150, 1] = value
    return rows


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (spoilt(np.nan), "^row 150, column 1: NaN"),
        (spoilt(np.inf), "^row 150, column 1: inf"),
        (scipy.sparse.csr_matrix(spoilt(np.nan)), "^row 150, column 1: NaN"),
        (np.ma.masked_equal(spoilt(-999), -999), "^row 150, column 1: NaN"),
        (pd.DataFrame(spoilt(None), columns=[*"abc"]).convert_dtypes(), "^row 150, column 'b': "),
        (pd.DataFrame(WHOLE, columns=[*"aba"]), "same name: 'a'"),
        (WHOLE[:3], "only 3 rows"),
        (WHOLE[:0], r"shape \(0, 3\)"),
        (WHOLE[0], r"shape \(3,\)"),
        (None, "not a NoneType"),
        (WHOLE * 1j, "real numbers"),
        (WHOLE.astype(str), "real numbers"),
    ],
)
def test_bad_rows_are_refused_with_their_place(venue, rows, message):
    with pytest.raises(lloyd.InputError, match=message):
        venue.fit(rows, OPTIONS)


@pytest.mark.parametrize("k", [2, 150])  # measured directly, and screened
@pytest.mark.parametrize("value", [np.nan, np.inf, 1e200])
def test_a_prediction_refuses_a_bad_value(k, value):
    with pytest.raises(lloyd.InputError, match=r"^row 150, column 1: "):
        lloyd.Local().predict(lloyd.Model.of_centroids(WHOLE[:k]), np.tile(spoilt(value), (10, 1)))


def test_a_whole_row_can_be_to_blame(venue):
    with pytest.raises(lloyd.InputError, match=r"^row 1: a row of zeros"):
        venue.fit([[1, 2], [0, 0]], lloyd.Options(1, metric="cosine"))


@pytest.mark.parametrize(
    ("weights", "message"),
    [([1, 2], "3 rows"), ([1, -1, 1], "^row 1: .*negative"), ([1, 1, np.nan], "^row 2: .*finite")],
)
def test_bad_weights_are_refused(weights, message):
    with pytest.raises(lloyd.InputError, match=message):
        lloyd.Local().fit(WHOLE[:3], lloyd.Options(1), weights=weights)
