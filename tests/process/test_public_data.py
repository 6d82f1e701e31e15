"""Published answers on public data, which is not in the repository."""

import gzip
import statistics
from pathlib import Path

import numpy as np
import pytest

FASHION = Path("/usr/share/datasets/fashion-mnist")
IDX_HEADER_BYTES = 16

# Bahmani et al., "Scalable K-Means++", table 2: the median final cost of 11 runs. Their
# l = k/2 and r = 5 are our defaults.
SPAMBASE_COSTS = {
    ("plusplus", 20): 233e5,
    ("plusplus", 50): 68e5,
    ("plusplus", 100): 24e5,
    ("parallel", 20): 241e5,
    ("parallel", 50): 65e5,
    ("parallel", 100): 23e5,
}


def test_onedals_gold_set(lloyd, public_data):
    gold = public_data / "onedal/gold"
    fit = lloyd.fit(gold / "data.csv", "--start", gold / "initial_centroids.csv", "--tol", 0)
    their_numbers = np.array([2, 0, 1])
    centroids = np.loadtxt(gold / "expected_centroids.csv", delimiter=",")
    np.testing.assert_allclose(fit.centroids, centroids[their_numbers], rtol=0, atol=1e-7)
    assert their_numbers[fit.labels].tolist() == np.loadtxt(gold / "expected_labels.csv").tolist()
    assert fit.cost == pytest.approx(float((gold / "expected_objective.txt").read_text()), rel=1e-9)


def test_onedals_four_blocks_give_its_test_labels(lloyd, public_data):
    onedal = public_data / "onedal"
    blocks = [onedal / f"distributed/kmeans_dense_{number}.csv" for number in (1, 2, 3, 4)]
    start = onedal / "kmeans_dense_train_centroids.csv"
    trained = lloyd.fit(*blocks, "--start", start, "--max-iter", 5, "--tol", 0, "--workers", 4)
    model = lloyd.write("trained.npy", trained.centroids)
    tested = lloyd.fit(onedal / "kmeans_dense_test_data.csv", "--start", model, "--max-iter", 0)
    assert tested.labels.tolist() == np.loadtxt(onedal / "kmeans_dense_test_label.csv").tolist()


@pytest.mark.heavy
@pytest.mark.parametrize(("init", "k"), SPAMBASE_COSTS)
def test_spambase_costs_match_the_paper(lloyd, public_data, init, k):
    arguments = [public_data / "uci/spambase.data", "-k", k, "--init", init, "--tol", 0]
    costs = [lloyd.fit(*arguments, "--seed", seed).cost for seed in range(11)]
    assert statistics.median(costs) - statistics.stdev(costs) <= SPAMBASE_COSTS[init, k], costs


@pytest.mark.heavy
@pytest.mark.skipif(not FASHION.exists(), reason="Debian's dataset-fashion-mnist is not installed")
def test_daemons_cluster_fashion_mnist_to_the_embedded_bytes(lloyd, cluster):
    files = [FASHION / f"{part}-images-idx3-ubyte.gz" for part in ("train", "t10k")]
    octets = b"".join(gzip.decompress(file.read_bytes())[IDX_HEADER_BYTES:] for file in files)
    images = np.frombuffer(octets, np.uint8).reshape(70_000, 784) / np.float32(255)
    arguments = [lloyd.write("fashion.npy", images), "-k", 256, "--max-iter", 4]
    assert lloyd.fit(*arguments, *cluster.option).bytes() == lloyd.fit(*arguments).bytes()
