"""A labelled archive, parsed once and held in memory, and the topics to crawl it for."""

import json
import random
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from focused import documents
from focused.archive import Exchange, Replay
from focused.documents import Document, Link, Unreadable, address_key, normalise
from focused.errors import InputError
from focused.relevance import Sample

_MAX_REDIRECTS = 6
_SITEMAP_LINE = re.compile(r"^sitemap:\s*(\S+)", re.IGNORECASE | re.MULTILINE)


class Corpus:
    """`answers` holds a document, or the target of a redirect, by address key. All else is a dead link."""

    def __init__(self, answers: Mapping[str, Document | str], sitemaps: Mapping[str, Sequence[str]]) -> None:
        self.answers = answers
        self.sitemaps = sitemaps
        """What each site's robots.txt names."""
        self.sites = {key.split("/")[2] for key in answers}
        self.destination = cache(self._destination)

    def _destination(self, url: str) -> str | None:
        """The key of the document that a request ends at."""
        for _ in range(_MAX_REDIRECTS):
            answer = self.answers.get(key := address_key(url))
            if not isinstance(answer, str):
                return key if answer else None
            url = answer
        return None

    @cached_property
    def neighbours(self) -> dict[str, set[str]]:
        """The other sites that each site links to."""
        linked: dict[str, set[str]] = {site: set() for site in self.sites}
        for key, document in self.answers.items():
            site = key.split("/")[2]
            urls = (it.url for it in getattr(document, "links", ()) if site not in it.url and not it.nofollow)
            linked[site].update(page.split("/")[2] for page in map(self.destination, urls) if page)
        return {site: others - {site} for site, others in linked.items()}


def read_corpus(archives: Iterable[Path]) -> Corpus:
    answers: dict[str, Document | str] = {}
    sitemaps: dict[str, list[str]] = {}
    for exchange in _exchanges(archives):
        if (url := normalise(exchange.url)) is None:
            continue
        try:
            if 300 <= exchange.status < 400 and (target := normalise(exchange.header("Location") or "", url)):
                answers[address_key(url)] = target
            elif exchange.status == 200 and url.endswith("/robots.txt"):
                named = _SITEMAP_LINE.findall(exchange.content().decode(errors="replace"))
                sitemaps[url.split("/")[2]] = list(filter(None, (normalise(each, url) for each in named)))
            elif exchange.status == 200:
                document = documents.parse(url, exchange.content(), exchange.header("Content-Type"))
                document.links = [_with_shared_strings(link) for link in document.links]
                answers[address_key(url)] = document
        except Unreadable:
            continue
    return Corpus(answers, sitemaps)


def _exchanges(archives: Iterable[Path]) -> Iterator[Exchange]:
    with Replay(list(archives)) as replay:
        yield from replay


def _with_shared_strings(link: Link) -> Link:
    """A site's menus repeat on every page."""
    return Link._make(sys.intern(value) if type(value) is str else value for value in link)


@dataclass(eq=False)
class Task:
    """One topic on one corpus."""

    name: str
    corpus: Corpus
    keywords: Sequence[str]
    seeds: Sequence[str]
    relevant: set[str]
    pages: int
    """How many relevant pages can be reached. Harvest is measured over this many fetches."""
    model: Path | None = None
    budget: int | None = None
    decoys: bool = False
    """Whether the sites that the corpus lacks answer with pages on no topic, as on the web, or are dead."""
    samples: dict[str, Sample] = field(default_factory=dict)
    """The pages that have been analysed for this topic."""
    about: str = ""
    """A sentence that stands in for the keywords."""

    def answer(self, key: str) -> Document | str | None:
        if self.decoys and key.split("/")[2] not in self.corpus.sites:
            return None if key.endswith(".xml") else _decoy(key)
        return self.corpus.answers.get(key)


def _decoy(url: str) -> Document:
    """A page of made-up words, with a few links into its own site."""
    chance, site = random.Random(url), "/".join(url.split("/")[:3])
    title, *words = ("".join(chance.choices("bdfgklmnprtaeiou", k=6)) for _ in range(40))
    paths = [
        f"{chance.choice(('', '', f'{title}/'))}{word}{chance.choice(('', '/', '-12', '.html'))}" for word in words
    ]
    like = chance.choice((Link(""), Link("", place="list", slot="ul li a"), Link("", place="navigation", slot="nav a")))
    links = [like._replace(url=f"{site}/{path}", anchor=path[:6]) for path in paths[: chance.randrange(12)]]
    return Document(url, title=title, text=" ".join(words), language=chance.choice(("en", "fi")), links=links)


def read_task(file: Path, corpus: Corpus, labels: Mapping[str, Sequence[str]]) -> Task:
    """`labels` are by address key. A label also stands for its dotted sub-labels."""
    try:
        topic = json.loads(file.read_text("utf-8"))
        keywords, wanted = list(topic["keywords"]), tuple(f"{label}." for label in topic["labels"])
        seeds = list(filter(None, map(normalise, topic["seeds"])))
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{file}: give a JSON object with keywords, seeds and labels ({error!r}).") from None
    relevant = {
        page
        for page, own in labels.items()
        if page in corpus.answers and any(f"{it}.".startswith(wanted) for it in own)
    }
    if not relevant or not any(map(corpus.destination, seeds)):
        raise InputError(f"{file}: the archive holds {'none of its seeds' if relevant else 'no page with its labels'}.")
    model = file.parent / topic["model"] if "model" in topic else None
    pages = topic.get("reachable", len(relevant))
    return Task(
        file.stem, corpus, keywords, seeds, relevant, pages, model, topic.get("budget"), about=topic.get("about", "")
    )
