"""A crawl remembers what the user set, and writes no secret."""

import gzip
import json
import pickle
import shutil

import pytest
from scrapy import Request, Spider

from focused.engine.requests import StoredRequests
from tests.harness import ROOT, Reply, crawl, kept, page, redirect, run, served

SECRETS = ("Bearer s3cr3t-token", "s3cr3t-cookie", "s3cr3t-key", "s3cr3t-word")


def leaks(folder):
    def content(file):
        return gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()

    return [file.name for file in folder.rglob("*") if file.is_file() and b"s3cr3t" in content(file)]


def test_a_resume_and_a_recrawl_recall_the_settings_but_no_secret(serve, out):
    links = ["/1", "/2", "/closed", "http://b.test/", "http://other.test/"]
    web = serve({f"http://a.test{path}": page(path) for path in ("/1", "/2", "/closed")})
    web.pages |= {"http://a.test/": page("home", links=links), "http://b.test/": redirect("http://sub.b.test/")}
    web.pages |= {"http://sub.b.test/": page("sub"), "http://other.test/": page("other")}
    web.pages["http://a.test/robots.txt"] = Reply(
        "User-agent: mine\nContent-Signal: search=yes\nUser-agent: x\nDisallow: /closed"
    )
    settings = {
        "USER_AGENT": "Museum/1.0",
        "ROBOTSTXT_USER_AGENT": "mine",
        "FOCUSED_DENY_DOMAINS": "other.test",
        "DEFAULT_REQUEST_HEADERS": json.dumps({"From": "me@a.test", "X-Api-Key": SECRETS[2]}),
        "DOWNLOAD_SLOTS": json.dumps({"a.test": {"delay": 0.01}}),
        "OPENAI_KEY": SECRETS[3],
        "MY_DATABASE": f"x://u:{SECRETS[3]}@h/",
        "HTTPAUTH_USER": SECRETS[3],
        "HTTPAUTH_PASS": SECRETS[3],
        "HTTPAUTH_DOMAIN": "nowhere.test",
        "JOBDIR": out.parent / "job",
    }
    own = {"FOCUSED_SITE_HEADERS": json.dumps({"B.test": {"authorization": SECRETS[0], "Cookie": f"id={SECRETS[1]}"}})}
    first = crawl(out, "http://a.test/", settings, env=web.environment(), pages=1)
    assert "sends X-Api-Key to every host" in first.output and "JOBDIR holds only" in first.output
    assert (
        SECRETS[3]
        not in crawl(out, "http://a.test/", settings | {"LOG_LEVEL": "DEBUG"}, env=web.environment(), pages=1).output
    )
    web.log.clear()
    resumed = run(
        "focused",
        "crawl",
        "--out",
        out,
        "--pages",
        9,
        "-s",
        "USER_AGENT=Museum/2",
        "-s",
        "HTTPCACHE_ENABLED=1",
        "-s",
        f"HTTPCACHE_DIR={out}/cache",
        env=web.environment() | own,
    )
    assert "Recalled" in resumed.output and "FOCUSED_DENY_DOMAINS=other.test" in resumed.output
    assert "DOWNLOAD_SLOTS" in run("focused", "recrawl", out, env=web.environment()).output
    assert kept(out) == {"http://a.test/", "http://a.test/1", "http://a.test/2", "http://sub.b.test/"}
    assert {(hit.headers["User-Agent"], hit.headers["From"]) for hit in web.log} == {("Museum/2", "me@a.test")}
    with_secrets = {hit.url: hit.headers for hit in web.log if "s3cr3t" in str(hit.headers)}
    assert set(with_secrets) == {"http://b.test/robots.txt", "http://b.test/"}
    assert with_secrets["http://b.test/"]["Cookie"] == f"id={SECRETS[1]}"
    assert not leaks(out) and "s3cr3t" not in first.output + resumed.output


LOGIN = """
import sys, scrapy
from scrapy.crawler import CrawlerProcess

class Member(scrapy.Spider):
    name = "member"

    async def start(self):
        form = {"user": "me", "password": "s3cr3t-word"}
        yield scrapy.FormRequest("http://a.test/login", formdata=form, headers={"X-Api-Key": "s3cr3t-key"})

    def parse(self, response):
        for link in response.css("a::attr(href)").getall():
            yield response.follow(link, headers={"X-Api-Key": "s3cr3t-key"}, cookies={"id": "s3cr3t-cookie"})

process = CrawlerProcess({"ADDONS": {"focused.addon.Addon": 0}, "FOCUSED_TOPIC": "music", "DOWNLOAD_DELAY": 0})
process.crawl(Member, out="out", pages=sys.argv[1])
process.start()
"""


