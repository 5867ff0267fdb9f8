"""From a spider's arguments and Scrapy's settings to a crawl's options."""

import difflib
import json
import math
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from scrapy.settings import BaseSettings

from focused.archive import WebArchive
from focused.documents import content_selectors, normalise, origin_of
from focused.errors import InputError
from focused.escaping import without_passwords
from focused.frontier.languages import read_languages
from focused.options import DEFAULT_BUDGET, IGNORABLE, Options
from focused.text import DEFAULT_MODEL
from focused.topics import Topic, parse_date, resolve_topics

N = TypeVar("N", int, float)

ARGUMENTS = (
    *("topic", "keywords", "seeds", "pages", "minutes", "out", "model"),
    *("replay", "places", "since", "until", "search", "crawl"),
    *("about", "like", "unwanted"),
    *("wayback", "at"),
    *("languages", "title", "description", "operator"),
)
_SUBJECTS = ("keywords", "about", "like")
SETTINGS: dict[str, Any] = {
    "FOCUSED_TOPIC": None,
    "FOCUSED_SCORER": None,
    "FOCUSED_STRATEGY": None,
    "FOCUSED_STEMMER": "snowball",
    "FOCUSED_SEMANTIC": None,
    "FOCUSED_CONTENT": "main",
    "FOCUSED_STORE": None,
    "FOCUSED_LEASE_SECONDS": 30,
    "FOCUSED_ALLOW_DOMAINS": [],
    "FOCUSED_DENY_DOMAINS": [],
    "FOCUSED_ALLOW_PATTERNS": [],
    "FOCUSED_DENY_PATTERNS": [],
    "FOCUSED_ALLOW_NETWORKS": [],
    "FOCUSED_KEEP_LISTS": False,
    "FOCUSED_TUNNEL": 3,
    "FOCUSED_PAGES_PER_SITE": 0,
    "FOCUSED_PAGES_PER_DOMAIN": 0,
    "FOCUSED_DRY_PAGES": 0,
    "FOCUSED_SITE_HEADERS": None,
    "FOCUSED_PATIENCE": None,
    "FOCUSED_IGNORE": [],
    "FOCUSED_ROBOTS_SECONDS": 86400,
    "FOCUSED_REPLICA_THRESHOLD": 0.95,
    "FOCUSED_CLUSTERING": {},
    "FOCUSED_SAVE_MATRIX": False,
    "FOCUSED_ARCHIVE_KEPT_ONLY": False,
    "FOCUSED_ARCHIVE_ASSETS": False,
    "FOCUSED_ARCHIVE_FILE_SIZE": 1_000_000_000,
    "FOCUSED_RENDER": [],
    "FOCUSED_PROCESSES": None,
}


def import_path(value: Any) -> str:
    return f"{value.__module__}.{value.__qualname__}"


def check_names(given: Mapping[str, Any], known: Mapping[str, Any] | tuple[str, ...], what: str) -> None:
    for name in given:
        if name not in known:
            near = difflib.get_close_matches(name, list(known), 1)
            raise InputError(
                f"Unknown {what} {name}. " + (f"Did you mean {near[0]}?" if near else f"Known: {', '.join(known)}.")
            )


def number(name: str, value: Any, kind: Callable[[Any], N], least: float = 0, most: float = math.inf) -> N:
    try:
        found = kind(str(value).strip())
    except ValueError:
        found = None
    if found is None or not (math.isfinite(found) and least <= found <= most):
        span = f"of at least {least:g}" if most == math.inf else f"between {least:g} and {most:g}"
        raise InputError(f"{name}={value} is not valid. Give a {'whole ' if kind is int else ''}number {span}.")
    return found


def _list(value: Any, separator: str | None = ",") -> list[str]:
    """A list as Python has it, as JSON, or in one string."""
    if isinstance(value, str):
        try:
            parsed = json.loads(value)
        except ValueError:
            parsed = None
        value = parsed if isinstance(parsed, list) else re.split(separator, value) if separator else [value]
    elif isinstance(value, Path):
        value = [value]
    return [str(item).strip() for item in value or () if str(item).strip()]


def pairs(name: str, value: Any) -> dict[str, Any]:
    """A mapping as Python has it, as JSON, or as `a=1,b=2`."""
    try:
        if not isinstance(value, str):
            return dict(value or {})
        if value.lstrip().startswith("{"):
            return dict(json.loads(value))
        return dict(pair.replace(" ", "").split("=") for pair in _list(value))
    except ValueError:
        raise InputError(f"{name}={value} is not valid. Give pairs such as T=auto,c=0.4.") from None


