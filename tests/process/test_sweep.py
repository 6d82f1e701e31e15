"""`lloyd sweep`: its scores beside scikit-learn's, its suggestion, and its manners."""

import json
import signal
import subprocess

import numpy as np
import pytest

from driver import BIN, environment
from hard_sets import generate
from samples import LAYOUTS, LONG_K, blobs, column, long_rows, overlapping_groups

ROWS = overlapping_groups(400, 6) * [1, 1, 30, 1, 0.1, 1]
EXACTLY = ["--tol", 0]  # so that the centroids are their rows' means


def sweep(lloyd, *arguments, **settings):
    answer = json.loads(lloyd.output("sweep", *arguments, "--json", **settings))
    del answer["seconds"]
    return answer


def scores(result):
    return [result["silhouette"], result["davies_bouldin"], result["calinski_harabasz"]]


def their_scores(sklearn, rows, labels):
    metrics = sklearn.metrics
    theirs = metrics.silhouette_score, metrics.davies_bouldin_score, metrics.calinski_harabasz_score
    return pytest.approx([score(rows, labels) for score in theirs], rel=1e-8)


@pytest.mark.parametrize("suffix", LAYOUTS.values())
@pytest.mark.parametrize("scaling", [[], ["--standardize"]])
def test_the_scores_are_scikit_learns(lloyd, sklearn, suffix, scaling):
    options = [lloyd.write(f"rows{suffix}", ROWS), *EXACTLY, *scaling]
    results = sweep(lloyd, *options, "-k", "2,5,60")["results"]
    assert [result["k"] for result in results] == [2, 5, 60]
    for result in results:
        fit = lloyd.fit(*options, "-k", result["k"])
        sizes = np.bincount(fit.labels)
        assert [result[key] for key in ("cost", "smallest", "largest")] == [
            fit.cost,
            min(sizes),
            max(sizes),
        ]
        assert scores(result) == their_scores(
            sklearn, ROWS / (ROWS.std(0) if scaling else 1), fit.labels
        )


@pytest.mark.parametrize("suffix", LAYOUTS.values())
@pytest.mark.parametrize("metric", ["cosine", "manhattan", "chebyshev"])
@pytest.mark.parametrize("scaling", [[], ["--standardize"]])
def test_the_silhouette_follows_the_metric(lloyd, sklearn, suffix, metric, scaling):
    options = [lloyd.write(f"rows{suffix}", ROWS), "-k", 4, "--metric", metric, *scaling]
    centred = ROWS - ROWS.mean(0) if suffix == ".npy" else ROWS
    seen = centred / ROWS.std(0) if scaling else ROWS
    theirs = sklearn.metrics.silhouette_score(seen, lloyd.fit(*options).labels, metric=metric)
    assert sweep(lloyd, *options)["results"][0]["silhouette"] == pytest.approx(theirs, rel=1e-8)


def test_a_cluster_of_one_row_scores_zero(lloyd, sklearn):
    rows = column(0, 1, 2, 10, 11, 13, 100)
    (result,) = sweep(lloyd, lloyd.write("rows.npy", rows), "-k", 3, *EXACTLY)["results"]
    assert scores(result) == their_scores(sklearn, rows, [0, 0, 0, 1, 1, 1, 2])


def test_a_sample_comes_close(lloyd, sklearn):
    rows = blobs(4, 3, 1500, apart=3)
    data = lloyd.write("rows.npy", rows)
    answer = sweep(lloyd, data, "-k", 4, "--silhouette-rows", 500)
    theirs = sklearn.metrics.silhouette_score(rows, lloyd.fit(data, "-k", 4).labels)
    assert answer["silhouette_rows"] == 500
    assert 0 < abs(answer["results"][0]["silhouette"] - theirs) < 0.03


def test_skipped_and_weightless_rows_do_not_count(lloyd, sklearn):
    clean = blobs(3, 2, 90)
    rows = np.vstack([[[np.nan, 1], [500, 500]], clean])
    weights = lloyd.write("weights.npy", column(1, 0, *[1] * len(clean)))
    options = [lloyd.write("rows.npy", rows), "--weights-file", weights, "--missing", "skip"]
    (result,) = sweep(lloyd, *options, "-k", 3, *EXACTLY)["results"]
    assert scores(result) == their_scores(sklearn, clean, lloyd.fit(*options, "-k", 3).labels[2:])


