"""Orders reach a crawl that is driven without Scrapy."""

from contextlib import closing

import pytest

from focused.collection import editing
from focused.engine.crawl import Crawl
from focused.errors import InputError
from focused.options import Options
from focused.store import Fate, open_crawl
from focused.topics import Topic
from tests.harness import FARMING, KEYWORDS, MUSIC, answered, page

TOPIC = Topic("music", tuple(KEYWORDS.split(",")), seeds=("http://a.test/",))


def opened(out, topic=TOPIC, **options):
    return closing(Crawl(Options(out, [topic], delay=0.0, obey_robots=False, **options)))


def run(crawl, most=1000):
    """Fetches pages that each link to one on music and one on farming. Gives why it ended."""
    for _ in range(most):
        grant = crawl.lease(1)
        if grant.ended:
            return grant.ended
        for lease in grant.leases:
            url = lease.address.url
            html = page(url, FARMING if url.endswith("f") else MUSIC, [(f"{url}m", "violin"), (f"{url}f", "tractor")])
            crawl.commit([answered(crawl, lease, html)])
    return None


def test_a_running_crawl_takes_up_a_higher_budget_and_a_stop(out):
    with opened(out, pages=5) as crawl, open_crawl(out) as store:
        run(crawl, 3)
        assert editing.set_budget(store, 9) == 5
        assert (run(crawl), crawl.spent) == ("budget_spent", 9)
        editing.set_budget(store, 59)
        editing.stop(store)
        assert run(crawl) == "stopped"
        assert crawl.spent <= 10
    with opened(out, pages=12) as crawl:
        assert (run(crawl), crawl.spent) == ("budget_spent", 12)


def test_edited_keywords_steer_the_crawl_and_outlast_its_command(out):
    farming = ("tractor", "barley", "cattle")
    with opened(out, tunnel=0) as crawl, open_crawl(out) as store:
        run(crawl, 8)
        with pytest.raises(InputError, match="at least one"):
            editing.set_keywords(store, "music", [])
        assert editing.set_keywords(store, "music", farming) == TOPIC.keywords
        run(crawl, 8)
        latest = store.browsing.pages_after(10)
        assert {it.url[-1] for it in latest if it.fate == Fate.KEPT} == {"f"}
    with opened(out) as crawl:
        assert crawl.options.topics[0].keywords == farming
    with opened(out, Topic("music", ("cello",))) as crawl:
        assert crawl.options.topics[0].keywords == ("cello",)
