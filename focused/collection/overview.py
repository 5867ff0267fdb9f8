"""What the report and the console show, as plain data."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from itertools import compress
from operator import attrgetter
from typing import Any

from focused import __version__
from focused.clustering import walk_clusters
from focused.collection.addresses import address_rows, count_reasons
from focused.collection.clusters import cluster_heads, cluster_urls
from focused.collection.forecast import forecast
from focused.escaping import without_passwords
from focused.store import Fate, Page, PageRow, Store, public_id

UNDATED = "undated"
_NEXT_SHOWN = 4
_LONGEST_TITLE = 300
_TYPICAL_PAGES, _CANDIDATES = 6, 30
"""Of a cluster's first pages, some may have been dropped since."""
_MOST_VALUES = 300
_MOST_POINTS = 300
_MOST_PERIODS = 16
_JUDGED = frozenset(map(str, Fate.JUDGED))
EXPLAINED: dict[str, str] = {
    Fate.NO_TERMS: "It has none of the topic's terms.",
    Fate.REPLICA: "An earlier page has the same text.",
    Fate.LISTING: "It is a list of other pages. Lists are followed but not kept, unless FOCUSED_KEEP_LISTS is set.",
    Fate.STUFFED: "It uses the keywords far more densely or evenly than real pages on the topic do.",
    Fate.BOILERPLATE: "It has keywords only in text that its site repeats.",
    Fate.NOINDEX: "It asks not to be indexed.",
}


class StoredClusters:
    def __init__(self, store: Store) -> None:
        self._all = [cluster for _, cluster in walk_clusters(cluster_heads(store))]
        self._leaves = {url: it["id"] for it in self._all if not it.get("children") for url in cluster_urls(store, it)}
        self.typical_urls = {url for cluster in self._all for url in cluster["pages"][:_CANDIDATES]}

    def leaf_of(self, page: Page | PageRow) -> int | None:
        return self._leaves.get(page.url) if page.fate == Fate.KEPT else None

    def within(self, id_: str) -> set[int]:
        """The cluster and all below it."""
        return {it["id"] for _, it in walk_clusters(top for top in self._all if str(top["id"]) == id_)}

    def described(self, leaf_sizes: Counter[int | None], typical: Mapping[str, Page | PageRow]) -> list[dict[str, Any]]:
        """Those that still have kept pages, each followed by its children. `typical` has the kept `typical_urls`."""
        parents = {child["id"]: it["id"] for it in self._all for child in it.get("children", ())}
        described = []
        for cluster in self._all:
            if size := sum(leaf_sizes[it["id"]] for _, it in walk_clusters([cluster])):
                pages = [typical[url] for url in cluster["pages"][:_CANDIDATES] if url in typical][:_TYPICAL_PAGES]
                described.append(
                    {name: cluster.get(name) for name in ("id", "label", "words", "topic", "language", "x", "y")}
                    | {"parent": parents.get(cluster["id"]), "size": size, "centre": cluster["centre"]}
                    | {"typical": [[public_id(it.id), it.url, it.title[:_LONGEST_TITLE]] for it in pages]}
                )
        return described


class Tally:
    """Counts a crawl's pages, which come a batch at a time and in the order of fetching."""

    def __init__(self, clusters: StoredClusters) -> None:
        self.clusters = clusters
        self.fates = Counter[str]()
        self.fetched = {field: Counter[Any]() for field in ("host", "language")}
        self.kept = {field: Counter[Any]() for field in (*self.fetched, "topic", "published")}
        self.leaf_sizes = Counter[int | None]()
        self.typical: dict[str, Page | PageRow] = {}
        self.verdicts = bytearray()
        """1 for each fetched page that is kept, and 0 for each other."""
        self.first_and_last: list[int] = []

    def add(self, pages: Sequence[Page | PageRow]) -> None:
        fetched = [page for page in pages if page.fate != Fate.INDEX]
        verdicts = [page.fate == Fate.KEPT for page in fetched]
        kept = list(compress(fetched, verdicts))
        self.fates.update(page.fate for page in pages)
        for counters, counted in ((self.fetched, fetched), (self.kept, kept)):
            for field, counter in counters.items():
                counter.update(map(attrgetter(field), counted))
        self.leaf_sizes.update(map(self.clusters.leaf_of, kept))
        self.typical.update((page.url, page) for page in kept if page.url in self.clusters.typical_urls)
        self.verdicts.extend(verdicts)
        if fetched:
            self.first_and_last = [(self.first_and_last or [fetched[0].id])[0], fetched[-1].id]

    def kept_of_fetched(self, field: str) -> list[tuple[str, int, int]]:
        """Each value with its kept and its fetched pages, the most kept first."""
        rows = [(value, self.kept[field][value], total) for value, total in self.fetched[field].items() if value]
        return sorted(rows, key=lambda row: (-row[1], -row[2]))


