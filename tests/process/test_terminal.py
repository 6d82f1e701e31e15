"""The progress bar and Ctrl-C."""

import signal

from samples import overlapping_groups, start_long_fit


def test_a_terminal_gets_a_bar_that_is_redrawn_in_place(lloyd):
    client = start_long_fit(lloyd)
    client.wait_for(r"(\r[^\r\n]+){3}")
    assert "\n" not in client.log


def test_a_pipe_gets_no_bar(lloyd):
    # Enough steps that a terminal would have seen several frames.
    data = lloyd.write("rows.npy", overlapping_groups(6000, 8))
    done = lloyd.run("fit", data, "-k", 3000, "--init", "plusplus", "--max-iter", 1, "--json")
    assert (done.returncode, done.stderr) == (0, "")


def test_ctrl_c_ends_an_embedded_fit_and_leaves_no_file(lloyd):
    client = start_long_fit(lloyd, "--workers", 2, "--trace", "trace.jsonl")
    assert client.status(signal.SIGINT) == -signal.SIGINT, client.log
    assert list(lloyd.files()) == ["long.npy"]
