"""A passing answer is not the page."""

import json
import random
import time
from itertools import count

import pytest

import focused
from focused.archive import Exchange
from focused.collection.revision import admit_without_pipelines
from focused.engine.crawl import Crawl
from focused.engine.simulation import judged
from focused.frontier.visit import Result, Visit
from focused.options import Options
from focused.store import Fate, address_id, open_crawl
from focused.topics import Topic
from tests.harness import (
    FARMING,
    KEYWORDS,
    MUSIC,
    SITE_FILES,
    Reply,
    crawl,
    kept,
    page,
    prose,
    records,
    redirect,
    run,
    served,
)

RIGHT_BACK = (
    "<title>Violin News</title><h1>We will be right back</h1><p>Our concert and orchestra pages return soon.</p>"
)
MOMENT = "<title>Just a moment...</title><noscript>Enable JavaScript and cookies to continue</noscript>"
# Nothing in these two is a phrase that the crawler knows.
FINNISH = "<title>Violin</title><p>Huoltokatko. Violin, orchestra ja concert palaavat pian. Tunniste {}</p>"
CONSENT = f"<title>Violin</title><p>{prose('consent', [*MUSIC[:4], 'partners', 'vendors'], 54)}</p>"
LOGIN = '<title>Anmelden</title><form><input name="u"><input type="password" name="p"></form>'


def articles(size, host="http://a.test"):
    links = [(f"/article/{n}", "violin") for n in range(size)]
    return {f"{host}/": page(f"{host} home", links=links)} | {host + path: page(host + path) for path, _ in links}


def behind(pages, wall):
    """Answers with what `wall` gives for the request's number, or with the page if that is None."""
    numbers = count()
    return lambda request: wall(next(numbers), request) or pages.get(request.url)


@pytest.mark.parametrize("notice", [RIGHT_BACK, FINNISH, CONSENT], ids=["known", "unknown", "long"])
def test_a_notice_for_nine_requests_costs_no_page_and_is_not_kept(serve, out, notice):
    pages, web = articles(40), serve()
    web.fallback = behind(pages, lambda number, _: 12 <= number < 21 and notice.format(f"8f3a{number}c9"))
    crawl(out, "http://a.test/", env=web.environment(), pages=len(pages) + 12)
    assert kept(out) == set(pages)
    assert all(record["title"].startswith("Page") for record in records(out))
    assert f"{len(served(web.log))} of" in run("focused", "status", out).stdout


def test_a_recrawl_behind_walls_changes_nothing(serve, out):
    walls = [MOMENT, FINNISH, CONSENT, Reply(b"", 202), Reply(b"", 204), Reply(page("x")[:300], 206), redirect("/in")]
    pages = {url: html for n in range(len(walls)) for url, html in articles(1, f"http://h{n}.test").items()}
    web = serve(pages)
    crawl(out, [url for url in pages if url.endswith("/")], env=web.environment())
    before = (out / "pages.jsonl").read_bytes()
    web.pages = {url: walls[int(url[8])] for url in pages} | {"http://h6.test/in": LOGIN}
    done = run("focused", "recrawl", out, "-s", "RETRY_TIMES=0", env=web.environment(), status=1)
    assert "because of a wall" in done.output
    assert (out / "pages.jsonl").read_bytes() == before and len(kept(out)) == len(pages)


def test_a_seed_behind_a_wall_is_named_so_and_reached_when_it_lifts(serve, out):
    walls = {
        "a": MOMENT,
        "b": redirect("/login?next=/"),
        "c": Reply(MOMENT, 403),
        "d": "<p>Huoltokatko, pahoittelemme.</p>",
    }
    web = serve({f"http://{host}.test/": wall for host, wall in walls.items()} | {"http://b.test/login?next=/": LOGIN})
    seeds = [f"http://{host}.test/" for host in walls]
    said = crawl(out, seeds, {"RETRY_TIMES": 0}, env=web.environment()).output
    assert "a bot check" in said and "a login form" in said and "spelling" not in said
    pages = {url: html for host in walls for url, html in articles(2, f"http://{host}.test").items()}
    web.pages |= pages
    crawl(out, seeds, env=web.environment())
    assert kept(out) == set(pages)


