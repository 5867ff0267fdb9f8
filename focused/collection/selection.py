"""Which of a crawl's kept pages a user asks for, and how they stand to an earlier export."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from datetime import UTC, date, datetime
from functools import cached_property
from inspect import signature
from typing import Any

from focused.clustering import Cluster, walk_clusters
from focused.collection.clusters import cluster_heads, cluster_urls, restricted, whole_clusters
from focused.collection.records import BATCH, Entry, Record, RecordReader, batched
from focused.collection.rights import licence_test, rights_of
from focused.errors import InputError
from focused.frontier.scope import on_sites, site_name
from focused.option_values import number, switch
from focused.store import Content, Fate, Page, Store
from focused.text import fold
from focused.topics import check_window, parse_date

Values = str | int | Iterable[str | int] | None
Changes = list[tuple[Page, str]]
"""Pages with their status: `new`, `changed` or `gone`."""

_NAMED_IN_A_MESSAGE = 12


class Selection:
    """The kept pages that pass every filter, each by any one of its values, and are among `ids` if those are given.

    Each of `filters` has the arguments of `_narrow`, as a user gave them. Wrong ones raise InputError.
    """

    def __init__(self, store: Store, *filters: Mapping[str, Any], ids: Collection[int] | None = None) -> None:
        self.store = store
        self.criteria: list[tuple[str, object]] = []
        """The name and the values of each filter that is set."""
        self._tests: list[Callable[[Page], bool]] = [lambda page: page.fate == Fate.KEPT]
        self._licence_tests: list[list[Callable[[str | None], bool]]] = []
        self._records = RecordReader(store)
        if ids is not None:
            self._add("ids", [sorted(ids)], lambda page: page.id in ids)
        for given in filters:
            self._narrow(**given)

    def _narrow(
        self,
        topic: Values = None,
        cluster: Values = None,
        language: Values = None,
        site: Values = None,
        licence: Values = None,
        no_opt_outs: bool = False,
        min_score: float | None = None,
        max_score: float | None = None,
        published_since: str | int | date | None = None,
        published_until: str | int | date | None = None,
    ) -> None:
        first = parse_date(published_since, "--published-since") if published_since else None
        last = parse_date(published_until, "--published-until", last=True) if published_until else None
        check_window(first, last, "The dates of publication")
        days = str(first or date.min), str(last or date.max)
        if first or last:
            self._add("published", days, lambda page: days[0] <= (page.published or "") <= days[1])

        low = 0 if min_score is None else _score("--min-score", min_score)
        high = 1 if max_score is None else _score("--max-score", max_score)
        if low > high:
            raise InputError("--min-score is above --max-score. Swap them.")
        if (min_score, max_score) != (None, None):
            self._add("score", (low, high), lambda page: low <= round(page.score, 4) <= high)

        if codes := [code for code in split_values(language) if not re.fullmatch(r"[A-Za-z]{2,3}([-_]\w+)*", code)]:
            raise InputError(f"--language {codes[0]!r} is not a language's code. Give one such as en, de or zh.")
        languages = set(map(_plain_language, split_values(language)))
        sites = set(map(site_name, split_values(site)))
        self._add("language", sorted(languages), lambda page: _plain_language(page.language) in languages)
        self._add("site", sorted(sites), lambda page: on_sites(page.url, sites))

        topics = {name for wanted in _values(topic) for name in _topics_named(self.store, wanted)}
        self._add("topic", sorted(topics), lambda page: page.topic in topics)
        clusters = [found for wanted in _values(cluster) for found in _clusters_named(self.store, wanted)]
        urls = {url for found in clusters for url in cluster_urls(self.store, found)}
        self._add("cluster", [found["id"] for found in clusters], lambda page: page.url in urls)

        if licences := split_values(licence):
            self.criteria.append(("licence", licences))
            self._licence_tests.append(list(map(licence_test, licences)))
        if switch("no_opt_outs", no_opt_outs or False):
            self.criteria.append(("no_opt_outs", True))

    def _add(self, name: str, values: object, test: Callable[[Page], bool]) -> None:
        if values:
            self.criteria.append((name, values))
            self._tests.append(test)

    def goes_by(self, *names: str) -> bool:
        return any(name in names for name, _ in self.criteria)

    def among(self, pages: Iterable[Page]) -> list[Page]:
        """Those of a batch that are selected. A page whose opt-outs are unknown is not known to have none."""
        passed = [page for page in pages if all(test(page) for test in self._tests)]
        if not self.goes_by("licence", "no_opt_outs"):
            return passed
        return [
            page
            for page, (licence, opt_outs) in zip(passed, rights_of(self.store, passed), strict=True)
            if all(any(test(licence) for test in tests) for tests in self._licence_tests)
            and (opt_outs == [] or not self.goes_by("no_opt_outs"))
        ]

    def pages(self) -> Iterator[Page]:
        return (page for batch in self.store.pages.batches([Fate.KEPT], BATCH) for page in self.among(batch))

    def records(self, pages: Iterable[Page]) -> Iterator[Record]:
        """Of any pages, selected or not."""
        return (entry.record for batch in batched(pages) for entry in self.entries([(it, "new") for it in batch]))

    def clusters(self) -> list[Cluster]:
        """As in clusters.json, with only the selected pages."""
        return restricted(whole_clusters(self.store), {page.url for page in self.pages()})

    def changes(self, since: datetime | None, until: datetime) -> Iterator[Changes]:
        """Every selected page, or those that entered the selection, changed in it or left it after `since`.

        A page first kept after `until` is left to the next export. That export takes it for one that was never sent,
        and would not report it if it had gone again.
        """
        # A new score or cluster leaves no time stamp, so with a filter on those any kept page may have crossed it.
        may_have_crossed = self.goes_by("score", "cluster")
        for batch in self.store.pages.batches(None if since else [Fate.KEPT], BATCH):
            known = [page for page in batch if moment(page.first_kept) <= until]
            selected, changes = {page.id for page in self.among(known)}, Changes()
            for page in known:
                if since is None or moment(page.first_kept) > since:
                    changes += [(page, "new")] if page.id in selected else []
                elif moment(page.revised) > since or (may_have_crossed and page.fate == Fate.KEPT):
                    changes.append((page, "changed" if page.id in selected else "gone"))
            yield changes

    def entries(self, changes: Changes) -> Iterator[Entry]:
        present = self._records.entries([page for page, status in changes if status != "gone"])
        for page, status in changes:
            if status == "gone":
                yield Entry(page, Content(page.id), {"id": page.public_id, "status": status, "url": page.url})
            else:
                yield next(present).exported(status, *self.cluster_of(page))

    def cluster_of(self, page: Page) -> tuple[int | None, str | None]:
        """Number and label. A page that was kept after the last clustering has neither."""
        return self._cluster_by_url.get(page.url, (None, None))

    @cached_property
    def _cluster_by_url(self) -> dict[str, tuple[int, str]]:
        found: dict[str, tuple[int, str]] = {}
        for cluster in cluster_heads(self.store):
            found |= dict.fromkeys(cluster_urls(self.store, cluster), (cluster["id"], cluster["label"]))
        return found


FILTERS = tuple(signature(Selection._narrow).parameters)[1:]


def moment(seconds: float | None) -> datetime:
    return datetime.fromtimestamp(seconds or 0, UTC)


def _score(name: str, given: object) -> float:
    return number(name, str(given).replace(",", "."), float, 0, 1)


def _values(given: Values) -> list[str]:
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(map(str, given))
    return [] if given is None else [str(given)]


def split_values(given: Values) -> list[str]:
    """One value, several, or several with commas between them."""
    return [part.strip() for value in _values(given) for part in value.split(",")]


def _plain_language(code: str) -> str:
    return code.lower().replace("_", "-").partition("-")[0]


def _topics_named(store: Store, wanted: str) -> list[str]:
    names = [topic["name"] for topic in store.fact("topics", [])]
    by_folded = {fold(name): name for name in names}
    parts = [wanted] if fold(wanted.strip()) in by_folded else wanted.split(",")
    try:
        return [part if part in names else by_folded[fold(part.strip())] for part in parts]
    except KeyError:
        raise InputError(f"The crawl has no topic {wanted!r}. Choose from: {_some(names)}.") from None


def _clusters_named(store: Store, wanted: str) -> list[Cluster]:
    """By their numbers, or one by its label or some words of it."""
    if not (clusters := cluster_heads(store)):
        raise InputError("The crawl has no clusters yet. They are made when a run ends, and by `focused report`.")
    numbers, words = set(split_values(wanted)), _label_words(wanted)
    if len(found := [it for _, it in walk_clusters(clusters) if str(it["id"]) in numbers]) == len(numbers):
        return found
    found = [it for it in clusters if words and words <= _label_words(it["label"])]
    found = [it for it in found if words == _label_words(it["label"])] or found
    if len(found) == 1:
        return found
    choices = _some([f"{cluster['id']} ({cluster['label']})" for cluster in found or clusters])
    problem = "Several clusters fit" if found else "No cluster fits"
    raise InputError(f"{problem} {wanted!r}. Give the number of one: {choices}.")


def _label_words(label: str) -> set[str]:
    return set(fold(label).replace(",", " ").split())


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED_IN_A_MESSAGE:,} more" if len(names) > _NAMED_IN_A_MESSAGE else ""
    return ", ".join(names[:_NAMED_IN_A_MESSAGE]) + more
