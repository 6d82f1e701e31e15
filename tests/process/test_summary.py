"""The readable summary's table of clusters."""

import re

import numpy as np
import pytest

from samples import LAYOUTS, blobs, overlapping_groups

PAIRS = "age,income,shoe\n20,1000,40\n22,1000,40\n60,3000,40\n60,3006,40\n60,3003,40\n"


def clusters(text):
    """Each listed cluster's rows, share, spread, and {column: (value, difference)}."""
    table = re.findall(r"^ +(\d+) +(\d+) +(\S+%) +(\S+)  (.*(?:\n {30}.*)*)", text, re.M)
    return {
        int(number): (int(rows), share, float(spread), traits(rest))
        for number, rows, share, spread, rest in table
    }


def traits(text):
    found = re.findall(r"(\S.*?) = (\S+) \((\S+)\)", text)
    return {name: (float(value), float(change)) for name, value, change in found}


def test_size_share_spread_and_columns(lloyd):
    text = lloyd.output("fit", lloyd.write("rows.csv", PAIRS), "-k", 2)
    assert sorted(clusters(text).values()) == [
        (2, "40.0%", 1, {"income": (1000, -1202), "age": (21, -23.4), "shoe": (40, 0)}),
        (3, "60.0%", 2, {"income": (3003, 801), "age": (60, 15.6), "shoe": (40, 0)}),
    ]
    assert re.search("mainly in income.*--standardize", text)


@pytest.mark.parametrize("suffix", LAYOUTS.values())
def test_standardised_columns_are_ranked_fairly_and_shown_in_their_units(lloyd, suffix):
    rows = np.random.default_rng(0).normal(5, 1, (400, 6)) * [1e4, 1, 1, 1, 1, 1]
    rows[:, 1:3] = np.where(np.arange(400)[:, None] < 100, [0.003, 7], [0.001, 9])
    text = lloyd.output("fit", lloyd.write(f"rows{suffix}", rows), "-k", 2, "--standardize")
    rows, share, _, apart = min(clusters(text).values())
    assert (rows, share) == (100, "25.0%")
    assert apart == {"column 2": (0.003, 0.0015), "column 3": (7, -1.5)}
    assert "--standardize" not in text


def test_shares_and_spreads_are_weighted(lloyd):
    data = lloyd.write("rows.csv", "x,w\n0,3\n4,1\n100,12\n101,0\n")
    text = lloyd.output("fit", data, "-k", 2, "--weights", "w")
    assert sorted(clusters(text).values()) == [
        (2, "25.0%", 1.5, {"x": (1, -74.2)}),
        (2, "75.0%", 0, {"x": (100, 24.8)}),
    ]
    assert re.search("rows +weight +spread", text)


def test_a_small_difference_in_a_large_value_shows(lloyd):
    data = lloyd.write("rows.csv", "latitude\n48.85011\n48.85011\n48.85033\n48.85033\n")
    listed = clusters(lloyd.output("fit", data, "-k", 2)).values()
    assert {cluster[3]["latitude"][0] for cluster in listed} == {48.85011, 48.85033}


def test_the_words_of_sparse_documents(lloyd):
    topics = [(7, 19_000), (11, 25_000)]
    lines = [f"0 3:1 {topics[i % 2][0]}:2 {100 + i}:0.1 {topics[i % 2][1]}:3\n" for i in range(200)]
    text = lloyd.output("fit", lloyd.write("rows.svm", "".join(lines)), "-k", 2, "--metric=cosine")
    above = [
        {name for name, (_, change) in cluster[3].items() if change > 0}
        for cluster in clusters(text).values()
    ]
    assert sorted(above, key=sorted) == [
        {"column 11", "column 25000"},
        {"column 7", "column 19000"},
    ]
    assert len(text.splitlines()) < 20


def test_it_is_short_for_any_k(lloyd):
    data = lloyd.write("rows.npy", overlapping_groups(12_000, 8))
    text = lloyd.output("fit", data, "-k", 10_000, "--init", "random", "--max-iter", 1)
    sizes = [cluster[0] for cluster in clusters(text).values()]
    assert len(sizes) == 16
    assert sizes == sorted(sizes, reverse=True)
    assert len(text.splitlines()) < 30
    assert max(map(len, text.splitlines())) <= 100


def test_a_job_is_explained_after_the_fact(lloyd, cluster):
    data = cluster.add("rows", blobs(3, 5, 300))
    later = lloyd.output("job", "wait", cluster.submit("@rows", "-k", 3), *cluster.option)
    assert len(clusters(later)) == 3
    assert clusters(later) == clusters(lloyd.output("fit", data, "-k", 3))
