"""Real crawls of loopback sites, in real Chromium."""

import json
import os
import re
import signal
import socket
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest

from focused.store import EVERY_PART, open_crawl, part_of
from tests.archive.exchanges import read_exchanges
from tests.harness import SITE_FILES, wait_until

pytestmark = pytest.mark.usefixtures("chromium")

STORIES = {
    "index": "The volcano observatory reports on every eruption, and maps where the lava of each volcano has flowed.",
    "etna": "Etna is a volcano in Sicily, near Paternò. Its latest eruption sent lava down the eastern valley.",
    "hekla": "An eruption of Hekla begins with little warning. The volcano then throws ash and lava over the farmland.",
}
TEXT = STORIES["index"]
APP = """
const name = location.pathname.slice(1) || "index";
fetch("/private/account.json").catch(() => {});
fetch(`/api/${name}.json`).then(answer => answer.json()).then(story => {
    document.title = `Volcano: ${name}`;
    const links = story.links.map(link => `<a href="/${link}">The volcano ${link}</a>`);
    document.getElementById("root").innerHTML = `<p>${story.text}</p><img src="/photo.png">${links.join(" ")}`;
});
"""


def shell(script="", source=None):
    code = f'<script src="{source}"></script>' if source else f"<script>{script}</script>"
    return (
        '<!DOCTYPE html><html><head><link rel="stylesheet" href="/style.css"></head><body>'
        f'<noscript>Please enable JavaScript.</noscript><div id="root"></div>{code}</body></html>'
    )


def showing(text):
    return f"root.innerHTML = `<p>{text}</p>`;"


@pytest.fixture
def app(serve):
    site = serve()
    site.files["/robots.txt"] = "User-agent: *\nDisallow: /private/\n"
    site.files["/app.js"] = APP
    site.pages = {f"{site.url}/", f"{site.url}/etna", f"{site.url}/hekla"}
    for name, text in STORIES.items():
        site.files["/" + name.replace("index", "")] = shell(source="/app.js")
        site.files[f"/api/{name}.json"] = json.dumps({"text": text, "links": ["etna", "hekla"] * (name == "index")})
    return site


def test_a_site_written_by_javascript_is_collected_politely_and_replays(app, crawls):
    app.files["/robots.txt"] += "Crawl-delay: 0.3\n"
    output = crawls.run([app.url], "--pages", 3, FOCUSED_RENDER="shells", DOWNLOAD_DELAY=0.1)

    kept = crawls.kept
    assert set(kept) == app.pages
    assert "Paternò" in kept[f"{app.url}/etna"]["text"]
    assert "shell" not in output
    data = [f"/api/{name}.json" for name in STORIES]
    assert sorted(app.paths) == sorted([*SITE_FILES, "/", "/etna", "/hekla", "/app.js", *data])
    assert min(app.gaps) >= 0.3
    assert all(hit.headers["User-Agent"].startswith("focused/") for hit in app.log)

    archive = crawls.out / "archive"
    as_sent = {it.url: it.content() for it in read_exchanges([archive]) if it.header("Content-Encoding") == "gzip"}
    assert as_sent == {app.url + path: app.files.get(path, "").encode() for path in app.paths}

    app.log.clear()
    crawls.out = crawls.out.with_name("replayed")
    crawls.run([app.url], "--replay", archive)
    assert {url: it["text"] for url, it in crawls.kept.items()} == {url: it["text"] for url, it in kept.items()}
    assert not app.log


@pytest.mark.parametrize("script", [(200, {"Cache-Control": "private, No-Store"}, APP), (500, {}, "")])
def test_a_private_or_failed_script_is_not_shared_between_pages(app, crawls, script):
    app.files["/app.js"] = script
    crawls.run(sorted(app.pages), FOCUSED_RENDER="shells")
    assert app.paths.count("/app.js") == sum(app.url + path in app.pages for path in app.paths) >= 3


def test_without_the_setting_the_summary_counts_the_shells(app, crawls):
    output = crawls.run(sorted(app.pages))
    assert re.search(r"3 pages looked like.* empty shell", output) and "FOCUSED_RENDER=shells" in output
    assert "/app.js" not in app.paths


def test_a_chosen_domain_is_rendered_and_no_other(app, serve, crawls):
    app.files["/"] = app.files["/"].replace("<body>", f"<body><p>{'This is a page about our work. ' * 20}</p>")
    del app.files["/hekla"]
    other = serve("127.0.0.2")
    other.files["/"] = shell(source="/app.js")
    crawls.run([app.url, other.url], FOCUSED_RENDER="127.0.0.1")
    assert set(crawls.kept) == {f"{app.url}/", f"{app.url}/etna"}
    assert other.paths == ["/robots.txt", "/"]


