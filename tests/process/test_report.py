"""--report: what the page shows, and that it is an output like the others."""

import json
import re

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from browser import text_of, visit
from samples import LAYOUTS, blobs, column, overlapping_groups

SECTIONS = ["projection", "clusters", "centres", "sizes", "convergence"]
NAMES = [
    "<script>document.body.remove()</script>",
    "'><img src=x.png onerror=alert(1)>",
    '" onmouseover="alert(1)',
    "</title></style></svg>&lt;<!--",
    "größe 顧客 %s%n",
]


def report(lloyd, *arguments):
    lloyd.output(*arguments, "--report", "report.html")
    return (lloyd.folder / "report.html").read_text()


def table_in(root, section):
    rows = root.findall(f".//section[@id='{section}']//tr")
    return [[text_of(cell) for cell in row] for row in rows]


def dots_in(page):
    """Their places, and their colours."""
    dots = re.findall(r'<circle cx=(\S+) cy=(\S+) r=\d+ fill="(.*?)"', page)
    return np.array([dot[:2] for dot in dots], float), np.array([dot[2] for dot in dots])


def test_a_fit_in_the_browser(lloyd):
    data = lloyd.write("rows.npy", blobs(3, 4, 600))
    fit = lloyd.fit(data, "-k", 3, "--report", "report.html")
    root, pixels = visit(lloyd.folder / "report.html")
    assert [section.get("id") for section in root.iter("section")] == SECTIONS
    assert text_of(root.find(".//h1")) == "Clusters of rows.npy"

    sizes = {int(row[0]): int(row[1]) for row in table_in(root, "clusters")[1:]}
    assert sizes == dict(enumerate(fit.summary["sizes"]))
    heading, *centres, _ = table_in(root, "centres")
    order = [int(name.split()[1]) - 1 for name in heading[1:]]
    for number, *values in centres:
        assert list(map(float, values)) == pytest.approx(
            fit.centroids[int(number), order], abs=0.01
        )
    knots = root.findall(".//section[@id='convergence']//circle")
    assert len(knots) == fit.summary["iterations"]

    colours = [dot.get("fill") for dot in root.find(".//g[@class='dots']")]
    assert len(set(colours)) == len(set(zip(colours, fit.labels, strict=True))) == 3
    for colour in set(colours):
        on_white = 0.7 * np.array([*bytes.fromhex(colour[1:])]) + 0.3 * 255
        assert (np.abs(pixels[200:700] - on_white).max(2) < 3).sum() > 500


def test_a_sweep_in_the_browser(lloyd):
    data = lloyd.write("rows.npy", blobs(4, 3, 300))
    printed = lloyd.output("sweep", data, "-k", "1..6", "--json", "--report", "report.html")
    root, _ = visit(lloyd.folder / "report.html")
    curves = root.findall(".//section[@class='curve']")
    assert [len(curve.findall(".//circle")) for curve in curves] == [6, 5, 5, 5]
    costs = [float(row[1]) for row in table_in(root, "scores")[1:]]
    assert costs == pytest.approx([k["cost"] for k in json.loads(printed)["results"]], 1e-3)
    assert text_of(root.find(".//tr[@class='chosen']/th")) == "4"
    assert len(table_in(root, "clusters")) == 1 + 4


def test_names_stay_text(lloyd):
    quoted = ['"' + name.replace('"', '""') + '"' for name in NAMES]
    rows = blobs(3, len(NAMES), 60) * [1e4, 1, 1, 1, 1]  # so that a remark names the first
    lines = [",".join(quoted), *(",".join(map(str, row)) for row in rows)]
    name = b"<img src=x.png>\x1b\xff.csv".decode(errors="surrogateescape")
    report(lloyd, "fit", lloyd.write(name, "\n".join(lines)), "-k", 3)
    root, _ = visit(lloyd.folder / "report.html")
    assert sorted(table_in(root, "centres")[0][1:]) == sorted(NAMES)
    assert {name.get("title") for name in root.findall(".//bdi[@title]")} == set(NAMES)
    assert NAMES[0] in text_of(root.find(".//p[@class='note']"))
    assert text_of(root.find(".//title")) == "Clusters of <img src=x.png>??.csv"
    for element in root.iter():
        assert element.tag not in {"script", "img"}
        assert not {"src", "href", "onerror", "onmouseover"} & set(element.attrib)


