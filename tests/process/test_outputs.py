"""What a successful fit writes."""

import numpy as np
import pytest

from samples import overlapping_groups

ROWS = overlapping_groups(300, 4)


@pytest.fixture
def arguments(lloyd):
    return [lloyd.write("rows.npy", ROWS), "-k", 3, "--seed", 8]


def test_the_summary_describes_the_arrays(lloyd, arguments):
    fit = lloyd.fit(*arguments)
    assert (fit.centroids.dtype, fit.centroids.shape) == (np.float64, (3, 4))
    assert (fit.labels.dtype, fit.labels.shape) == (np.int32, (300,))
    sizes = np.bincount(fit.labels).tolist()
    expected = {"rows": 300, "columns": 4, "k": 3, "seed": 8, "sizes": sizes, "warnings": []}
    assert {name: fit.summary[name] for name in expected} == expected
    assert fit.summary["seconds"].keys() >= {"load", "init", "lloyd", "total"}


def test_csv_labels_carry_each_rows_distance(lloyd, arguments):
    fit = lloyd.fit(*arguments)
    assert lloyd.run("fit", *arguments, "--labels", "labels.csv").returncode == 0
    table = np.genfromtxt(lloyd.folder / "labels.csv", delimiter=",", names=True)
    assert table["cluster"].tolist() == fit.labels.tolist()
    distances = np.linalg.norm(ROWS - fit.centroids[fit.labels], axis=1)
    np.testing.assert_allclose(table["distance"], distances, rtol=1e-5)


def test_csv_centroids_round_trip_exactly(lloyd, arguments):
    fit = lloyd.fit(*arguments)
    assert lloyd.run("fit", *arguments, "--centroids", "centroids.csv").returncode == 0
    assert lloyd.fit("rows.npy", "--start", "centroids.csv", "--max-iter", 0).bytes() == fit.bytes()


def test_an_output_does_not_become_a_part_of_the_input(lloyd):
    (lloyd.folder / "parts").mkdir()
    lloyd.write("parts/1.npy", ROWS)
    fit = ["fit", "parts", "-k", 3, "--centroids"]
    lloyd.assert_refused(*fit, "parts/centroids.npy", words=["read as data"])
    lloyd.output(*fit, "parts/_centroids.npy")
    assert lloyd.fit("parts", "-k", 3).summary["rows"] == len(ROWS)
