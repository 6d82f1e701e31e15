import pickle
from unittest import SkipTest

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sklearn.cluster
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import lloyd
from samples import ROWS, plain_lloyd

FRAME = pd.DataFrame(ROWS[:, :3], columns=["age", "height", "größe"])


def outcomes(estimator):
    """Of the checks that check_estimator runs: None for one that passes, or else its exception."""
    if hasattr(estimator_checks, "estimator_checks_generator"):
        checks = estimator_checks.estimator_checks_generator(estimator)
    else:
        checks = estimator_checks.check_estimator(estimator, generate_only=True)
    found = {}
    for instance, check in checks:
        name = check.func.__name__, str(check.keywords)
        found.setdefault(name, None)
        try:
            check(instance)
        except (Exception, SkipTest, pytest.fail.Exception) as error:
            found[name] = error
    return found


@pytest.mark.filterwarnings("ignore")
def test_it_fails_no_check_that_scikit_learns_own_passes(master):
    theirs = outcomes(sklearn.cluster.KMeans(2, n_init=2))
    ours = outcomes(lloyd.KMeans(2, master=master))
    passed = [name for name, error in theirs.items() if error is None]
    assert len(passed) > 30
    results = {name: ours.get(name, "not run") for name in passed}
    assert {name: error for name, error in results.items() if error} == {}


def test_from_given_centres_it_is_plain_lloyd(master):
    centroids, labels, cost = plain_lloyd(ROWS, ROWS[:7])
    model = lloyd.KMeans(7, init=ROWS[:7], n_init=5, tol=0, master=master).fit(ROWS)
    np.testing.assert_allclose(model.cluster_centers_, centroids, rtol=1e-12)
    assert np.array_equal(model.labels_, labels)
    assert model.inertia_ == pytest.approx(cost, rel=1e-12)


@pytest.mark.parametrize(
    ("parameters", "arguments"),
    [
        ({}, []),
        ({"init": "k-means++", "random_state": 5}, ["--init", "plusplus", "--seed", 5]),
        ({"init": "random", "n_init": 4}, ["--init", "random", "--restarts", 4]),
        ({"max_samples": 500, "max_iter": 3, "n_jobs": 1}, ["--sample", 500, "--max-iter", 3]),
    ],
)
def test_it_gives_the_bytes_of_the_cli(cli, master, parameters, arguments):
    expected = cli.fit(cli.write("rows.npy", ROWS), "-k", 9, *arguments)
    model = lloyd.KMeans(9, master=master, **parameters).fit(ROWS)
    found = model.cluster_centers_.tobytes(), model.labels_.tobytes(), model.inertia_.hex()
    assert found == expected.bytes()
    assert model.n_iter_ == expected.summary["iterations"]


@pytest.mark.parametrize("layout", [np.float32, scipy.sparse.csr_matrix])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "chebyshev"])
def test_predict_score_and_transform_agree_with_the_fit(master, metric, layout):
    rows, weights = layout(ROWS), np.arange(len(ROWS)) % 3
    model = lloyd.KMeans(5, metric=metric, max_iter=5, master=master)
    labels = model.fit_predict(rows, sample_weight=weights)
    assert np.array_equal(model.predict(rows), labels)
    assert model.score(rows, sample_weight=weights) == -model.inertia_
    distances = cdist(ROWS, model.cluster_centers_, metric.replace("manhattan", "cityblock"))
    np.testing.assert_allclose(model.transform(rows), distances, rtol=1e-5)
    costs = distances.min(axis=1) ** (2 if metric == "euclidean" else 1)
    assert model.inertia_ == pytest.approx(costs @ weights, rel=1e-5)


def test_transform_keeps_its_digits_far_from_the_origin():
    rows = ROWS + 1.7e9
    model = lloyd.KMeans(3).fit(rows)
    np.testing.assert_allclose(model.transform(rows), cdist(rows, model.cluster_centers_), 1e-9)


