"""Where the crawler must not go, and what it must not take in or give away."""

import datetime
import gzip
import ipaddress
import socket
import ssl
import time

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from focused.frontier.guard import Guard
from tests.harness import ROOT, Reply, crawl, crawl_command, environment, fate, kept, page, redirect, run, served


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "0.0.0.0", "100.64.0.1", "224.0.0.1"),
        *(
            "::1",
            "::",
            "fe80::1",
            "fc00::1",
            "fec0::1",
            "ff02::1",
            "::ffff:10.0.0.1",
            "64:ff9b::7f00:1",
            "2002:a00:1::",
        ),
    ],
)
def test_the_decision_refuses_what_is_not_public(address):
    assert not Guard().allows_ip(address)
    assert not Guard().allows_name(address)


def test_the_decision_allows_the_public_the_allowed_and_the_seeds():
    assert all(map(Guard().allows_ip, ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34"]))
    guard = Guard(["10.1.0.0/16"], trusted_hosts=["127.0.0.1"])
    assert all(map(guard.allows_name, ["10.1.2.3", "::ffff:10.1.2.3", "127.0.0.1", "example.org", "web3"]))
    assert not any(map(guard.allows_name, ["10.2.0.1", "127.0.0.2", "localhost", "a.localhost."]))


@pytest.fixture
def second_host(serve):
    try:
        return serve({"/link": page("link"), "/redirect": page("redirect"), "/hex": page("hex")}, host="127.0.0.2")
    except OSError:
        pytest.skip("needs a second loopback address")


def test_links_and_redirects_stay_out_of_private_networks(serve, second_host, out, tmp_path):
    (tmp_path / "secret.html").write_text(page("secret"))
    links = [f"{second_host.address}/link", second_host.address.replace("127.0.0.2", "0x7f.2") + "/hex", "/go", "/file"]
    site = serve({"/": page("home", links=[*links, (tmp_path / "secret.html").as_uri()])})
    site.pages |= {
        "/go": redirect(f"{second_host.address}/redirect"),
        "/file": redirect((tmp_path / "secret.html").as_uri()),
    }
    crawl(out, site.address)
    assert not second_host.log
    assert kept(out) == {f"{site.address}/"}
    assert fate(out, f"{second_host.address}/redirect") == "private address"
    crawl(out, site.address, {"FOCUSED_ALLOW_NETWORKS": "127.0.0.2/32"})
    assert sorted(served(second_host.log)) == ["/hex", "/link", "/redirect"]


def test_a_dns_answer_does_not_lead_into_a_private_network(serve, second_host, out, tmp_path):
    (tmp_path / "resolver.py").write_text(
        "from scrapy.resolver import CachingThreadedResolver\n"
        "from twisted.internet.defer import succeed\n"
        "class Resolver(CachingThreadedResolver):\n"
        "    def getHostByName(self, name, timeout=()):\n"
        "        return succeed('127.0.0.2' if name == 'inner.test' else '127.0.0.1')\n"
    )
    inner = second_host.address.replace("127.0.0.2", "inner.test")
    site = serve({"/": page("home", links=[f"{inner}/link"])})
    settings, env = {"TWISTED_DNS_RESOLVER": "resolver.Resolver"}, environment() | {"PYTHONPATH": str(tmp_path)}
    crawl(out, site.address, settings, env=env)
    assert not second_host.log
    assert "private address" in fate(out, f"{inner}/link")
    crawl(out, site.address, settings | {"FOCUSED_ALLOW_NETWORKS": "127.0.0.2"}, env=env)
    assert served(second_host.log) == ["/link"]


def self_signed(folder):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "test")])
    certificate = (
        x509.CertificateBuilder(
            name, name, key.public_key(), 1, now - datetime.timedelta(1), now + datetime.timedelta(1)
        )
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / "site.pem").write_bytes(certificate.public_bytes(pem) + secret)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "site.pem")
    return context


def test_certificates_are_verified_unless_the_user_opts_out(serve, out, tmp_path):
    site = serve({"/": page("home")}, tls=self_signed(tmp_path))
    assert "certificate not valid" in crawl(out, site.address, status=1).output
    assert not site.log
    crawl(out, site.address, {"DOWNLOAD_VERIFY_CERTIFICATES": False})
    assert kept(out) == {f"{site.address}/"}


def test_passwords_are_used_and_written_nowhere(serve, out):
    web = serve({"http://a.test/": page("a", links=["http://guest:linkpass@b.test/"]), "http://b.test/": page("b")})
    env = web.environment() | {"http_proxy": web.address.replace("//", "//me:proxypass@")}
    done = crawl(out, "http://user:seedpass@a.test/", {"LOG_LEVEL": "DEBUG"}, env=env)
    sent = {hit.url: hit.headers for hit in web.log}
    assert sent["http://a.test/"]["Authorization"] == "Basic dXNlcjpzZWVkcGFzcw=="
    assert "Proxy-Authorization" in sent["http://b.test/"]
    assert "Authorization" not in sent["http://b.test/"]
    written = done.output.encode() + b"".join(file.read_bytes() for file in out.iterdir() if file.is_file())
    assert b"linkpass" not in written
    written += b"".join(gzip.decompress(file.read_bytes()) for file in (out / "archive").iterdir())
    assert not [secret for secret in (b"seedpass", b"proxypass", b"Authorization") if secret in written]