@pytest.mark.parametrize("fault", ["proxy", "hotel"])
def test_a_network_that_asks_for_a_login_for_a_while_loses_no_page_and_no_rule(serve, out, fault):
    hosts = [f"http://h{n}.test" for n in range(6)]
    pages, web, began = {url: html for host in hosts for url, html in articles(8, host).items()}, serve(), []
    pages["http://h0.test/"] = page("start", links=[*(f"/article/{n}" for n in range(8)), *hosts[1:]])
    forbidden = {f"{host}/article/7" for host in hosts}
    rules = {f"{host}/robots.txt": Reply("User-agent: *\nDisallow: /article/7") for host in hosts}

    def wall(number, request):
        began.extend([time.monotonic()] * (number == 2))
        if "hotel.test" in request.url:
            return "<title>Hotelli</title><p>Tervetuloa! Kirjaudu verkkoon huoneesi numerolla.</p>"
        if began and time.monotonic() < began[0] + 2.5:
            return Reply(status=407) if fault == "proxy" else redirect(f"http://hotel.test/portal?to={request.url}")
        return None

    web.fallback = behind(pages | rules, wall)
    for _ in range(2):
        crawl(out, hosts[0], env=web.environment())
    assert kept(out) == set(pages) - forbidden
    assert not forbidden & set(served(web.log))


def test_replicas_and_pages_that_lead_home_are_no_wall(serve, out):
    pages = articles(6) | {f"http://a.test/article/{n}": page("same") for n in range(6, 10)}
    pages |= {f"http://a.test/article/{n}": redirect("/") for n in range(10, 15)}
    web = serve(pages | {"http://a.test/": page("home", links=list(pages))})
    for _ in range(2):
        assert "wall" not in crawl(out, "http://a.test/", env=web.environment()).output.rpartition("crawl ended")[2]
    assert len(set(web.asked)) == len(pages) + len(SITE_FILES)
    # The copies get a second look in each run, and one other page shows that the site is well.
    assert len(web.asked) <= len(set(web.asked)) + 4
    assert len(kept(out)) == 8


HOSTS = [f"http://h{n}.test" for n in range(3)]
TREE = {
    f"{host}/{folder}{n}": page(
        (host, n), FARMING if n % 4 == 3 else MUSIC, [*(f"/p/{2 * n + step}" for step in (1, 2) if n < 9), *HOSTS]
    )
    for host in HOSTS
    for folder, n in [("p/", n) for n in range(1, 19)]
} | {f"{host}/": page(host, links=["/p/1", "/p/2", *HOSTS]) for host in HOSTS}
FAULTS = [
    *((200, html, []) for html in (RIGHT_BACK, MOMENT, FINNISH, "", '{"error": "slow down"}')),
    *((status, "", []) for status in (202, 204, 403, 407, 429, 500, 503, 511, 521)),
    (206, page("part")[:200], []),
    (302, "", [("Location", "http://hotel.test/portal")]),
    (302, "", [("Location", "/login")]),
    *(Result.BROKEN, Result.STALLED, Result.UNREACHABLE),
]


def run_once(folder, clock, fault_now, site=TREE, **options):
    """One run without Scrapy, on a clock that jumps over every wait. Gives the kept pages."""
    topics = [Topic("music", tuple(KEYWORDS.split(",")), seeds=(f"{HOSTS[0]}/",))]
    running = Crawl(Options(folder, topics, delay=0.0, **options))
    running.store.now = lambda: clock[0]
    running.frontier.join()
    try:
        while not (grant := running.lease(3)).ended:
            clock[0] += 0.1 + (grant.wait or 0) * (not grant.leases)
            for lease in grant.leases:
                url, fault = lease.address.url, fault_now(lease.address.url)
                html = LOGIN if url.endswith(("/login", "/portal")) else site.get(url)
                status, body, headers = fault if isinstance(fault, tuple) else (200 if html else 404, html or "", [])
                download = Visit.answered(lease, Exchange(url, status, headers, body.encode()), [500])
                if isinstance(fault, Result):
                    download = Visit(lease, fault, "no luck")
                running.commit([judged(running, download)])
        running.leave(grant.ended)
        admit_without_pipelines(running.store, running.judge, running.revise())
        return {(it.url, it.title, content.text) for it, content in running.store.read_pages([Fate.KEPT])}
    finally:
        running.close()


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    return run_once(tmp_path_factory.mktemp("calm"), [time.time()], lambda _: None)


