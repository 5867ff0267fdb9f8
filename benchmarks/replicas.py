"""How many republished articles are caught as replicas, and how many distinct pages are merged."""

import argparse
import gzip
import html
import json
import random
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

from focused.clustering import PageText, is_replica, replica_keys
from focused.documents import host_of, parse
from focused.sources import read_source
from focused.text import Analyzer

TEMPLATE = """<!doctype html><meta charset="utf-8"><title>{title} | The Daily Mirror Image</title>
<header><nav><a href="/">Home</a> <a href="/world">World</a> <a href="/sport">Sport</a></nav></header>
<main><article><h1>{title}</h1>{body}<p>This story first appeared on a partner's site.</p></article></main>
<aside><h2>Most read</h2><ul><li><a href="/1">Ten gardens to see</a><li><a href="/2">Rates stay put</a></ul></aside>
<footer>All rights reserved. <a href="/terms">Terms of use</a></footer>"""

analyzer = Analyzer()


def republished(page, text, chance):
    """A page with the text in another template, a line of credit, and one word in 100 replaced or dropped."""
    lines = [line.split() for line in text.splitlines() if line.strip()]
    places = [(line, place) for line in lines for place in range(len(line))]
    for line, place in chance.sample(places, len(places) // 100):
        line[place] = chance.choice(["", "reportedly", "large", "Tuesday", "officials"])
    body = "".join(f"<p>{html.escape(' '.join(line))}</p>" for line in lines)
    return TEMPLATE.format(title=html.escape(page.title), body=body).encode()


def read(url, body):
    return parse(url, body, "text/html")


def analysed(page):
    return PageText(page.text, analyzer.counts(page.text, page.language), page.title, host_of(page.url))


def caught(a, b):
    return bool(set(replica_keys(a.text)) & set(replica_keys(b.text))) and is_replica(b, a)


def merged(pages):
    """The pairs that a crawl would merge, the number of pages, and the CPU seconds spent on keys and comparisons."""
    index, kept, pairs, seconds = {}, {}, [], 0.0
    for page in pages:
        this = analysed(page)
        start = time.process_time()
        keys = replica_keys(this.text)
        candidates = dict(Counter(index[key] for key in keys if key in index).most_common(3))
        original = next((url for url in candidates if is_replica(this, kept[url])), None)
        seconds += time.process_time() - start
        if original:
            pairs.append((original, page.url))
        else:
            kept[page.url] = this
            index |= dict.fromkeys(keys, page.url)
    return pairs, len(kept) + len(pairs), seconds


def main(corpora, seed):
    truth = json.loads((corpora / "articles/ground-truth.json").read_text(encoding="utf-8"))
    bodies = {name: gzip.decompress((corpora / f"articles/html/{name}.html.gz").read_bytes()) for name in truth}
    print("| Measure | Pages | Share |\n|---|---:|---:|")
    for true_body in (False, True):
        chance, copies, count = random.Random(seed), [], 0
        for name, body in bodies.items():
            page = read(f"http://news.example/{name}", body)
            copy = republished(page, truth[name]["articleBody"] if true_body else page.text, chance)
            copies.append(read(f"http://mirror.example/{name}", copy))
            count += caught(analysed(page), analysed(copies[-1]))
        source = "true body" if true_body else "extracted text"
        print(
            f"| Articles caught, republished from the {source} | {count} of {len(truth)} | {count / len(truth):.1%} |"
        )
    pairs, count, _ = merged(copies)
    print(f"| Different articles in one template, merged | {len(pairs)} of {count} | {len(pairs) / count:.1%} |")
    notice = " ".join(f"Notice {number} applies to every page of this site." for number in range(20))
    pairs, count, _ = merged(replace(copy, text=f"{notice}\n{copy.text}") for copy in copies)
    print(f"| The same, with 180 words of the template left in | {len(pairs)} of {count} | {len(pairs) / count:.1%} |")
    lists = ("\n".join(copies[place - back].text for back in range(3)) for place in range(len(copies)))
    count = sum(
        caught(analysed(copy), analysed(replace(copy, text=text))) for copy, text in zip(copies, lists, strict=True)
    )
    print(
        f"| Articles merged with a page of them and two others | {count} of {len(copies)} | {count / len(copies):.1%} |"
    )
    pairs, count, seconds = merged(read_source(corpora / "schools/site.warc.gz"))
    print(f"| `schools` pages merged | {len(pairs)} of {count:,} | {len(pairs) / count:.2%} |")
    print(f"\n{1000 * seconds / count:.2f} ms of CPU per `schools` page. Merged:\n")
    for original, copy in pairs:
        print(f"- {copy} into {original}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="?", default=Path("../shared/corpora"))
    parser.add_argument("--seed", type=int, default=1, help="draws the edits; the rules were tuned on 0")
    options = parser.parse_args()
    main(options.corpora, options.seed)
