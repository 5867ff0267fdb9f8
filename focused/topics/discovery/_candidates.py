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
from focused.topics.discovery._queries import SearchQuery
from focused.topics.discovery._service import SearchResult

_MOST_PER_PAGE = 100
# A result loses up to this share of its score as seeds are taken from its site: a weak one never wins by novelty alone.
_CROWDING = 0.3
# A result that matches less than this share of its topic's best is left out, however few there are.
_WEAKEST = 0.4


class Matcher(Protocol):
    def match(self, text: str, language: str) -> float: ...


@dataclass(frozen=True)
class SeedCandidate:
    url: str
    title: str
    score: float
    """From 0 to 1."""
    topic: str


@dataclass
class _Evidence:
    url: str
    title: str
    topic: str
    match: float = 0.0
    votes: float = 0.0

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
        self._found: dict[str, _Evidence] = {}
        self.added = 0

    def add(self, results: Sequence[SearchResult], query: SearchQuery, first_rank: int, allow_private: bool) -> None:
        self.added += len(results)
        for rank, result in enumerate(results[:_MOST_PER_PAGE], first_rank):
            url = normalise(result.url)
            # The crawler trusts a seed's host, so a public service must not be able to name a private one.
            if url is None or is_media(url) or (is_private(url) and not allow_private):
                continue
            evidence = self._found.setdefault(address_key(url), _Evidence(url, result.title[:200], query.topic))
            match = self._match(url, result, query.language or "en")
            if match > evidence.match:
                evidence.match, evidence.topic = match, self._topic_of(result, query)
            evidence.votes += 5 / (5 + rank)

    def matching(self, topic: str) -> int:
        return sum(evidence.match > 0 for evidence in self._good(topic))

    def choose(self, count: int) -> list[SeedCandidate]:
        """Topics take turns, and each takes its best result, allowing for the sites that have been taken."""
        waiting = [good for topic in self._keywords if (good := self._good(topic))]
        taken: Counter[str] = Counter()
        chosen: list[SeedCandidate] = []
        while waiting and len(chosen) < count:
            good = waiting.pop(0)
            best = max(good, key=lambda evidence: evidence.score * _room(taken[_site(evidence.url)]))
            good.remove(best)
            taken[_site(best.url)] += 1
            chosen.append(SeedCandidate(best.url, best.title, round(best.score, 3), best.topic))
            waiting += [good] if good else []
        return chosen

    def _good(self, topic: str) -> list[_Evidence]:
        found = [evidence for evidence in self._found.values() if evidence.topic == topic]
        best = max((evidence.match for evidence in found), default=0.0)
        return [evidence for evidence in found if evidence.match >= _WEAKEST * best]

    def _topic_of(self, result: SearchResult, query: SearchQuery) -> str:
        """The judge matches all topics at once, and one topic's query may find another's page."""
        texts = [text.casefold() for text in (result.title, result.snippet, unquote(result.url))]
        shown = {
            topic: sum(word in text for word in words for text in texts) for topic, words in self._keywords.items()
        }
        return max(shown, key=lambda topic: (shown[topic], topic == query.topic))

    def _match(self, url: str, result: SearchResult, language: str) -> float:
        # Every snippet quotes the query, so the title and the address get a say of their own.
        name = f"{result.title} {words_of(url)}"
        whole = self._judge.match(f"{name} {result.snippet[:600]}", language)
        return whole and 0.7 * whole + 0.3 * self._judge.match(name, language)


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


def _room(taken: int) -> float:
    return 1 - _CROWDING * taken / (taken + 2)


def _site(url: str) -> str:
    return host_of(url).removeprefix("www.")
