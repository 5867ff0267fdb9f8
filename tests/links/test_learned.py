import random
from itertools import count

import pytest

from focused.generated_web import GeneratedWeb
from focused.links import STRATEGIES
from tests.harness import FILLER, MUSIC, page
from tests.links.blogs import blogs

HOME = "http://home.test/"


def name(number):
    return "".join(random.Random(number).choices("bcdfgklmnprtaeiou", k=8))


def test_harvest_on_the_generated_web_does_not_fall(crawl, tmp_path):
    web = GeneratedWeb(pages=1600, sites=8, words=80, share=0.1, seed=11)
    harvest = {}
    for strategy in STRATEGIES:
        asked = crawl(web.html, web.seeds(), 140, web.keywords, tmp_path / strategy, strategy=strategy)
        harvest[strategy] = sum(map(web.is_relevant, asked)) / 140
    assert harvest["learned"] >= 0.81, harvest
    assert harvest["learned"] == max(harvest.values())
    assert min(harvest["gated"], harvest["best_first"], harvest["context"]) > harvest["breadth_first"]


@pytest.mark.parametrize("strategy", ["learned", "context", "gated"])
@pytest.mark.parametrize("words", [MUSIC, FILLER], ids=["from a relevant seed", "from a portal"])
def test_the_only_anchor_on_topic_comes_first(crawl, strategy, words):
    # Rare words in title case are what the model likes best, short of the topic's own.
    links = [(f"http://h{n}.test/", f"{name(n)} {name(-n - 1)}".title()) for n in range(49)]
    web = {HOME: page("home", words, [*links, ("http://h49.test/", "violin")]), "http://h49.test/": page("it")}
    assert crawl(web.get, [HOME], 2, strategy=strategy)[1] == "http://h49.test/"


def test_a_sitemap_entry_is_ranked_by_its_address(crawl):
    urls = [f"{HOME}{name(n)}" for n in range(1500)] + [f"{HOME}violin-concert"]
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    sitemap = f'<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
    asked = crawl(lambda url: sitemap if url.endswith(".xml") else page(url), [f"{HOME}sitemap.xml"], 1)
    assert asked[1] == urls[-1]


def two_directories():
    """Nothing but experience tells that /zq/ is on topic."""
    urls = [f"{HOME}{folder}/{name(n)}" for n in range(60) for folder in ("xa", "xb", "zq")]
    web = {url: page(url, MUSIC if "/zq/" in url else FILLER) for url in urls}
    return web | {HOME: page("home", MUSIC, urls)}


def test_it_learns_which_directory_is_on_topic(crawl):
    asked = crawl(two_directories().get, [HOME], 50)
    assert sum("/zq/" in url for url in asked[20:]) >= 27


@pytest.mark.parametrize("snapshot_every", [2000, 16])
def test_what_it_learned_survives_a_resume(crawl, monkeypatch, snapshot_every):
    monkeypatch.setattr("focused.frontier.learning._LESSONS_PER_SNAPSHOT", snapshot_every)
    web = two_directories()
    crawl(web.get, [HOME], 40)
    # A new seed on the site brings links that were never ranked, so only the model can tell them apart.
    fresh = [f"{HOME}{folder}/{name(n)}" for n in range(100, 110) for folder in ("xa", "xb", "zq")]
    seed = f"{HOME}more"
    web = {url: page(url, MUSIC if "/zq/" in url else FILLER) for url in fresh} | {seed: page("more", MUSIC, fresh)}
    asked = [url for url in crawl(web.get, [HOME, seed], 46) if url in fresh]
    assert len(asked) == 5
    assert all("/zq/" in url for url in asked)


def test_it_tunnels_through_hubs_and_learns_what_they_look_like(crawl):
    web, links = {}, []
    for n in range(40):
        hub, items = f"{HOME}{name(n)}/roster", [f"{HOME}{name(n)}/{name(1000 + 4 * n + i)}" for i in range(4)]
        web |= {hub: page(hub, FILLER, items)} | {item: page(item) for item in items}
        for word in ("parking", "weather", "roster"):
            url = f"{HOME}{name(n)}/{word}"
            web.setdefault(url, page(url, FILLER))
            links.append((url, word))
    asked = crawl((web | {HOME: page("home", FILLER, links)}).get, [HOME], 130)[40:]
    hubs, dead_ends = (sum(url.endswith(ends) for url in asked) for ends in ("roster", ("parking", "weather")))
    assert hubs >= 14
    assert hubs > dead_ends  # Blind choice would give half as many.


def test_a_path_is_given_up_after_three_misses_and_a_better_one_revives_it(crawl):
    web = {f"{HOME}{n}": page(n, FILLER, [f"{HOME}{n + 1}"]) for n in range(9)} | {HOME: page("home", MUSIC, ["/0"])}
    assert crawl(web.get, [HOME], 50, tunnel=3)[1:] == [f"{HOME}{n}" for n in range(3)]
    web[f"{HOME}other"] = page("other", MUSIC, ["/3"])
    assert crawl(web.get, [HOME, f"{HOME}other"], 50, tunnel=3)[1:] == [f"{HOME}{n}" for n in range(3, 6)]


