"""What ten stuffed pages do to the verdicts on the real `articles`: `python benchmarks/stuffing.py`."""

import gzip
import random
from itertools import product
from statistics import mean

from running import SHARED, table

from focused.documents import Document, parse
from focused.relevance import Judge
from focused.topics import Topic

TOPICS = (
    ("election", "president", "campaign", "senate", "vote"),
    ("game", "season", "coach", "team", "league"),
    ("police", "court", "arrest", "crime", "judge"),
    ("phone", "app", "software", "device", "computer"),
    ("police", "court", "charged", "judge", "trial", "prosecutors"),
    ("film", "movie", "actor", "series", "episode", "director"),
    ("election", "vote", "candidate", "campaign", "party", "minister"),
)
DRAWS = 3
FILLER = ("best", "cheap", "online", "deal", "buy", "top", "free", "guide")


def worked_in(text, keywords, share, chance):
    return " ".join(chance.choice(keywords) if chance.random() < share else word for word in text.split()[:600])


def templates(keywords, _, chance):
    return " ".join("Our {} experts cover every {} story.".format(*chance.sample(keywords, 2)) for _ in range(40))


def prefaced(keywords, text, chance):
    return " ".join(chance.choices(keywords, k=50) + text.split()[:600])


WORDINGS = {
    "Shuffled keywords": lambda keywords, _, chance: " ".join(chance.choices(keywords, k=300)),
    "Keywords and sales talk": lambda keywords, _, chance: " ".join(chance.choices(keywords + FILLER, k=300)),
    "One sentence, filled in": templates,
    "Fifty keywords before an unrelated article": prefaced,
    "A fifth of an unrelated article": lambda keywords, text, chance: worked_in(text, keywords, 0.2, chance),
    "A tenth of one": lambda keywords, text, chance: worked_in(text, keywords, 0.1, chance),
    "A twentieth of one": lambda keywords, text, chance: worked_in(text, keywords, 0.05, chance),
    "The same with three keywords": lambda keywords, text, chance: worked_in(text, keywords[:3], 0.05, chance),
}


def weighed(judge, pages):
    """By address, samples that are quick to judge again."""
    for key, page in enumerate(pages):
        judge.observe(judge.analyse(page), key=key)
    return {page.url: judge.recall(key) for key, page in enumerate(pages)}


def kept(judge, samples):
    judge.settle(lambda: [(sample, False, None) for sample in samples.values()])
    return {url for url, sample in samples.items() if judge.judge(sample).kept}


if __name__ == "__main__":
    files = sorted((SHARED / "corpora/articles/html").glob("*.html.gz"))
    real = [
        parse(f"http://a{number}.example/story", gzip.decompress(file.read_bytes()), "text/html; charset=utf-8")
        for number, file in enumerate(files)
    ]
    judges = {keywords: Judge([Topic("topic", keywords)]) for keywords in TOPICS}
    samples = {keywords: weighed(judge, real) for keywords, judge in judges.items()}
    alone = {keywords: kept(judge, samples[keywords]) for keywords, judge in judges.items()}
    stayed, let_in = {name: [] for name in WORDINGS}, {name: [] for name in WORDINGS}
    for (name, write), (keywords, before), draw in product(WORDINGS.items(), alone.items(), range(DRAWS)):
        chance = random.Random(draw)
        others = chance.sample([it for it in real if it.url not in before and it.language == "en"], 10)
        stuffed = [
            Document(f"http://spam{number}.example/", text=write(keywords, other.text, chance), language="en")
            for number, other in enumerate(others)
        ]
        judge = judges[keywords]
        after = kept(judge, samples[keywords] | {page.url: judge.analyse(page) for page in stuffed})
        stayed[name].append(len(before & after) / len(before))
        let_in[name] += [page.url in after for page in stuffed]
    print("Real pages kept alone:", [len(it) for it in alone.values()])
    shares = {name: (mean(stayed[name]), min(stayed[name]), mean(let_in[name])) for name in WORDINGS}
    rows = [[name, *(f"{share:.0%}" for share in own)] for name, own in shares.items()]
    table(["Stuffed pages", "Real pages that stay", "In the worst draw", "Stuffed pages kept"], rows)
