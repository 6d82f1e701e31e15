"""Bad input gets status 2 and a message with the file, the place and the cause, and no output."""

import numpy as np
import pytest

import saved
from driver import RESULT_OPTIONS
from samples import column, overlapping_groups

ROWS = overlapping_groups(60, 3)


def with_value(value):
    rows = ROWS.copy()
    rows[41, 1] = value
    return rows


BAD_FILES = {
    "short.csv": ("1,2,3\n4,5,6\n7,8\n", ["line 3", "cells"]),
    "long.csv": ("1,2\n3,4\n5,6\n7,8,9\n", ["line 4", "cells"]),
    "typo.csv": ("x,y\n1,2\n3,4\n5,6o\n", ["line 4", "6o"]),
    "gap.csv": ("1,2\n3,nan\n5,6\n", ["(line|row) 2", "nan|not a number|missing"]),
    "nothing.csv": ("", ["no rows"]),
    "typo.svm": ("0 1:1\n0 1:2 2:3z\n", ["line 2", "3z"]),
    "gap.npy": (with_value(np.nan), ["row 42", "column 2", "nan|not a number"]),
    "endless.npy": (with_value(-np.inf), ["row 42", "column 2", "inf|finite"]),
    "huge.npy": (with_value(1e170), ["row 42", "column 2", "large"]),
    "partial.npy": (saved.npy(ROWS)[:-20], ["cut off"]),
    "words.npy": (np.array([["a", "b"], ["c", "d"]]), ["dtype"]),
}

BAD_OPTIONS = [
    ([], ["-k"]),
    (["-k", 0], ["-k|--clusters"]),
    (["-k", "three"], ["three"]),
    (["-k", 61], ["61", "60 rows"]),
    (["-k", 2**64], ["-k|--clusters"]),
    (["-k", 2, "--colour", 2], ["--colour"]),
    (["-k", 2, "--init", "best"], ["best"]),
    (["-k", 2, "--tol", -1], ["tol"]),
    (["-k", 2, "--max-iter", -1], ["max-iter"]),
    (["-k", 2, "--workers", 0], ["workers"]),
    (["-k", 2, "--memory", "lots"], ["memory"]),
    (["-k", 2, "--init", "parallel", "--oversampling", -1], ["oversampling"]),
    (["-k", 12, "--init", "parallel", "--oversampling", 0.25, "--rounds", 4], ["rounds"]),
]


def assert_fit_refused(lloyd, *arguments, words):
    """One output exists already and must stay as it is. The others must not appear."""
    lloyd.write("labels.npy", b"from an earlier run")
    lloyd.assert_refused("fit", *arguments, *RESULT_OPTIONS, "--trace", "trace.jsonl", words=words)


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file(lloyd, name):
    content, words = BAD_FILES[name]
    lloyd.write(name, content)
    assert_fit_refused(lloyd, name, "-k", 2, words=[name, *words])


@pytest.mark.parametrize(("options", "words"), BAD_OPTIONS, ids=str)
def test_bad_options(lloyd, options, words):
    lloyd.write("rows.npy", ROWS)
    assert_fit_refused(lloyd, "rows.npy", *options, words=words)


def test_a_missing_file(lloyd):
    assert_fit_refused(lloyd, "absent.csv", "-k", 2, words=["absent.csv", "no such file"])


def test_a_bad_value_is_placed_within_its_own_part(lloyd):
    parts = lloyd.write("good.npy", ROWS), lloyd.write("bad.npy", with_value(np.nan))
    assert_fit_refused(lloyd, *parts, "-k", 2, "--workers", 3, words=["bad.npy", "row 42"])


def test_parts_of_different_widths(lloyd):
    parts = lloyd.write("three.npy", ROWS), lloyd.write("two.npy", ROWS[:, :2])
    assert_fit_refused(lloyd, *parts, "-k", 2, words=["two.npy", "column"])


def test_values_whose_squares_all_underflow(lloyd):
    data = lloyd.write("rows.npy", column(1e-190, 3e-190, 8e-190))
    assert_fit_refused(lloyd, data, "-k", 2, words=["small"])


def test_a_bad_value_in_a_start_is_placed_from_1(lloyd):
    data = lloyd.write("rows.npy", column(1, 2, 3))
    start = lloyd.write("centres.npy", column(1, 1e200))
    assert_fit_refused(lloyd, data, "--start", start, words=["starting centres: row 2, column 1"])


def test_a_start_of_another_width(lloyd):
    data, start = lloyd.write("rows.npy", ROWS), lloyd.write("centres.npy", column(1, 2))
    assert_fit_refused(lloyd, data, "--start", start, words=["column"])


@pytest.mark.parametrize("output", ["rows.npy", "absent/labels.npy"])
def test_an_output_that_is_the_input_or_cannot_be_made(lloyd, output):
    data = lloyd.write("rows.npy", ROWS)
    outputs = ["--centroids", "centroids.npy", "--labels", output]
    lloyd.assert_refused("fit", data, "-k", 2, *outputs, words=[output])
