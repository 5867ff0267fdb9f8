"""No host and no domain takes the crawl from the others."""

import ssl
import threading
from itertools import count, pairwise

import certifi
import pytest

from focused.documents import registrable_domain
from focused.engine.scrapy_internals import certificate_authorities
from tests.crawl.test_guards import self_signed
from tests.harness import FARMING, Reply, crawl, environment, kept, page, served


@pytest.mark.parametrize(
    ("site", "domain"),
    [
        ("a.b.example.co.uk:8080", "example.co.uk"),
        ("docs.me.github.io", "me.github.io"),
        ("me.wordpress.com", "me.wordpress.com"),
        ("medium.com", "medium.com"),
        ("x.y.farm.test", "farm.test"),
        ("farm.test", "farm.test"),
        ("127.0.0.1:81", "127.0.0.1:81"),
        ("[::1]:81", "[::1]:81"),
        ("localhost:81", "localhost:81"),
    ],
)
def test_the_registrable_domain(site, domain):
    assert registrable_domain(site) == domain


@pytest.fixture
def farm(serve):
    """Five real sites, of which the first links to endless subdomains that look better than any real page."""
    numbers, web = count(), serve()

    def answer(request):
        if request.url.endswith("robots.txt"):
            return None
        if "farm.example" in request.url:
            return page(
                request.url, links=[(f"http://s{next(numbers)}.farm.example/", "violin orchestra") for _ in range(5)]
            )
        links = [f"{request.url}{n}" for n in "abc"] + [("http://www.farm.example/", "violin")] * (
            "real0" in request.url
        )
        return page(request.url, links=links)

    web.fallback, web.seeds = answer, [f"http://real{n}.test/" for n in range(5)]
    return web


def test_a_farm_of_subdomains_gets_a_share_of_the_budget_and_of_the_rate(farm, out):
    done = crawl(out, farm.seeds, {"DOWNLOAD_DELAY": 0.15}, env=farm.environment(), pages=120)
    on_the_farm = [hit.time for hit in farm.log if "farm.example" in hit.url]
    assert len(served(farm.log)) == 120
    assert 10 < len(on_the_farm) <= len(farm.log) / 3
    assert sum(later - earlier for earlier, later in pairwise(on_the_farm)) >= 0.04 * (len(on_the_farm) - 3)
    assert "farm.example has had its share" in done.output


def test_a_domain_of_many_hosts_gets_the_budget_that_no_other_has_a_use_for(farm, out):
    farm.pages["http://home.test/"] = page("home", links=[("http://www.farm.example/", "violin"), "/0"])
    farm.pages |= {f"http://home.test/{n}": page(n, FARMING, [f"/{n + 1}"]) for n in range(100)}
    crawl(out, "http://home.test/", env=farm.environment(), pages=100)
    assert len(served(farm.log)) == 100
    assert sum("farm.example" in url for url in served(farm.log)) > 70


def test_the_limit_of_pages_by_domain(farm, out):
    crawl(out, farm.seeds[0], {"FOCUSED_PAGES_PER_DOMAIN": 7}, env=farm.environment(), pages=1000)
    assert [sum(name in url for url in served(farm.log)) for name in ("real0", "farm")] == [7, 7]


@pytest.mark.parametrize("silent", ["robots.txt", "/"])
def test_forty_hosts_that_never_answer_hold_up_no_other(serve, out, silent):
    done, web = threading.Event(), serve()
    sound = {f"http://a.test/{n}": page(n) for n in range(30)}
    waited_in_vain = []

    def answer(request):
        if "dead" in request.url and request.url.endswith(silent):
            waited_in_vain.extend([request.url] * (not done.wait(50)))
        if len(served(web.log)) >= len(sound):
            done.set()
        return sound.get(request.url)

    dead = [(f"http://dead{n}.test/", "violin concert") for n in range(40)]
    web.fallback, web.pages["http://a.test/"] = answer, page("home", links=[*dead, *sound])
    crawl(out, "http://a.test/", env=web.environment())
    assert len(kept(out)) == 31 and not waited_in_vain


def test_a_long_header_and_a_certificate_from_a_trusted_authority(serve, out, tmp_path):
    long_header = {"Content-Security-Policy": "default-src " + "a.test " * 6000}
    site = serve({"/": Reply(page("home"), headers=long_header)}, tls=self_signed(tmp_path))
    misnamed = site.address.replace("127.0.0.1", "localhost")
    env = environment() | {"SSL_CERT_FILE": str(tmp_path / "site.pem")}
    assert "certificate not valid" in crawl(out, [site.address, misnamed], env=env).output
    assert kept(out) == {f"{site.address}/"}


def test_a_system_without_a_file_of_authorities_gets_certifis(monkeypatch, tmp_path):
    paths = ssl.get_default_verify_paths()
    for variable in (paths.openssl_cafile_env, paths.openssl_capath_env):
        monkeypatch.setenv(variable, str(tmp_path / "none"))
    assert certificate_authorities() == (certifi.where(), None)
