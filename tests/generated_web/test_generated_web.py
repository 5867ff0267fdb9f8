import asyncio
import math
import os
import re
import subprocess
import sys
import tracemalloc
from collections import Counter
from contextlib import closing
from http.client import HTTPConnection
from itertools import combinations
from statistics import mean
from urllib.parse import urljoin, urlsplit

import pytest

from focused.documents import normalise, parse
from focused.errors import InputError
from focused.generated_web import GeneratedWeb

WEB = GeneratedWeb()


def links(web, url):
    return [(urljoin(url, href), anchor) for href, anchor in re.findall(r'<a href="(.*?)">(.*?)</a>', web.html(url))]


def words(web, url):
    return re.findall(r"\w+", re.sub(r"<.*?>", " ", web.html(url)).lower())


def connect(address):
    return closing(HTTPConnection(urlsplit(address).netloc, timeout=10))


def get(connection, target, method="GET"):
    connection.request(method, target)
    response = connection.getresponse()
    return response.status, response.read().decode()


@pytest.mark.parametrize(("pages", "sites"), [(1, 1), (7, 7), (1003, 1), (1000, 8), (999, 301)])
def test_every_page_is_reachable_and_no_link_is_dead(pages, sites):
    web = GeneratedWeb(pages, sites, words=10)
    found = [list(web.urls())[-1]]
    seen = set(found)
    for url in found:
        fresh = {target for target, _ in links(web, url) if "/private/" not in target} - seen
        seen |= fresh
        found += fresh
    assert seen == set(web.urls())
    assert len(seen) == pages
    assert all(normalise(url) == url for url in seen)


@pytest.mark.parametrize("share", [0, 0.05, 0.2, 0.9, 1])
@pytest.mark.parametrize("sites", [1, 6, 8, 700])
def test_the_share_on_topic(share, sites):
    web = GeneratedWeb(sites=sites, share=share)
    assert mean(map(web.is_relevant, web.urls())) == pytest.approx(share, abs=0.005)
    assert [web.is_relevant(seed) for seed in set(web.seeds(12))] == [True] * (12 if share else 0)


def test_links_and_anchors_tell_much_but_not_all():
    all_links = [(WEB.is_relevant(url), *link) for url in list(WEB.urls())[::3] for link in links(WEB, url)]
    from_relevant = mean(WEB.is_relevant(target) for relevant, target, _ in all_links if relevant)
    from_other = mean(WEB.is_relevant(target) for relevant, target, _ in all_links if not relevant)
    assert 0.05 < from_other < 0.2 < 0.4 < from_relevant < 0.8
    promising = [WEB.is_relevant(target) for _, target, anchor in all_links if set(anchor.split()) & set(WEB.keywords)]
    assert mean(promising) > 0.9
    assert sum(promising) < sum(WEB.is_relevant(target) for _, target, _ in all_links) / 2


def test_pages_of_a_theme_are_alike_but_no_replicas():
    urls = [url for url in WEB.urls() if WEB.is_relevant(url)][::5]
    stop = {word for word, _ in Counter(word for url in WEB.urls() for word in words(WEB, url)).most_common(40)}
    vectors = {url: Counter(word for word in words(WEB, url) if word not in stop) for url in urls}
    cosines = {True: [], False: []}
    for (a, x), (b, y) in combinations(vectors.items(), 2):
        cosine = sum(x[word] * y[word] for word in x) / math.hypot(*x.values()) / math.hypot(*y.values())
        cosines[WEB.theme(a) == WEB.theme(b)].append(cosine)
    assert len(set(map(WEB.theme, urls))) == 4
    assert mean(cosines[False]) + 0.1 < mean(cosines[True]) < max(cosines[True]) < 0.8


def test_the_seed_alone_decides():
    [url] = WEB.seeds(1)
    code = f"from focused.generated_web import *; print(GeneratedWeb().html({url!r}), end='')"
    environment = {**os.environ, "PYTHONHASHSEED": "7"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True) == WEB.html(url)
    assert GeneratedWeb(seed=1).html("http://site-0.test/") != WEB.html("http://site-0.test/")


