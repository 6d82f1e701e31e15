"""Pages as headless Chromium reads and draws them."""

import os
import shutil
import subprocess
import tempfile
from html.parser import HTMLParser
from pathlib import Path
from xml.etree.ElementTree import TreeBuilder

import numpy as np
from PIL import Image

from driver import HANG_SECONDS

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--hide-scrollbars"),
    *(["--no-sandbox"] if os.geteuid() == 0 else []),  # it has none for root
]


class Tree(HTMLParser):
    """For Chromium's own account of a page, in which every element but <meta> is closed."""

    def __init__(self):
        super().__init__()
        self.builder = TreeBuilder()

    def handle_starttag(self, tag, attrs):
        self.builder.start(tag, dict(attrs))
        if tag == "meta":
            self.builder.end(tag)

    def handle_endtag(self, tag):
        self.builder.end(tag)

    def handle_data(self, data):
        self.builder.data(data)


def visit(page):
    """Returns the page's root element, and its pixels."""
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on PATH"
    with tempfile.TemporaryDirectory() as folder:
        picture = Path(folder) / "page.png"
        options = [
            f"--user-data-dir={folder}",
            f"--screenshot={picture}",
            "--window-size=1120,1800",
        ]
        done = subprocess.run(
            [chromium, *FLAGS, *options, "--dump-dom", page.as_uri()],
            capture_output=True,
            timeout=HANG_SECONDS,
            check=True,
        )
        with Image.open(picture) as image:
            pixels = np.array(image.convert("RGB"))
    tree = Tree()
    tree.feed(done.stdout.decode().strip())
    return tree.builder.close(), pixels


def text_of(element):
    return "".join(element.itertext()).strip()
