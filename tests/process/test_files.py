"""Every kind of file gives the right rows, and the same ones by every way in."""

import gzip
import json
import subprocess

import numpy as np
import pytest
import scipy.sparse

import saved
from driver import HANG_SECONDS, command, environment, libsvm_line

# Small whole numbers, which every type holds. No two rows are equal, and no column is all zeros.
ROWS = np.random.default_rng(5).integers(0, 3, (24, 5)) * np.arange(1.0, 25)[:, None]
ROWS[:, 2] = np.arange(100, 124)
TEXT = saved.csv(ROWS)
LIBSVM = "".join(map(libsvm_line, ROWS)).encode()
HALVES = scipy.sparse.coo_matrix(ROWS / 2)
REPEATS = scipy.sparse.coo_matrix(
    (np.tile(HALVES.data, 2), (np.tile(HALVES.row, 2), np.tile(HALVES.col, 2)))
)
FRAMED = np.column_stack([ROWS[:, ::-1], np.arange(24)])

# The name, the content, how the rows are kept, and options.
FILES = [
    ("a.csv", b"\xef\xbb\xbfa;b;c;d;e\r\n" + saved.csv(ROWS, ";").replace(b".", b","), "double"),
    ("utf16.csv", ("ä,b,c,d,e\n" + TEXT.decode()).encode("utf-16"), "double", "--encoding=utf-16"),
    ("float.csv", TEXT, "float", "--precision=float"),
    *[(f"a.csv.{suffix}", pack(TEXT), "double") for suffix, pack in saved.PACKERS.items()],
    *[
        (f"two.{suffix}", pack(TEXT[:99]) + pack(TEXT[99:]), "double")
        for suffix, pack in saved.PACKERS.items()
    ],
    ("a.zip", saved.zipped(**{"é/": "", "é/a.csv": TEXT, "__MACOSX/._a.csv": "x"}), "double"),
    ("half.npy", saved.npy(ROWS.astype("f2")), "half"),
    ("big-half.npy", saved.npy(ROWS.astype(">f2")), "half"),
    ("bytes.npy", saved.npy(np.asfortranarray(ROWS, "u1")), "byte"),
    ("signed.npy", saved.npy(ROWS.astype("i1")), "byte"),
    ("columns.npy.gz", gzip.compress(saved.npy(np.asfortranarray(ROWS, ">i4"))), "double"),
    ("chosen.npy", saved.npy(FRAMED.astype("f4")), "float", "--columns=5,4,3,2,1"),
    ("a.fvecs", saved.vecs(ROWS, "f4"), "float"),
    ("a.bvecs.gz", gzip.compress(saved.vecs(ROWS, "u1")), "byte"),
    ("more.bvecs", saved.vecs(np.hstack([ROWS, ROWS]), "u1"), "byte", "--exclude=6-10"),
    ("a.svm.xz", saved.PACKERS["xz"](LIBSVM), "double"),
    ("csr.npz", saved.npz(ROWS.astype("f4")), "float"),
    ("csc.npz", saved.npz(ROWS.astype("u1"), "csc", compressed=False), "float"),
    ("coo.npz", saved.npz(REPEATS, "coo"), "double"),
    ("csr.txt", saved.onedal(ROWS), "double", "--format=onedal-csr"),
]

REFUSALS = [
    ("a.csv", TEXT.decode().encode("utf-16"), ["UTF-16", "--encoding"]),
    ("a.csv", b"a\n1\n\xff\n", ["byte 5", "utf-8"], "--encoding=utf-8"),
    ("a.csv", TEXT, ["klingon"], "--encoding=klingon"),
    ("a.csv", saved.onedal(ROWS), ["line 2", "--format onedal-csr"]),
    ("a.csv", b"1,3\n1,2\n5\n", ["2 indices, but 1 values"], "--format=onedal-csr"),
    ("a.csv", b"1,3\n2,2\n5,6\n", ["row 1", "twice"], "--format=onedal-csr"),
    ("a.zip", saved.zipped(a=TEXT, b=TEXT), ["several files"]),
    ("a.xlsx", saved.zipped(**{"[Content_Types].xml": "<a/>"}), ["workbook", "CSV"]),
    ("a.parquet", b"PAR1" + bytes(64), ["Parquet", "Python client"]),
    ("a.npz", saved.npz(ROWS, "dia"), ["tocsr"]),
    ("a.fvecs", saved.vecs(ROWS[:1], "f4") + saved.vecs(ROWS[:2, :2], "f4"), ["row 2", "2 values"]),
    ("a.npy", saved.npy(ROWS), ["no ids"], "--id=1"),
    ("a.npy", saved.npy(-ROWS), ["row 1", "column 3", "weight"], "--weights=3"),
]


