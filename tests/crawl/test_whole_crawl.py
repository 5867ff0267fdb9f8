"""Keywords and seeds in; pages, archive, clusters and report out."""

import csv
import json
import shutil
import signal
from types import SimpleNamespace

import pytest

from focused.generated_web import GeneratedWeb
from tests.harness import (
    FARMING,
    Reply,
    check_archive,
    crawl,
    environment,
    fate,
    kept,
    page,
    records,
    run,
    served,
    start_crawl,
    wait_until,
)

WEB = GeneratedWeb(pages=1000, sites=8)
WORDS = ",".join(WEB.keywords)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    with WEB.serve() as server:
        feeds = ["-O", folder / "items.csv", "-O", folder / "items.xml"]
        done = crawl(folder / "out", WEB.seeds(3), env=server.environment(), more=feeds, keywords=WORDS, pages=150)
    return SimpleNamespace(out=folder / "out", folder=folder, log=server.log, output=done.output)


def test_the_kept_pages_are_those_on_the_topic(finished):
    relevant = set(filter(WEB.is_relevant, served(finished.log)))
    found = kept(finished.out)
    assert len(served(finished.log)) == 150
    assert 2 * len(found & relevant) / (len(found) + len(relevant)) > 0.9
    for record in records(finished.out):
        assert record["title"] and record["text"] and record["topic"] and record["fetched_at"]
        assert 0.5 <= record["score"] <= 1
        assert record["language"] == "en"


def test_every_kept_page_is_in_one_cluster(finished):
    clusters = json.loads((finished.out / "clusters.json").read_text())["clusters"]
    assert sorted(url for cluster in clusters for url in cluster["pages"]) == sorted(kept(finished.out))
    assert all(cluster["label"] and cluster["centre"] in cluster["pages"] for cluster in clusters)
    assert (finished.out / "report.html").stat().st_size