def test_a_spiders_own_secrets_are_sent_and_reach_no_file(serve, tmp_path):
    web = serve(
        {"http://a.test/login": lambda request: page(request.body == b"user=me&password=s3cr3t-word", links="12")}
    )
    web.pages |= {f"http://a.test/{n}": page(n) for n in "12"}
    (tmp_path / "member.py").write_text(LOGIN)
    for pages in (2, 3):
        run("member", pages, cwd=tmp_path, env=web.environment())
        assert not leaks(tmp_path / "out")
    assert "Page True" in (tmp_path / "out/pages.jsonl").read_text()
    assert [hit.headers.get("X-Api-Key") for hit in web.log if hit.status == 200] == [SECRETS[2]] * 3
    assert web.log[2].headers["Cookie"] == f"id={SECRETS[1]}"


@pytest.mark.parametrize(
    ("data", "survives"),
    [
        ({"page_token": "s3", "tokens": ["s3"], "passenger": "s3", "secretary": "s3", "key": "s3"}, True),
        ({"login": {"user": "me", "password": "s3"}}, False),
        ({"mirrors": ["http://me:s3@a.test/"]}, False),
        ({"auth": ("me", "s3")}, False),
        ({"cookies": {"id": "s3"}}, False),
        ({"apiKey": b"s3"}, False),
    ],
)
def test_a_secret_at_any_depth_stays_in_memory_and_is_never_replaced_by_another(data, survives):
    first, later = StoredRequests(Spider("own")), StoredRequests(Spider("own"))
    stored = first.follow(Request("http://a.test/1", cb_kwargs=data), False, {}).request
    assert first.fields(stored, "http://a.test/1")["cb_kwargs"] == data
    later.follow(Request("http://a.test/2", cb_kwargs=dict.fromkeys(data, "other")), False, {})
    if survives:
        assert later.fields(stored, "http://a.test/1")["cb_kwargs"] == data
    else:
        assert b"s3" not in stored and b"czM" not in stored
        with pytest.raises(LookupError):
            later.fields(stored, "http://a.test/1")


def test_a_folder_that_has_lost_its_store_is_refused_and_can_be_rebuilt(serve, out, tmp_path):
    site = serve({"/": page("home", links=["/a"]), "/a": page("a")})
    out.mkdir()
    drafts = [out / ".focused-draft-1", out / ".focused-draft-2"]
    for draft in drafts:
        draft.mkdir()
    (drafts[1] / ".report.html").write_text("half")
    crawl(out, site.address)
    assert not any(draft.exists() for draft in drafts)
    before = (out / "pages.jsonl").read_bytes()
    (out / "crawl.sqlite").write_bytes(b"")
    assert "--replay" in run("focused", "report", out, status=2).output
    (out / "crawl.sqlite").unlink()
    assert "--replay" in crawl(out, site.address, status=2).output
    assert (out / "pages.jsonl").read_bytes() == before and not (out / "crawl.sqlite").exists()
    crawl(tmp_path / "again", site.address, replay=out / "archive")
    assert kept(tmp_path / "again") == kept(out)


def test_scrapys_cache_dates_its_answers_truly_and_stays_out_of_a_recrawl(serve, out, tmp_path):
    site, cache = serve({"/": page("home")}), {"HTTPCACHE_ENABLED": True, "HTTPCACHE_DIR": tmp_path / "cache"}
    crawl(out, site.address, cache)
    shutil.rmtree(out)
    for file in (tmp_path / "cache").rglob("pickled_meta"):
        file.write_bytes(pickle.dumps(pickle.loads(file.read_bytes()) | {"timestamp": 1e9}))
    crawl(out, site.address, cache)
    assert served(site.log) == ["/"]
    assert json.loads((out / "pages.jsonl").read_text())["fetched_at"] == "2001-09-09T01:46:40Z"
    assert b"WARC-Date: 2001-09-09" in gzip.decompress(next(out.glob("archive/*.gz")).read_bytes())
    site.pages["/"] = page("home").replace("</p>", " The encore was a surprise.</p>")
    settings = [word for name, value in cache.items() for word in ("-s", f"{name}={value}")]
    assert "1 changed" in run("focused", "recrawl", out, *settings, cwd=ROOT).stdout
