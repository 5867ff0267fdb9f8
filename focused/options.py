"""Everything that a user can say about a crawl, declared once.

A line in `Options` makes an argument of the spider, of `focused crawl` and of `focused.crawl`, or a Scrapy setting.
"""

# ruff: noqa: RUF009 (`argument` and `setting` give dataclass fields)

from copy import copy
from dataclasses import dataclass, field, fields, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from focused import __version__
from focused import option_values as read

if TYPE_CHECKING:
    from focused.topics import Topic


@dataclass(frozen=True)
class Option:
    name: str
    """An argument's is in lower case, and a setting's in capitals."""
    help: str
    reader: read.Reader = read.text
    default: Any = None
    metavar: str | None = None
    """What the command line calls the value. None for a switch or a setting."""
    repeats: bool = False
    """The command line takes it several times."""
    secret: bool = False
    """It is never stored or shown, and the environment may give it."""
    remembered: bool = False
    """A later run that doesn't give it inherits it."""
    decides: bool = False
    """Verdicts or priorities depend on it, so a change has them worked out again."""
    attribute: str | None = None
    """Its field in `Options`."""


def _field(option: Option) -> Any:
    return field(default_factory=lambda: copy(option.default), repr=not option.secret, metadata={"option": option})


def argument(metavar: str | None, help: str, reader: read.Reader = read.text, default: Any = None, **more: Any) -> Any:
    return _field(Option("", help, reader, default, metavar, **more))


def setting(name: str, help: str, reader: read.Reader = read.text, default: Any = None, **more: Any) -> Any:
    more.setdefault("remembered", not more.get("secret"))
    return _field(Option(name, help, reader, default, **more))


TOPIC_ARGUMENTS = (
    Option("topic", "a ready topic or a TOML file, or several; any other text is taken as `about`", metavar="TOPIC"),
    Option("keywords", "comma-separated words and phrases that count for a page", metavar="WORDS"),
    Option("about", "the topic in a sentence or a paragraph, in place of keywords or beside them", metavar="SENTENCE"),
    Option("like", "addresses of pages on the topic, in place of keywords or beside them", metavar="PAGES"),
    Option("unwanted", "comma-separated words and phrases that count against a page", metavar="WORDS"),
    Option("required", "terms that a kept page must hold, as in 'Lisbon|Porto, trumpet'", metavar="TERMS"),
    Option("seeds", "where to start: a file of addresses, or comma-separated ones", metavar="SEEDS"),
    Option("places", "an event's comma-separated place names", metavar="NAMES"),
    Option("since", "the first day of an event, YYYY-MM-DD", metavar="DATE"),
    Option("until", "the last day of an event", metavar="DATE"),
)
"""`resolve_topics` makes `Options.topics` of these, and the stored topics remember them."""