def test_nothing_reaches_a_server_that_the_guard_forbids(serve, crawls):
    site, forbidden = serve(), serve("127.0.0.2")
    with socket.socket(type=socket.SOCK_DGRAM) as datagrams:
        datagrams.bind(("127.0.0.2", 0))
        datagrams.setblocking(False)
        site.files["/away"] = (302, {"Location": f"{forbidden.url}/redirected"}, "")
        site.files["/worker.js"] = f"""
            fetch("{forbidden.url}/worker"); new WebSocket("{forbidden.url.replace("http", "ws")}/worker");
            fetch("/worker-ran");"""
        site.files["/"] = shell(f"""
            const there = "{forbidden.url}";
            {showing(TEXT)}
            const add = (tag, fields) => document.body.appendChild(Object.assign(document.createElement(tag), fields));
            for (const attempt of [
                () => fetch(there + "/fetch"),
                () => fetch(there + "/kept-alive", {{keepalive: true, mode: "no-cors"}}),
                () => fetch("/away"),
                () => new WebSocket(there.replace("http", "ws")),
                () => new EventSource(there + "/events"),
                () => navigator.sendBeacon(there + "/beacon", "x"),
                () => new Worker("/worker.js"),
                () => navigator.serviceWorker.register("/service.js"),
                () => ["iframe", "img", "script", "video", "embed"].map(tag => add(tag, {{src: there + "/" + tag}})),
                () => ["prefetch", "preconnect", "stylesheet"].map(rel => add("link", {{rel, href: there}})),
                () => add("script", {{type: "speculationrules", text: JSON.stringify(
                    {{prefetch: [{{urls: [there + "/guess", "/guess"]}}], prerender: [{{urls: ["/guess"]}}]}})}}),
                () => window.open(there + "/pop-up"),
                () => add("a", {{href: there + "/tab", target: "_blank"}}).click(),
                () => {{
                    const call = new (add("iframe").contentWindow.RTCPeerConnection)(
                        {{iceServers: [{{urls: "stun:127.0.0.2:{datagrams.getsockname()[1]}"}}]}});
                    call.createDataChannel("x");
                    call.setLocalDescription();
                }},
                () => setTimeout(() => location = there + "/leave", 400),
            ]) try {{ attempt(); }} catch {{}}
        """)
        crawls.run([site.url], FOCUSED_RENDER="all")
        with pytest.raises(BlockingIOError):
            datagrams.recv(1)
    assert forbidden.connections == 0
    assert set(site.paths) == {*SITE_FILES, "/", "/away", "/worker.js", "/worker-ran"}
    assert TEXT in crawls.kept[f"{site.url}/"]["text"]


def test_other_origins_have_their_own_rules(serve, crawls):
    site, api, failing, busy, denied = serve(), serve(), serve(), serve(), serve("127.0.0.2")
    shared = {"Access-Control-Allow-Origin": "*"}
    api.files = {
        "/robots.txt": (301, {"Location": "/rules.txt"}, ""),
        "/rules.txt": "User-agent: *\nDisallow: /private\n",
        "/open": (200, shared, "shared"),
        "/closed": "secret",
    }
    failing.files["/robots.txt"] = (500, {}, "")
    busy.files["/first"] = (429, {"Retry-After": "600"}, "")
    for name in ("open", "closed", "private"):
        site.files[f"/to-{name}"] = (302, {"Location": f"{api.url}/{name}"}, "")
    site.files["/"] = shell(f"""(async () => {{
        const post = {{method: "POST", body: "{{}}"}}, got = [];
        for (const request of [
            ["{api.url}/open"], ["{api.url}/closed"], ["{api.url}/private"], ["/to-open"], ["/to-closed"],
            ["/to-private"], ["{api.url}/open", post], ["{api.url}/closed", post], ["/x", {{method: "DELETE"}}],
            ["{failing.url}/a"], ["{failing.url}/b"], ["{busy.url}/first"], ["{busy.url}/second"], ["{denied.url}/"],
        ]) got.push(await fetch(...request).then(answer => answer.text(), () => "no"));
        {showing(TEXT + " ${got.join(' ')}")}
    }})()""")
    settings = {"FOCUSED_ALLOW_NETWORKS": "127.0.0.2/32", "FOCUSED_DENY_DOMAINS": "127.0.0.2"}
    crawls.run([site.url], FOCUSED_RENDER="shells", **settings)

    assert crawls.kept[f"{site.url}/"]["text"].endswith("shared no no shared no no shared no no no no no no no")
    assert api.paths.count("/robots.txt") == 1 and "/private" not in api.paths
    assert [hit.path for hit in api.log if hit.method == "POST"] == ["/open"]
    assert failing.paths == ["/robots.txt"]
    assert busy.paths == ["/robots.txt", "/first"]
    assert "/x" not in site.paths and not denied.connections