def test_each_limit_refuses_the_page_with_its_reason(serve, out):
    def drip(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 1000\r\n\r\n")
        for _ in range(100):
            request.wfile.write(b"x")
            time.sleep(0.3)
        return False

    def cut(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 1000\r\n\r\nshort")
        request.connection.shutdown(socket.SHUT_RDWR)
        return False

    gzipped = {"Content-Encoding": "gzip"}
    cases = {
        "large": (Reply(b"x" * 11_000_000), "larger than"),
        "bomb": (Reply(gzip.compress(bytes(50_000_000)), headers=gzipped), "larger than"),
        "garbled": (Reply(b"no gzip at all", headers=gzipped), "not readable"),
        "drip": (drip, "timed out"),
        "cut": (cut, "connection broken"),
        "loop": (redirect("/"), "too many redirects"),
        "nested": ("<div>" * 100_000, "unreadable"),
    }
    web = serve({f"http://{name}.test/": reply for name, (reply, _) in cases.items()})
    web.pages["http://fine.test/"] = Reply(gzip.compress(page("fine").encode()), headers=gzipped)
    done = crawl(out, web.pages, {"DOWNLOAD_TIMEOUT": 5, "RETRY_TIMES": 0}, env=web.environment())
    for name, (_, reason) in cases.items():
        assert reason in fate(out, f"http://{name}.test/"), name
    assert kept(out) == {"http://fine.test/"}
    assert "Traceback" not in done.output


def test_traps_and_mirrors_do_not_eat_the_budget(serve, out):
    def trap(request):
        url = request.url
        number = int("0" + "".join(filter(str.isdigit, url))[-4:])
        if "/calendar" in url:
            return page("calendar", links=[(f"/calendar?day={number + n}", "violin concert") for n in (1, 2)])
        if "/shop" in url:
            return page("shop", links=[(f"/shop?PHPSESSID={len(web.log):032x}", "violin")])
        if "/deep" in url:
            return page(url, links=[("deep/more/", "violin")])
        if "/lost" in url:
            links = "".join(f'<a href="/lost/{number * 3 + n}">violin</a>' for n in (1, 2, 3))
            return f"<title>404 Not Found</title><h1>Page not found</h1>{links}"
        return None

    names = [f"{a}{b}" for a in "abcdef" for b in "vwxyz"]
    traps = [(path, "violin concert") for path in ("/calendar?day=1", "/shop", "/deep/more/", "/lost/0")]
    web = serve()
    web.fallback = trap
    for host in ("site", "mirror"):
        web.pages[f"http://{host}.test/"] = page(
            "home", links=[f"/{name}" for name in names] + traps * (host == "site")
        )
        web.pages |= {f"http://{host}.test/{name}": page(name) for name in names}
    crawl(
        out, ["http://site.test/", "http://mirror.test/"], {"CONCURRENT_REQUESTS": 1}, env=web.environment(), pages=200
    )
    real = [url for url in served(web.log) if url.rpartition("/")[2] in names]
    last_new = max(served(web.log).index(next(url for url in real if url.endswith(name))) for name in names)
    assert last_new < 70
    assert sorted(name for url in kept(out) if (name := url.rpartition("/")[2]) in names) == names


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"FOCUSED_ALLOW_DOMAINS": "A.test", "FOCUSED_DENY_PATTERNS": r"/1{1,2}$"}, "a/ a/2 a/2/deep sub.a/"),
        ({"FOCUSED_DENY_DOMAINS": "https://sub.a.test/", "DEPTH_LIMIT": 1}, "a/ a/1 a/2 b/"),
        ({"FOCUSED_ALLOW_PATTERNS": "/2"}, "a/ a/2 a/2/deep"),
        ({"FOCUSED_PAGES_PER_SITE": 1, "CONCURRENT_REQUESTS_PER_DOMAIN": 8}, "a/ b/ sub.a/"),
    ],
)
def test_scope(serve, out, settings, expected):
    def url(short):
        return "http://" + short.replace("/", ".test/", 1)

    web = serve({url(short): page(short) for short in ("a/1", "a/2/deep", "b/", "sub.a/")})
    web.pages[url("a/")] = page("a", links=map(url, ("a/1", "a/2", "b/", "sub.a/")))
    web.pages[url("a/2")] = page("2", links=["/2/deep"])
    crawl(out, url("a/"), settings, env=web.environment())
    assert sorted(served(web.log)) == sorted(map(url, expected.split()))


@pytest.mark.parametrize(
    ("limit", "said"), [(["-a", "minutes=0.02"], "time limit"), (["-s", "FOCUSED_DRY_PAGES=5"], "dried up")]
)
def test_other_endings(serve, out, limit, said):
    site = serve({"/": page("home", links=["/0"])})
    site.fallback = lambda request: page(request.url, ["tractor", "barley"], [f"/{len(site.log)}"])
    done = run(*crawl_command(out, site.address, {"FOCUSED_TUNNEL": 0}, pages=100_000), *limit, cwd=ROOT)
    assert said in done.output


def test_two_editions_that_share_some_pages_are_no_mirrors(serve, out):
    common, own = ["about", "venue", "conduct", "travel", "contact", "press"], [f"talk-{a}" for a in "abcdefghijklmn"]
    site = serve({f"/{year}/{name}": page(name) for name in common for year in (2023, 2024)})
    site.pages |= {f"/{year}/{name}": page(f"{year}{name}") for name in own for year in (2023, 2024)}
    site.pages["/"] = page("home", links=list(site.pages))
    crawl(out, site.address, {"FOCUSED_STRATEGY": "breadth_first"})
    assert len(kept(out)) == 1 + len(common) + 2 * len(own)
