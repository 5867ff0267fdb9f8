"""A crawl's kept pages, as Python code and the commands read and correct them."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import fields
from datetime import date
from html import escape
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from focused.api._values import plain
from focused.collection.clusters import restricted, whole_clusters
from focused.collection.records import batched
from focused.collection.selection import FILTERS, Selection, Values, split_values
from focused.errors import InputError
from focused.escaping import printable
from focused.frontier.scope import site_name
from focused.store import Fate, Page, Store, open_crawl

if TYPE_CHECKING:
    import pandas

    from focused.collection.export import Exported
    from focused.collection.review import Answered

_SHOWN = 5


class Collection:
    """The kept pages of the crawl in `folder`. `len` counts them, and iterating gives their records as dicts.

    It holds no pages and no open file. Each use reads the store as it is then, also while the crawl runs.

    >>> pages = focused.open("crawls/music")
    >>> pages.filter(language="en", no_opt_outs=True).export("music.parquet")
    >>> [hit["url"] for hit in pages.search("string quartet")]
    """

    def __init__(self, folder: str | os.PathLike[str], *, _store_address: str | None = None) -> None:
        path = _path(folder, "A crawl's folder")
        open_crawl(path, _store_address).close()
        self.folder = path.absolute()
        self._store_address = _store_address
        self._filters: list[dict[str, Any]] = []

    def __len__(self) -> int:
        with self._open() as store:
            if not self._filters:
                return store.pages.count_by_fate().get(Fate.KEPT, 0)
            return sum(1 for _ in self._pages(store))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        with self._open() as store:
            yield from Selection(store, *self._filters).records()

    def filter(self, **filters: Any) -> Self:
        """The pages that also pass these filters, which are named as the options of `focused export`.

        `topic`, `cluster`, `language`, `site` and `licence` take one value or several. The others are `no_opt_outs`,
        `min_score`, `max_score`, `published_since` and `published_until`.
        """
        filtered = copy(self)
        filtered._filters = self._narrowed(filters)
        with self._open() as store:
            Selection(store, *filtered._filters)  # A wrong topic or cluster is refused now.
        return filtered

    def search(self, query: str, limit: int = 10, **filters: Any) -> list[dict[str, Any]]:
        """The pages that match best, as `focused search --json` gives them. `filters` are those of `filter`."""
        from focused.collection.search import search

        if not isinstance(query, str):
            raise InputError("Give the query as one text, such as 'string quartet'.")
        if not isinstance(limit, Integral) or limit < 1:
            raise InputError("--limit must be a whole number of 1 or more.")
        with self._open() as store:
            return search(Selection(store, *self._narrowed(filters)), query, min(int(limit), sys.maxsize))

    def clusters(self) -> list[dict[str, Any]]:
        """The clusters of clusters.json, each with only this collection's `pages`. Empty ones are left out."""
        with self._open() as store:
            return Selection(store, *self._filters).clusters()

    def to_pandas(self, columns: Iterable[str] | None = None) -> "pandas.DataFrame":
        """The records as a DataFrame. Unlike iterating, it holds them all, so name the `columns` of a large crawl."""
        from focused.collection.formats import table_columns

        try:
            import pandas
        except ImportError as error:
            raise InputError("to_pandas needs pandas: pip install pandas") from error
        with self._open() as store:
            known = table_columns(store)
        names = split_values(columns) or list(known)
        if unknown := set(names) - known.keys():
            raise InputError(f"A record has no field {min(unknown)!r}. Choose from: {', '.join(known)}.")
        return pandas.DataFrame([[record.get(name) for name in names] for record in self], columns=names)

    def export(
        self,
        path: str | os.PathLike[str],
        format: str | None = None,
        *,
        since: str | date | None = None,
        chunk_words: int | None = None,
        **filters: Any,
    ) -> "Exported":
        """Write the pages as `focused export` does. Without `format`, the ending of `path` tells it.

        The result has the `counts` of pages by status, and `next_since`, to give as `since` the next time.
        """
        from focused.collection.export import export

        _path(path, "The export's path")
        with self._open() as store:
            return export(Selection(store, *self._narrowed(filters)), format, path, since, chunk_words)

    def least_sure(self, n: int = 30) -> list[dict[str, Any]]:
        """The records of the `n` unanswered pages, kept or not, whose scores are nearest the threshold."""
        if not isinstance(n, Integral) or n < 1:
            raise InputError(f"n={n!r} is not valid. Give a whole number of 1 or more.")
        with self._open() as store:
            return list(self._judged(store, [store.pages.least_sure(min(int(n), sys.maxsize))]))

    def dropped(self) -> Iterator[dict[str, Any]]:
        """The records of the fetched pages that are not kept, each with its `fate` and `reason`."""
        with self._open() as store:
            yield from self._judged(
                store, store.pages.batches(Fate.WORDING.keys() - {Fate.KEPT, Fate.WAITING, Fate.INDEX})
            )

    def keep(self, urls: Any) -> "Answered":
        """Keep these pages, given as addresses or records, and judge the others again in their light.

        The result has the number of answers `taken`, and by address why the others are `without_effect`.
        """
        return self._answer(urls, True)

    def drop(self, urls: Any) -> "Answered":
        """Drop these pages, as `keep` keeps them."""
        return self._answer(urls, False)

    def explain(self, url: str) -> str:
        """Why an address was fetched, kept or dropped, as `focused explain` prints it."""
        from focused.collection.explanation import explain

        with self._open() as store:
            return explain(store, _address(url))

    def train(self, out: str | os.PathLike[str], **options: Any) -> dict[str, Any]:
        """Train a scorer on the kept and the dropped pages, and write it to `out`, for a crawl's `model`.

        `options` are those of `focused train`, and the result is what it prints with `--json`.
        """
        from focused.collection.training import TrainingOptions, train_model

        known = [field.name for field in fields(TrainingOptions)[2:]]
        if unknown := options.keys() - known:
            raise InputError(f"`train` has no option {min(unknown)!r}. Choose from: {', '.join(known)}.")
        options |= {name: _path(options[name], name) for name in ("labels", "dictionary") if options.get(name)}
        options["positive"] = split_values(options.get("positive"))
        return train_model(TrainingOptions(self.folder, _path(out, "The model's path"), **options))

    def recrawl(
        self,
        *,
        pages: int | None = None,
        minutes: float | None = None,
        settings: Mapping[str, Any] | None = None,
        scorer: Any = None,
        progress: bool | None = None,
    ) -> Counter[str]:
        """Revisit the pages and follow what is new. Counts those that are `new`, `changed`, `unchanged` and `gone`."""
        from focused.collection.summary import recrawl_counts

        self._run({"pages": pages, "minutes": minutes, "_mode": {"recrawl": True}}, settings or {}, scorer, progress)
        with self._open() as store:
            return recrawl_counts(store)

    def add_seeds(self, seeds: Any) -> int:
        """Add addresses or seed files for the running crawl or the next run. Gives the number of new seeds."""
        from focused.collection import editing
        from focused.topics import read_seeds

        with self._open() as store:
            return editing.add_seeds(store, read_seeds(plain("seeds", seeds) or []))

    def block(self, sites: Values, remove: bool = False) -> list[str]:
        """Fetch no more from these domains, or hosts with a port. Gives all that are blocked.

        With `remove`, their pages leave the collection, and the other pages are judged again without them.
        """
        return self._set_blocks(sites, (), remove)

    def unblock(self, sites: Values) -> list[str]:
        """Take blocks back, and bring back the pages that they removed. Gives the domains that stay blocked."""
        return self._set_blocks((), sites, False)

    def rebuild(self, *, title: str | None = None, description: str | None = None, operator: str | None = None) -> None:
        """Judge the stored pages again, and write pages.jsonl, clusters.json and report.html.

        A `title`, `description` or `operator` replaces the collection's own, and an empty one removes it.
        """
        from focused.collection import editing

        with self._open() as store:
            editing.set_metadata(store, {"title": title, "description": description, "operator": operator})
            editing.rebuild(store)

    def fetch_assets(self, settings: Mapping[str, Any] | None = None) -> int:
        """Archive the images and style sheets that the kept pages lack, and fetch no page. Gives their number.

        It goes by the settings of the crawl's last run, and then by `settings`.
        """
        with self._open() as store:
            before = store.counters().assets
        arguments = {"_mode": {"recrawl": True, "assets_only": True, "assets": True, "pages": 0}}
        # No page is judged or ranked, so a user's own code need not be at hand.
        built_in: dict[str, Any] = {"ITEM_PIPELINES": {}, "FOCUSED_SCORER": None, "FOCUSED_STRATEGY": None}
        self._run(arguments, {**built_in, **(settings or {})}, None, False)
        with self._open() as store:
            return store.counters().assets - before

    def __repr__(self) -> str:
        return f"<Collection of {len(self):,} pages in {self.folder}>"

    def _repr_html_(self) -> str:
        with self._open() as store:
            metadata, topics = store.fact("metadata", {}), [topic["name"] for topic in store.fact("topics", [])]
            sites, languages, urls, first = Counter[str](), Counter[str](), set[str](), list[Page]()
            for page in self._pages(store):
                sites[page.host] += 1
                languages[page.language] += 1
                urls.add(page.url)
                first += [page] if len(first) < _SHOWN else []
            clusters = Counter({it["label"]: it["size"] for it in restricted(whole_clusters(store), urls)})
            rows = {
                "Description": metadata.get("description"),
                "Operator": metadata.get("operator"),
                "Pages": f"{len(urls):,} of {store.counters().spent:,} fetched",
                "Sites": _commonest(sites),
                "Languages": _commonest(languages),
                "Clusters": _commonest(clusters),
                "First pages": "; ".join(page.title or page.url for page in first),
                "Folder": str(self.folder),
            }
        cells = "".join(
            f'<tr><th>{name}</th><td style="text-align:left">{_inert(text)}</td></tr>'
            for name, text in rows.items()
            if text
        )
        return f"<table><caption><b>{_inert(metadata.get('title') or ', '.join(topics))}</b></caption>{cells}</table>"

    def _open(self) -> Store:
        return open_crawl(self.folder, self._store_address)

    def _narrowed(self, filters: dict[str, Any]) -> list[dict[str, Any]]:
        if unknown := filters.keys() - FILTERS:
            raise InputError(f"There is no filter named {min(unknown)!r}. Choose from: {', '.join(FILTERS)}.")
        filters = {name: it if isinstance(it, Real) else plain(name, it) for name, it in filters.items()}
        if empty := [name for name, values in filters.items() if values == []]:
            raise InputError(f"The filter {empty[0]!r} is an empty list. Give it a value, or leave it out.")
        return [*self._filters, filters] if filters else self._filters

    def _run(self, arguments: dict[str, Any], settings: Mapping[str, Any], scorer: Any, progress: bool | None) -> None:
        from focused.api._run import Run

        settings = {"FOCUSED_STORE": self._store_address, **settings}
        Run({"out": self.folder, **arguments}, settings, scorer, progress).wait()

    def _judged(self, store: Store, batches: Iterable[list[Page]]) -> Iterator[dict[str, Any]]:
        selection = Selection(store)
        for pages in batched(page for batch in batches for page in batch):
            for page, record in zip(pages, selection.records_of(pages), strict=True):
                yield record | {"fate": str(page.fate), "reason": page.reason}

    def _answer(self, urls: Any, keep: bool) -> "Answered":
        from focused.collection.review import Review, answers_about

        given = [urls] if isinstance(urls, str | Mapping) else plain("urls", urls)
        if not isinstance(given, list):
            raise InputError(f"Give addresses or records, and not {type(urls).__name__}.")
        with self._open() as store:
            return Review(store).answer_all(answers_about(map(_address, given), keep))

    def _pages(self, store: Store) -> Iterator[Page]:
        return Selection(store, *self._filters).pages()

    def _set_blocks(self, block: Values, unblock: Values, remove: bool) -> list[str]:
        from focused.collection import editing

        with self._open() as store:
            to_block, to_unblock = (set(map(site_name, split_values(sites))) for sites in (block, unblock))
            blocked = editing.set_blocks(store, to_block, to_unblock, remove)
            if remove or to_unblock:
                editing.rebuild(store)
        return blocked


def _address(page: Any) -> str:
    url = page.get("url") if isinstance(page, Mapping) else page
    if not isinstance(url, str):
        raise InputError(f"{page!r:.80} is neither an address nor a record.")
    return url


def _path(value: Any, what: str) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{what} must be a text or a Path, and not {type(value).__name__}.")
    return Path(value).expanduser()


def _commonest(counts: Counter[str]) -> str:
    more = f"; and {len(counts) - _SHOWN:,} more" if len(counts) > _SHOWN else ""
    return "; ".join(f"{name} ({count:,})" for name, count in counts.most_common(_SHOWN)) + more


def _inert(text: str) -> str:
    """A notebook would also typeset what stands between dollar signs."""
    return escape(printable(text)).replace("$", "<span>$</span>")
