"""A large crawl written straight into a store, and what iterating over it costs."""

import subprocess
import sys

from focused.collection.clusters import save_clusters
from focused.store import Address, Content, Fate, Page, Robots, State, address_id, open_for_worker
from tests.harness import ROOT, prose

SITES, LINKS, LEVELS_OF_CLUSTERS = 5000, 5, 3
ITERATE = """
import re, sys, time, focused
count = sum(bool(record["text"] and record["seed"] and record["cluster"]) for record in focused.open(sys.argv[1]))
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(count, int(peak) // 1024, round(time.process_time()))
"""


def write_large_crawl(folder, count, stored=None):
    """Each page has 1,000 words and an address of 100 characters, and each site a robots.txt with a content signal.

    With `stored`, only that many pages are written, but the clusters still name all.
    """
    hosts = [f"www.site-{n}.example" for n in range(SITES)]
    urls = [f"https://{hosts[n % SITES]}/2025/04/{'a-long-headline-' * 4}{n}" for n in range(count)]
    ids, text = list(map(address_id, urls[:stored])), Content(0)
    text.text = prose("page", length=330)
    kept = {"fate": Fate.KEPT, "fetched_at": "2025-01-02T03:04:05Z", "markup_rights": "", "header_rights": ""}

    def write():
        rules = "User-agent: *\nContent-Signal: ai-train=no"
        store.robots.save(*(Robots(f"https://{host}", rules, 0) for host in hosts))
        for n, (id_, url) in enumerate(zip(ids, urls, strict=False)):
            host, parent = hosts[n % SITES], ids[(n - 1) // LINKS] if n else None
            store.addresses.save(Address(id_, url, host, state=State.DONE, seq=n, seed=not n, parent=parent))
            store.pages.save(Page(id_, n, url, host, title=f"Page {n}", revised=1, first_kept=1, **kept))
            store.contents.save(Content(id_, text.packed_text))

    with open_for_worker(folder, None, None) as store:
        store.atomically(write)
        save_clusters(store, {"clusters": _clusters(urls, LEVELS_OF_CLUSTERS)})


def _clusters(urls, levels):
    parts = [urls[n::8] for n in range(8)] if levels else []
    return [
        {"id": id_, "label": "violin, bow", "pages": part, "children": _clusters(part, levels - 1)}
        for id_, part in enumerate(parts, 1)
    ]


def iterated(folder):
    """In a new process: the number of complete records, the peak of memory in MB, and the CPU seconds."""
    return tuple(map(int, subprocess.check_output([sys.executable, "-c", ITERATE, folder], cwd=ROOT).split()))
