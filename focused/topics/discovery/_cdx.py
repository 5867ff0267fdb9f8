"""Seeds from a web archive's index of one site, through the CDX API."""

import json
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import unquote_plus, urlsplit

from focused.archive import Exchange, WebArchive
from focused.documents import address_key, host_of, is_media, normalise, origin_of
from focused.errors import FocusedError, InputError
from focused.escaping import printable
from focused.relevance import Judge
from focused.topics import Topic
from focused.topics.discovery._client import Client, ServiceError, WrongKind, json_object, with_parameters
from focused.topics.discovery._find import SeedCandidate, is_private, words_of

logger = logging.getLogger(__name__)

_MAX_REQUESTS = 50
_ROWS_WITH_A_RESUME_KEY, _ROWS_FROM_PYWB = 10_000, 30_000
_WAYBACK_MACHINE_DELAY = 2.5
"""It allows about 30 requests a minute to its index, of which clients use 80%."""
_TIMEOUT = 120.0

Row = dict[str, Any]


class _IndexClient(Client):
    """An index often fails for a moment. The Wayback Machine blocks a client that goes on within a minute of a 429."""

    tries = 5

    def pause_after(self, answer: Exchange, tries: int) -> float | None:
        return 60.0 if answer.status == 429 else 2.0 ** (tries - 1) if answer.status >= 500 else None


def seeds_from_index(
    topics: Sequence[Topic], archives: Sequence[WebArchive], site: str, count: int, user_agent: str | None, delay: float
) -> list[SeedCandidate]:
    """The `count` addresses of a site and its subdomains, captured in the topics' window, that match them best."""
    front_page = normalise(site if "://" in site else f"http://{site.strip().lstrip('*.')}")
    if front_page is None:
        raise InputError(f"--site {site!r} is not a domain. Give one such as example.org.")
    found: dict[str, str] = {}
    failures = []
    for archive in archives:
        pause = max(delay, _WAYBACK_MACHINE_DELAY if archive.is_wayback_machine else 0.0)
        client = _IndexClient(archive.prefix, user_agent, "*", pause, _TIMEOUT)
        try:
            for row in _rows(client, archive, _query(front_page, topics)):
                if url := _page_of(row, front_page):
                    found.setdefault(address_key(url).partition(":")[2], url)
        except ServiceError as error:
            failures.append(printable(f"The index of {archive.prefix} {error}."))
    if not found:
        advice = [] if len(failures) == len(archives) else ["Check the domain, or widen --since and --until."]
        raise FocusedError(" ".join([f"No captured page of {front_page} was found.", *failures, *advice]))
    for failure in failures:
        logger.warning("%s The list may lack addresses.", failure)
    seeds = _ranked(list(found.values()), topics)[:count]
    if unmatched := sum(not seed.score for seed in seeds):
        logger.warning("The last %d addresses hold no keyword. Delete those that are off the topic.", unmatched)
    return seeds


def _query(front_page: str, topics: Sequence[Topic]) -> dict[str, object]:
    parts = urlsplit(front_page)
    # The index files a port under another name than its host's subdomains.
    whole_domain = parts.path == "/" and parts.port is None
    query: dict[str, object] = {
        "url": parts.netloc if whole_domain else parts.netloc + parts.path,
        "matchType": "domain" if whole_domain else "prefix",
        "collapse": "urlkey",
        "output": "json",
        "limit": _ROWS_WITH_A_RESUME_KEY,
        "showResumeKey": "true",
    }
    for name, widest, days in (("from", min, [it.since for it in topics]), ("to", max, [it.until for it in topics])):
        if all(days):
            query[name] = widest(f"{day:%Y%m%d}" for day in days)
    return query