def read_back(lloyd, *arguments):
    """With a cluster for each row, the centroids are the rows."""
    return lloyd.fit(*arguments, "-k", len(ROWS), "--init", "first", "--max-iter", 0).centroids


@pytest.fixture
def shared(daemons):
    """Two workers that may read the test's folder."""
    daemons.start(workers=["--allow-path", daemons.workspace.folder])
    return daemons


def test_every_kind_by_every_way(shared):
    lloyd = shared.workspace
    for number, (name, content, precision, *options) in enumerate(FILES):
        lloyd.write(name, content)
        assert np.array_equal(read_back(lloyd, name, *options), ROWS), name
        for way in ("add", "attach"):
            dataset = f"{way}{number}"
            assert shared.ask("dataset", way, dataset, name, *options)["precision"] == precision
            assert np.array_equal(read_back(lloyd, f"@{dataset}", *shared.option), ROWS), name


def test_every_refusal_by_every_way(shared):
    for name, content, words, *options in REFUSALS:
        shared.workspace.write(name, content)
        shared.workspace.assert_refused("fit", name, "-k", 1, *options, words=[name, *words])
        for way in ("add", "attach"):
            shared.assert_refuses("dataset", way, "rows", name, *options, words=[name, *words])


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (gzip.compress(TEXT), []),
        (saved.npy(np.asfortranarray(ROWS)), []),
        (saved.npz(ROWS), []),
        (saved.vecs(ROWS, "f4"), ["--format", "fvecs"]),
    ],
    ids=["gzip", "npy", "npz", "fvecs"],
)
def test_a_pipe(content, options):
    words = command("lloyd", "fit", "-", "-k", 1, "--json", *options)
    done = subprocess.run(
        words, input=content, env=environment(), capture_output=True, timeout=HANG_SECONDS
    )
    assert json.loads(done.stdout)["cost"] == pytest.approx(len(ROWS) * ROWS.var(axis=0).sum())


@pytest.mark.parametrize("name", ["a.csv.gz", "a.csv.bz2", "a.csv.xz", "a.csv.zst", "csr.npz"])
def test_a_compressed_part_that_is_cut_off(lloyd, name):
    content = next(file[1] for file in FILES if file[0] == name)
    lloyd.write(f"whole-{name}", content)
    # A zip archive ends with a list of its members, which is not needed.
    end = content.index(b"PK\1\2") if name.endswith("npz") else len(content)
    for size in (0, 1, 3, 9, 20, end // 2, end - 5, end - 1):
        lloyd.write(name, content[:size])
        lloyd.assert_refused("fit", f"whole-{name}", name, "-k", 1, words=[f" {name}"])


def large_matrix():
    """Each row has its entries out of order, and some twice."""
    random = np.random.default_rng(3)
    entries = (random.integers(1, 9, 300_000).astype("f4"), random.integers(0, 60, 300_000, "i4"))
    return scipy.sparse.csr_matrix((*entries, np.arange(0, 300_001, 10)))


def outcome(lloyd, *arguments):
    fit = lloyd.fit(*arguments, "-k", 3, "--init", "first", "--max-iter", 1, "--threads", 3)
    return fit.labels.tolist(), fit.centroids.tolist()


@pytest.mark.parametrize(("layout", "compressed"), [("csr", False), ("csr", True), ("coo", True)])
def test_a_matrix_whose_members_are_read_side_by_side(lloyd, layout, compressed):
    content = saved.npz(large_matrix(), layout, compressed=compressed)
    small = lloyd.write("small.npz", saved.npz(np.ones((2, 60), "f4")))
    rows = np.vstack([np.ones((2, 60)), large_matrix().toarray(), np.ones((2, 60))])
    text = lloyd.write("a.csr", saved.onedal(rows))
    wanted = outcome(lloyd, text, "--format", "onedal-csr")
    assert outcome(lloyd, small, lloyd.write("a.npz", content), small) == wanted
    for place in (len(content) // 4, len(content) * 3 // 4):
        lloyd.write("a.npz", content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])
        lloyd.assert_refused("fit", "a.npz", "-k", 1, words=["a.npz"])
        lloyd.write("a.npz", content[:place])
        lloyd.assert_refused("fit", "a.npz", "-k", 1, words=["a.npz", "cut off"])


@pytest.mark.parametrize("batch", ["1M", "3M", "1G"])
def test_large_matrices_are_labelled_whole_or_in_slices(lloyd, batch):
    small = lloyd.write("small.npz", saved.npz(np.ones((2, 60), "f4")))
    large = lloyd.write("large.npz", saved.npz(large_matrix()))
    paths = [small, large, small, large, large]
    fit = lloyd.fit(*paths, "-k", 3, "--init", "random", "--max-iter", 1, "--model", "m")
    lloyd.output("predict", "m", *paths, "--batch", batch, "--labels", "again.npy")
    assert np.array_equal(np.load(lloyd.folder / "again.npy"), fit.labels)


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "f8", ">f4"])
def test_arrays_of_many_blocks(lloyd, dtype):
    rows = np.random.default_rng(4).integers(0, 200, (9001, 301), "u1").astype(dtype)
    wanted = outcome(lloyd, lloyd.write("rows.npy", rows.astype("f4")))
    assert outcome(lloyd, lloyd.write("columns.npy", saved.npy(np.asfortranarray(rows)))) == wanted
    if suffix := {"u1": "bvecs", "f4": "fvecs"}.get(dtype):
        assert outcome(lloyd, lloyd.write(f"a.{suffix}", saved.vecs(rows, dtype))) == wanted


