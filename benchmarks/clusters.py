"""How well clusters match the subjects of `schools`."""

import argparse
import json
import random
import statistics
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

from focused.archive import Replay
from focused.clustering import ClusterOptions, ClusterPage, cluster_pages
from focused.documents import Unreadable, address_key, normalise, parse
from focused.text import Analyzer

VARIANTS = {"default": {}, "plain": {"method": "plain"}}


def subject_sets(corpus, seed, count):
    """Named sets of {address: subject}: the corpus's own topics, then two kinds of random draws, `count` of each."""
    rows = [line.split("\t") for line in (corpus / "labels.tsv").read_text().splitlines()]
    labels = {url: names.split() for url, names in rows}

    def truth(subjects):
        members = {
            name: [url for url, has in labels.items() if any(f"{a}.".startswith(f"{w}.") for a in has for w in wanted)]
            for name, wanted in subjects.items()
        }
        claims = Counter(url for urls in members.values() for url in urls)
        return {url: name for name, urls in members.items() for url in urls if claims[url] == 1}

    topics = {path.stem: json.loads(path.read_text())["labels"] for path in sorted(corpus.glob("topics/*.json"))}
    yield "", "the corpus's topics", truth(topics)
    sizes = Counter(name for names in labels.values() for name in names)
    leaves = [name for name in sorted(sizes) if not any(other.startswith(f"{name}.") for other in sizes)]
    chance = random.Random(seed)
    for number in range(count):
        wanted = (3, 5, 8, 12, 16, 20)[number % 6]
        smallest = (15, 30)[number // 6 % 2]
        pool = [name for name in leaves if sizes[name] >= smallest]
        chance.shuffle(pool)
        title = f"{wanted} subjects of {smallest} pages or more"
        yield "3 to 20 subjects", title, truth({name: [name] for name in pool[:wanted]})
    pool = [name for name in leaves if 30 <= sizes[name] <= 200]
    for number in range(count):
        names = chance.sample(pool, 8 + number % 5)
        yield "8 to 12 subjects", f"{len(names)} subjects of 30 to 200 pages", truth({name: [name] for name in names})


def read_some(archive, is_wanted):
    """Parses only the pages whose addresses are wanted."""
    with Replay([archive]) as replay:
        for exchange in replay:
            if exchange.status == 200 and is_wanted(url := normalise(exchange.url)):
                with suppress(Unreadable):
                    if (page := parse(url, exchange.content(), exchange.header("Content-Type"))).kind == "html":
                        yield page


def quality(corpus, seed, draws):
    from sklearn.metrics import adjusted_mutual_info_score

    analyzer, sets = Analyzer(), list(subject_sets(corpus, seed, draws))
    wanted = {address_key(normalise(url)) for _, _, truth in sets for url in truth}
    pages = {
        address_key(page.url): ClusterPage(
            page.url,
            page.title,
            page.text,
            "",
            page.language,
            analyzer.counts(f"{page.title}\n{page.text}", page.language),
        )
        for page in read_some(corpus / "site.warc.gz", lambda url: address_key(url) in wanted)
    }
    print("AMI, with the number of clusters in brackets.\n")
    print("| Subjects | Pages |", " | ".join(VARIANTS), "|\n|---|---:|" + "---:|" * len(VARIANTS))
    scores = defaultdict(lambda: defaultdict(list))
    for kind, title, truth in sets:
        chosen = [pages[address_key(normalise(url))] for url in truth]
        cells = []
        for name, options in VARIANTS.items():
            clusters = cluster_pages(chosen, ClusterOptions(**options), analyzer=analyzer)["clusters"]
            found = {url: cluster["id"] for cluster in clusters for url in cluster["pages"]}
            score = adjusted_mutual_info_score(list(truth.values()), [found[page.url] for page in chosen])
            scores[kind][name].append(score)
            cells.append(f"{score:.3f} ({len(clusters)})")
        print(f"| {title} | {len(truth):,} |", " | ".join(cells), "|")
    for kind in filter(None, scores):
        means = (f"{statistics.mean(values):.3f}" for values in scores[kind].values())
        print(f"| Mean of the draws of {kind} | |", " | ".join(means), "|")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="?", default=Path("../shared/corpora"))
    parser.add_argument("--seed", type=int, default=2, help="draws the sets of subjects; the default was not tuned on")
    parser.add_argument("--draws", type=int, default=12, help="how many sets of each kind are drawn")
    options = parser.parse_args()
    quality(options.corpora / "schools", options.seed, options.draws)