def overview(store: Store, tally: Tally) -> dict[str, Any]:
    failed, skipped = count_reasons(store)
    sites = tally.kept_of_fetched("host")
    times = [page.fetched_at[:10] for page in store.pages.get_many(tally.first_and_last).values()]
    return {
        "version": __version__,
        "written": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        "days": sorted(set(filter(None, times))),
        "metadata": store.fact("metadata", {}),
        "topics": [{"name": topic["name"], "keywords": topic["keywords"]} for topic in store.fact("topics", [])],
        "budget": store.fact("budget"),
        "ending": store.fact("ending"),
        "kept": tally.fates[Fate.KEPT],
        "fetched": len(tally.verdicts),
        "waiting": store.addresses.count_waiting(),
        "forecast": asdict(forecast(store)),
        "harvest": _harvest(tally.verdicts),
        "wording": Fate.WORDING,
        "explained": EXPLAINED,
        "answerable": (*Fate.ANSWERABLE, *Fate.GUESSED),
        "fates": tally.fates.most_common(),
        "siteCount": len(sites),
        "sites": sites[:_MOST_VALUES],
        "discovered": store.browsing.discovered_sites()[:_MOST_VALUES],
        "blocked": store.fact("blocked_sites", []),
        "removed": store.fact("removed_sites", []),
        "byTopic": [pair for pair in tally.kept["topic"].most_common() if pair[0]],
        "languages": tally.kept_of_fetched("language"),
        "periods": _periods(tally.kept["published"]),
        "held": _commonest(store.browsing.count_held_up()),
        "failed": _commonest(failed),
        "skipped": _commonest(skipped),
        "next": address_rows(store, "waiting", "", 0, _NEXT_SHOWN),
        "clusters": tally.clusters.described(tally.leaf_sizes, tally.typical),
    }


def _harvest(verdicts: bytearray) -> dict[str, Any]:
    """Points of the curve: pages fetched, kept so far, and kept among the last `span`."""
    total = len(verdicts)
    span = next(step * 10**power for power in range(1, 12) for step in (1, 2, 5) if step * 10**power >= total / 20)
    count = min(total, _MOST_POINTS)
    places = [round((index + 1) * total / count) for index in range(count)]
    points = [(at, verdicts.count(1, 0, at), verdicts.count(1, max(0, at - span), at)) for at in places]
    return {"span": span, "points": points}


def _periods(days: Counter[str | None]) -> list[tuple[str, int]]:
    """Counts by day, month or year, the newest first. A few stray old dates don't make it years."""
    for length in (10, 7, 4):
        counts = Counter[str]()
        for day in filter(None, days):
            counts[day[:length]] += days[day]
        usual = sum(count for _, count in counts.most_common(_MOST_PERIODS))
        if usual >= 0.95 * counts.total() and len(counts) <= 2 * _MOST_PERIODS:
            break
    undated = days.total() - counts.total()
    return sorted(counts.items(), reverse=True)[:_MOST_VALUES] + ([(UNDATED, undated)] if undated else [])


def _commonest(notes: list[tuple[str, int]]) -> list[tuple[str, int]]:
    """The rarest are counted together, under an empty note."""
    shown = [(without_passwords(note), count) for note, count in notes[:_MOST_VALUES]]
    rest = sum(count for _, count in notes[_MOST_VALUES:])
    return [*shown, ("", rest)] if rest else shown


def has_score(page: Page | PageRow) -> bool:
    """A pipeline that drops a page with a low score is a scorer. One that gave none, or a high one, is a veto."""
    return page.fate in _JUDGED or (page.fate == Fate.DROPPED and 0 < page.score < Page.RELEVANT_FROM)


def shown_score(page: Page | PageRow) -> float | None:
    """Rounded down to two digits, so that no dropped page seems to have reached the threshold."""
    if not has_score(page):
        return None
    hundredths = int(round(page.score * 100, 6))
    too_low = page.fate in (Fate.OFF_TOPIC, Fate.DROPPED)
    return (min(hundredths, int(Page.RELEVANT_FROM * 100) - 1) if too_low else hundredths) / 100


def page_row(page: Page | PageRow, clusters: StoredClusters) -> list[Any]:
    """`readPage` in report.js names the columns."""
    return [
        *(public_id(page.id), page.url, page.host, page.title[:_LONGEST_TITLE], page.fate, shown_score(page)),
        *(page.topic, page.language, page.published, clusters.leaf_of(page), page.reason),
        None if page.answer is None else bool(page.answer),
        None if page.replica_of is None else public_id(page.replica_of),
        page.reviewer_answer,
    ]