def test_compressed_text_of_many_windows(lloyd):
    """The next is unpacked while one is parsed, and some end within quotes."""
    count, note = 40_000, "a line\n" * 40
    text = "n,note\n" + "".join(f'{2 * row},"{note}"\n' for row in range(count))
    packed = gzip.compress(text.encode(), compresslevel=1)
    options = ["-k", 1, "--threads", 2]
    assert lloyd.fit(lloyd.write("a", packed), *options).centroids.tolist() == [[count - 1]]
    lloyd.assert_refused("fit", lloyd.write("b", packed[:-99]), *options, words=["cut off"])


def test_damage_that_only_a_checksum_shows(lloyd):
    stored = gzip.compress(TEXT, compresslevel=0)
    lloyd.write("a.gz", stored.replace(b"100.0", b"900.0"))
    lloyd.assert_refused("fit", "a.gz", "-k", 1, words=["a.gz", "damaged"])


@pytest.mark.parametrize("suffix", saved.PACKERS)
def test_a_later_stream_with_a_damaged_start(lloyd, suffix):
    stream = saved.PACKERS[suffix](TEXT)
    data = lloyd.write(f"a.{suffix}", stream + b"?" + stream[1:])
    lloyd.assert_refused("fit", data, "-k", 1, words=[data.name, "damaged"])


def labels_by_every_way(cluster, parts, *options):
    """Gives the one outcome: the summary's columns, the centroid and the CSV labels."""
    for name, text in parts.items():
        cluster.workspace.write(f"parts/{name}", text)
    sources = [["parts", *options]]
    for way in ("add", "attach"):
        cluster.ask("dataset", way, way, "parts", *options)
        sources.append([f"@{way}", *cluster.option])
    outcomes = []
    for source in sources:
        outputs = ["--json", "--labels", "labels.csv", "--centroids", "centroids.npy"]
        summary = json.loads(cluster.workspace.output("fit", *source, "-k", 1, *outputs))
        left_out = {column["name"]: column["reason"] for column in summary["left_out"]}
        centroid = np.load(cluster.workspace.folder / "centroids.npy")[0].tolist()
        labels = (cluster.workspace.folder / "labels.csv").read_text()
        outcomes.append((summary["column_names"], left_out, centroid, labels))
    assert outcomes[0] == outcomes[1] == outcomes[2]
    return outcomes[0]