def test_a_weight_is_like_copies_of_the_row(lloyd, sklearn):
    rows, copies = blobs(3, 2, 300), np.arange(300) % 4 + 1
    weights = lloyd.write("weights.npy", column(*copies))
    options = [lloyd.write("rows.npy", rows), "--weights-file", weights, "-k", 3, *EXACTLY]
    (result,) = sweep(lloyd, *options)["results"]
    labels = lloyd.fit(*options).labels
    copied = np.repeat(rows, copies, 0), np.repeat(labels, copies)
    metrics = sklearn.metrics
    assert result["davies_bouldin"] == pytest.approx(metrics.davies_bouldin_score(*copied))
    assert result["calinski_harabasz"] / (len(rows) - 3) == pytest.approx(
        metrics.calinski_harabasz_score(*copied) / (copies.sum() - 3)
    )

    # Unlike a copy, a row is not its own neighbour.
    others = copies * (1 - np.eye(len(rows)))
    distances = metrics.pairwise_distances(rows)
    means = (distances * others) @ np.eye(3)[labels] / (others @ np.eye(3)[labels])
    own = means[range(len(rows)), labels]
    nearest = np.where(np.eye(3)[labels], np.inf, means).min(1)
    widths = (nearest - own) / np.maximum(nearest, own)
    assert result["silhouette"] == pytest.approx(np.average(widths, weights=copies))


@pytest.mark.parametrize(
    ("k", "columns"), [(2, 2), (3, 1), (4, 50), (5, 2), (7, 3), (9, 10), (11, 2)]
)
def test_it_suggests_the_true_k(lloyd, k, columns):
    answer = sweep(lloyd, lloyd.write("rows.npy", blobs(k, columns, 900, apart=8 + columns / 10)))
    assert [result["k"] for result in answer["results"]] == list(range(2, 13))
    assert (answer["suggested_k"], answer["doubt"]) == (k, None)


def test_it_tells_apart_near_clusters_that_are_far_from_the_rest(lloyd):
    pair = blobs(2, 2, 400)
    answer = sweep(lloyd, lloyd.write("rows.npy", np.vstack([pair, pair + 60])), "-k", "2..8")
    assert max(answer["results"], key=lambda result: result["silhouette"])["k"] == 2
    assert answer["suggested_k"] == 4


def test_it_keeps_apart_clusters_that_overlap_in_many_columns(lloyd):
    answer = sweep(lloyd, lloyd.write("rows.npy", blobs(6, 100, 900, apart=7)), "-k", "2..8")
    assert max(answer["results"], key=lambda result: result["calinski_harabasz"])["k"] == 2
    assert answer["suggested_k"] == 6


@pytest.mark.parametrize(
    ("rows", "ks", "doubt"),
    [
        (blobs(6, 10, 300), "2..5", "largest"),
        (blobs(3, 10, 300), "4..7", "smallest"),
        (blobs(1, 10, 300), "2..6", "low"),
    ],
)
def test_it_voices_its_doubts(lloyd, rows, ks, doubt):
    assert doubt in sweep(lloyd, lloyd.write("rows.npy", rows), "-k", ks)["doubt"]


@pytest.mark.parametrize("kind", ["hundred", "grid"])
def test_it_doubts_a_range_far_below_the_true_k(lloyd, kind):
    answer = sweep(lloyd, lloyd.write("rows.npy", generate(kind, 0)[0][:1000]))
    assert answer["suggested_k"] < 12
    assert "many more clusters" in answer["doubt"]


def test_one_cluster_has_only_a_cost(lloyd):
    data = lloyd.write("rows.npy", column(1, 2, 6))
    answer = sweep(lloyd, data, "-k", 1)
    assert (answer["results"][0]["cost"], scores(answer["results"][0])) == (14, [None] * 3)
    assert answer["suggested_k"] is answer["command"] is None
    assert "no k to suggest" in lloyd.output("sweep", data, "-k", 1)


def test_fewer_distinct_rows_than_k(lloyd):
    answer = sweep(lloyd, lloyd.write("rows.npy", column(*[0, 5, 20] * 4)), "-k", "1..6")
    assert [result["clusters"] for result in answer["results"]] == [1, 2, 3, 3, 3, 3]
    assert scores(answer["results"][2]) == [1, 0, None]
    assert answer["suggested_k"] == 3
    (warning,) = answer["warnings"]
    assert warning.startswith("k=4: ")


@pytest.mark.parametrize(
    ("text", "ks"), [("2..12:5", [2, 7, 12]), ("8,2,4", [2, 4, 8]), ("5,2..6:3,3", [2, 3, 5])]
)
def test_lists_of_k(lloyd, text, ks):
    results = sweep(lloyd, lloyd.write("rows.npy", ROWS), "-k", text)["results"]
    assert [result["k"] for result in results] == ks


@pytest.mark.parametrize(
    ("text", "word"),
    [
        *((text, "like 2..12") for text in ["x", "2-12", "2..", "..5", "2,", "4:2", "-3", "2.5"]),
        ("0..4", "at least 1"),
        ("2..9:0", "at least 1"),
        ("9..2", "smaller end"),
        ("1..18446744073709551615", "give a step"),
        ("2,401", "400 rows"),
    ],
)
def test_a_bad_list_is_refused(lloyd, text, word):
    data = lloyd.write("rows.npy", ROWS)
    lloyd.assert_refused("sweep", data, "-k", text, "--report", "r.html", words=["-k", word])