@pytest.mark.parametrize("seed", range(12))
def test_under_any_passing_faults_a_crawl_that_is_resumed_ends_with_the_same_collection(out, undisturbed, seed):
    chance, plan, clock = random.Random(seed), [], [time.time()]
    for _ in range(6):
        plan += [None] * chance.randrange(15) + [chance.choice(FAULTS)] * chance.choice([1, 1, 2, 3, 9, 20])
    while True:
        calm = not plan
        collection = run_once(out, clock, lambda _: plan.pop(0) if plan else None)
        clock[0] += 86400
        if calm:
            break
        del plan[:10]
    assert len(undisturbed) > 40
    assert collection == undisturbed


SITE = articles(24, HOSTS[0])
LONG_CONSENT = "<title>Tietosuoja</title><p>" + " ".join(f"kumppani{a}{b}" for a in "abcdefghijk" for b in "lmnopqrstu")


def answering(wall, first=0, last=999):
    """For `run_once`. robots.txt and the sign-in page answer as usual."""
    numbers = count()
    return lambda url: (
        wall(n) if not url.endswith((".txt", "/portal")) and first <= (n := next(numbers)) < last else None
    )


def consent_with_an_id(number):
    return 200, f"{LONG_CONSENT}<p>Ray ID: 8f3a{number}c9", []


@pytest.mark.parametrize(("first", "runs"), [(8, 1), (0, 2)], ids=["midway", "at the seed"])
def test_a_long_wall_with_a_changing_id_costs_no_page(out, first, runs):
    clock, wall = [time.time()], answering(consent_with_an_id, first, first + 9 if first else 1)
    assert {it[0] for it in [run_once(out, clock, wall, SITE) for _ in range(runs)][-1]} == set(SITE)


@pytest.mark.parametrize(
    "wall",
    [
        consent_with_an_id,
        lambda _: (301, "", [("Location", "http://hotel.test/portal")]),
        lambda _: (200, "<title>Page not available</title><p>Please try again in a few minutes.", []),
        lambda _: (404, "", []),
    ],
    ids=["long", "moved", "soft error", "hidden from strangers"],
)
def test_a_recrawl_of_a_small_site_behind_a_wall_keeps_every_page(out, wall):
    clock, pages = [time.time()], articles(4, HOSTS[0])
    before = run_once(out, clock, lambda _: None, pages, site_headers={"h0.test": {"X-Key": "a"}})
    assert run_once(out, clock, answering(wall), pages, recrawl=True) == before and len(before) == 5


@pytest.mark.parametrize(("wall", "times"), [(MOMENT, 11), (FINNISH, 12)], ids=["known", "unknown"])
def test_a_recrawl_that_begins_behind_a_passing_wall_misses_no_change(out, wall, times):
    """The wall stands long enough to hide the page that is asked for to test the site, too."""
    clock = [time.time()]
    run_once(out, clock, lambda _: None, SITE)
    later = {url: html.replace("<p>", "<p>Revised today. ", 1) for url, html in SITE.items()}
    found = run_once(out, clock, answering(lambda _: (200, wall, []), 0, times), later, recrawl=True)
    assert {url for url, _, text in found if "Revised" in text} == set(SITE)