def test_parts_have_one_schema(shared):
    """Alone, the first would lose y, the second would keep the note, and the third has no names."""
    parts = {
        "1.csv": "code,x,y,note,w\n" + "007,1,,fine,1\n" * 30,
        "2.csv": "W;NOTE;Y;X;CODE\n3;5;2,5;2;008\n",
        "3.csv": "009,6,6.5,poor,1\n010,9,9,poor,\n",
        "4.csv": "",
    }
    options = ["--id", "code", "--weights", "w", "--missing", "skip"]
    names, left_out, centroid, labels = labels_by_every_way(shared, parts, *options)
    assert (names, centroid) == (["x", "y"], [3, 3.5])
    assert left_out == {"code": "identifier", "note": "text", "w": "weights"}
    rows = [line.split(",")[:2] for line in labels.splitlines()]
    assert rows[0] == ["code", "cluster"]
    assert rows[1:] == [["007", "-1"]] * 30 + [["008", "0"], ["009", "0"], ["010", "-1"]]


def test_parts_have_one_index_base_and_one_weights_file(shared):
    weights = shared.workspace.write("weights.npy", np.array([1, 0, 3], "f4"))
    parts = {"1.svm": "0 1:4 3:4\n0 1:9\n", "2.svm": "0 0:8\n"}
    centroid = labels_by_every_way(shared, parts, "--weights-file", weights.name)[2]
    assert centroid == [6, 1, 0, 1]


def test_parts_have_one_type(shared):
    parts = {"1.npy": np.array([[255]], "u1"), "2.npy": np.array([[-0.5]], "f2")}
    assert labels_by_every_way(shared, parts)[2] == [127.25]


@pytest.mark.parametrize("place", [0, 2, 4])
def test_a_part_that_failed_to_download(shared, place):
    for number in (1, 3):
        shared.workspace.write(f"parts/{number}.csv", "x,y\n1,2\n")
    shared.workspace.write(f"parts/{place}.csv", "Access denied\n")
    words = [f"{place}.csv", "not the header"]
    shared.workspace.assert_refused("fit", "parts", "-k", 1, words=words)
    for way in ("add", "attach"):
        shared.assert_refuses("dataset", way, "rows", "parts", words=words)


def test_dates_are_left_out_however_they_are_written(shared):
    parts = {"1.csv": "date,x\n45123,1\n", "2.csv": "x,date\n3,2023-07-17\n"}
    assert labels_by_every_way(shared, parts)[:3] == (["x"], {"date": "date"}, [2])


def test_an_export_needs_no_editing(shared):
    parts = {"1.csv": 'id,x,y\r\n07,"$1,000.50",5%\r\n08,$0.50,7%\r\nTotal,"$1,001.00",\r\n'}
    outcome = labels_by_every_way(shared, parts, "--formatted", "--totals", "skip")
    assert outcome[2] == [500.5, 6]
    assert [line[:2] for line in outcome[3].splitlines()] == ["id", "07", "08"]


def test_a_model_remembers_that_points_separate_thousands(shared):
    lloyd = shared.workspace
    lloyd.write("old.tsv", "x\ty\n950\t1\n25.310\t2\n")
    lloyd.write("new.tsv", "x\ty\n25.311\t1\n")
    reading = ["old.tsv", "--formatted", "--decimal", "comma"]
    shared.ask("dataset", "attach", "old", *reading)
    for source in (reading, ["@old", *shared.option]):
        lloyd.output("fit", *source, "-k", 2, "--init", "first", "--model", "m")
        assert json.loads(lloyd.output("predict", "m", "new.tsv", "--json"))["cost"] == 2
        assert (
            json.loads(lloyd.output("predict", "m", "@old", "--json", *shared.option))["cost"] == 0
        )


def test_attaching_gives_the_readers_warnings(shared):
    path = shared.workspace.write("a.csv", "Title\nx,y\n1,2\n")
    assert "title" in shared.ask("dataset", "attach", "rows", path)["warnings"][0]


def test_arabic_thousands_are_read_only_as_formatted_numbers(lloyd):
    path = lloyd.write(
        "a.csv", "a,b\n\u0661\u066c\u0662\u0660\u0660,1\n\u0662\u066c\u0660\u0660\u0660,5\n"
    )
    lloyd.assert_refused("fit", path, "-k", 1, words=["--formatted"])
    assert lloyd.fit(path, "-k", 1, "--formatted").centroids.tolist() == [[1600, 3]]
