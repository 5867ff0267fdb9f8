from contextlib import closing

from focused.collection.editing import set_blocks
from focused.engine.crawl import Crawl
from focused.options import Options
from focused.store import Fate, open_crawl
from focused.topics import Topic
from tests.harness import answered, page


def test_a_page_in_flight_leaves_with_its_site(out):
    topic = Topic("music", keywords=("violin",), seeds=("http://a.test/", "http://b.test/"))
    with closing(Crawl(Options(out, [topic], delay=0, obey_robots=False))) as crawl:
        leases = crawl.lease(2).leases
        with open_crawl(out) as store:
            set_blocks(store, ["b.test"], [], remove=True)
        crawl.commit([answered(crawl, lease, page(lease.address.url)) for lease in leases])
        crawl.revise()
        fates = {it.host: it.fate for batch in crawl.store.pages.batches() for it in batch}
        assert fates == {"a.test": Fate.KEPT, "b.test": Fate.REMOVED}
        assert crawl.store.counters().kept == 1
