"""A collection corrected from Python, and its manifest."""

import hashlib
import json
import shutil
from contextlib import closing
from types import SimpleNamespace

import pytest
from scrapy.exceptions import DropItem

import focused
from focused.cli import main
from focused.collection.manifest import read_manifest
from tests.harness import FARMING, KEYWORDS, Web, environment, kept, page, run


class NoAdverts:
    def process_item(self, item):
        if item["url"].endswith("advert"):
            raise DropItem("an advert")
        return item


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    pages = {f"/m{n}": page(f"m{n}") for n in range(6)} | {f"/f{n}": page(f"f{n}", FARMING) for n in range(6)}
    pages |= {"/advert": page("advert")}
    with closing(Web(pages | {"/": page("home", links=pages)})) as site, pytest.MonkeyPatch.context() as patch:
        patch.setattr("os.environ", environment())
        settings = {"DOWNLOAD_DELAY": 0, "ITEM_PIPELINES": {NoAdverts: 500}, "SHOP_API_KEY": "sesame"}
        settings["FOCUSED_SITE_HEADERS"] = {site.address: {"Authorization": "Bearer sesame"}}
        seeds, out = (
            [site.address.replace("//", "//me:sesame@"), f"{site.address}/gone?api_key=sesame"],
            tmp_path_factory.mktemp("loop") / "out",
        )
        focused.crawl(keywords=KEYWORDS, seeds=seeds, out=out, stay=True, settings=settings)
        yield SimpleNamespace(site=site, out=out, url=f"{site.address}/{{}}".format)


@pytest.fixture
def pages(crawled, out):
    return focused.open(shutil.copytree(crawled.out, out))


def test_the_dropped_and_the_least_sure_are_records(pages, crawled, capsys):
    dropped = {record["url"]: record for record in pages.dropped()}
    assert dropped.keys() == {crawled.url(name) for name in ("advert", *(f"f{n}" for n in range(6)))}
    advert = dropped[crawled.url("advert")]
    assert (advert["fate"], advert["reason"], "violin" in advert["text"]) == ("dropped", "an advert", True)
    assert advert.keys() - next(iter(pages)).keys() == {"fate", "reason"}
    assert main(["review", str(pages.folder), "--list", "--count", "3"]) == 0
    listed = [json.loads(line)["url"] for line in capsys.readouterr().out.splitlines()]
    assert [record["url"] for record in pages.least_sure(3)] == listed != []
    assert "dropped by a pipeline (an advert)" in pages.explain(advert["url"])


def test_an_answer_without_effect_says_so(pages, crawled, capsys, caplog):
    advert, unknown = crawled.url("advert"), crawled.url("unknown")
    answered = pages.keep([crawled.url("m1"), advert, unknown])
    assert (answered.taken, answered.without_effect.keys()) == (1, {advert, unknown})
    assert "A pipeline of yours dropped it (an advert)" in answered.without_effect[advert]
    assert f"{unknown} has no effect" in caplog.text
    assert main(["review", str(pages.folder), "--yes", advert]) == 0
    assert capsys.readouterr().out == "No effect so far: 1 answer.\n"
    assert pages.drop(next(it for it in pages if it["url"] == crawled.url("m1"))).taken == 1
    assert kept(pages.folder).isdisjoint([crawled.url("m1"), advert])
    for wrong, message in ((unknown, "not fetched"), ("not an address", "not an http"), ([{}], "neither")):
        with pytest.raises(focused.InputError, match=message):
            pages.drop(wrong)


def test_a_seed_with_a_key_is_known_by_the_address_that_was_given(pages, crawled):
    seed = crawled.url("gone?api_key=sesame")
    explained = pages.explain(seed)
    assert "HTTP 404" in explained and "sesame" not in explained
    (refused,) = pages.drop([seed, crawled.url("m1")]).without_effect
    assert refused == explained.split()[0]


def test_a_recrawl_counts_what_changed(pages, crawled, monkeypatch):
    monkeypatch.setitem(crawled.site.pages, "/m2", page("rewritten"))
    counts = pages.recrawl(settings={"ITEM_PIPELINES": {NoAdverts: 500}})
    assert (counts["changed"], counts["unchanged"], counts["gone"]) == (1, 6, 0)
    runs = json.loads((pages.folder / "manifest.json").read_text())["runs"]
    assert [(it["kind"], it["kept"]) for it in runs] == [("crawl", 7), ("recrawl", 7)]


def test_a_manifest_holds_no_secret_and_runs_no_code_unasked(pages, out):
    assert "sesame" not in (out / "manifest.json").read_text() + (out / "report.html").read_text()
    assert read_manifest(out)["arguments"]["stay"] is True
    with pytest.raises(focused.InputError, match="give the setting ITEM_PIPELINES yourself"):
        focused.crawl(manifest=out / "manifest.json", out=out.parent / "again")


def test_a_trained_model_is_named_by_its_checksum_and_used_again(pages, crawled, tmp_path):
    assert pages.train(tmp_path / "model", scorer="logistic")["positives"] == 7
    checksum = hashlib.sha256((tmp_path / "model").read_bytes()).hexdigest()
    arguments = {"keywords": KEYWORDS, "seeds": crawled.site.address, "settings": {"DOWNLOAD_DELAY": 0}}
    first = focused.crawl(model=tmp_path / "model", out=tmp_path / "first", **arguments)
    manifest = json.loads((first.folder / "manifest.json").read_text())
    assert manifest["model"] == {"sha256": checksum}

    # Only options that a crawl remembers are taken from a manifest.
    manifest["settings"] |= {"LOG_FILE": str(tmp_path / "log"), "FEEDS": {str(tmp_path / "feed"): {"format": "jl"}}}
    manifest["settings"] |= {"ROBOTSTXT_OBEY": False, "FOCUSED_ALLOW_NETWORKS": "10.0.0.0/8"}
    manifest["settings"]["DOWNLOADER_MIDDLEWARES"] = {"focused.middlewares.AddressGuardMiddleware": None}
    for folder in (tmp_path, first.folder):
        (folder / "manifest.json").write_text(json.dumps(manifest))
    assert checksum in run("focused", "crawl", "--manifest", tmp_path, "--out", tmp_path / "no", status=2).stderr
    again = focused.crawl(manifest=first.folder, out=tmp_path / "again")
    assert kept(again.folder) == kept(first.folder)
    assert json.loads((again.folder / "manifest.json").read_text())["model"] == manifest["model"]
    # It can't lift a safeguard either.
    assert (
        json.loads((again.folder / "manifest.json").read_text())["settings"]
        .keys()
        .isdisjoint(("ROBOTSTXT_OBEY", "FOCUSED_ALLOW_NETWORKS", "DOWNLOADER_MIDDLEWARES"))
    )
    assert not (tmp_path / "log").exists() and not (tmp_path / "feed").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<html>", "is not a manifest"),
        ("[]", "names no `format`"),
        ('{"format": 99}', "Upgrade focused"),
        ('{"format": 1, "seeds": "http://a.test/"}', "`seeds` must be a list"),
        ('{"format": 1, "answers": {"http://a.test/": "maybe"}}', "must be true or false"),
    ],
)
def test_a_damaged_manifest_is_named(tmp_path, content, message):
    (tmp_path / "manifest.json").write_text(content, encoding="utf-8-sig")
    with pytest.raises(focused.InputError, match=message):
        read_manifest(tmp_path)
