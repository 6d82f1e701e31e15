"""The manual's examples run as written."""

import os
import re
import signal
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

from driver import BIN, HANG_SECONDS, environment
from namespaces import Network

TOP = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (TOP / "docs" / page).read_text(), re.M | re.S)


def test_the_operators_guide_and_the_api_walk(lloyd):
    (lloyd.folder / "build").mkdir()
    for name, target in {
        "build/bin": BIN,
        "deploy": TOP / "deploy",
        "proto": TOP / "proto",
    }.items():
        (lloyd.folder / name).symlink_to(target)
    lloyd.write("demo/walk.py", "".join(blocks("api.md", "python")))
    starting, *rest = blocks("operations.md", "sh")
    walk = [*blocks("api.md", "sh"), f"{sys.executable} walk.py >walk.txt\n"]
    script = "".join([starting, *walk, *rest])

    # On a host of its own, since the examples name their ports.
    with closing(Network()) as network:
        words = [*network.add_host("hub"), "bash", "-e", "-c", script]
        settings = environment(HUB=network.addresses["hub"], no_proxy="*")
        shell = subprocess.Popen(words, cwd=lloyd.folder, env=settings, start_new_session=True)
        try:
            assert shell.wait(HANG_SECONDS) == 0
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    assert re.search(
        r"^4\.0 .*\[(\d), \1, (\d), \2\]$", (lloyd.folder / "demo/walk.txt").read_text(), re.S
    )


def findings(text):
    """What any good start gives: the suggestion, and the clusters under whatever numbers."""
    clusters = re.findall(r"^ +\d+ +(\d+ +\S+% .* = .*)", text, re.M)
    return {*clusters, *re.findall(r"^(.*suggested.*|  lloyd fit .*)", text, re.M)}


def test_the_guide_prints_what_it_says(lloyd):
    (lloyd.folder / "build").mkdir()
    (lloyd.folder / "build/bin").symlink_to(BIN)
    (lloyd.folder / "docs").symlink_to(TOP / "docs")
    printed = subprocess.check_output(
        ["bash", "-e", "-c", "".join(blocks("guide.md", "sh"))],
        cwd=lloyd.folder,
        env=environment(),
        text=True,
        timeout=HANG_SECONDS,
    )
    promised = findings("".join(blocks("guide.md", "text")))
    assert len(promised) == 5 + 3
    assert findings(printed) == promised
    labels = (lloyd.folder / "tour/labels.csv").read_text().splitlines()
    assert (lloyd.folder / "tour/new-labels.csv").read_text().splitlines() == labels[:21]
