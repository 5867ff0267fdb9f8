"""A crawl's clusters in its store, kept up to date so that a cluster's id goes on meaning the same pages.

After a small change the clusters stay: pages leave them, or join the nearest. After a large one they are found
afresh, and each takes the id of the earlier cluster that it has most pages of. No id is used twice.
"""

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from itertools import chain, count
from sys import intern
from typing import Any

from focused import clustering
from focused.clustering import LEFTOVERS, Cluster, ClusterOptions, ClusterPage, walk_clusters
from focused.collection.records import batched
from focused.options import Options
from focused.store import Content, Fate, Page, Store
from focused.text import Analyzer

Group = tuple[str, str]
"""A topic and a language."""
PageIds = dict[str, int]
"""By address."""

_FIRST_PAGES, _PAGES_IN_A_PART = 100, 5000
_LARGE_CORRECTION, _LARGE_GROWTH = 0.5, 0.05
"""The pages that entered or left since the clusters were found, as a share of those that they were found on."""
_EXAMPLES = 8


def save_clusters(store: Store, result: dict[str, Any], basis: dict[str, Any] | None = None) -> None:
    """The fact `clusters` gets each cluster's first `pages`. The rest go into further facts, numbered in `parts`."""

    def run() -> None:
        parts = 0

        def shortened(cluster: Cluster) -> Cluster:
            nonlocal parts
            start = parts
            for part in batched(cluster["pages"][_FIRST_PAGES:], _PAGES_IN_A_PART):
                store.set_fact(f"cluster pages {parts}", part)
                parts += 1
            head = {"pages": cluster["pages"][:_FIRST_PAGES], "parts": [start, parts]}
            return cluster | head | {"children": list(map(shortened, cluster["children"]))}

        store.set_fact("clusters", result | {"clusters": list(map(shortened, result["clusters"]))})
        store.set_fact("clustering", basis)
        while store.fact(f"cluster pages {parts}"):  # Left from a larger collection.
            store.set_fact(f"cluster pages {parts}", [])
            parts += 1

    store.atomically(run)


def cluster_heads(store: Store) -> list[Cluster]:
    """The clusters of the top level. They and their children have only their first `pages`."""
    return list(store.fact("clusters", {}).get("clusters", []))


def cluster_urls(store: Store, head: Cluster) -> Iterator[str]:
    yield from head["pages"]
    for number in range(*head.get("parts", (0, 0))):
        yield from store.fact(f"cluster pages {number}")


def whole_clusters(store: Store) -> list[Cluster]:
    """As in clusters.json."""
    clusters = cluster_heads(store)
    for _, cluster in walk_clusters(clusters):
        cluster["pages"] = list(map(intern, cluster_urls(store, cluster)))  # An address is on every level.
        cluster.pop("parts", None)
    return clusters


def restricted(clusters: list[Cluster], urls: Container[str]) -> list[Cluster]:
    """With only these pages, and without the clusters that have none of them."""
    return [
        cluster | {"pages": pages, "size": len(pages), "children": restricted(cluster.get("children", []), urls)}
        for cluster in clusters
        if (pages := [url for url in cluster["pages"] if url in urls])
    ]


def update_clusters(store: Store, analyzer: Analyzer, options: Options) -> dict[str, Any]:
    """Stores the clusters of the kept pages, and gives the content of clusters.json."""
    settings = ClusterOptions.from_mapping(options.clustering)
    matrix_dir = store.folder / "distances" if options.save_matrix else None
    result, earlier, fetched = store.fact("clusters", {}), whole_clusters(store), store.counters().pages
    size = sum(it["size"] for it in earlier)
    last_id = max((it["id"] for _, it in walk_clusters(earlier)), default=0)
    # How many pages the clusters were last found on, and how many have entered or left since.
    basis = store.fact("clustering") or {"size": size, "changed": 0, "fetched": None, "next_id": last_id + 1}
    ids = count(basis["next_id"])
    stayed, newcomers = _changes(store, earlier)
    changed = basis["changed"] + size - len(stayed) + sum(map(len, newcomers.values()))
    is_small = changed < basis["size"] * (_LARGE_CORRECTION if fetched == basis["fetched"] else _LARGE_GROWTH)
    if is_small and result.get("options") == settings.in_force() and not matrix_dir:
        result["clusters"] = clusters = restricted(earlier, stayed)
        for group, new in newcomers.items():
            _add_to_nearest(store, clusters, group, new, stayed, analyzer, ids)
            stayed |= new
        moved = [it for _, it in walk_clusters(clusters) if it["centre"] != it["pages"][0]]
        for cluster, centre in zip(moved, _read(store, [stayed[it["pages"][0]] for it in moved]), strict=True):
            cluster |= {"centre": centre.url, "centre_title": " ".join(centre.title.split())}
        for run in result["runs"]:
            sizes = [it["size"] for it in clusters if _group(it) == _group(run)]
            run |= {"pages": sum(sizes), "clusters": len(sizes)}
    else:
        pages = (_cluster_page(*pair) for pair in store.read_pages([Fate.KEPT]))
        result = clustering.cluster_pages(pages, settings, matrix_dir, analyzer)
        _pass_ids_on(earlier, stayed, result["clusters"], ids)
        basis["size"], changed = sum(cluster["size"] for cluster in result["clusters"]), 0
    save_clusters(store, result, basis | {"changed": changed, "fetched": fetched, "next_id": next(ids)})
    return dict(result)