def test_one_rich_site_does_not_hide_the_others(crawl):
    def web(url):
        if url == HOME:
            others = [(f"http://{name(n)}.test/", "next") for n in range(2)]
            return page("home", MUSIC, [(f"{HOME}music/1", "violin concert"), *others])
        number = int(url.rpartition("/")[2] or 0)
        children = [(f"/music/{3 * number + n}", f"violin concert {name(number + n)}") for n in (1, 2, 3)]
        return page(url, MUSIC, [(f"/music/{name(link)}/{link[7:]}", anchor) for link, anchor in children])

    asked = crawl(web, [HOME], 220)
    assert len({url.split("/")[2] for url in asked}) == 3


def test_it_learns_to_avoid_dead_links(crawl):
    urls = [f"{HOME}{folder}/{name(n)}" for n in range(60) for folder in ("xa", "xb", "zq")]
    web = {url: page(url) for url in urls if "/zq/" in url} | {HOME: page("home", MUSIC, urls)}
    asked = crawl(web.get, [HOME], 50)
    assert sum(url in web for url in asked) == 50
    assert sum(url not in web for url in asked) <= 12


def test_it_learns_to_avoid_a_site_where_nothing_works(crawl):
    urls = [f"http://{site}.test/{name(n)}/{name(n + 100)}" for n in range(60) for site in ("gone", "here")]
    web = {url: page(url) for url in urls if "here" in url} | {HOME: page("home", MUSIC, urls)}
    asked = crawl(web.get, [HOME], 55)
    assert sum(url in web for url in asked) == 55
    assert sum(url not in web for url in asked) <= 10


def test_the_same_crawl_takes_the_same_order(crawl, tmp_path):
    web = GeneratedWeb(pages=600, words=60)
    first, second = (crawl(web.html, web.seeds(), 60, web.keywords, tmp_path / folder) for folder in "ab")
    assert first == second


def test_harvest_on_generated_blogs_does_not_fall(crawl):
    web, seeds, relevant = blogs()
    asked = crawl(web.get, seeds, len(relevant))
    # Seeds and tag pages cost fetches too, so knowing every label would give about 0.83.
    assert len(relevant.intersection(asked)) / len(relevant) >= 0.78


def test_it_leaves_a_site_that_has_run_dry(crawl):
    """Every link on the first site looks better than any on the second, but only its first pages are on topic."""
    dry = [f"http://dry.test/{name(n)}" for n in range(300)]
    rich = [f"http://rich.test/{name(n)}" for n in range(60)]
    web = {url: page(url) for url in rich}
    web["http://dry.test/"] = page("dry", MUSIC, [(url, f"violin {name(n)}") for n, url in enumerate(dry)])
    web["http://rich.test/"] = page("rich", MUSIC, [(url, name(-n)) for n, url in enumerate(rich)])
    served = count()

    def answer(url):
        return web.get(url) or page(url, MUSIC if next(served) < 25 else FILLER)

    asked = crawl(answer, ["http://dry.test/", "http://rich.test/"], 100)
    assert len(set(asked) & set(rich)) >= 50


def test_it_learns_which_slot_of_the_template_leads_to_the_topic(crawl):
    """Each page has two boxes of links, in either order. Only the box's class tells them apart."""
    good = {HOME}

    def web(url):
        chance = random.Random(url)
        boxes = {box: [f"{HOME}{name(chance.random())}" for _ in range(3)] for box in ("left", "right")}
        if url in good:
            good.update(boxes["right"])
        html = [
            f'<ul class="{box}">' + "".join(f'<li><a href="{it}">{it[-8:]}</a>' for it in own) + "</ul>"
            for box, own in chance.sample(list(boxes.items()), 2)
        ]
        return page(url, MUSIC if url in good else FILLER, extra="".join(html))

    asked = crawl(web, [HOME], 70)[30:]
    assert len(good.intersection(asked)) >= 34  # Blind choice would give 20.


def test_a_tag_s_feed_is_fetched_and_a_post_s_comment_feed_is_not(crawl):
    web, seeds, _ = blogs(posts_on_topic=[10], posts=30)
    with_feeds = {
        url: html + '<link rel="alternate" type="application/rss+xml" href="feed/">' for url, html in web.items()
    }
    feeds = [url for url in crawl(with_feeds.get, seeds, 20) if url.endswith("/feed/")]
    assert f"{seeds[0]}tags/violin/feed/" in feeds
    assert not [url for url in feeds if "/posts/" in url]


def test_exploring_does_not_go_through_all_the_dead_sites(crawl):
    def web(url):
        if not url.startswith(HOME):
            return None
        own = [(f"/music/{name(url + str(n))}", "violin concert") for n in range(3)]
        return page(url, MUSIC, own + [(f"http://{name(url + str(-n))}.test/{name(n)}", "source") for n in range(1, 6)])

    asked = crawl(web, [HOME], 200)
    assert 0 < sum(not url.startswith(HOME) for url in asked) <= 100  # Of 1,000.


def test_it_leaves_sites_that_never_touch_on_the_topic(crawl):
    """Endless sites on other matters take a page or two each, while a site on the topic has posts that say nothing."""
    posts, others = [f"{HOME}{name(n)}" for n in range(60)], [f"http://{name(n)}.test/" for n in range(10)]

    def web(url):
        if url.startswith(HOME):
            return page(url, MUSIC if url == HOME or url in posts[::4] else FILLER, (posts + others) * (url == HOME))
        return page(url, FILLER, [f"/{name(url + str(n))}" for n in range(3)])

    assert len(set(posts) & set(crawl(web, [HOME], 80))) >= 55
