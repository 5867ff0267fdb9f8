"""What the tests of the report and of the console share."""

import shutil
from contextlib import closing

import pytest

FLAGS = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
TITLES = ["Mozart’s “Magic Flute”", "Łódź and Tromsø", "The flute's magic"]
SEARCHES = {
    "mozart's": [0],
    "flute’s": [2],
    "lodz tromso": [1],
    "ŁÓDŹ": [1],
    '"magic flute"': [0],
    "“magic flute”": [0],
    "'magic' flute": [0, 2],
}
"""The titles that each search finds."""


def chromium():
    api = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    program = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("needs chromium on PATH")
    with api.sync_playwright() as playwright:
        arguments = [*FLAGS.split(), "--disable-sync"]
        with closing(playwright.chromium.launch(executable_path=program, args=arguments)) as launched:
            yield launched


def text(tab, selector):
    return " ".join(" ".join(tab.locator(selector).all_inner_texts()).split())