def test_pages_that_misbehave_cost_only_their_own_rendering(serve, crawls):
    site = serve()
    site.files = {
        "/hangs": f"<p>{TEXT}</p><script>while (true);</script>",
        "/greedy": shell(showing(STORIES["hekla"]) + "for (let n = 0; n < 200; n++) fetch(`/more?${n}`);"),
        "/moved": shell('location.replace("/volcano")'),
        "/volcano": shell(
            f'alert("Hello"); root.attachShadow({{mode: "open"}}).innerHTML = `<p>{STORIES["etna"]}</p>`;'
            'setInterval(() => fetch("/poll"), 100);'
        ),
    }
    seeds = [site.url + path for path in ("/hangs", "/greedy", "/moved")]
    output = crawls.run(seeds, FOCUSED_RENDER="all", PLAYWRIGHT_DEFAULT_NAVIGATION_TIMEOUT=6000)
    assert f"Could not render {site.url}/hangs: its scripts took too long" in output
    assert set(crawls.kept) == {site.url + path for path in ("/hangs", "/greedy", "/volcano")}, output
    assert "Paternò" in crawls.kept[f"{site.url}/volcano"]["text"]
    assert sum(path.startswith("/more") for path in site.paths) == 50
    assert site.paths.count("/poll") == 1


def sites_of_two_workers(serve):
    """Which worker owns a site depends on its port, which the system chooses."""

    def half(site):
        return 2 * part_of(site.url.removeprefix("http://")) // len(EVERY_PART)

    first = serve()
    return first, next(site for site in iter(lambda: serve("127.0.0.2"), None) if half(site) != half(first))


@pytest.mark.parametrize("workers", [1, 2])
def test_two_pages_that_need_each_others_host_keep_its_delay(serve, crawls, workers, request, monkeypatch):
    sites, both_asked_for = sites_of_two_workers(serve), threading.Barrier(2, timeout=50)
    all_joined = threading.Event()

    def page(other):
        both_asked_for.wait()
        return shell(source=f"{other.url}/story.js") + f'<script>fetch("/own"); fetch("{other.url}/theirs")</script>'

    for site, other, name in zip(sites, reversed(sites), ("etna", "hekla"), strict=True):
        site.files["/robots.txt"] = lambda: all_joined.wait(100) and "User-agent: *\nCrawl-delay: 0.3\n"
        site.files["/"] = partial(page, other)
        other.files["/story.js"] = showing(STORIES[name])
    settings, name = {"FOCUSED_RENDER": "shells", "CONCURRENT_REQUESTS": 2 // workers}, []
    if workers > 1:
        settings["FOCUSED_STORE"], name = request.getfixturevalue("postgres").address, ["--crawl", "rendered"]
        monkeypatch.setenv("FOCUSED_STORE", settings["FOCUSED_STORE"])
    processes = [crawls.start([site.url for site in sites], *name, **settings) for _ in range(workers)]
    # A worker that is still alone could take the other's page, and then have no connection left for its own.
    wait_until(lambda: any(site.log for site in sites))
    with open_crawl(crawls.out) as store:
        wait_until(lambda: len(store.workers.all()) == workers)
    all_joined.set()
    for process in processes:
        crawls.finish(process)

    assert len(crawls.kept) == 2
    for site in sites:
        assert {"/own", "/theirs", "/story.js"} < set(site.paths)
        assert min(site.gaps) >= 0.3


def parents():
    """The parent of each living process."""
    found = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, parent = stat.read_text().rpartition(")")[2].split()[:2]
            if state != "Z":
                found[int(stat.parent.name)] = int(parent)
    return found


def descendants(pid):
    children = {child for child, parent in parents().items() if parent == pid}
    return children.union(*map(descendants, children))


@pytest.mark.skipif(not Path("/proc/self").exists(), reason="needs /proc")
def test_ctrl_c_closes_the_browser_and_leaves_the_page_for_the_next_run(serve, crawls):
    site = serve()
    site.files["/"] = shell('fetch("/started").then(() => { while (true); })')
    process = crawls.start([site.url], FOCUSED_RENDER="shells")
    wait_until(lambda: "/started" in site.paths, seconds=60)
    family = descendants(process.pid)
    assert len(family) > 2
    os.killpg(process.pid, signal.SIGINT)
    output = process.communicate(timeout=60)[0]
    assert "Traceback" not in output and "Could not render" not in output
    wait_until(lambda: not family & set(parents()), seconds=60)

    site.files["/"] = f"<p>{TEXT}</p>"
    crawls.run([site.url], FOCUSED_RENDER="shells")
    assert set(crawls.kept) == {f"{site.url}/"}


def test_an_application_s_hash_routes_are_pages(serve, crawls):
    site, links = serve(), '<a href="#/etna">The volcano Etna</a> <a href="#!/hekla">Hekla</a> <a href="#top">Top</a>'
    story = f"{json.dumps(STORIES)}[location.hash.split('/')[1] || 'index']"
    site.files["/"] = shell(showing(f"${{{story}}}</p><p>{links}"))
    crawls.run([site.url], "--pages", 5, FOCUSED_RENDER="shells")
    first_lines = {url.removeprefix(site.url): it["text"].partition("\n")[0] for url, it in crawls.kept.items()}
    assert first_lines == {"/": TEXT, "/#/etna": STORIES["etna"], "/#!/hekla": STORIES["hekla"]}