def _rows(client: Client, archive: WebArchive, query: dict[str, object]) -> Iterator[Row]:
    """The Wayback Machine's index is at the root of its host, and pywb's is under the replay prefix."""
    # A capture that repeats an earlier one has the status "-", or none. Each index has its own syntax for filters.
    indexes = [
        with_parameters(f"{archive.prefix}cdx", query | {"filter": "!~status:[345]"}),
        with_parameters(f"{origin_of(archive.prefix)}/cdx/search/cdx", query | {"filter": "statuscode:(200|-)"}),
    ]
    url, second = reversed(indexes) if archive.prefix.endswith("/web/") else indexes
    try:
        answer = _get(client, url)
    except WrongKind as error:
        try:
            url, answer = second, _get(client, second)
        except WrongKind:
            raise error from None
    is_table = bool(answer) and isinstance(answer[0], list)
    pages = _by_resume_key(client, url, answer) if is_table else _by_page_number(client, url, answer)
    for number, page in enumerate(pages, 1):
        yield from page
        if number == _MAX_REQUESTS:
            raise ServiceError(f"was read only to its page {number}. Narrow the window, or give --site a path")


def _get(client: Client, url: str, **parameters: object) -> list[Any]:
    """The rows of a JSON table, or the objects of JSON Lines."""
    body = client.get(with_parameters(url, parameters)).body
    try:
        rows = json.loads(body) if body.lstrip().startswith(b"[") else list(map(json.loads, body.strip().splitlines()))
    except (ValueError, RecursionError):
        rows = [None]
    if not (all(isinstance(row, list) for row in rows) or all(isinstance(row, dict) for row in rows)):
        raise WrongKind("did not answer as the CDX API does")
    return list(rows)


def _by_resume_key(client: Client, url: str, table: list[Any]) -> Iterator[list[Row]]:
    """A table begins with its column names. If there is more, it ends with an empty row and the key to go on from."""
    keys = set()
    while table:
        names, *rows = table
        key = str(rows[-1][0]) if len(rows) > 1 and not rows[-2] and rows[-1] else None
        yield [dict(zip(map(str, names), row, strict=False)) for row in (rows[:-2] if key else rows)]
        if key is None or key in keys:
            return
        keys.add(key)
        # Older servers give the key already percent-encoded.
        table = _get(client, url, resumeKey=unquote_plus(key) if "%" in key else key)


def _by_page_number(client: Client, url: str, page: list[Any]) -> Iterator[list[Row]]:
    """pywb gives JSON Lines and no key. It divides a compressed index into pages, and a plain one not at all."""
    if len(page) >= _ROWS_WITH_A_RESUME_KEY:
        # Its limit cuts each page short, so ask for more rows, with fewer fields to keep the answer small.
        url = with_parameters(url, {"limit": _ROWS_FROM_PYWB, "fl": "url,mime"})
        page = _get(client, url)
    cut_short = len(page) >= _ROWS_FROM_PYWB
    yield page
    pages = None
    with suppress(WrongKind):
        pages = json_object(client.get(with_parameters(url, {"showNumPages": "true"}))).get("pages")
    for number in range(1, pages if isinstance(pages, int) else 1):
        page = _get(client, url, page=number)
        cut_short |= len(page) >= _ROWS_FROM_PYWB
        yield page
    if cut_short:
        raise ServiceError(f"gives only {_ROWS_FROM_PYWB:,} captures at once. Narrow the window, or give --site a path")


def _page_of(row: Row, front_page: str) -> str | None:
    """The row's address, if it is a page of the site. The crawl trusts a seed's host, so no other may slip in."""
    url = normalise(str(row.get("original") or row.get("url") or ""))
    if url is None or is_media(url) or url.endswith("/robots.txt") or (is_private(url) and not is_private(front_page)):
        return None
    media_type = str(row.get("mimetype") or row.get("mime") or "")
    on_site = f".{host_of(url)}".endswith(f".{host_of(front_page).removeprefix('www.')}")
    return url if on_site and re.search(r"html|pdf|text/plain|revisit|unk|^$", media_type) else None


def _ranked(urls: list[str], topics: Sequence[Topic]) -> list[SeedCandidate]:
    """By the words in each address, which is all that an index holds. Of equals, the shortest is the likeliest hub."""
    judges = {topic.name: Judge([topic]) for topic in topics}
    seeds = []
    for url in urls:
        score, topic = max(
            (judges[topic.name].match(words_of(url), language), topic.name)
            for topic in topics
            for language in {"en", *topic.keywords_by_language}
        )
        seeds.append(SeedCandidate(url, "in the web archive's index", topic, round(score, 3)))
    return sorted(seeds, key=lambda seed: (-seed.score, len(seed.url), seed.url))