@pytest.mark.parametrize("suffix", LAYOUTS.values())
@pytest.mark.parametrize("options", [[], ["--standardize"], ["--metric", "cosine"]])
def test_the_map_keeps_clusters_apart(lloyd, suffix, options):
    rows = blobs(3, 30, 300, apart=30)
    page = report(lloyd, "fit", lloyd.write(f"rows{suffix}", rows), "-k", 3, *options)
    places, colours = dots_in(page)
    nearest = np.argsort(cdist(places, places))[:, 1]
    assert len(places) == 300
    assert np.array_equal(colours[nearest], colours)


def test_the_map_shows_what_parts_the_clusters_and_not_what_varies_most(lloyd):
    rows = np.random.default_rng(0).normal(size=(600, 4)) * [3, 3, 0.05, 3]
    rows[::2, 2] += 4
    start = lloyd.write("start.npy", np.array([[0, 0, 4.0, 0], [0, 0, 0, 0]]))
    page = report(lloyd, "fit", lloyd.write("rows.npy", rows), "--start", start, "--max-iter", 0)
    across = dots_in(page)[0][:, 0]
    assert across[::2].min() > across[1::2].max() + 500


@pytest.mark.parametrize(
    ("rows", "k"),
    [
        (column(7), 1),
        (column(0, 1, 5, 6), 2),
        (np.ones((5, 3)), 2),
        (column(1, 2, 8, 9) * [1, 2, 3], 2),
        (blobs(1, 5, 50), 1),
        (blobs(2, 5, 50) * 1e140, 2),
        (blobs(2, 5, 50) * 1e-140, 2),
        (blobs(2, 2, 50) + 1e15, 2),
        (np.array([[0, 0], [1, 6e-323], [9, 0]]), 2),
        (overlapping_groups(2500, 4), 2000),
    ],
    ids=[
        "one row",
        "one column",
        "equal",
        "a line",
        "k=1",
        "huge",
        "tiny",
        "far",
        "denormal",
        "k=2000",
    ],
)
def test_awkward_data_gives_a_sound_page(lloyd, rows, k):
    data = lloyd.write("rows.npy", rows)
    for command in ("fit", "sweep"):
        page = report(lloyd, command, data, "-k", k, "--init", "random")
        places, _ = dots_in(page)
        assert len(places) == len(rows)
        assert np.all((places >= 0) & (places <= [1040, 480]))
        assert (np.ptp(places[:, 0]) > 500) == (np.ptp(rows, axis=0).max() > 0)
        assert not re.search(r"\b(nan|inf)\b", page)
        assert len(page) < 400_000


def test_sparse_rows_may_be_empty(lloyd):
    for text in ("0\n0\n0\n0 3:1\n0 3:1 9:2\n", "0 5:0\n0\n0\n"):
        page = report(lloyd, "sweep", lloyd.write("rows.svm", text), "-k", "1..3")
        assert len(dots_in(page)[0]) == text.count("\n")
        assert not re.search(r"\b(nan|inf)\b", page)


def test_an_outlier_does_not_squash_the_map(lloyd):
    rows = np.vstack([blobs(2, 2, 300), [[1e6, 0]]])
    page = report(lloyd, "fit", lloyd.write("rows.npy", rows), "-k", 3)
    assert np.ptp(dots_in(page)[0][:-1, 0]) > 200
    assert "at the edge: 1." in page


def test_it_is_an_output_like_the_others(lloyd):
    data = lloyd.write("rows.npy", column(1, 2, np.nan))
    lloyd.write("old.html", "kept")
    for command in ("fit", "sweep"):
        refused = {
            ("--report", "no/such.html"): "--report.*no/such",
            ("--report", data): "overwrite an input",
            ("--report", "-", "--json"): "standard output",
            ("--report", "old.html"): "row 3",
        }
        for options, word in refused.items():
            lloyd.assert_refused(command, data, "-k", 2, *options, words=[word])
        good = [command, data, "-k", 2, "--missing", "skip"]
        assert lloyd.output(*good, "--report", "-") == report(lloyd, *good)
        lloyd.assert_refused(*good, "--report", "/dev/full", words=["space"], status=1)


def test_job_wait_gives_the_same_page(lloyd, cluster):
    data = lloyd.write("rows.npy", overlapping_groups(4000, 6))
    job = cluster.submit(data, "-k", 5)
    cluster.wait_for_job(job, "done")
    later = report(lloyd, "job", "wait", job, *cluster.option)
    assert later.split("</h1>")[1] == report(lloyd, "fit", data, "-k", 5).split("</h1>")[1]


def test_a_job_that_kept_no_sample_shows_its_centres(lloyd, cluster):
    job = cluster.ask("fit", lloyd.write("rows.npy", blobs(4, 3, 100)), "-k", 4)["job"]
    page = report(lloyd, "job", "wait", job, *cluster.option)
    assert len(dots_in(page)[0]) == 4
    assert "no sample" in page
