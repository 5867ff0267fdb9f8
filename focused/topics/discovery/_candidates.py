"""Search results merged, judged and spread over sites."""

import ipaddress
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Protocol
from urllib.parse import unquote

from focused.documents import address_key, host_of, is_media, normalise
from focused.escaping import printable
from focused.topics import Topic
from focused.topics.discovery._services import SearchQuery, SearchResult

# A result loses up to this share of its score as seeds are taken from its site: a weak one never wins by novelty alone.
_CROWDING = 0.3
# A result that matches less than this share of its topic's best is left out, however few there are.
_WEAKEST = 0.4


class Matcher(Protocol):
    def match(self, text: str, language: str) -> float: ...


@dataclass
class SeedCandidate:
    url: str
    title: str
    topic: str
    match: float = 0.0
    votes: float = 0.0
    """Grows with how often and how high the services listed it."""

    @property
    def score(self) -> float:
        return 0.8 * self.match + 0.2 * self.votes / (1 + self.votes)


class Pool:
    def __init__(self, topics: Sequence[Topic], judge: Matcher) -> None:
        self._judge = judge
        self._keywords = {
            topic.name: [word.casefold() for word in chain(topic.keywords, *topic.keywords_by_language.values())]
            for topic in topics
        }
        self._found: dict[str, SeedCandidate] = {}
        self.added = 0

    def add(self, results: Sequence[SearchResult], query: SearchQuery, first_rank: int, allow_private: bool) -> None:
        self.added += len(results)
        for rank, result in enumerate(results[:100], first_rank):
            url = normalise(result.url)
            # The crawler trusts a seed's host, so a public service must not be able to name a private one.
            if url is None or is_media(url) or (is_private(url) and not allow_private):
                continue
            found = self._found.setdefault(address_key(url), SeedCandidate(url, result.title[:200], query.topic))
            # Every snippet quotes the query, so the title and the address get a say of their own.
            name, language = f"{result.title} {words_of(url)}", query.language or "en"
            whole = self._judge.match(f"{name} {result.snippet[:600]}", language)
            match = whole and 0.7 * whole + 0.3 * self._judge.match(name, language)
            if match > found.match:
                found.match, found.topic = match, self._topic_of(result, query)
            found.votes += 5 / (5 + rank)

    def matching(self, topic: str) -> int:
        return sum(found.match > 0 for found in self._good(topic))

    def choose(self, count: int) -> list[SeedCandidate]:
        """Topics take turns, and each takes its best result, allowing for the sites that have been taken."""
        waiting = [good for topic in self._keywords if (good := self._good(topic))]
        taken: Counter[str] = Counter()
        chosen: list[SeedCandidate] = []
        while waiting and len(chosen) < count:
            good = waiting.pop(0)
            best = max(good, key=lambda it: it.score * (1 - _CROWDING + _CROWDING * 2 / (2 + taken[_site(it.url)])))
            good.remove(best)
            taken[_site(best.url)] += 1
            chosen.append(best)
            waiting += [good] if good else []
        return chosen

    def _good(self, topic: str) -> list[SeedCandidate]:
        found = [it for it in self._found.values() if it.topic == topic]
        best = max((it.match for it in found), default=0.0)
        return [it for it in found if it.match >= _WEAKEST * best]

    def _topic_of(self, result: SearchResult, query: SearchQuery) -> str:
        """The judge matches all topics at once, and one topic's query may find another's page."""
        texts = [text.casefold() for text in (result.title, result.snippet, unquote(result.url))]
        shown = {topic: sum(it in text for it in words for text in texts) for topic, words in self._keywords.items()}
        return max(shown, key=lambda topic: (shown[topic], topic == query.topic))


def words_of(url: str) -> str:
    return re.sub(r"[\W_]+", " ", unquote(url.partition("://")[2]))


def is_private(url: str) -> bool:
    """From the address alone: no name is resolved."""
    host = host_of(url).rstrip(".")
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".localhost", ".local", ".internal", ".lan"))


def seed_file(candidates: Iterable[SeedCandidate]) -> str:
    """The text of a seed file, for a user to edit."""
    lines = ["# Seeds from search results, which were not fetched. Delete or add addresses, one on each line."]
    for candidate in candidates:
        remark = " ".join(f"{candidate.topic}, {candidate.score:.2f}: {candidate.title}".split())
        lines += ["", f"# {printable(remark)}", candidate.url]
    return "\n".join(lines) + "\n"


def _site(url: str) -> str:
    return host_of(url).removeprefix("www.")