def test_predict_follows_centres_that_were_changed():
    model = lloyd.KMeans(4).fit(ROWS)
    model.cluster_centers_ = model.cluster_centers_[::-1]
    assert np.array_equal(model.predict(ROWS[:2]), 3 - model.labels_[:2])
    model.cluster_centers_[:] = model.cluster_centers_[::-1].copy()
    assert np.array_equal(model.predict(ROWS[:2]), model.labels_[:2])


def test_predict_follows_sparse_centres_that_were_changed():
    model = lloyd.KMeans(2).fit(np.eye(2))
    model.cluster_centers_ = scipy.sparse.csr_matrix(np.eye(2))
    assert model.predict(np.eye(2)).tolist() == [0, 1]
    model.cluster_centers_.indices[:] = 1, 0
    assert model.predict(np.eye(2)).tolist() == [1, 0]


def test_a_subclass_needs_no_hash():
    model = type("Unhashable", (lloyd.KMeans,), {"__hash__": None})(4).fit(ROWS)
    assert np.array_equal(model.predict(ROWS), model.labels_)


def test_cosine_refuses_changed_centres_that_are_not_of_unit_length():
    model = lloyd.KMeans(4, metric="cosine", n_jobs=-2).fit(ROWS)
    model.cluster_centers_[0] *= 2
    with pytest.raises(ValueError, match="unit length"):
        model.predict(ROWS)


def test_a_fit_that_fails_leaves_the_last_one_whole():
    model = lloyd.KMeans(4).fit(FRAME)
    with pytest.raises(ValueError, match="only 2 rows"):
        model.fit(FRAME.iloc[:2, ::-1])
    assert np.array_equal(model.predict(FRAME), model.labels_)


def test_a_pickle_from_a_cluster_predicts_without_one(shared_master):
    model = lloyd.KMeans(4, master=shared_master).fit(ROWS)
    copy = pickle.loads(pickle.dumps(model)).set_params(master=None)
    assert np.array_equal(copy.predict(ROWS), model.labels_)


def test_it_works_in_a_search_over_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), lloyd.KMeans()).set_output(transform="pandas")
    search = GridSearchCV(clone(pipeline), {"kmeans__n_clusters": [1, 3]}, cv=2).fit(FRAME)
    assert list(search.transform(FRAME).columns) == ["kmeans0", "kmeans1", "kmeans2"]


def test_a_random_state_draws_a_new_seed_each_time():
    model = lloyd.KMeans(5, init="random", max_iter=0, random_state=np.random.RandomState(1))
    assert model.fit(ROWS).inertia_ != model.fit(ROWS).inertia_


def test_columns_are_found_by_name():
    model = lloyd.KMeans(4).fit(FRAME)
    assert list(model.feature_names_in_) == list(FRAME.columns)
    shuffled = FRAME.iloc[:, ::-1].assign(city="Oslo")
    assert np.array_equal(model.predict(shuffled), model.labels_)
    assert np.array_equal(model.transform(shuffled), model.transform(FRAME))
    with pytest.raises(ValueError, match=r"lacks .* 'height'"):
        model.predict(FRAME.drop(columns="height"))


def test_columns_that_are_not_numbers_are_named():
    frame = FRAME.assign(zip="007", day=pd.Timestamp(0), kind=pd.Categorical([1] * len(FRAME)))
    with pytest.raises(ValueError, match=r"not numeric: 'zip' .*, 'day' .*, 'kind'"):
        lloyd.KMeans().fit(frame)


def test_too_few_distinct_rows_give_fewer_clusters_and_a_warning(master):
    with pytest.warns(lloyd.LloydWarning, match="distinct"):
        model = lloyd.KMeans(3, master=master).fit([[0], [0], [1], [1]])
    assert sorted(model.cluster_centers_.ravel()) == [0, 1]
    assert model.transform([[5]]).shape == (1, 2)


def test_verbose_prints_the_steps(capsys):
    lloyd.KMeans(3, init="first", max_iter=2, verbose=1).fit(ROWS)
    assert f"lloyd 1/2, {len(ROWS)} rows moved" in capsys.readouterr().err