@dataclass(frozen=True)
class Options:
    out: Path = argument("FOLDER", "the crawl's folder, by default crawls/TOPIC", read.path)
    topics: "list[Topic]" = field(default_factory=list)
    """Empty to go on with those that the crawl has."""
    pages: int = argument("N", "the budget: how many pages to fetch, over all runs", read.whole(1), 1000)
    minutes: float | None = argument("N", "a time limit for this run", read.real())
    stay: bool = argument(None, "keep to the seeds' sites", read.switch, False, remembered=True, decides=True)
    site_search: bool = argument(
        None, "send keywords to sites' own search", read.switch, False, remembered=True, decides=True
    )
    languages: list[str] | None = argument("CODES", "keep and fetch only these languages, as in en,de", read.languages)
    """Empty for any, and None to go on with those that the crawl has."""
    model: Path | None = argument("FILE", "a model written by `focused train`", read.path)
    search: list[str] = argument(
        "SERVICE", "a search service to ask for seeds", read.items_with_commas, [], repeats=True
    )
    replay: list[Path] = argument("ARCHIVES", "WARC, ARC or WACZ files to crawl offline", read.paths, [], repeats=True)
    wayback: list[str] = argument(
        "ARCHIVE", "a web archive in which to look up dead links", read.web_archives, [], repeats=True
    )
    at: date | None = argument("DATE", "with `wayback`, crawl the web as it was on this date", read.day)
    manifest: Path | None = argument("FILE", "run the crawl that this manifest.json describes again", read.path)
    reviewer: str | None = argument("ADDRESS", "a chat-completions API whose model reviews the doubtful pages")
    crawl: str | None = argument("NAME", "the crawl's name in a database that workers share")
    title: str | None = argument("TEXT", "the collection's title, for its archives and its report")
    description: str | None = argument("TEXT", "a description of the collection")
    operator: str | None = argument("TEXT", "the name of whoever makes the collection")

    scorer: str | None = setting("FOCUSED_SCORER", "a scorer's name or import path, in place of `cosine`", decides=True)
    strategy: str | None = setting("FOCUSED_STRATEGY", "a link strategy's name or import path", decides=True)
    stemmer: str = setting("FOCUSED_STEMMER", "how words are stemmed", read.lower_case, "snowball", decides=True)
    semantic: str | None = setting("FOCUSED_SEMANTIC", "an embedding model", read.embedding_model, decides=True)
    reviewer_model: str | None = setting("FOCUSED_REVIEWER_MODEL", "the name of the reviewer's model")
    reviewer_key: str | None = setting("FOCUSED_REVIEWER_KEY", "the reviewer's API key", secret=True)
    reviewer_questions: int = setting("FOCUSED_REVIEWER_QUESTIONS", "the most questions to ask it", read.whole(), 200)
    content: dict[str, str] = setting("FOCUSED_CONTENT", "which text is stored", read.selectors, {}, decides=True)
    fields: dict[str, str] = setting("FOCUSED_FIELDS", "a CSS or XPath selector for each added field", read.fields, {})
    keep_lists: bool = setting("FOCUSED_KEEP_LISTS", "also keep lists of pages", read.switch, False, decides=True)
    replica_threshold: float | None = setting(
        "FOCUSED_REPLICA_THRESHOLD",
        "how similar replicas must be; a lower cosine allows more edits",
        read.real(0.5, 1),
        0.95,
        decides=True,
    )
    clustering: dict[str, Any] = setting("FOCUSED_CLUSTERING", "as in T=auto,c=0.4", read.pairs, {}, decides=True)
    save_matrix: bool = setting("FOCUSED_SAVE_MATRIX", "save the distance matrices", read.switch, False, decides=True)

    allow_domains: list[str] = setting("FOCUSED_ALLOW_DOMAINS", "fetch from these only", read.items, [], decides=True)
    deny_domains: list[str] = setting("FOCUSED_DENY_DOMAINS", "domains to leave out", read.items, [], decides=True)
    allow_patterns: list[str] = setting(
        "FOCUSED_ALLOW_PATTERNS", "an address must match one of these", read.items_with_commas, [], decides=True
    )
    deny_patterns: list[str] = setting(
        "FOCUSED_DENY_PATTERNS", "an address must match none of these", read.items_with_commas, [], decides=True
    )
    allow_networks: list[str] = setting("FOCUSED_ALLOW_NETWORKS", "private ones to reach", read.items, [], decides=True)
    depth: int = setting("DEPTH_LIMIT", "the most links between a seed and a page", read.whole(), 0, decides=True)
    tunnel: int | None = setting("FOCUSED_TUNNEL", "irrelevant pages that end a path", read.whole(), decides=True)
    """None leaves it to the strategy."""
    pages_per_site: int = setting("FOCUSED_PAGES_PER_SITE", "the most for a host", read.whole(), 0, decides=True)
    pages_per_domain: int = setting("FOCUSED_PAGES_PER_DOMAIN", "the most for a domain", read.whole(), 0, decides=True)
    dry_pages: int = setting("FOCUSED_DRY_PAGES", "stop after so many unkept pages", read.whole(), 0, remembered=False)
    patience: float | None = setting("FOCUSED_PATIENCE", "how readily to wait for a better host", read.real(0, 1))

    user_agent: str = setting(
        "USER_AGENT", "your name and contact", default=f"focused/{__version__} (a focused web crawler)", decides=True
    )
    site_headers: dict[str, dict[str, str]] = setting(
        "FOCUSED_SITE_HEADERS", "a JSON table from site to headers", read.site_headers, {}, secret=True
    )
    """By host, host and port, origin, or `*.domain`."""
    obey_robots: bool = setting("ROBOTSTXT_OBEY", "obey robots.txt", read.switch, True, decides=True)
    robots_seconds: float = setting("FOCUSED_ROBOTS_SECONDS", "how long robots.txt lasts", read.real(1, 86400), 86400)
    ignore: list[str] = setting("FOCUSED_IGNORE", "any of crawl-delay, noindex and nofollow", read.directives, [])
    delay: float = setting("DOWNLOAD_DELAY", "seconds between requests to a host", read.real(), 1.0)
    concurrency: int = setting("CONCURRENT_REQUESTS", "the most requests that a worker has open", read.whole(1), 128)
    per_host: int = setting("CONCURRENT_REQUESTS_PER_DOMAIN", "the most open to one host", read.whole(1), 1)
    timeout: float = setting("DOWNLOAD_TIMEOUT", "the most seconds for one download", read.real(), 60)
    largest: float = setting("DOWNLOAD_MAXSIZE", "the most bytes in one download", read.real(), 10 * 1024 * 1024)
    retries: int = setting("RETRY_TIMES", "further tries after a failure", read.whole(), 2)
    retry_statuses: list[int] = setting(
        "RETRY_HTTP_CODES", "statuses that are tried again", read.statuses, [500, 502, 503, 504, 522, 524, 408, 429]
    )
    redirects: int = setting("REDIRECT_MAX_TIMES", "the most redirects in a row", read.whole(), 10)
    render: list[str] = setting("FOCUSED_RENDER", "`shells`, `all` or domains to render in a browser", read.items, [])
    processes: int | None = setting("FOCUSED_PROCESSES", "processes for large pages", read.whole(), remembered=False)

    store: str | None = setting("FOCUSED_STORE", "the postgresql:// address that workers share", secret=True)
    lease_seconds: float = setting("FOCUSED_LEASE_SECONDS", "how long a worker may be silent", read.real(2), 30)
    archive_kept_only: bool = setting("FOCUSED_ARCHIVE_KEPT_ONLY", "archive only kept pages", read.switch, False)
    archive_bytes: int = setting("FOCUSED_ARCHIVE_FILE_SIZE", "bytes of an archive file", read.whole(1), 1_000_000_000)
    assets: bool = setting("FOCUSED_ARCHIVE_ASSETS", "archive kept pages' images and style sheets", read.switch, False)

    # The rest follow from the spider, the components and the command.
    named: bool = True
    """Whether the topics' names are the user's, and not made from keywords."""
    default_budget: bool = False
    """No budget was given, so the crawl keeps the one it has."""
    spider: str = "focused"
    own_links: bool = False
    """The spider yields the requests to follow, in place of the links that the crawl finds."""
    built_in_scorer: bool = True
    """False if `ScorerPipeline` is switched off, and likewise the next three."""
    dictionary_filter: bool = True
    guard: bool = True
    archive: bool = True
    streams: bool = False
    """A program waits for each page, so fewer pages wait for the closing."""
    recrawl: bool = False
    assets_only: bool = False
    """A recrawl that revisits nothing, to fetch the assets of the kept pages."""
    due_only: bool = False
    """A recrawl leaves alone the pages whose time has not come."""
    watch_seconds: float | None = None
    """Under watch, the shortest time between two visits to a page."""
    credentials: dict[str, tuple[str, str]] = field(default_factory=dict, repr=False)
    """By origin, besides those of the topics' seeds."""
    remembered: dict[str, Any] = field(default_factory=dict)
    """The settings and arguments that later runs inherit, by name and without secrets."""
    remembered_of_the_project: list[str] = field(default_factory=list)
    """Those of them that did not come from the command line."""

    @property
    def metadata(self) -> dict[str, str]:
        return {name: it for name in ("title", "description", "operator") if (it := getattr(self, name))}

    def deciding(self) -> dict[str, Any]:
        """The fields that verdicts and priorities depend on."""
        names = [option.attribute for option in OPTIONS.values() if option.decides and option.attribute]
        return {name: getattr(self, name) for name in (*names, "dictionary_filter")}


_DECLARED = (
    *TOPIC_ARGUMENTS,
    Option("FOCUSED_TOPIC", "the topic, for another project's spider"),
    *(
        replace(option, name=option.name or it.name, attribute=it.name)
        for it in fields(Options)
        if (option := it.metadata.get("option"))
    ),
)
OPTIONS = {option.name: option for option in _DECLARED}
ARGUMENTS = {name: option for name, option in OPTIONS.items() if name.islower()}
SETTINGS = {name: option for name, option in OPTIONS.items() if name.isupper()}
