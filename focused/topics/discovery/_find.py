"""Asks every named service about every topic. The results are merged, judged and spread over sites."""

import ipaddress
import logging
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, cycle, zip_longest
from operator import itemgetter
from typing import Protocol
from urllib.parse import unquote

from focused.documents import address_key, host_of, is_media, normalise
from focused.errors import FocusedError, InputError
from focused.escaping import printable
from focused.topics import Topic, accept_language
from focused.topics.discovery._client import Client, ServiceError
from focused.topics.discovery._services import SearchQuery, SearchResult, Service, connect, parse_services

logger = logging.getLogger(__name__)

_MOST_PAGES = 5
_MOST_QUERIES = 12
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


def service_hosts(services: Sequence[str]) -> list[str]:
    return [host_of(service.name) for service in parse_services(services)]


def find_seeds(
    topics: Sequence[Topic],
    services: str | Sequence[str],
    judge: Matcher,
    count: int = 30,
    user_agent: str | None = None,
    delay: float = 1.0,
    timeout: float = 20.0,
) -> list[SeedCandidate]:
    """Up to `count` seeds, best first and never none. It blocks, and waits `delay` between requests to a service."""
    named = parse_services(services)
    if not named:
        raise InputError("Name a search service, like https://search.example.org. None is asked unless you name it.")
    pool = Pool(topics, judge)
    failures = []
    for service in named:
        client = Client(service.address, user_agent, accept_language(topics) or "*", delay, timeout)
        before = pool.added
        try:
            _survey(service, client, pool, topics, wanted=math.ceil(2 * count / len(topics)))
        except ServiceError as error:
            kept = " Its earlier answers are used." if pool.added > before else ""
            failures.append(printable(f"The search service {service.name} {error}.{kept}"))
    chosen = pool.choose(count)
    if not chosen and len(failures) == len(named):
        raise FocusedError(" ".join(["No seeds were found.", *failures]))
    for message in failures:
        logger.warning("%s", message)
    if not chosen:
        raise FocusedError("The search found no pages. Try broader keywords or another service, or give seeds.")
    for topic in topics:
        if not pool.matching(topic.name):
            logger.warning("No search result shows the keywords of %r in its title, snippet or address.", topic.name)
    return chosen


def _survey(service: Service, client: Client, pool: Pool, topics: Sequence[Topic], wanted: int) -> None:
    """Every narrow query's first page. Then, while a topic has too few results, broad queries and later pages."""
    narrow, broad = zip(*map(_queries, topics), strict=True)
    # Topics take turns, because a rate limit may end the survey early.
    asked = _by_turns(narrow)
    search, first_pages = connect(service, client, asked[0])
    pages = {query: search(query) for query in chain(asked, *broad)} | {asked[0]: first_pages}
    seen: dict[SearchQuery, set[str]] = defaultdict(set)

    def read_page(query: SearchQuery) -> bool:
        """Returns False if the page has no new result. A service that ignores paging repeats its first page."""
        fresh = [result for result in next(pages[query], []) if result.url not in seen[query]]
        pool.add(fresh, query, len(seen[query]), allow_private=is_private(service.name))
        seen[query].update(result.url for result in fresh)
        return bool(fresh)

    unfinished = [*chain(*broad), *filter(read_page, asked)]
    for _ in range(_MOST_PAGES - 1):
        unfinished = [query for query in unfinished if pool.matching(query.topic) < wanted and read_page(query)]


def _queries(topic: Topic) -> tuple[list[SearchQuery], list[SearchQuery]]:
    """Narrow queries to begin with, and broad ones for when those find too little."""
    groups = dict[str | None, Sequence[str]]([(None, topic.keywords), *topic.keywords_by_language.items()])
    if not any(groups.values()):
        groups[None] = sorted(topic.dictionary, key=lambda word: -topic.dictionary[word])[:12] or [topic.name]
    year = topic.since.year if topic.since and topic.until and topic.since.year == topic.until.year else ""
    narrow, broad = [], []
    for language, words in filter(itemgetter(1), groups.items()):
        # The first keyword names the topic, and keeps each of the others to the right sense.
        pairs = [f"{words[0]} {word}" for word in words[1 :: max(1, (len(words) - 1) // 5)][:5]]
        placed = zip([" ".join(words[:3]), *pairs], cycle(topic.places or [""]))
        texts = [" ".join(f"{text} {place} {year}".split()) for text, place in placed]
        narrow.append([SearchQuery(text, language, topic.name) for text in texts])
        broad.append([SearchQuery(" ".join([word, *topic.places[:1]]), language, topic.name) for word in words[:4]])
    first = _by_turns(narrow)[:_MOST_QUERIES]
    return first, [query for query in _by_turns(broad)[:_MOST_QUERIES] if query not in first]


def _by_turns(groups: Sequence[list[SearchQuery]]) -> list[SearchQuery]:
    return list(dict.fromkeys(query for turn in zip_longest(*groups) for query in turn if query))
