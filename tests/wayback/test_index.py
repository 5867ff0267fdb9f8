"""`focused seeds --wayback`, against the two dialects of the CDX API."""

import json
import re
from datetime import date
from urllib.parse import parse_qsl, urlsplit

import pytest

from focused.archive import WebArchive
from focused.errors import FocusedError
from focused.topics import Topic
from focused.topics.discovery import seeds_from_index
from tests.harness import KEYWORDS, Reply, run

SITE = "http://news.example"
TOPIC = Topic("music", KEYWORDS.split(","), since=date(2015, 4, 25), until=date(2015, 5, 25))
NAMES = ["urlkey", "timestamp", "original", "mimetype", "statuscode"]


def query(url):
    return dict(parse_qsl(urlsplit(url).query))


def row(url, media_type="text/html"):
    return ["key", "20150426093000", url, media_type, "200"]


def listed(web, prefix="/web/", count=30):
    archive = WebArchive.named(web.address + prefix)
    return [seed.url for seed in seeds_from_index([TOPIC], [archive], "news.example", count, None, 0)]


def test_the_command_pages_through_a_window_and_ranks_by_the_topic(serve):
    key = "example,news)/ 20150426093000!"
    pages = {
        None: [NAMES, row(f"{SITE}:80/farming"), row(f"{SITE}/"), [], ["example%2Cnews%29%2F+20150426093000%21"]],
        key: [NAMES, row(f"{SITE}/violin-concert"), row("https://news.example/farming"), [], ["eJw-_x"]],
        "eJw-_x": [
            NAMES,
            row("http://arts.news.example/violin"),
            row(f"{SITE}/violin-concert-style", "text/css"),
            row("http://fakenews.example/violin-concert"),
            row("javascript:violin"),
        ],
    }
    web = serve()
    web.fallback = lambda request: json.dumps(pages[query(request.path).get("resumeKey")])
    window = ("--since", "2015-04-25", "--until", "2015-05")
    archive = ("--wayback", f"{web.address}/web/", "--site", "news.example", "--delay", 0)
    lines = run("focused", "seeds", "--keywords", KEYWORDS, *archive, *window).stdout.splitlines()
    best_first = [f"{SITE}/violin-concert", "http://arts.news.example/violin", f"{SITE}/", f"{SITE}/farming"]
    assert [line for line in lines if line.startswith("http")] == best_first
    assert [urlsplit(url).path for url in web.asked] == ["/cdx/search/cdx"] * 3
    wanted = {"url": "news.example", "matchType": "domain", "from": "20150425", "to": "20150531"}
    assert all(query(url).items() >= wanted.items() for url in web.asked)


def test_pages_of_json_lines_under_a_prefix_that_looks_like_the_wayback_machines(serve):
    def answer(request):
        asked = query(request.path)
        if not request.path.startswith("/web/cdx?"):
            return None
        if "showNumPages" in asked:
            return json.dumps({"pages": 3, "pageSize": 5, "blocks": 12})
        paths = [["a", "b"], [], ["violin"]][int(asked.get("page", 0))]
        return "".join(json.dumps({"url": f"{SITE}/{path}", "mime": "text/html"}) + "\n" for path in paths)

    web = serve()
    web.fallback = answer
    assert listed(web, count=2) == [f"{SITE}/violin", f"{SITE}/a"]


def test_failures_are_waited_out_and_one_that_lasts_keeps_what_was_read(serve, caplog, monkeypatch):
    pauses = []
    monkeypatch.setattr("time.sleep", lambda seconds: pauses.append(round(seconds)))
    first = json.dumps([NAMES, row(f"{SITE}/violin"), [], ["key"]])
    replies = iter([Reply(status=429), Reply(status=429, headers={"Retry-After": "7"}), Reply(status=504), first])
    web = serve()
    web.fallback = lambda request: next(replies, Reply(status=500))
    assert listed(web) == [f"{SITE}/violin"]
    assert list(filter(None, pauses)) == [60, 7, 4, 1, 2, 4, 8]
    assert "The list may lack addresses" in caplog.text


def test_a_page_that_did_not_change_in_the_window_is_listed(serve):
    def answer(request):
        rows = [[*row(f"{SITE}/violin", "warc/revisit")[:4], "-"], [*row(f"{SITE}/moved")[:4], "301"], row(f"{SITE}/")]
        wanted = query(request.path)["filter"].removeprefix("statuscode:")
        return json.dumps([NAMES, *(it for it in rows if re.fullmatch(wanted, it[4]))])

    web = serve()
    web.fallback = answer
    assert listed(web) == [f"{SITE}/violin", f"{SITE}/"]


def test_a_key_that_repeats_ends_the_paging(serve):
    web = serve()
    web.fallback = json.dumps([NAMES, row(f"{SITE}/violin"), [], ["key"]])
    assert listed(web) == [f"{SITE}/violin"]
    assert len(web.log) == 2


@pytest.mark.parametrize(
    ("reply", "message"),
    [("[]", "widen --since"), ("<html>", "as the CDX API does"), ("[1, {}]", "as the CDX API does"), (None, "404")],
)
def test_an_index_that_gives_nothing(serve, reply, message):
    web = serve()
    web.fallback = reply
    with pytest.raises(FocusedError, match=message):
        listed(web)
