"""A key in a seed's query goes to its site, and nowhere else."""

import gzip
from urllib.parse import parse_qs, urlsplit

import pytest

import focused
from focused.topics import Topic
from tests.harness import SITE_FILES, Reply, crawl, kept, page, redirect, run

KEY, TOKEN = "hunter2", "abcdefgh%2Bijklmnop"


def test_the_key_reaches_its_site_in_every_run_and_no_file_log_or_other_site(serve, out, tmp_path):
    def api(request):
        address = urlsplit(request.url)
        query = parse_qs(address.query)
        if address.path == "/about":
            return page("about", links=[f"/list?page=2&amp;api_key={KEY}"])
        if address.hostname != "a.test" or address.path in SITE_FILES:
            return page(request.url) if address.path == "/" else None
        if query.get("api_key") != [KEY] and query.get("token") != ["abcdefgh+ijklmnop"]:
            return Reply(status=403)
        if address.path == "/old":
            return redirect(f"/list?{address.query}")
        if address.path == "/huge":
            return Reply(bytes(200_000))
        links = [f"/{path}?page=2&amp;api_key={KEY}" for path in ("list", "huge")] + [f"http://b.test/?from={KEY}"]
        links.append("/about")
        body = gzip.compress(page(request.url.replace(KEY, ""), links=links * ("api_key" in query)).encode())
        return Reply(body, headers={"Content-Encoding": "gzip", "Link": f"<{request.url}>; rel=self"})

    web = serve()
    web.fallback, options = (
        api,
        {"env": web.environment(), "settings": {"LOG_LEVEL": "DEBUG", "DOWNLOAD_MAXSIZE": 99999}},
    )
    said = crawl(out, f"http://a.test/old?api_key={KEY}&q=violin", pages=1, **options).output
    said += run("focused", "add", out, f"http://a.test/added?token={TOKEN}").output
    said += crawl(out, None, keywords=None, pages=20, **options).output
    assert sorted(urlsplit(url).path for url in kept(out)) == ["/", "/about", "/added", "/list", "/list"]
    said += run("focused", "recrawl", out, env=web.environment()).output
    assert "5 unchanged" in said and not [hit for hit in web.log if hit.status == 403]
    assert not [hit for hit in web.log if "b.test" in hit.url and KEY in str(hit)]

    focused.open(out).export(out / "export.warc")
    files = [path for path in out.rglob("*.*") if not path.name.startswith("crawl.sqlite")]
    written = b"".join(gzip.decompress(it.read_bytes()) if it.suffix == ".gz" else it.read_bytes() for it in files)
    assert not [secret for secret in (KEY, "ijklmnop") if secret in said or secret.encode() in written]
    crawl(tmp_path / "again", f"http://a.test/old?api_key={KEY}&q=violin", replay=out / "archive")
    assert kept(tmp_path / "again") == {url for url in kept(out) if "/added" not in url}


@pytest.mark.parametrize(
    "query",
    [
        *("apiKey=s3cr", "access_token=s3cr", "a=1&password=s3cr", "key=s3cr3t", "X-Amz-Signature=s3cr3t"),
        *("sig=s3cr3t", "a=1;token=s3cr", "password=a;s3cr", "feed_token=s3cr", "auth=s3cr", "sessionid=s3cr3t"),
        *("key=s3cr", "KEY=s3cr", "q=a&pass=s3cr", "client_key=s3cr", "licenseKey=s3cr", "jwt=s3cr"),
    ],
)
def test_names_of_secrets(query):
    topic = Topic("music", like=(f"http://a.test/?{query}",))
    assert "s3cr" not in repr(topic) and topic.like == topic.seeds


def test_a_key_that_is_a_plain_word_is_hidden_and_the_word_stays_in_the_text(serve, out):
    web = serve()
    web.fallback = lambda request: (
        page("major", links=["/two?key=major"]) if request.url.endswith("key=major") else None
    )
    said = crawl(out, "http://a.test/?key=major", env=web.environment(), settings={"LOG_LEVEL": "DEBUG"}).output
    assert "http://a.test/two?key=major" in [hit.url for hit in web.log]
    written = b"".join(gzip.decompress(path.read_bytes()) for path in (out / "archive").iterdir()).decode()
    written += (out / "pages.jsonl").read_text(encoding="utf-8")
    assert "major" in written and "key=major" not in written + said


def test_pages_are_explained_and_answered_by_their_own_addresses(serve, out):
    seed, linked = "http://a.test/?z=1:2&password=major&token=a+b/c==&a=2", "http://b.test/scales?key=minor"
    web = serve()
    web.fallback = lambda request: page(request.url[:9], links=[linked]) if "?" in request.url else None
    crawl(out, seed, env=web.environment())
    assert linked in kept(out) and len(kept(out)) == 2
    pages = focused.open(out)
    assert "major" not in pages.explain(seed) and all("kept" in pages.explain(url).lower() for url in (seed, linked))
    pages.drop([seed, linked])
    assert not kept(out)


def test_other_parameters_stay_and_seeds_stay_apart():
    plain = (
        "http://a.test/?sort_key=date&sid=12&author=b4ch99&session=spring2024&keyword=secret&pageToken=abcdef123456",
    )
    assert Topic("music", seeds=plain).seeds == plain
    assert len(Topic("music", seeds=("http://a.test/?token=1", "http://a.test/?token=2")).seeds) == 2
