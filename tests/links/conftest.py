import pytest

from focused.engine.crawl import Crawl
from focused.options import Options
from focused.relevance import Judge
from focused.topics import Topic
from tests.harness import MUSIC, answered


@pytest.fixture(scope="module")
def judge():
    return Judge([Topic("music", tuple(MUSIC))])


@pytest.fixture
def crawl(out):
    """Crawls `web`, a function from an address to HTML or None, without Scrapy. Gives the addresses asked for."""

    def run(web, seeds, pages, keywords=MUSIC, folder=out, **options):
        topic = Topic("music", tuple(keywords), seeds=tuple(seeds))
        running = Crawl(Options(folder, [topic], pages=pages, delay=0, obey_robots=False, **options))
        asked = []
        try:
            while leases := running.lease(1).leases:
                [lease] = leases
                asked.append(url := lease.address.url)
                html, headers = web(url), [("Content-Type", "application/xml" if url.endswith(".xml") else "text/html")]
                running.commit([answered(running, lease, html or "", 404 if html is None else 200, headers)])
        finally:
            running.close()
        return asked

    return run
