"""Which of a crawl's kept pages a user asks for."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from inspect import signature
from numbers import Real
from typing import Any

from focused.clustering import walk_clusters
from focused.collection.clusters import cluster_heads, cluster_urls, whole_clusters
from focused.collection.records import Background
from focused.collection.rights import licence_test
from focused.errors import InputError
from focused.frontier.scope import on_sites, site_name
from focused.store import Fate, Page, Store
from focused.text import fold
from focused.topics import check_window, parse_date

_NAMED_IN_A_MESSAGE = 12

Values = str | int | Iterable[str | int] | None


@dataclass(frozen=True)
class Filters:
    """A page must pass every filter that is set, by any one of its values."""

    topics: Sequence[str] = ()
    clusters: Sequence[str] = ()
    """Each is a cluster's number, its label or one word of its label."""
    languages: Sequence[str] = ()
    min_score: float | None = None
    max_score: float | None = None
    published_since: date | None = None
    published_until: date | None = None
    sites: Sequence[str] = ()
    """Each is a domain with its subdomains, or one host with its port."""
    licences: Sequence[str] = ()
    """See `licence_test`."""
    no_opt_outs: bool = False
    ids: Collection[int] | None = None
    """Only these pages, as when a user has ticked them."""
    earlier: "Filters | None" = None
    """More filters to pass, as when a filtered collection is filtered again."""


def read_filters(
    *,
    topic: Values = (),
    cluster: Values = (),
    language: Values = (),
    site: Values = (),
    licence: Values = (),
    no_opt_outs: bool = False,
    min_score: float | None = None,
    max_score: float | None = None,
    published_since: str | int | date | None = None,
    published_until: str | int | date | None = None,
) -> Filters:
    """Filters from what a user wrote. Raises InputError."""
    since = parse_date(published_since, "--published-since") if published_since else None
    until = parse_date(published_until, "--published-until", last=True) if published_until else None
    check_window(since, until, "The dates of publication")
    for score in (min_score, max_score):
        if score is not None and not (isinstance(score, Real) and 0 <= float(score) <= 1):
            raise InputError(f"{score!r} is not a score. Give a number from 0 to 1, such as 0.8.")
    if max_score is not None and (min_score or 0) > max_score:
        raise InputError("--min-score is above --max-score. Swap them.")
    languages = split_values(language)
    for code in languages:
        if not re.fullmatch(r"[A-Za-z]{2,3}([-_]\w+)*", code):
            raise InputError(f"--language {code!r} is not a language's code. Give one such as en, de or zh.")
    # A cluster's label has commas in it.
    clusters = [
        one for given in _values(cluster) for one in (given.split(",") if re.fullmatch(r"[\d, ]+", given) else [given])
    ]
    return Filters(
        *(_values(topic), clusters, languages, min_score, max_score, since, until),
        *(split_values(site), split_values(licence), bool(no_opt_outs)),
    )


FILTERS = tuple(signature(read_filters).parameters)


def _values(given: Values) -> list[str]:
    if given is None:
        return []
    return (
        [str(value) for value in given] if isinstance(given, Iterable) and not isinstance(given, str) else [str(given)]
    )


def split_values(given: Values) -> list[str]:
    """One value, several, or several with commas between them."""
    return [part.strip() for value in _values(given) for part in value.split(",")]


