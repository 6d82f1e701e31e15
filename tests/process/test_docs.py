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
