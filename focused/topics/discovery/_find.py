"""Asking every named service about every topic."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, cycle, zip_longest
from operator import itemgetter

from focused.documents import host_of
from focused.errors import FocusedError, InputError
from focused.escaping import printable
from focused.topics import Topic, accept_language
from focused.topics.discovery._candidates import Matcher, Pool, SeedCandidate, is_private
from focused.topics.discovery._client import Client, ServiceError
from focused.topics.discovery._services import SearchQuery, Service, connect, parse_services

logger = logging.getLogger(__name__)

_MOST_PAGES = 5
_MOST_QUERIES = 12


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
            _survey(service, client, pool, topics, wanted=-(-2 * count // len(topics)))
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
