"""The memory and time that a crawl's process needs to close: `python benchmarks/closing.py 10000 100000`.

Kept pages are written straight into a store. A real crawl then opens it, finds its budget spent, and writes the files.
"""

import argparse
import json
import random
import tempfile
from collections import Counter
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

from running import finish, start, table

from focused.clustering import walk_clusters
from focused.documents import Document
from focused.engine.crawl import Crawl
from focused.generated_web import GeneratedWeb
from focused.options import Options
from focused.store import Address, Content, Fate, Page, Robots, State, address_id
from focused.topics import Topic

KEYWORDS, SEED = ("violin", "concert"), "http://site0.example/articles/2020/a-title-of-the-usual-length-0.html"
SUBJECTS, THEMES, SITES = 12, 5, 101
# No stemmer changes these.
WORDS = ["".join(letters) + "k" for letters in product("bdfglmnprt", "aiou", repeat=3)]


def words_of(number, length, chance):
    """Words of the page's subject, of its theme within that, of the language, and one that no other page has."""
    subject, theme = number % SUBJECTS, SUBJECTS + number % (SUBJECTS * THEMES)
    pools = [*(WORDS[3 * length * place : 3 * length * (place + 1)] for place in (subject, theme)), WORDS]
    own = WORDS[number % len(WORDS)] + WORDS[number // len(WORDS)]
    return [*KEYWORDS, own, own, *(word for pool in pools for word in chance.choices(pool, k=length // 3))]


def fill(out, count, length):
    chance = random.Random(0)
    with closing(Crawl(Options(out, [Topic("topic", KEYWORDS, seeds=(SEED,))]))) as crawl:
        store, template = crawl.store, crawl.judge.analyse(Document(SEED, "html", "", " ".join(KEYWORDS), "en"))

        def save(numbers):
            addresses, pages, contents = [], [], []
            for number in numbers:
                host, words = f"site{number % SITES}.example", words_of(number, length, chance)
                id_ = address_id(url := f"http://{host}/articles/2020/a-title-of-the-usual-length-{number}.html")
                addresses.append(Address(id_, url, host, state=State.DONE, seq=number, seed=not number))
                page = Page(id_, number + 1, url, host, Fate.KEPT, "2025-01-01", "html", " ".join(words[-8:]), "en")
                # The scorer may revise only one verdict in a thousand, so that nearly all pages stay kept.
                pages.append(replace(page, topic="topic", score=0.9, revisable=number % 1000 == 0))
                contents.append(Content(id_, sample=replace(template, counts=Counter(words), host=host).to_bytes()))
                contents[-1].text = " ".join(words)
            store.addresses.save(*addresses)
            store.pages.save(*pages)
            store.contents.save(*contents)

        # Or the crawl would ask each site for its tdmrep.json before it closes.
        asked = [Robots(f"http://site{number}.example", "[]", store.now()) for number in range(SITES)]
        store.atomically(lambda: store.tdm_files.save(*asked))
        for first in range(0, count, 20_000):
            store.atomically(partial(save, range(first, min(count, first + 20_000))))
        store.atomically(lambda: store.add_to_counters(dict.fromkeys(("pages", "spent", "kept", "addresses"), count)))


def measure(count, length):
    from sklearn.metrics import adjusted_mutual_info_score

    with tempfile.TemporaryDirectory() as scratch, GeneratedWeb().serve() as proxy:
        fill(out := Path(scratch, "out"), count, length)
        usage = finish(start(out, KEYWORDS, [SEED], count, proxy.environment()))
        top = json.loads((out / "clusters.json").read_text())["clusters"]
        with (out / "pages.jsonl").open() as lines:
            kept = sum(1 for _ in lines)
        report = (out / "report.html").stat().st_size // 2**20
    found = [(int(url[url.rindex("-") + 1 : -5]) % SUBJECTS, it["id"]) for it in top for url in it["pages"]]
    assert len(found) == kept
    ami = adjusted_mutual_info_score(*zip(*found, strict=True))
    return [f"{kept:,}", len(list(walk_clusters(top))), f"{ami:.2f}", report, f"{usage.cpu:.0f}", usage.megabytes]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument("--words", type=int, default=120, help="on each page, up to 290")
    options = parser.parse_args()
    rows = [measure(count, options.words) for count in options.pages]
    table(["Kept pages", "Clusters and children", "AMI", "MB of report", "CPU seconds", "Peak MB"], rows)
