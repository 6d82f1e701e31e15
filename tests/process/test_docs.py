"""The manual's examples run as written."""

import os
import re
import signal
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest

from driver import BIN, HANG_SECONDS, environment
from namespaces import Network

TOP = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (TOP / "docs" / page).read_text(), re.M | re.S)


@pytest.fixture
def checkout(lloyd):
    """A folder with all that the examples need of a built checkout."""
    (lloyd.folder / "build").mkdir()
    (lloyd.folder / "build/bin").symlink_to(BIN)
    for name in ("deploy", "docs", "proto"):
        (lloyd.folder / name).symlink_to(TOP / name)
    return lloyd.folder


def output_of(script, folder, **settings):
    return subprocess.check_output(
        ["bash", "-e", "-c", script],
        cwd=folder,
        env=environment(**settings),
        text=True,
        timeout=HANG_SECONDS,
    )


@pytest.mark.parametrize("page", ["../README.md", "inputs.md", "outputs.md"])
def test_the_lloyd_commands_of_a_page(checkout, page):
    script = "".join(
        block for block in blocks(page, "sh") if re.match("(build/bin/)?lloyd ", block)
    )
    assert "cost" in output_of(script, checkout, PATH=f"{BIN}:{os.environ['PATH']}").lower()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    for page in [TOP / "README.md", *TOP.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {path}#{anchor}"


def test_the_operators_guide_and_the_api_walk(lloyd, checkout):
    lloyd.write("demo/walk.py", "".join(blocks("api.md", "python")))
    starting, *rest = blocks("operations.md", "sh")
    walk = [*blocks("api.md", "sh"), f"{sys.executable} walk.py >walk.txt\n"]
    script = "".join([starting, *walk, *rest])

    # On a host of its own, since the examples name their ports.
    with closing(Network()) as network:
        words = [*network.add_host("hub"), "bash", "-e", "-c", script]
        settings = environment(HUB=network.addresses["hub"], no_proxy="*")
        shell = subprocess.Popen(words, cwd=checkout, env=settings, start_new_session=True)
        try:
            assert shell.wait(HANG_SECONDS) == 0
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    assert re.search(
        r"^4\.0 .*\[(\d), \1, (\d), \2\]$", (checkout / "demo/walk.txt").read_text(), re.S
    )


def findings(text):
    """What any good start gives: the suggestion, and the clusters under whatever numbers."""
    clusters = re.findall(r"^ +\d+ +(\d+ +\S+% .* = .*)", text, re.M)
    return {*clusters, *re.findall(r"^(.*suggested.*|  lloyd fit .*)", text, re.M)}


def test_the_guide_prints_what_it_says(checkout):
    printed = output_of("".join(blocks("guide.md", "sh")), checkout)
    promised = findings("".join(blocks("guide.md", "text")))
    assert len(promised) == 5 + 3
    assert findings(printed) == promised
    labels = (checkout / "tour/labels.csv").read_text().splitlines()
    assert (checkout / "tour/new-labels.csv").read_text().splitlines() == labels[:21]
