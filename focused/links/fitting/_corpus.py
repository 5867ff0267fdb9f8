"""A labelled archive, parsed once and held in memory, and the topics to crawl it for."""

import json
import re
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from focused.archive import Replay
from focused.documents import Document, Link, Unreadable, address_key, normalise, parse
from focused.errors import InputError
from focused.relevance import Sample
from focused.topics import Topic

_MAX_REDIRECTS = 6
_SITEMAP_LINE = re.compile(r"^sitemap:\s*(\S+)", re.IGNORECASE | re.MULTILINE)


@dataclass(eq=False)
class Corpus:
    answers: dict[str, Document | str] = field(default_factory=dict)
    """A document, or the target of a redirect, by address key. All else is a dead link."""
    sitemaps: dict[str, list[str]] = field(default_factory=dict)
    """What each site's robots.txt names."""
    _destinations: dict[str, str | None] = field(default_factory=dict)

    def destination(self, url: str) -> str | None:
        """The key of the document that a request ends at."""
        if url not in self._destinations:
            key = address_key(url)
            for _ in range(_MAX_REDIRECTS):
                if isinstance(answer := self.answers.get(key), str):
                    key = address_key(answer)
            self._destinations[url] = key if isinstance(answer, Document) else None
        return self._destinations[url]


def read_corpus(archive: Path) -> Corpus:
    corpus = Corpus()
    with Replay([archive]) as replay:
        for exchange in replay:
            if (url := normalise(exchange.url)) is None:
                continue
            with suppress(Unreadable):
                if 300 <= exchange.status < 400 and (target := normalise(exchange.header("Location") or "", url)):
                    corpus.answers[address_key(url)] = target
                elif exchange.status == 200 and url.endswith("/robots.txt"):
                    named = _SITEMAP_LINE.findall(exchange.content().decode(errors="replace"))
                    corpus.sitemaps[url.split("/")[2]] = list(filter(None, (normalise(it, url) for it in named)))
                elif exchange.status == 200:
                    page = parse(url, exchange.content(), exchange.header("Content-Type"))
                    # A site's menus repeat on every page, so they share their strings.
                    page.links = [
                        Link._make(sys.intern(it) if type(it) is str else it for it in link) for link in page.links
                    ]
                    corpus.answers[address_key(url)] = page
    return corpus


@dataclass(eq=False)
class Task:
    """One topic on one corpus."""

    topic: Topic
    corpus: Corpus
    relevant: set[str]
    pages: int
    """How many relevant pages can be reached. Harvest is measured over this many fetches."""
    budget: int
    model: Path | None = None
    samples: dict[str, Sample] = field(default_factory=dict)
    """The pages that have been analysed for this topic."""


def read_task(file: Path, corpus: Corpus, labels: Mapping[str, Sequence[str]]) -> Task:
    """`labels` are by address key. A label also stands for its dotted sub-labels."""
    try:
        topic = json.loads(file.read_text("utf-8"))
        keywords, wanted = tuple(topic["keywords"]), tuple(f"{label}." for label in topic["labels"])
        seeds = tuple(filter(None, map(normalise, topic["seeds"])))
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{file}: give a JSON object with keywords, seeds and labels ({error!r}).") from None
    relevant = {
        page for page in labels.keys() & corpus.answers if any(f"{it}.".startswith(wanted) for it in labels[page])
    }
    if not relevant or not any(map(corpus.destination, seeds)):
        raise InputError(f"{file}: the archive holds {'none of its seeds' if relevant else 'no page with its labels'}.")
    pages, about = topic.get("reachable", len(relevant)), topic.get("about", "")
    model = file.parent / topic["model"] if "model" in topic else None
    described = Topic(file.stem, () if about else keywords, seeds=seeds, about=about)
    return Task(described, corpus, relevant, pages, topic.get("budget", pages), model)
