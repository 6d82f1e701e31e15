"""--restarts and --refine."""

import pytest

from samples import blobs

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


def test_refinement_mends_a_poor_start(lloyd, poor_fit):
    assert set(lloyd.fit(*poor_fit).summary["sizes"]) != {1000 // K}
    assert set(lloyd.fit(*poor_fit, "--refine").summary["sizes"]) == {1000 // K}


def test_restarts_of_a_fixed_start_are_refused(lloyd):
    data = lloyd.write("rows.npy", blobs(2, 2, 10))
    for start in (["--start", data], ["-k", 2, "--init", "first"]):
        lloyd.assert_refused("fit", data, *start, "--restarts", 2, words=["--restarts"])