def test_a_bad_value_is_blamed_on_its_place(lloyd):
    data = lloyd.write("rows.npy", column(1, 2, np.inf, 4))
    lloyd.assert_refused("sweep", data, "-k", "2..3", words=["rows.npy, row 3"])


def test_the_suggested_command_repeats_the_fit(lloyd):
    name = b"-it's $(touch x) \x1b\xff.tsv".decode(errors="surrogateescape")
    lines = ["a b\tc\td", *("\t".join(map(str, row)) for row in blobs(3, 3, 90))]
    lloyd.write(name, "\n".join(lines))
    options = ["--delimiter", "\t", "--columns", "a b,d", "--standardize", "--tol", 0.25]
    options += ["--seed", 5, "--init", "random", "--memory", "1G", "--report", "r.html"]
    answer = sweep(lloyd, f"./{name}", *options, "-k", "2..4")
    assert answer["command"].isprintable()
    printed = subprocess.check_output(
        ["bash", "-c", f"{answer['command']} --json"],
        cwd=lloyd.folder,
        env=environment(PATH=str(BIN)),
        executable="/bin/bash",
    )
    fit = json.loads(printed)
    assert (fit["k"], fit["seed"]) == (answer["suggested_k"], 5)
    assert fit["cost"] == answer["results"][fit["k"] - 2]["cost"]
    assert set(lloyd.files()) == {name, "r.html"}


def test_the_table_marks_the_suggestion(lloyd):
    lloyd.write("rows.npy", blobs(3, 2, 90))
    lines = lloyd.output("sweep", "rows.npy", "-k", "1..5").splitlines()
    assert [line.split()[0] for line in lines if line.endswith("<- suggested")] == ["3"]
    assert lines[-1] == "  lloyd fit rows.npy -k 3"


@pytest.mark.parametrize("suffix", LAYOUTS.values())
def test_the_same_bytes_anywhere(lloyd, cluster, suffix):
    data = cluster.add("rows", overlapping_groups(3001, 13), suffix=suffix)

    def run(*arguments, **settings):
        options = ["-k", "2..8:3", "--standardize", "--silhouette-rows", 300, "--report", "r.html"]
        answer = sweep(lloyd, *arguments, *options, **settings)
        page = (lloyd.folder / "r.html").read_text()
        return answer | {"command": None}, page[page.index("</h1>") :]

    embedded = run(data, "--threads", 1, LLOYD_KERNEL="portable")
    assert run(data, "--workers", 3, "--threads", 2) == embedded
    assert run(data, *cluster.option) == embedded
    assert run("@rows", *cluster.option) == embedded


def test_it_outlasts_a_restart_of_the_master(lloyd, daemons, gate):
    arguments = ["sweep", lloyd.write("rows.npy", ROWS), "-k", "2..4", "--init", "random"]
    gate.expect("measure", "step1_local", "lloyd_pass")  # in the second job
    client = lloyd.start(*arguments, "--report", "r.html", *daemons.option)
    with gate.held():
        daemons.stop_master(signal.SIGKILL)
    daemons.start_master()
    assert client.status() == 0, client.log
    assert (lloyd.folder / "r.html").read_text() == lloyd.output(*arguments, "--report", "-")


def start_long_sweep(lloyd, *options):
    data = lloyd.write("long.npy", long_rows())
    options = ["-k", f"2,{LONG_K},{LONG_K + 1}", "--init", "plusplus", "--max-iter", 1, *options]
    client = lloyd.start("sweep", data, *options, "--report", "r.html", terminal=True)
    client.wait_for(f"k={LONG_K} .*/{LONG_K}")
    return client


def test_ctrl_c_leaves_no_file(lloyd):
    client = start_long_sweep(lloyd)
    assert client.status(signal.SIGINT) == -signal.SIGINT, client.log
    assert list(lloyd.files()) == ["long.npy"]


def test_one_upload_serves_every_job_and_ctrl_c_ends_them(lloyd, cluster):
    client = start_long_sweep(lloyd, *cluster.option)
    held = [worker["bytes"] for worker in cluster.ask("status")["workers"]]
    assert 1 <= sum(held) / long_rows().nbytes < 2.1  # one or two replicas
    assert client.status(signal.SIGINT) == -signal.SIGINT, client.log
    cluster.wait_for_job(2, "cancelled")
    assert [job["state"] for job in cluster.ask("job", "list")["jobs"]] == ["done", "cancelled"]
    cluster.wait_for_no_shards()


def test_it_says_when_one_column_decides_alone(lloyd):
    lines = "".join(f"{20 + i * 7 % 50},{1000 * (i * 13 % 90)}\n" for i in range(200))
    path = lloyd.write("rows.csv", "age,income\n" + lines)
    assert "mainly in income" in lloyd.output("sweep", path, "-k", "2..5")
    assert "mainly in" not in lloyd.output("sweep", path, "-k", "2..5", "--standardize")
