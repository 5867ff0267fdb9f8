"""Asking every named service about every topic."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

from focused.documents import host_of
from focused.errors import FocusedError, InputError
from focused.escaping import printable
from focused.topics import Topic, accept_language
from focused.topics.discovery._candidates import Matcher, Pool, SeedCandidate, is_private
from focused.topics.discovery._client import Client
from focused.topics.discovery._kinds import Service, connect, parse_service
from focused.topics.discovery._queries import SearchQuery, by_turns, queries
from focused.topics.discovery._service import ServiceError

logger = logging.getLogger(__name__)

_MOST_PAGES = 5
_NEXT_SERVICE = re.compile(r"\s*,\s*(?=(?:\w+:)?https?://|(?:searxng|mediawiki|opensearch):)|,\s+", re.IGNORECASE)


def _services(services: str | Sequence[str]) -> list[Service]:
    listed = [services] if isinstance(services, str) else services
    return list(
        dict.fromkeys(parse_service(one) for text in listed for one in _NEXT_SERVICE.split(text) if one.strip())
    )


def service_hosts(services: Sequence[str]) -> list[str]:
    return [host_of(service.name) for service in _services(services)]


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
    named = _services(services)
    if not named:
        raise InputError("Name a search service, like https://search.example.org. None is asked unless you name it.")
    if count < 1:
        raise InputError(f"The count of seeds is {count}. Give 1 or more.")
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
    narrow, broad = zip(*map(queries, topics), strict=True)
    # Topics take turns, because a rate limit may end the survey early.
    asked = by_turns(narrow)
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