def test_size_costs_no_memory():
    tracemalloc.start()
    web = GeneratedWeb(pages=10**9, sites=50_000)
    assert all(web.html(seed) for seed in web.seeds(300))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000


@pytest.mark.parametrize("length", [300, 3000])
def test_words_per_page(length):
    web = GeneratedWeb(words=length)
    [url] = web.seeds(1)
    document = parse(url, web.html(url).encode(), "text/html")
    assert document.language == "en"
    assert length <= len(document.text.split()) < length + 80


def test_word_lists_of_another_language():
    web = GeneratedWeb(100, 2, topic_words=["μουσική", "λαϊκό τραγούδι"], other_words=["και", "το", "σπίτι", "100%"])
    assert web.keywords == ["μουσική", "λαϊκό τραγούδι"]
    for url in web.urls():
        assert normalise(url) == url
        assert "the" not in words(web, url)
    assert all(words(web, seed).count("μουσική") > 10 for seed in web.seeds(5))


@pytest.mark.parametrize(
    "wrong", [{"pages": 0}, {"sites": 0}, {"sites": 2001}, {"words": 0}, {"share": 20}, {"topic_words": []}]
)
def test_wrong_parameters(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        GeneratedWeb(**wrong)


def test_the_proxy_answers_and_logs_on_one_connection():
    [seed] = WEB.seeds(1)
    forbidden = next(target for target, _ in links(WEB, seed) if "/private/" in target)
    with WEB.serve() as server, connect(server.proxy) as connection:
        assert get(connection, seed) == (200, WEB.html(seed))
        first_socket = connection.sock
        assert get(connection, seed, "HEAD") == (200, "")
        assert "Disallow: /private/" in get(connection, "http://site-1.test/robots.txt")[1]
        for url in (forbidden, seed + "x", "http://site-8.test/", "http://other.test/"):
            get(connection, url)
        assert connection.sock is first_socket
    assert [status for _, _, status in server.log] == [200, 200, 200, 200, 404, 502, 502]
    assert server.log == sorted(server.log)


def test_a_child_process_reaches_it_whatever_the_parents_proxy_settings(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "*")
    with WEB.serve(log=False) as server:
        environment = server.environment()
        assert "NO_PROXY" not in environment
        code = "import urllib.request; print(urllib.request.urlopen('http://site-0.test/').status)"
        assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True) == "200\n"
    assert server.log == []


def test_a_hook_answers_or_hangs_without_holding_up_others(caplog):
    async def intercept(url, headers, writer):
        if headers["host"] == "hangs.test":
            await asyncio.Event().wait()
        if url == "http://busy.test/":
            writer.write(b"HTTP/1.1 429 Busy\r\nContent-Length: 0\r\n\r\n")
            return True
        return False

    with WEB.serve(0.01, intercept=intercept) as server, connect(server.proxy) as one, connect(server.proxy) as other:
        one.request("GET", "http://hangs.test/")
        assert [get(other, url)[0] for url in ("http://busy.test/", "http://site-0.test/")] == [429, 200]
    assert sorted(request.status for request in server.log) == [0, 0, 200]
    assert caplog.messages == []


@pytest.mark.skipif(sys.platform != "linux", reason="needs all of 127.0.0.0/8 on loopback")
def test_sites_served_directly_link_to_each_other():
    with WEB.serve(direct=True) as server:
        assert "http_proxy" not in server.environment()
        seeds = server.seeds(3)
        with connect(seeds[0]) as connection:
            elsewhere = re.findall(r'href="(http.*?)"', get(connection, "/")[1])
        for url in [*seeds, elsewhere[0]]:
            with connect(url) as connection:
                assert get(connection, urlsplit(url).path)[0] == 200
    assert len({urlsplit(seed).hostname for seed in seeds if seed.startswith("http://127.")}) == 3
    assert all(map(WEB.is_relevant, seeds))