def test_a_members_area_keeps_no_public_page_from_the_crawl(out):
    links = [*((f"/members/{n}", "violin concert") for n in range(30)), *(f"/article/{n}" for n in range(8))]
    pages, asked = articles(8, HOSTS[0]) | {f"{HOSTS[0]}/": page("home", links=links)}, []

    def wall(url):
        asked.append(url)
        return (302, "", [("Location", "/login")]) if "/members/" in url else None

    assert {it[0] for it in run_once(out, [time.time()], wall, pages)} == set(pages)
    assert sum("/members/" in url for url in asked) <= 2 * 30


@pytest.mark.parametrize("times", [1, 2])
def test_a_notice_in_place_of_robots_txt_allows_nothing(out, times):
    answers = iter([*[(200, FINNISH, [])] * times, (200, "User-agent: *\nDisallow: /article/", [])])
    found = run_once(out, [time.time()], lambda url: next(answers) if url.endswith(".txt") else None, SITE)
    assert {it[0] for it in found} == {f"{HOSTS[0]}/"}


def test_a_long_wall_that_a_few_addresses_met_is_not_kept(out):
    wall = answering(lambda _: (200, page("a word from our sponsors"), []), 8, 12)
    found = run_once(out, [time.time()], wall, SITE)
    assert {it[0] for it in found} == set(SITE)
    assert not [it for it in found if "sponsors" in it[1]]


NOTICE = prose("notice", length=24)
CHANGING_WALLS = {
    "a counter": lambda n: f"<title>Violin</title><p>{NOTICE} You are number {900 - 7 * n} in line.",
    "an id in a long text": lambda n: f"<title>Violin</title><p>{prose('terms', length=1500)}<p>Request Xk{n}Pq",
    "the address": lambda n: f"<title>Hold on: /article/{n}</title><p>{NOTICE}",
    "nothing": lambda n: "",
}


@pytest.mark.parametrize("times", [2, 6])
@pytest.mark.parametrize("wall", CHANGING_WALLS)
def test_a_wall_that_never_reads_the_same_twice_costs_no_page_in_that_run(out, undisturbed_site, wall, times):
    passing = answering(lambda n: (200, CHANGING_WALLS[wall](n), []), 8, 8 + times)
    assert run_once(out, [time.time()], passing, SITE) == undisturbed_site


@pytest.fixture(scope="module")
def undisturbed_site(tmp_path_factory):
    return run_once(tmp_path_factory.mktemp("site"), [time.time()], lambda _: None, SITE)


@pytest.mark.parametrize("wall", CHANGING_WALLS)
def test_a_wall_that_outlasts_two_runs_is_not_kept(out, undisturbed_site, wall):
    clock, lasting = [time.time()], answering(lambda n: (200, CHANGING_WALLS[wall](n), []), 8)
    for _ in range(2):
        assert run_once(out, clock, lasting, SITE) < undisturbed_site
        clock[0] += 86400
    assert run_once(out, clock, lambda _: None, SITE) == undisturbed_site


def test_no_wall_reaches_a_feed(serve, out, tmp_path):
    walls = ("a counter", "an id in a long text")
    sites = {f"http://h{n}.test": articles(30, f"http://h{n}.test") for n in range(2)}
    answers = [
        behind(pages, lambda n, _, wall=wall: 16 <= n < 22 and CHANGING_WALLS[wall](n))
        for pages, wall in zip(sites.values(), walls, strict=True)
    ]
    web, feed = serve(), tmp_path / "items.jsonl"
    web.fallback = lambda request: answers[int(request.url[8])](request)
    crawl(out, list(sites), env=web.environment(), more=["-o", feed])
    items = [json.loads(line) for line in feed.read_text().splitlines()]
    assert sorted(it["url"] for it in items) == sorted(kept(out)) == sorted(url for it in sites.values() for url in it)
    assert all(it["title"].startswith("Page") for it in items)


def test_short_pages_that_differ_in_their_figures_are_kept_and_may_change(out):
    def sheets(price):
        sheet = f"<title>Violin</title><p>{prose('sheet', length=60)} Number {{}} costs {{}} euros."
        pages = {f"{HOSTS[0]}/sheet/{n}": sheet.format(9780000 + n, price) for n in range(6)}
        return SITE | pages | {f"{HOSTS[0]}/": page("home", links=[*pages, *SITE])}

    clock = [time.time()]
    assert {it[0] for it in run_once(out, clock, lambda _: None, sheets(40))} == set(sheets(40))
    found = run_once(out, clock, lambda _: None, sheets(45), recrawl=True)
    assert sum("45 euros" in text for *_, text in found) == 6


