"""The default start, --restarts and --refine."""

import numpy as np
import pytest

from hard_sets import KINDS, finds_all, generate
from reference import COSTS, assert_labels_and_cost
from samples import LAYOUTS, blobs, overlapping_groups

K = 25


@pytest.fixture
def poor_fit(lloyd):
    """Random rows hardly ever hit each of so many clusters once."""
    return [lloyd.write("rows.npy", blobs(K, 2, 1000, apart=12)), "-k", K, "--init", "random"]


def test_more_restarts_find_a_lower_cost(lloyd, poor_fit):
    one, few, many = (lloyd.fit(*poor_fit, "--restarts", count) for count in (1, 3, 30))
    assert one.bytes() == lloyd.fit(*poor_fit).bytes()
    assert one.cost >= few.cost >= many.cost
    assert one.cost > many.cost


@pytest.mark.parametrize("suffix", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("metric", COSTS)
def test_restarts_are_never_worse_and_give_one_starts_result(lloyd, suffix, metric):
    rows, weights = overlapping_groups(300, 6), np.random.default_rng(0).random(300)
    fit = [lloyd.write(f"rows{suffix}", rows), "-k", 8, "--metric", metric]
    fit += ["--weights-file", lloyd.write("weights.npy", weights)]
    fits = [lloyd.fit(*fit, "--restarts", count) for count in range(1, 5)]
    assert (np.diff([fit.cost for fit in fits]) <= 0).all()
    for fit in fits:
        assert_labels_and_cost(fit, rows, fit.centroids, metric, weights)


def test_refinement_mends_a_poor_start(lloyd, poor_fit):
    assert set(lloyd.fit(*poor_fit).summary["sizes"]) != {1000 // K}
    assert set(lloyd.fit(*poor_fit, "--refine").summary["sizes"]) == {1000 // K}


# The wide ones are not worth a coreset, or too many values for one, so the workers refine them.
@pytest.mark.parametrize(
    ("suffix", "columns"), [(".npy", 9), (".svm", 9), (".npy", 200), (".npy", 7200)]
)
def test_refinement_parts_given_centres_that_share_a_cluster(lloyd, suffix, columns):
    rows = np.pad(blobs(6, 9, 600, apart=20), [(0, 0), (0, columns - 9)]).astype(np.float32)
    start = lloyd.write("start.npy", rows[[0, 6, 12, 1, 2, 3]])
    fit = [lloyd.write(f"rows{suffix}", rows), "--start", start]
    assert set(lloyd.fit(*fit).summary["sizes"]) != {100}
    assert set(lloyd.fit(*fit, "--refine", "--trace", "trace.jsonl").summary["sizes"]) == {100}
    assert any(line["step"] == "coreset" for line in lloyd.trace()) == (columns == 9)


def test_refinement_does_not_spoil_a_good_start(lloyd):
    """There are many more rows than a coreset has, and no clusters for it to find."""
    data = lloyd.write("rows.npy", np.random.default_rng(0).normal(size=(60_000, 4)))
    good = lloyd.fit(data, "-k", 20, "--tol", 0)
    fit = [data, "--start", lloyd.write("start.npy", good.centroids), "--refine", "--max-iter", 5]
    assert max(lloyd.fit(*fit, "--seed", seed).cost for seed in range(3)) <= good.cost


def test_refinement_keeps_the_numbers_of_the_clusters_that_were_right(lloyd):
    rows = blobs(K, 2, 1000, apart=12)
    start = lloyd.write("start.npy", rows[[0, K, *range(2, K)]])
    fit = lloyd.fit(lloyd.write("rows.npy", rows), "--start", start, "--refine")
    assert sorted(fit.labels[:2]) == [0, 1]
    assert fit.labels[2:K].tolist() == list(range(2, K))


@pytest.mark.parametrize("kind", KINDS)
def test_the_default_finds_the_true_clusters_that_plusplus_misses(lloyd, kind):
    found = {"auto": 0, "plusplus": 0}
    for seed in range(3):
        rows, centres = generate(kind, seed)
        options = [lloyd.write("rows.npy", rows), "-k", len(centres), "--seed", seed]
        found["auto"] += finds_all(lloyd.fit(*options).centroids, centres)
        found["plusplus"] += finds_all(lloyd.fit(*options, "--init", "plusplus").centroids, centres)
    assert found["plusplus"] < found["auto"] == 3


def share_better_off_elsewhere(rows, weights, labels):
    """Of the rows whose move would lower the cost, once both means had followed."""
    members = np.eye(labels.max() + 1)[labels]
    totals, own = weights @ members, members == 1
    means = (members.T * weights) @ rows / totals[:, None]
    squares = np.square(rows[:, None] - means).sum(axis=2)
    after = totals + weights[:, None] * np.where(own, -1, 1)
    changes = squares * totals / np.maximum(after, 1e-9)
    return np.mean(np.where(own, np.inf, changes).min(axis=1) < changes[own])


@pytest.mark.parametrize("plain", [True, False], ids=["plain", "weighted-and-standardized"])
def test_small_clusters_keep_few_rows_that_are_better_off_elsewhere(lloyd, plain):
    random = np.random.default_rng(0)
    rows = random.normal(size=(600, 20)) * (1 if plain else np.logspace(-3, 3, 20)) + 50
    weights = np.ones(600) if plain else random.uniform(1, 2, 600)
    fit = [lloyd.write("rows.npy", rows), "-k", 50]
    if not plain:
        fit += ["--standardize", "--weights-file", lloyd.write("weights.npy", weights)]
        rows = rows / np.sqrt(np.cov(rows.T, aweights=weights, ddof=0).diagonal())
    unrefined, refined = lloyd.fit(*fit, "--init", "parallel"), lloyd.fit(*fit)
    assert share_better_off_elsewhere(rows, weights, unrefined.labels) > 0.15
    assert share_better_off_elsewhere(rows, weights, refined.labels) < 0.05
    assert refined.cost < 0.97 * unrefined.cost


@pytest.mark.parametrize("scale", [None, 1, 1e90], ids=["plain", "weighted", "heavy"])
def test_sparse_rows_are_not_held_by_their_own_columns(lloyd, scale):
    random = np.random.default_rng(0)
    rows = random.uniform(1, 2, (400, 900)) * (random.random((400, 900)) < 0.02)
    weights = random.uniform(1, 2, 400) * scale if scale else np.ones(400)
    fit = [lloyd.write("rows.svm", rows * (scale or 1)), "-k", 4]
    if scale:
        fit += ["--weights-file", lloyd.write("weights.npy", weights)]
    unrefined, refined = lloyd.fit(*fit, "--init", "parallel"), lloyd.fit(*fit)
    weights = weights / weights.min()
    assert share_better_off_elsewhere(rows, weights, unrefined.labels) > 0.2
    assert share_better_off_elsewhere(rows, weights, refined.labels) < 0.1
    assert refined.cost < unrefined.cost


def test_few_iterations_bound_the_workers_refinement_unless_it_is_asked_for(lloyd):
    data = lloyd.write("rows.npy", np.random.default_rng(0).random((600, 7200), np.float32))

    def breaths(*options):
        lloyd.output("fit", data, "-k", 6, *options, "--trace", "trace.jsonl")
        return sum(line["step"] == "refine" for line in lloyd.trace())

    assert breaths("--max-iter", 10) == 0
    assert 0 < breaths("--max-iter", 16) < breaths("--max-iter", 10, "--refine")


def test_few_wide_rows_are_refined_whatever_the_iterations(lloyd):
    data = lloyd.write("rows.npy", np.random.default_rng(0).random((1100, 64)))
    lloyd.output("fit", data, "-k", 6, "--max-iter", 2, "--trace", "trace.jsonl")
    assert sum(line["step"] == "refine" for line in lloyd.trace()) > 1


def test_restarts_of_a_fixed_start_need_refinement(lloyd):
    data = lloyd.write("rows.npy", blobs(2, 2, 10))
    for start in (["--start", data], ["-k", 2, "--init", "first"]):
        lloyd.assert_refused("fit", data, *start, "--restarts", 2, words=["--restarts"])
        assert lloyd.fit(data, *start, "--restarts", 2, "--refine").summary["converged"]


@pytest.mark.parametrize(("header", "chosen"), [("Day,Night\n", "Night,Day"), ("", "2,1")])
def test_our_own_centroids_start_a_fit_of_the_same_columns(lloyd, header, chosen):
    """A day of 20,000 is refused as a likely date unless it is asked for."""
    rows = "".join(f"{20_000 + 9_000 * (row % 2) + row},{row}\n" for row in range(40))
    data = [lloyd.write("cars.csv", header + rows), "--columns", chosen]
    lloyd.output("fit", *data, "-k", 2, "--centroids", "first.csv")
    lloyd.output("fit", *data, "--start", "first.csv", "--max-iter", 0, "--centroids", "again.csv")
    assert (lloyd.folder / "again.csv").read_text() == (lloyd.folder / "first.csv").read_text()