class Reader:
    """Settings with errors that name the setting."""

    def __init__(self, settings: BaseSettings) -> None:
        self._settings = settings

    def number(self, name: str, kind: Callable[[Any], N], least: float = 0, most: float = math.inf) -> N:
        return number(name, self._settings[name], kind, least, most)

    def list(self, name: str, separator: str | None = ",") -> list[str]:
        return _list(self._settings[name], separator)

    def flag(self, name: str) -> bool:
        try:
            return self._settings.getbool(name)
        except ValueError:
            raise InputError(f"{name}={self._settings[name]} is not valid. Give True or False.") from None

    def mapping(self, name: str) -> dict[str, Any]:
        return pairs(name, self._settings[name])

    def import_path(self, name: str) -> str | None:
        value = self._settings[name]
        return import_path(value) if isinstance(value, type) else value or None


def _semantic(value: Any) -> str | None:
    switch = str(value).lower()
    if switch in ("none", "", "0", "false"):
        return None
    return DEFAULT_MODEL if switch in ("1", "true") else str(value)


def _topics(arguments: Mapping[str, Any]) -> list[Topic]:
    if not any(arguments.get(name) for name in ("topic", *_SUBJECTS)):
        if alone := next((name for name in ("seeds", "unwanted") if arguments.get(name)), None):
            raise InputError(
                f"{'Seeds' if alone == 'seeds' else 'Unwanted terms'} alone don't say what the crawl is about. "
                "Give `keywords`, `about`, `like` or a `topic` too."
            )
        return []
    names = ("topic", *_SUBJECTS, "unwanted", "seeds", "places", "since", "until")
    return resolve_topics(**{name: arguments.get(name) for name in names})


def _with_original_addresses(topic: Topic, archive: WebArchive) -> Topic:
    seeds, like = (tuple(dict.fromkeys(map(archive.unwrapped, urls))) for urls in (topic.seeds, topic.like))
    return replace(topic, seeds=seeds, like=like)


def _default_folder(arguments: Mapping[str, Any], topics: list[Topic], spider: str) -> Path:
    """Under scrapyd each job has its own. Elsewhere the same command finds the same folder."""
    parts = [None if spider == "focused" else spider, *(topic.name for topic in topics), arguments.get("_job")]
    name = "-".join(filter(None, parts)) or arguments.get("crawl") or ""
    return Path("crawls", re.sub(r"[^\w.-]+", "-", name).strip(".-")[-120:] or "crawl")