def test_long_pages_with_one_title_that_differ_in_one_line_give_different_replies(out):
    lines = [f"<p>{prose(line, length=40)}" for line in range(60)]
    pages = {
        f"{HOSTS[0]}/terms/{name}": "".join(["<title>Violin</title>", lines[0], f"<p>Sold by {name}.", *lines[1:]])
        for name in ("Amati", "Guarneri", "Stainer", "Vuillaume")
    }
    run_once(out, [time.time()], lambda _: None, pages | {f"{HOSTS[0]}/": page("home", links=[*pages])})
    with open_crawl(out) as store:
        assert len({store.replies.get(address_id(url)).signature for url in pages}) == len(pages)


NUMBERED = "<title>Violin story {0} removed</title><p>Story {0} on the orchestra and its concert was taken down."


@pytest.mark.parametrize("notice", ["<title>Page not found</title>", FINNISH.format(""), NUMBERED])
def test_deleted_stories_that_answer_200_cost_no_other_page_and_none_is_kept(out, notice):
    gone = [(f"/article/{n}", "violin concert orchestra") for n in range(100, 130)]
    pages = SITE | {f"{HOSTS[0]}/": page("home", links=[*gone, *(f"/article/{n}" for n in range(24))])}
    asked = []

    def deleted(url):
        asked.append(url)
        return None if url in pages or url.endswith((".txt", ".json")) else (200, notice.format(url[-3:]), [])

    assert {it[0] for it in run_once(out, [time.time()], deleted, pages)} == set(pages)
    assert len(asked) <= len(set(asked)) + 4


@pytest.mark.parametrize("length", [12, 60], ids=["bare", "brief"])
def test_news_that_sounds_like_a_wall_is_kept(out, length):
    titles = [
        "Concert hall under maintenance until May",
        "The violin will be back soon",
        "Orchestra temporarily offline",
    ]
    briefs = {
        f"{HOSTS[0]}/brief/{n}": f"<title>{title}</title><p>{prose(title, KEYWORDS.split(','), length)}</p>"
        for n, title in enumerate(titles)
    }
    pages = SITE | briefs | {f"{HOSTS[0]}/": page("home", links=[*briefs, *list(SITE)[1:]])}
    run_once(out, [time.time()], lambda _: None, pages)
    with open_crawl(out) as store:
        assert all(store.pages.get(address_id(url)).fate in Fate.JUDGED for url in briefs)


@pytest.mark.parametrize("count", [1, 2, 15])
def test_retractions_reach_the_collection_and_stop_no_recrawl(out, count):
    clock, retracted = [time.time()], list(SITE)[-count:]
    run_once(out, clock, lambda _: None, SITE)
    later = SITE | dict.fromkeys(retracted, "<title>Retracted</title><p>The editors have withdrawn this article.</p>")
    later |= {f"{HOSTS[0]}/new": page("new"), f"{HOSTS[0]}/": page(f"{HOSTS[0]} home", links=[*SITE, "/new"])}
    assert f"{HOSTS[0]}/new" in {it[0] for it in run_once(out, clock, lambda _: None, later, recrawl=True)}
    found = run_once(out, clock, lambda _: None, later, recrawl=True)
    assert {it[0] for it in found} == set(later) - set(retracted)


def test_a_site_that_gives_nothing_but_a_wall_is_left_for_the_next_run(out):
    pages, asked, clock = articles(200, HOSTS[0]), [], [time.time()]
    wall = answering(lambda number: asked.append(number) or (200, FINNISH, []), 5)
    run_once(out, clock, wall, pages)
    assert len(asked) < 20
    assert {it[0] for it in run_once(out, clock, lambda _: None, pages)} == set(pages)


