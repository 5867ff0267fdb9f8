"""What a release stored opens whole. The zip files are never made again."""

import json
import zipfile
from pathlib import Path

import pytest

from tests.harness import FARMING, MUSIC, check_archive, crawl, kept, page, records, run, served

SITE = "http://a.test"
LINKS = [(f"/{subject}{n}", anchor) for n in range(8) for subject, anchor in (("m", "violin"), ("f", "barley"))]
PAGES = {f"{SITE}/": page("home", links=LINKS)} | {
    SITE + path: page(path, MUSIC if anchor == "violin" else FARMING) for path, anchor in LINKS
}


@pytest.fixture(params=sorted(Path(__file__).parent.glob("format-*.zip")), ids=lambda path: path.stem)
def stored(request, tmp_path):
    """A crawl of 12 of `PAGES` in `out`, its `topic.toml`, and an SVM `model` of music against farming."""
    with zipfile.ZipFile(request.param) as archive:
        archive.extractall(tmp_path)
    return tmp_path


def test_a_crawl_gives_the_same_pages_and_goes_on(stored, serve):
    out, web = stored / "out", serve(PAGES)
    before = records(out)
    (out / "pages.jsonl").unlink()
    run("focused", "report", out)
    assert records(out) == before
    crawl(out, None, topic=stored / "topic.toml", pages=100, env=web.environment())
    assert len(served(web.log)) == len(PAGES) - 12
    assert kept(out) == {url for url in PAGES if "/f" not in url}
    check_archive(out)


def test_a_model_gives_the_same_verdicts(stored):
    done = run("focused", "classify", stored / "out/archive", "--model", stored / "model")
    verdicts = {row["url"]: row["kept"] for row in map(json.loads, done.stdout.splitlines())}
    assert len(verdicts) == 12
    assert verdicts == {url: "/f" not in url for url in verdicts}