def read_options(arguments: Mapping[str, Any], settings: BaseSettings, spider: str, own_links: bool) -> Options:
    check_names({name: None for name in settings if str(name).startswith("FOCUSED_")}, SETTINGS, "setting")
    arguments = {name: value for name, value in arguments.items() if value not in (None, "")}
    if arguments.keys().isdisjoint(_SUBJECTS):
        arguments.setdefault("topic", settings["FOCUSED_TOPIC"])
    read = Reader(settings)
    archives = list(dict.fromkeys(map(WebArchive.named, _list(arguments.get("wayback")))))
    topics = _topics(arguments)
    for archive in archives if "at" in arguments else ():
        topics = [_with_original_addresses(topic, archive) for topic in topics]
    ignore = [name.lower().replace("_", "-") for name in read.list("FOCUSED_IGNORE")]
    check_names(dict.fromkeys(ignore), IGNORABLE, "value of FOCUSED_IGNORE,")
    for name in ("DOWNLOAD_TIMEOUT", "DOWNLOAD_MAXSIZE"):
        read.number(name, float)
    return Options(
        out=Path(arguments.get("out") or _default_folder(arguments, topics, spider)).expanduser(),
        topics=topics,
        named=bool(arguments.get("topic")),
        pages=number("pages", arguments.get("pages", DEFAULT_BUDGET), int, 1),
        default_budget="pages" not in arguments,
        minutes=number("minutes", arguments["minutes"], float) if "minutes" in arguments else None,
        model=Path(arguments["model"]).expanduser() if "model" in arguments else None,
        replay=_archives(arguments.get("replay")),
        wayback=[archive.prefix for archive in archives],
        at=parse_date(arguments["at"], "at") if "at" in arguments else None,
        search=_list(arguments.get("search"), None),
        store=settings["FOCUSED_STORE"] or (os.environ.get("FOCUSED_STORE") if "crawl" in arguments else None),
        crawl=arguments.get("crawl"),
        languages=read_languages(_list(arguments.get("languages"))),
        metadata={name: str(arguments[name]) for name in ("title", "description", "operator") if name in arguments},
        spider=spider,
        own_links=own_links,
        scorer=read.import_path("FOCUSED_SCORER"),
        strategy=read.import_path("FOCUSED_STRATEGY"),
        stemmer=str(settings["FOCUSED_STEMMER"]).lower(),
        semantic=_semantic(settings["FOCUSED_SEMANTIC"]),
        keep_lists=read.flag("FOCUSED_KEEP_LISTS"),
        content=content_selectors(settings["FOCUSED_CONTENT"]),
        replica_threshold=read.number("FOCUSED_REPLICA_THRESHOLD", float, 0.5, 1),
        clustering=read.mapping("FOCUSED_CLUSTERING"),
        save_matrix=read.flag("FOCUSED_SAVE_MATRIX"),
        allow_domains=read.list("FOCUSED_ALLOW_DOMAINS"),
        deny_domains=read.list("FOCUSED_DENY_DOMAINS"),
        allow_patterns=read.list("FOCUSED_ALLOW_PATTERNS", None),
        deny_patterns=read.list("FOCUSED_DENY_PATTERNS", None),
        allow_networks=read.list("FOCUSED_ALLOW_NETWORKS"),
        depth=read.number("DEPTH_LIMIT", int),
        tunnel=read.number("FOCUSED_TUNNEL", int),
        pages_per_site=read.number("FOCUSED_PAGES_PER_SITE", int),
        pages_per_domain=read.number("FOCUSED_PAGES_PER_DOMAIN", int),
        dry_pages=read.number("FOCUSED_DRY_PAGES", int),
        patience=None if settings["FOCUSED_PATIENCE"] is None else read.number("FOCUSED_PATIENCE", float, 0, 1),
        user_agent=settings["ROBOTSTXT_USER_AGENT"] or settings["USER_AGENT"] or "focused",
        obey_robots=read.flag("ROBOTSTXT_OBEY"),
        robots_seconds=read.number("FOCUSED_ROBOTS_SECONDS", float, 1, 86400),
        ignore=ignore,
        delay=read.number("DOWNLOAD_DELAY", float),
        concurrency=read.number("CONCURRENT_REQUESTS", int, 1),
        per_host=read.number("CONCURRENT_REQUESTS_PER_DOMAIN", int, 1),
        retries=read.number("RETRY_TIMES", int) if read.flag("RETRY_ENABLED") else 0,
        retry_statuses=[number("RETRY_HTTP_CODES", code, int) for code in read.list("RETRY_HTTP_CODES")],
        redirects=read.number("REDIRECT_MAX_TIMES", int) if read.flag("REDIRECT_ENABLED") else 0,
        lease_seconds=read.number("FOCUSED_LEASE_SECONDS", float, 2),
        archive_kept_only=read.flag("FOCUSED_ARCHIVE_KEPT_ONLY"),
        archive_bytes=read.number("FOCUSED_ARCHIVE_FILE_SIZE", int, 1),
        assets=read.flag("FOCUSED_ARCHIVE_ASSETS"),
        site_headers=_site_headers(settings["FOCUSED_SITE_HEADERS"] or os.environ.get("FOCUSED_SITE_HEADERS") or None),
    )


def _site_headers(value: Any) -> dict[str, dict[str, str]]:
    """No message repeats the value, which holds secrets."""
    try:
        table = json.loads(value) if isinstance(value, str) else value or {}
        found = {_site(site): {name.title(): text for name, text in headers.items()} for site, headers in table.items()}
        lines = [f"{name}: {text + ''}" for headers in found.values() for name, text in headers.items()]
    except (ValueError, AttributeError, TypeError):
        lines = [""]
    if not all(re.fullmatch(r"[\w-]+: [ -~]*", line) for line in lines):
        raise InputError(
            'FOCUSED_SITE_HEADERS is not valid. Give JSON such as {"example.org": {"Authorization": "Bearer x"}}, '
            "with each value on one line and in ASCII."
        )
    return found


def _site(text: str) -> str:
    """A host, a host and port, an origin or `*.domain`, spelt as normalised addresses have it."""
    name = text.strip().removeprefix("*.")
    url = normalise(name if "://" in name else f"http://{name}")
    if url is None or url != f"{origin_of(url)}/":
        raise InputError(
            f"FOCUSED_SITE_HEADERS: {without_passwords(text)!r} is not a site. Give one such as example.org."
        )
    return origin_of(url) if "://" in name else "*." * text.strip().startswith("*.") + url.split("/")[2]


def _archives(value: Any) -> list[Path]:
    whole = isinstance(value, str) and os.access(value, os.F_OK)
    return [Path(name).expanduser() for name in _list(value, None if whole else ",")]