class Selection:
    """Filters, checked against one crawl."""

    def __init__(self, store: Store, filters: Filters) -> None:
        self.filters = filters
        self._store = store
        names = [topic["name"] for topic in store.fact("topics", [])]
        self._topics = {topic for wanted in filters.topics for topic in _topics_named(wanted, names)}
        self._clustered = {url for it in filters.clusters for url in _cluster_named(it, self._clusters)["pages"]}
        self._languages = set(map(_plain_language, filters.languages))
        self._sites = set(map(site_name, filters.sites))
        self._licence_tests = list(map(licence_test, filters.licences))
        self._earlier = Selection(store, filters.earlier) if filters.earlier else None
        self.heeds_opt_outs: bool = filters.no_opt_outs or bool(self._earlier and self._earlier.heeds_opt_outs)
        by_scores = bool(filters.clusters) or (filters.min_score, filters.max_score) != (None, None)
        self.goes_by_scores: bool = by_scores or bool(self._earlier and self._earlier.goes_by_scores)
        self.background = Background(store)

    def __contains__(self, page: Page) -> bool:
        filters, score = self.filters, round(page.score, 4)
        since, until = filters.published_since, filters.published_until
        return (
            page.fate == Fate.KEPT
            and (not self._topics or page.topic in self._topics)
            and (not filters.clusters or page.url in self._clustered)
            and (not self._languages or _plain_language(page.language) in self._languages)
            and (filters.min_score is None or score >= filters.min_score)
            and (filters.max_score is None or score <= filters.max_score)
            and (since is None or (page.published is not None and page.published >= since.isoformat()))
            and (until is None or (page.published is not None and page.published <= until.isoformat()))
            and (not self._sites or on_sites(page.url, self._sites))
            and (filters.ids is None or page.id in filters.ids)
            and (self._earlier is None or page in self._earlier)
            and self._has_the_rights(page)
        )

    def _has_the_rights(self, page: Page) -> bool:
        """A page whose opt-outs are unknown is not known to have none."""
        if not (self._licence_tests or self.filters.no_opt_outs):
            return True
        licence, opt_outs = self.background.rights(page)
        licensed = not self._licence_tests or any(test(licence) for test in self._licence_tests)
        return licensed and (not self.filters.no_opt_outs or opt_outs == [])

    def cluster_of(self, page: Page) -> tuple[int | None, str | None]:
        """Number and label. A page that was kept after the last clustering has neither."""
        return self._cluster_by_url.get(page.url, (None, None))

    @cached_property
    def _clusters(self) -> list[dict[str, Any]]:
        return whole_clusters(self._store)

    @cached_property
    def _cluster_by_url(self) -> dict[str, tuple[int | None, str | None]]:
        found: dict[str, tuple[int | None, str | None]] = {}
        for cluster in cluster_heads(self._store):
            found |= dict.fromkeys(cluster_urls(self._store, cluster), (cluster["id"], cluster["label"]))
        return found


def _plain_language(code: str) -> str:
    return code.strip().lower().replace("_", "-").partition("-")[0]


def _topics_named(wanted: str, names: list[str]) -> list[str]:
    by_folded = {fold(name): name for name in names}
    parts = [wanted] if fold(wanted.strip()) in by_folded else wanted.split(",")
    try:
        return [part if part in names else by_folded[fold(part.strip())] for part in parts]
    except KeyError:
        raise InputError(f"The crawl has no topic {wanted!r}. Choose from: {_some(names)}.") from None


def _cluster_named(wanted: str, clusters: list[dict[str, Any]]) -> dict[str, Any]:
    if not clusters:
        raise InputError("The crawl has no clusters yet. They are made when a run ends, and by `focused report`.")
    words = _label_words(wanted)
    found = (
        [cluster for _, cluster in walk_clusters(clusters) if str(cluster["id"]) == wanted.strip()]
        or [cluster for cluster in clusters if _label_words(cluster["label"]) == words]
        or [cluster for cluster in clusters if words and words <= _label_words(cluster["label"])]
    )
    if len(found) == 1:
        return found[0]
    choices = _some([f"{cluster['id']} ({cluster['label']})" for cluster in found or clusters])
    problem = "Several clusters fit" if found else "No cluster fits"
    raise InputError(f"{problem} {wanted!r}. Give the number of one: {choices}.")


def _label_words(label: str) -> set[str]:
    return set(fold(label).replace(",", " ").split())


def _some(names: Collection[str]) -> str:
    more = f" and {len(names) - _NAMED_IN_A_MESSAGE:,} more" if len(names) > _NAMED_IN_A_MESSAGE else ""
    return ", ".join(list(names)[:_NAMED_IN_A_MESSAGE]) + more