def _group(cluster: Cluster) -> Group:
    return cluster["topic"], cluster["language"]


def _changes(store: Store, earlier: list[Cluster]) -> tuple[PageIds, dict[Group, PageIds]]:
    """The clustered pages that are still kept for their topic and language, and by those the other kept pages."""
    cluster_of = {url: cluster for cluster in earlier for url in cluster["pages"]}
    stayed, newcomers = PageIds(), dict[Group, PageIds]()
    for page in chain.from_iterable(store.pages.batches([Fate.KEPT], 1000) if earlier else ()):
        group = page.topic or "", page.language or "und"
        if page.url in cluster_of and _group(cluster_of[page.url]) == group:
            stayed[intern(page.url)] = page.id
        else:
            newcomers.setdefault(group, {})[page.url] = page.id
    return stayed, newcomers


def _read(store: Store, all_ids: Iterable[int]) -> Iterator[ClusterPage]:
    for ids in batched(all_ids):
        pages = store.pages.get_many(ids)
        yield from (_cluster_page(*pair) for pair in store.with_contents([pages[id_] for id_ in ids]))


def _cluster_page(page: Page, content: Content) -> ClusterPage:
    from focused.relevance import Sample

    # The stored counts are of the text as it was judged, which may hold boilerplate.
    text = content.clean_text
    is_counted = not page.edited and text == content.text
    counts = Sample.from_bytes(content.sample).counts if content.sample and is_counted else None
    return ClusterPage(page.url, page.title, text, page.topic or "", page.language or "und", counts)


def _add_to_nearest(
    store: Store, top: list[Cluster], group: Group, new: PageIds, old: PageIds, analyzer: Analyzer, ids: Iterator[int]
) -> None:
    """A page joins a cluster without children and all above it, or else the leftovers."""
    paths = list(_paths([cluster for cluster in top if _group(cluster) == group]))
    examples = {old[url]: number for number, path in enumerate(paths) for url in path[-1]["pages"][:_EXAMPLES]}
    known, pages = _read(store, examples), _read(store, new.values())
    numbers = clustering.nearest_clusters(known, list(examples.values()), pages, analyzer)
    leftovers = next((path for path in paths if path[0]["label"] == LEFTOVERS), [])
    if -1 in numbers and not leftovers:
        head = {"id": next(ids), "topic": group[0], "language": group[1], "label": LEFTOVERS, "words": []}
        leftovers = [head | {"centre": "", "x": 0.5, "y": 0.5, "pages": [], "children": []}]
        top += leftovers
    for url, number in zip(new, numbers, strict=True):
        for cluster in leftovers if number < 0 else paths[number]:
            cluster["pages"].append(url)
            cluster["size"] = len(cluster["pages"])


def _paths(clusters: list[Cluster]) -> Iterator[list[Cluster]]:
    """From the top level down to each cluster without children."""
    for cluster in clusters:
        yield from ([cluster, *below] for below in list(_paths(cluster["children"])) or [[]])


def _pass_ids_on(earlier: list[Cluster], stayed: PageIds, clusters: list[Cluster], new_ids: Iterator[int]) -> None:
    """An id goes to the most alike of the clusters that have over half of its pages."""
    ids_of, claims = dict[str, tuple[int, ...]](), []
    for path in _paths(restricted(earlier, stayed)):
        ids_of |= dict.fromkeys(path[-1]["pages"], tuple(it["id"] for it in path))
    sizes = {it["id"]: it["size"] for _, it in walk_clusters(earlier)}
    found = {it["id"]: it for _, it in walk_clusters(clusters)}
    for number, cluster in found.items():
        shared = Counter(id_ for url in cluster["pages"] for id_ in ids_of.get(url, ()))
        halves = ((id_, both) for id_, both in shared.items() if 2 * both > sizes[id_])
        claims += [(-both / (sizes[id_] + cluster["size"] - both), number, id_) for id_, both in halves]
    for _, number, id_ in sorted(claims):
        if number in found and sizes.pop(id_, None):
            found.pop(number)["id"] = id_
    for number in sorted(found):
        found[number]["id"] = next(new_ids)