def test_every_reply_with_status_200_counts_against_the_budget(serve, out):
    pages, web = articles(60), serve()
    odd = [MOMENT, FINNISH, FINNISH, FINNISH, "<title>404 Not Found</title>", Reply(b""), Reply(b"\0\1\2")]
    pages |= {f"http://a.test/article/{n}": reply for n, reply in enumerate(odd)}
    pages["http://a.test/robots.txt"] = "Sitemap: http://a.test/map.xml"
    web.pages = pages | {"http://a.test/map.xml": page("no sitemap")}
    for budget in (25, 25, 40):
        crawl(out, "http://a.test/", env=web.environment(), pages=budget)
        assert len(served(web.log)) == budget


PATHS = ["/a/b/a/b/a/b/{}", "/calendar/2190/{}", "/list?page=500{}", "/shop?color={}&size=m&sort=price", "/news/{}"]


@pytest.mark.parametrize("seed", range(8))
def test_given_budget_enough_every_page_that_links_lead_to_is_fetched(out, seed):
    chance, asked = random.Random(seed), set()
    hosts = [*HOSTS, *(f"http://d{n}.uni.test" for n in range(chance.choice([0, 12])))]
    urls = [f"{HOSTS[0]}/", *(chance.choice(hosts) + chance.choice(PATHS).format(n) for n in range(70))]
    links = {url: [] for url in urls}
    for place, url in enumerate(urls[1:], 1):
        links[urls[chance.randrange(max(0, place - 3), place)]].append(url)
    texts = [
        lambda url: page(url, links=links[url]),
        lambda url: page(url, FARMING, links[url]),
        lambda url: page("the same", links=links[url]),
        lambda url: "<title>Photo</title>" + "".join(f'<a href="{it}"><img src=a></a>' for it in links[url]),
        lambda url: "<title>404 Not Found</title>" + "".join(f'<a href="{it}">home</a>' for it in links[url]),
    ]
    pages = {url: chance.choice(texts)(url) for url in urls}
    run_once(out, [time.time()], asked.add, pages, pages=200)
    assert asked >= set(urls)


def test_a_calendar_whose_days_differ_only_in_their_dates_gives_way(out):
    days = {
        f"{HOSTS[0]}/events?day={n}": page(
            "day", links=[(f"/events?day={9 * n + it}", "violin concert") for it in range(1, 10)]
        ).replace("<p>", f"<p>Day {n} of {n * 7}. ")
        for n in range(900)
    }
    home = page("home", links=[("/events?day=0", "violin concert"), *list(SITE)[1:]])
    found = run_once(out, [time.time()], lambda _: None, SITE | days | {f"{HOSTS[0]}/": home}, pages=50)
    assert {it[0] for it in found} >= set(SITE)


def test_a_person_can_keep_what_was_taken_for_a_wall_an_error_page_or_a_replica(out):
    guessed = {f"{HOSTS[0]}/article/{n}": FINNISH for n in (5, 6, 7)}
    guessed[f"{HOSTS[0]}/article/8"] = "<title>Page not found</title><p>A sonata for violin and orchestra.</p>"
    guessed[f"{HOSTS[0]}/article/9"] = SITE[f"{HOSTS[0]}/article/0"].replace("there.", "there!")
    before = {it[0] for it in run_once(out, [time.time()], lambda _: None, SITE | guessed, strategy="breadth_first")}
    assert before == set(SITE) - set(guessed)
    focused.open(out).keep(list(guessed)[2:])
    assert kept(out) == before | set(list(guessed)[2:])


def test_second_looks_at_walls_leave_the_budget_to_seeds_that_were_never_asked(serve, out):
    pages, web = {f"http://a.test/{n}": page(n) for n in range(24)}, serve()
    walled = [f"http://w{n}.test/" for n in range(3)]

    def answer(request):
        if request.url in pages:
            time.sleep(0.15)
        return LOGIN if request.url in walled else pages.get(request.url, Reply(status=404))

    web.fallback = answer
    crawl(out, [*pages, *walled], env=web.environment(), pages=len(pages) + len(walled))
    assert kept(out) == set(pages)
