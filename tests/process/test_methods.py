"""oneDAL's eight initialisation methods, and Lloyd after each."""

import numpy as np
import pytest

from samples import INITS, LAYOUTS, overlapping_groups, plain_lloyd

K = 6
ROWS = overlapping_groups(700, 11)
METHODS = {
    "first": {"dense": "defaultDense", "sparse": "deterministicCSR"},
    "random": {"dense": "randomDense", "sparse": "randomCSR"},
    "plusplus": {"dense": "plusPlusDense", "sparse": "plusPlusCSR"},
    "parallel": {"dense": "parallelPlusDense", "sparse": "parallelPlusCSR"},
}
DRAW = ["step2Local", "step3Master", "step4Local"]
OUR_STEPS = {"step5Seeding", "survey", "lloydPass", "measure", "fetchRows"}


@pytest.fixture(params=LAYOUTS)
def layout(request):
    return request.param


@pytest.fixture
def data(lloyd, layout):
    return lloyd.write(f"rows{LAYOUTS[layout]}", ROWS)


def row_numbers(centroids):
    return [ROWS.tolist().index(centroid) for centroid in centroids.tolist()]


@pytest.mark.parametrize(("precision", "dtype"), [("float", np.float32), ("double", np.float64)])
@pytest.mark.parametrize("init", INITS)
def test_a_fit_is_plain_lloyd_from_the_methods_centres(lloyd, data, init, precision, dtype):
    arguments = [data, "-k", K, "--init", init, "--precision", precision]
    start = lloyd.fit(*arguments, "--max-iter", 0)
    fit = lloyd.fit(*arguments, "--tol", 0)
    centroids, labels, cost = plain_lloyd(ROWS.astype(dtype).astype(np.float64), start.centroids)
    np.testing.assert_allclose(fit.centroids, centroids, rtol=0, atol=1e-12)
    assert fit.labels.tolist() == labels.tolist()
    assert fit.cost == pytest.approx(cost, rel=1e-9)
    assert fit.summary["converged"]


def test_first_takes_the_first_rows(lloyd, data):
    fit = lloyd.fit(data, "-k", 400, "--init", "first", "--max-iter", 0, "--workers", 3)
    assert row_numbers(fit.centroids) == list(range(400))


@pytest.mark.parametrize("init", ["random", "plusplus"])
def test_draws_are_different_rows_from_the_whole_table(lloyd, data, init):
    fit = lloyd.fit(data, "-k", 200, "--init", init, "--max-iter", 0, "--workers", 3)
    drawn = row_numbers(fit.centroids)
    assert len(set(drawn)) == 200
    assert {10 * number // len(ROWS) for number in drawn} == set(range(10))
    assert drawn != sorted(drawn)


@pytest.mark.parametrize("init", ["random", "plusplus", "parallel"])
def test_the_seed_changes_the_draws(lloyd, data, init):
    arguments = [data, "-k", K, "--init", init, "--max-iter", 0, "--seed"]
    assert (
        lloyd.fit(*arguments, 1).centroids.tolist() != lloyd.fit(*arguments, 2).centroids.tolist()
    )


@pytest.mark.parametrize("init", ["plusplus", "parallel"])
def test_distance_weighted_draws_find_lone_far_rows(lloyd, layout, init):
    rows = ROWS.copy()
    far = [5, 350, 699]
    rows[far, [0, 1, 2]] = 1e6
    data = lloyd.write(f"rows{LAYOUTS[layout]}", rows)
    fit = lloyd.fit(data, "-k", 4, "--init", init, "--max-iter", 0, "--workers", 2)
    assert fit.centroids[fit.labels[far]].tolist() == rows[far].tolist()


@pytest.mark.parametrize(
    ("init", "options", "steps"),
    [
        ("first", [], ["step2Master"]),
        ("random", [], ["step2Master"]),
        ("plusplus", [], DRAW * (K - 1)),
        ("parallel", [], [*DRAW * 5, "step2Local", "step5Master"]),
        (
            "parallel",
            ["--rounds", 2, "--oversampling", 3],
            [*DRAW * 2, "step2Local", "step5Master"],
        ),
    ],
)
def test_the_trace_shows_the_methods_steps(lloyd, data, layout, init, options, steps):
    lloyd.fit(data, "-k", K, "--init", init, *options, "--workers", 3, "--trace", "trace.jsonl")
    trace = lloyd.trace()
    initialisation = [line for line in trace if line["step"] not in OUR_STEPS]
    assert [line["step"] for line in initialisation] == ["step1Local", *steps]
    assert {line["method"] for line in initialisation} == {METHODS[init][layout]}
    names = [line["step"] for line in trace]
    assert names[0] == "survey"
    assert names.index("lloydPass") > trace.index(initialisation[-1])


def test_given_centres_need_no_initialisation_step(lloyd, data):
    start = lloyd.write("start.npy", ROWS[:K])
    lloyd.fit(data, "--start", start, "--max-iter", 3, "--tol", 0, "--trace", "trace.jsonl")
    names = [line["step"] for line in lloyd.trace()]
    assert set(names) <= OUR_STEPS
    assert names.count("lloydPass") >= 3