def test_feeds_get_the_items_and_the_log_gets_no_text(finished):
    with (finished.folder / "items.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len({row["url"] for row in rows} & kept(finished.out)) > 50
    assert all(float(row["score"]) >= 0.5 for row in rows)
    assert rows[0]["text"][:60] not in finished.output


def test_it_ends_with_a_summary(finished):
    assert "the budget is spent" in finished.output
    assert "Fetched 150 pages" in finished.output
    assert f"Kept {len(kept(finished.out))} pages" in finished.output
    assert "Traceback" not in finished.output
    assert "listening on" not in finished.output.lower()


def test_robots_txt_holds(finished):
    assert "/private/" in WEB.html(WEB.seeds(1)[0])
    assert not [hit for hit in finished.log if "/private/" in hit[1]]


def test_replaying_the_archive_keeps_the_same_pages_every_time(finished, tmp_path, serve):
    check_archive(finished.out)
    network = serve()
    for name in "ab":
        crawl(tmp_path / name, WEB.seeds(3), env=network.environment(), keywords=WORDS, replay=finished.out / "archive")
    assert kept(tmp_path / "a") == kept(finished.out)
    for file in ("pages.jsonl", "clusters.json"):
        assert (tmp_path / "a" / file).read_bytes() == (tmp_path / "b" / file).read_bytes()
    assert not network.log


def test_a_replay_without_seeds_starts_from_the_best_matches(finished, out):
    done = run("focused", "crawl", "music", "--replay", finished.out / "archive", "--pages", 30, "--out", out)
    assert "best-matching pages" in done.stderr
    assert len(kept(out)) > 10


def test_report_clusters_in_another_way(finished, out):
    shutil.copytree(finished.out, out)
    run("focused", "report", out, "--clustering", "method=plain")
    assert kept(out) == kept(finished.out)
    assert "plain" in (out / "clusters.json").read_text()


def test_status(finished):
    status = json.loads(run("focused", "status", finished.out, "--json").stdout)
    assert (status["pages"], status["kept"], status["workers"]) == (150, len(kept(finished.out)), 0)


def test_the_budget_is_exact_and_a_higher_one_extends_the_crawl(serve, out):
    site = serve({"/": page("home", links=[*(f"/dead{n}" for n in range(20)), *(f"/{n}" for n in range(60))])})
    site.pages |= {f"/{n}": page(n) for n in range(60)}
    settings = {"CONCURRENT_REQUESTS": 16, "CONCURRENT_REQUESTS_PER_DOMAIN": 16}
    crawl(out, site.address, settings, pages=10)
    assert len(served(site.log)) == 10
    assert site.log[0].headers["User-Agent"].startswith("focused/")
    crawl(out, site.address, settings, pages=25)
    assert len(served(site.log)) == len(set(served(site.log))) == 25


@pytest.mark.parametrize("strategy", ["context", ""])
def test_the_one_link_on_topic_among_fifty_hosts_is_fetched_first(serve, out, strategy):
    links = [(f"http://h{n}.test/", FARMING[n % len(FARMING)]) for n in range(49)]
    web = serve({url: page(url, FARMING) for url, _ in links} | {"http://h49.test/": page("last")})
    web.pages["http://seed.test/"] = page("seed", links=[*links, ("http://h49.test/", "violin concert")])
    settings = {"CONCURRENT_REQUESTS": 1, "FOCUSED_STRATEGY": strategy}
    crawl(out, "http://seed.test/", settings, env=web.environment(), pages=3)
    assert served(web.log)[1] == "http://h49.test/"


def test_a_path_is_given_up_after_three_misses_and_a_better_path_revives_it(serve, out):
    site = serve({"/": page("home", links=["/a"]), "/goal": page("goal"), "/hub": page("hub", links=["/c"])})
    site.pages |= {f"/{name}": page(name, FARMING, [f"/{to}"]) for name, to in [("a", "b"), ("b", "c"), ("c", "goal")]}
    crawl(out, site.address, {"FOCUSED_TUNNEL": 3})
    assert served(site.log) == ["/", "/a", "/b", "/c"]
    assert "irrelevant pages in a row" in fate(out, f"{site.address}/goal")
    crawl(out, f"{site.address},{site.address}/hub")
    assert served(site.log)[4:] == ["/hub", "/goal"]


def test_after_ctrl_c_the_same_command_resumes_and_a_second_process_is_refused(out):
    with WEB.serve(latency=0.02) as server:
        arguments = {"env": server.environment(), "keywords": WORDS, "pages": 100}
        first = start_crawl(out, WEB.seeds(3), **arguments)
        wait_until(lambda: len(served(server.log)) > 20)
        first.send_signal(signal.SIGSTOP)
        assert "already crawling" in crawl(out, WEB.seeds(3), status=2, **arguments).output
        first.send_signal(signal.SIGINT)
        first.send_signal(signal.SIGCONT)
        assert "the same command resumes" in first.communicate(timeout=120)[0]
        assert first.returncode == 0
        assert len(served(server.log)) < 100
        assert kept(out)
        crawl(out, WEB.seeds(3), **arguments)
    assert len(served(server.log)) == len(set(served(server.log))) == 100


def test_an_edited_topic_judges_again_and_another_is_refused(serve, out, tmp_path):
    site = serve({f"/m{n}": page(f"m{n}") for n in range(8)} | {f"/f{n}": page(f"f{n}", FARMING) for n in range(8)})
    site.pages["/"] = "<title>Index</title>" + "".join(f'<a href="{path}">.</a>' for path in site.pages)
    topic = tmp_path / "subject.toml"
    for keywords, letter in [('"violin", "orchestra", "melody"', "m"), ('"tractor", "barley", "plough"', "f")]:
        topic.write_text(f'name = "subject"\nkeywords = [{keywords}]\nseeds = ["{site.address}"]')
        crawl(out, None, topic=topic)
        assert kept(out) == {f"{site.address}/{letter}{n}" for n in range(8)}
    assert len(served(site.log)) == 17
    before = (out / "pages.jsonl").read_bytes()
    assert "another topic" in crawl(out, site.address, status=2).output
    assert (out / "pages.jsonl").read_bytes() == before


def test_a_crawl_that_keeps_nothing_says_why(serve, out):
    site = serve({"/": page("home", FARMING, ["/a"]), "/a": page("a", FARMING)})
    assert "likeliest cause: the pages (language: en) lack the keywords" in crawl(out, site.address).output
    assert not kept(out)


class Failing:
    def process_item(self, item):
        raise KeyError("oops")


def test_a_failing_pipeline_is_named_as_the_cause_before_the_scope(serve, out):
    site = serve({"/": page("home", links=["/a", "/b"])})
    settings = {"ITEM_PIPELINES": json.dumps({f"{__name__}.Failing": 300}), "FOCUSED_DENY_PATTERNS": "/[ab]$"}
    assert "likeliest cause: an exception on every page" in crawl(out, site.address, settings).output


def test_a_title_stays_text_in_a_csv_feed(serve, out, tmp_path):
    site = serve({"/": page("x").replace("Page x", "=1+1 violin"), "/robots.txt": Reply("")})
    crawl(out, site.address, more=["-O", tmp_path / "items.csv"])
    with (tmp_path / "items.csv").open() as file:
        assert [row["title"] for row in csv.DictReader(file)] == ["'=1+1 violin"]


def test_the_demo_works_from_any_folder(tmp_path):
    done = run("focused", "demo", "--pages", 60, cwd=tmp_path, env=environment() | {"no_proxy": "*"})
    assert "report.html" in done.stdout
    assert len(kept(tmp_path / "crawls" / "demo")) > 20
