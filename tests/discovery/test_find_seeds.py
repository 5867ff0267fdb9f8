import asyncio
import base64
import gzip
import itertools
import os
import socket
import ssl
import subprocess
import sys
import threading
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from focused.cli import main
from focused.documents import host_of
from focused.errors import FocusedError, InputError
from focused.generated_web import GeneratedWeb
from focused.relevance import Judge
from focused.topics import Topic, read_seeds
from focused.topics.discovery import find_seeds, seed_file
from tests.discovery.services import DESCRIPTION, MEDIAWIKI, OPENSEARCH, SEARXNG, SearchServices, send

WEB = GeneratedWeb(pages=800)
MUSIC = Topic("music", tuple(WEB.keywords))
ODD = "http://odd.test/search"


@pytest.fixture(scope="module")
def services():
    return SearchServices(WEB)


@pytest.fixture
def server(services, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with WEB.serve(intercept=services) as server:
        monkeypatch.setenv("http_proxy", server.proxy)
        monkeypatch.setenv("https_proxy", server.proxy)
        yield server


def find(services, *topics, **options):
    topics = topics or [MUSIC]
    return find_seeds(topics, services, Judge(topics), **{"delay": 0, **options})


def answer_with(server, *answers):
    """odd.test gives these answers in turn, and then the last for ever."""
    others, turns = server.intercept, itertools.chain(answers, itertools.repeat(answers[-1]))

    async def intercept(url, headers, writer):
        return send(writer, *next(turns)) if "//odd.test" in url else await others(url, headers, writer)

    server.intercept = intercept


def results(*urls, title="Music and song"):
    return ({"results": [{"url": url, "title": title} for url in urls]},)


def asked(server, name):
    return [value for request in server.log for value in parse_qs(urlsplit(request.url).query).get(name, [])]


@pytest.mark.parametrize(
    "service",
    [
        SEARXNG,
        f"{SEARXNG}search",
        f"{SEARXNG}search?categories=general",
        f"searxng:{SEARXNG}",
        SEARXNG + "search?q=%s&format=json",
        OPENSEARCH,
        f"{OPENSEARCH}description.xml",
        f"OpenSearch:{OPENSEARCH}",
        OPENSEARCH + "rss?q={searchTerms}",
        f"{OPENSEARCH}atom",
        f"rss:{OPENSEARCH}rss?q=music+song",
    ],
)
def test_finds_relevant_seeds_on_several_sites_and_fetches_none(server, service):
    seeds = find([service], count=6)
    assert len(seeds) == 6
    assert all(WEB.is_relevant(seed.url) and seed.title and 0 < seed.score <= 1 for seed in seeds)
    assert len({host_of(seed.url) for seed in seeds}) >= 2
    assert len({host_of(request.url) for request in server.log}) == 1


@pytest.mark.parametrize(
    "service", [MEDIAWIKI, f"{MEDIAWIKI}wiki/Music", f"{MEDIAWIKI}scripts/api.php", f"mediawiki:{MEDIAWIKI}"]
)
def test_a_wiki_gives_its_articles_addresses(server, service):
    seeds = find([service], count=5)
    assert [seed.url for seed in seeds] == [f"{MEDIAWIKI}wiki/{seed.title.replace(' ', '_')}" for seed in seeds]
    assert len(seeds) == 5
    assert set(asked(server, "maxlag")) == {"5"}


@pytest.mark.parametrize(
    ("service", "parameter", "values"),
    [
        (f"{SEARXNG}search", "pageno", ["1", "2", "3", "4", "5"]),
        (MEDIAWIKI, "sroffset", ["10", "20", "30", "40"]),
        (OPENSEARCH, "start", ["0", "10", "20", "30", "40"]),
        (f"{OPENSEARCH}atom", "start", ["10", "20", "30", "40"]),
    ],
)
def test_later_pages_are_read_while_seeds_are_lacking(server, service, parameter, values):
    assert len(find([service], Topic("music", ("music",)), count=200)) > 20
    assert asked(server, parameter) == values


def test_no_later_page_is_read_when_there_are_enough(server):
    find([f"{SEARXNG}search"], count=3)
    assert set(asked(server, "pageno")) == {"1"}
    assert len(set(asked(server, "q"))) == len(server.log) > 3


def test_paging_ends_when_a_service_repeats_itself(server):
    answer_with(server, results("http://a.example/"))
    find([ODD], Topic("music", ("music",)))
    assert asked(server, "pageno") == ["1", "2"]


def test_services_are_merged_and_topics_take_turns(server):
    cooking = Topic("cooking", ("cooking", "recipe", "oven"))
    seeds = find(f"{SEARXNG},{OPENSEARCH}", MUSIC, cooking, count=10)
    assert len({seed.url for seed in seeds}) == 10
    assert Counter((seed.topic, WEB.is_relevant(seed.url)) for seed in seeds) == {
        ("music", True): 5,
        ("cooking", False): 5,
    }


def test_queries_follow_languages_places_and_the_year(server):
    answer_with(server, results("http://a.example/"))
    words = {"en": ("earthquake", "!!aftershock"), "el": ("σεισμός",)}
    find([ODD], Topic("quake", (), words, places=("Samos",), since=date(2020, 10, 1), until=date(2020, 12, 1)))
    pairs = set(zip(asked(server, "q"), asked(server, "language"), strict=True))
    assert {("earthquake aftershock Samos 2020", "en"), ("σεισμός Samos 2020", "el")} <= pairs


def test_one_site_does_not_crowd_out_the_others(server):
    answer_with(
        server, results(*(f"http://big.example/{n}" for n in range(20)), "http://a.example/", "http://b.example/")
    )
    assert {host_of(seed.url) for seed in find([ODD], count=4)} == {"big.example", "a.example", "b.example"}


def test_results_that_are_no_public_pages_are_left_out(server):
    unusable = ["ftp://a.example/", "javascript:void(0)", "http://a.example/x.jpg", "http://127.0.0.1/", None, 7]
    answer_with(server, results(*unusable, "http://localhost/", "http://a.example/?utm_source=x", "http://A.example"))
    assert [seed.url for seed in find([ODD])] == ["http://a.example/"]


def test_results_that_show_no_keyword_are_used_with_a_warning(server, caplog):
    answer_with(server, results("http://a.example/", title=None))
    assert len(find([ODD])) == 1
    assert "No search result shows the keywords" in caplog.text


@pytest.mark.parametrize(
    "busy",
    [
        ("", 429, "text/plain", {"Retry-After": "0"}),
        ("", 503, "text/plain", {"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}),
        ({"error": {"code": "maxlag", "info": "Waiting"}}, 200, "", {"Retry-After": "0"}),
    ],
)
def test_a_busy_service_is_asked_again(server, busy):
    answer_with(server, busy, results("http://a.example/"))
    assert len(find([ODD])) == 1
    assert server.log[0].url == server.log[1].url


def test_waits_as_long_as_it_is_told(server, monkeypatch):
    waits = []
    monkeypatch.setattr("focused.topics.discovery._client.time.sleep", waits.append)
    answer_with(server, ("", 429, "text/plain", {"Retry-After": "50"}), results("http://a.example/"))
    find([ODD], Topic("music", ("music",)), delay=20)
    assert [round(wait, -1) for wait in waits] == [0, 50, 20]


def test_a_limit_reached_midway_keeps_the_earlier_answers(server, caplog):
    answer_with(server, results("http://a.example/"), ("", 429, "text/plain", {"Retry-After": "3600"}))
    assert len(find([ODD])) == 1
    assert len(server.log) == 2
    assert "3600 s" in caplog.text


@pytest.mark.parametrize(
    ("service", "answer", "message"),
    [
        (ODD, ("", 500), "status 500"),
        (ODD, ("", 503), "status 503"),
        (ODD, ("", 401), "wants a password"),
        (ODD, ("", 403), "search.formats"),
        (ODD, ("", 429, "text/plain", {"Retry-After": "0"}), "refused 3 tries"),
        (ODD, ("<html>A shop</html>",), "is not SearXNG, MediaWiki or OpenSearch"),
        (ODD, ("[" * 100_000,), "is not SearXNG"),
        (ODD, (b"x" * 5_000_001,), "more than 5 MB"),
        (ODD, ("", 302, "text/html", {"Location": ODD}), "redirects without end"),
        (ODD, ("", 302, "text/html", {"Location": SEARXNG}), "http://search.test, which you didn't name"),
        (ODD, ("", 302, "text/html", {"Location": "ftp://odd.test/"}), "not http or https"),
        (ODD, ({"results": [], "unresponsive_engines": [["brave", "CAPTCHA"]]},), "CAPTCHA"),
        (ODD, ({"results": []},), "found no pages"),
        (ODD, ("<rss><channel><item><title>Cut",), "malformed feed"),
        (ODD, ('<rss version="2.0"><channel/></rss>',), "found no pages"),
        (ODD, (DESCRIPTION,), "http://feeds.test, which you didn't name"),
        (ODD, (DESCRIPTION[:200],), "malformed OpenSearch description"),
        (ODD, (DESCRIPTION.replace("rss+xml", "json"),), "no results as RSS or Atom"),
        (ODD, (DESCRIPTION.replace("<Short", "<SyndicationRight>Closed</SyndicationRight><Short"),), "forbids"),
        (ODD + "?q={searchTerms}&key={key}", ("",), "needs a value for {key}"),
        ("http://odd.test/api.php", ({"error": {"code": "readapidenied", "info": "Log in"}},), "Log in"),
        (f"mediawiki:{ODD}", ("", 404), "status 404"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_is_named(server, service, answer, message):
    answer_with(server, answer)
    with pytest.raises(FocusedError) as error:
        find([service])
    assert message in str(error.value)
    assert {host_of(request.url) for request in server.log} <= {"odd.test"}


def test_one_service_that_is_down_costs_nothing_else(server, caplog):
    answer_with(server, ("", 502))
    assert find([ODD, SEARXNG]) == find([SEARXNG])
    assert caplog.messages == [f"The search service {ODD} answered with status 502."]


def test_a_service_that_drips_is_given_up(server):
    async def drip(url, headers, writer):
        while not writer.is_closing():
            writer.write(b"H")
            await asyncio.sleep(0.02)
        return True

    server.intercept = drip
    with pytest.raises(FocusedError, match=r"within 0\.2 s"):
        find([ODD], timeout=0.2)


def test_a_closed_port_is_named(server, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(FocusedError, match="can't be reached"):
            find([f"127.0.0.1:{reserved.getsockname()[1]}"])


def test_a_password_is_sent_to_the_service_and_shown_nowhere(server):
    received = []

    async def record(url, headers, writer):
        received.append((headers["authorization"], headers["user-agent"]))
        return send(writer, "", 500)

    server.intercept = record
    with pytest.raises(FocusedError) as error:
        find(["http://me:hunter2@odd.test/?key=hunter2"], user_agent="tester")
    assert received == [("Basic " + base64.b64encode(b"me:hunter2").decode(), "tester")]
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize("services", [[], [""], ["ftp://odd.test/"], ["bing:http://odd.test"], ["searxng"], ["a b"]])
def test_what_is_no_service_is_refused_before_any_request(server, services):
    with pytest.raises(InputError, match="search service"):
        find(services)
    assert server.log == []


def self_signed(path):
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, name, now = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=x"), datetime.now(UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(private + builder.sign(key, hashes.SHA256()).public_bytes(pem))
    return path


def test_certificates_are_verified(server, tmp_path, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            send(self.wfile, *results("http://a.example/"))

    monkeypatch.setenv("no_proxy", "localhost")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(self_signed(tmp_path / "own.pem"))
    with HTTPServer(("127.0.0.1", 0), Handler) as secure:
        secure.socket = context.wrap_socket(secure.socket, server_side=True)
        threading.Thread(target=secure.serve_forever, args=[0.01], daemon=True).start()
        try:
            with pytest.raises(FocusedError, match="certificate"):
                find([f"https://localhost:{secure.server_port}/"])
            monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "own.pem"))
            assert len(find([f"https://localhost:{secure.server_port}/"])) == 1
        finally:
            secure.shutdown()


def test_a_title_cannot_add_a_seed_or_steer_a_terminal(server, tmp_path):
    answer_with(server, results("http://a.example/1,2.html", title="Music, \x1b[2J\ud800\nhttp://b.example/"))
    text = seed_file(find([ODD]))
    (tmp_path / "seeds.txt").write_text(text, encoding="utf-8")
    assert "\x1b" not in text
    assert read_seeds(tmp_path / "seeds.txt") == ["http://a.example/1,2.html"]


def test_the_command_sends_the_user_agent_and_the_topics_languages(server, tmp_path):
    seen, others = set(), server.intercept

    async def intercept(url, headers, writer):
        seen.add((headers["user-agent"], headers["accept-language"]))
        return await others(url, headers, writer)

    server.intercept = intercept
    (tmp_path / "mine.toml").write_text(f'[keywords]\nen = "{MUSIC.keywords[0]}"\nde = "Musik"')
    command = ["seeds", str(tmp_path / "mine.toml"), "--search", SEARXNG, "--delay", "0", "--user-agent"]
    assert main([*command, "mybot (me@example.org)"]) == 0
    assert main([*command, "mybot\r\nCookie: a"]) == 2
    assert seen == {("mybot (me@example.org)", "en, de;q=0.9, *;q=0.1")}


def test_the_size_limit_holds_after_decompression(server):
    answer_with(server, (gzip.compress(b" " * 6_000_000), 200, "application/json", {"Content-Encoding": "gzip"}))
    with pytest.raises(FocusedError, match="more than 5 MB"):
        find([ODD])


def test_the_command_writes_a_seed_file_and_a_failure_leaves_it(server, tmp_path):
    def run(service):
        command = ["seeds", "music", "--search", service, "--count", "8", "--delay", "0", "--out", "seeds.txt"]
        options = {"cwd": tmp_path, "env": server.environment(), "capture_output": True, "text": True}
        return subprocess.run([sys.executable, "-m", "focused", *command], **options)

    assert "Wrote 8 seeds" in run(SEARXNG).stdout
    failed = run("http://down.test/")
    assert (failed.returncode, failed.stderr.count("\n")) == (1, 1)
    assert "http://down.test/ answered with status 502" in failed.stderr
    assert [WEB.is_relevant(url) for url in read_seeds(tmp_path / "seeds.txt")] == [True] * 8
