"""A crawl's kept pages, as Python code and the commands read and correct them."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import fields
from datetime import date
from html import escape
from itertools import chain, islice
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from focused.api._run import plain, run_to_the_end
from focused.collection import editing
from focused.collection.explanation import explain
from focused.collection.export import Exported, export
from focused.collection.formats import table_columns
from focused.collection.records import Record, batched
from focused.collection.review import Answered, Review, answers_about
from focused.collection.search import search
from focused.collection.selection import FILTERS, Selection, Values, split_values
from focused.collection.summary import counted, recrawl_counts
from focused.errors import InputError
from focused.escaping import printable
from focused.frontier.scope import site_name
from focused.option_values import number
from focused.store import Fate, Page, Store, open_crawl
from focused.topics import read_seeds

if TYPE_CHECKING:
    import pandas

_SHOWN = 5


class Collection:
    """The kept pages of the crawl in `folder`. `len` counts them, and iterating gives their records as dicts.

    It holds no pages and no open file. Each use reads the store as it is then, also while the crawl runs.

    >>> pages = focused.open("crawls/music")
    >>> pages.filter(language="en", no_opt_outs=True).export("music.parquet")
    >>> [hit["url"] for hit in pages.search("string quartet")]
    """

    def __init__(self, folder: str | os.PathLike[str], *, _store_address: str | None = None) -> None:
        open_crawl(path := _path(folder, "A crawl's folder"), _store_address).close()
        self.folder, self._store_address = path.absolute(), _store_address
        self._filters: list[dict[str, Any]] = []

    def __len__(self) -> int:
        with self._selection() as selection:
            if selection.criteria:
                return sum(1 for _ in selection.pages())
            return selection.store.pages.count_by_fate().get(Fate.KEPT, 0)

    def __iter__(self) -> Iterator[Record]:
        with self._selection() as selection:
            yield from selection.records(selection.pages())

    def filter(self, **filters: Any) -> Self:
        """The pages that also pass these filters, which are named as the options of `focused export`.

        `topic`, `cluster`, `language`, `site` and `licence` take one value or several. The others are `no_opt_outs`,
        `min_score`, `max_score`, `published_since` and `published_until`.
        """
        filtered = copy(self)
        filtered._filters = [*self._filters, _checked(filters)]
        with filtered._selection():  # A wrong topic or cluster is refused now.
            return filtered

    def search(self, query: str, limit: int = 10, **filters: Any) -> list[Record]:
        """The pages that match best, as `focused search --json` gives them. `filters` are those of `filter`."""
        if not isinstance(query, str):
            raise InputError("Give the query as one text, such as 'string quartet'.")
        with self._selection(**filters) as selection:
            return search(selection, query, min(number("limit", limit, int, 1), sys.maxsize))

    def clusters(self) -> list[dict[str, Any]]:
        """The clusters of clusters.json, each with only this collection's `pages`. Empty ones are left out."""
        with self._selection() as selection:
            return selection.clusters()

    def to_pandas(self, columns: Iterable[str] | None = None) -> "pandas.DataFrame":
        """The records as a DataFrame. Unlike iterating, it holds them all, so name the `columns` of a large crawl."""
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
    ) -> Exported:
        """Write the pages as `focused export` does. Without `format`, the ending of `path` tells it.

        The result has the `counts` of pages by status, and `next_since`, to give as `since` the next time.
        """
        _path(path, "The export's path")
        with self._selection(**filters) as selection:
            return export(selection, format, path, since, chunk_words)

    def least_sure(self, n: int = 30) -> list[Record]:
        """The records of the `n` unanswered pages, kept or not, whose scores are nearest the threshold."""
        with self._open() as store:
            return list(_with_fates(store, store.pages.least_sure(min(number("n", n, int, 1), sys.maxsize))))

    def dropped(self) -> Iterator[Record]:
        """The records of the fetched pages that are not kept, each with its `fate` and `reason`."""
        with self._open() as store:
            batches = store.pages.batches(Fate.WORDING.keys() - {Fate.KEPT, Fate.WAITING, Fate.INDEX})
            yield from _with_fates(store, chain.from_iterable(batches))

    def keep(self, urls: Any) -> Answered:
        """Keep these pages, given as addresses or records, and judge the others again in their light.

        The result has the number of answers `taken`, and by address why the others are `without_effect`.
        """
        return self._answer(urls, True)

    def drop(self, urls: Any) -> Answered:
        """Drop these pages, as `keep` keeps them."""
        return self._answer(urls, False)

    def explain(self, url: str) -> str:
        """Why an address was fetched, kept or dropped, as `focused explain` prints it."""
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
        self._run({"pages": pages, "minutes": minutes, "_mode": {"recrawl": True}}, settings, scorer, progress)
        with self._open() as store:
            return recrawl_counts(store)

    def add_seeds(self, seeds: Any) -> int:
        """Add addresses or seed files for the running crawl or the next run. Gives the number of new seeds."""
        with self._open() as store:
            return editing.add_seeds(store, read_seeds(plain("seeds", seeds) or []))

    def block(self, sites: Values, remove: bool = False) -> list[str]:
        """Fetch no more from these domains, or hosts with a port. Gives all that are blocked.

        With `remove`, their pages leave the collection, and the other pages are judged again without them.
        """
        with self._open() as store:
            blocked = editing.set_blocks(store, set(map(site_name, split_values(sites))), (), remove)
            if remove:
                editing.rebuild(store)
        return blocked

    def unblock(self, sites: Values) -> list[str]:
        """Take blocks back, and bring back the pages that they removed. Gives the domains that stay blocked."""
        with self._open() as store:
            blocked = editing.set_blocks(store, (), set(map(site_name, split_values(sites))))
            editing.rebuild(store)
        return blocked

    def rebuild(self, *, title: str | None = None, description: str | None = None, operator: str | None = None) -> None:
        """Judge the stored pages again, and write pages.jsonl, clusters.json and report.html.

        A `title`, `description` or `operator` replaces the collection's own, and an empty one removes it.
        """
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
        return f"<Collection of {counted(len(self), 'page')} in {self.folder}>"

    def _repr_html_(self) -> str:
        with self._selection() as selection:
            store, sites, languages = selection.store, Counter[str](), Counter[str]()
            for page in selection.pages():
                sites[page.host] += 1
                languages[page.language] += 1
            metadata = store.fact("metadata", {})
            title = metadata.get("title") or ", ".join(topic["name"] for topic in store.fact("topics", []))
            rows = {
                "Description": metadata.get("description"),
                "Operator": metadata.get("operator"),
                "Pages": f"{sites.total():,} of {store.counters().spent:,} fetched",
                "Sites": _commonest(sites),
                "Languages": _commonest(languages),
                "Clusters": _commonest(Counter({it["label"]: it["size"] for it in selection.clusters()})),
                "First pages": "; ".join(page.title or page.url for page in islice(selection.pages(), _SHOWN)),
                "Folder": str(self.folder),
            }
        row = '<tr><th>{}</th><td style="text-align:left">{}</td></tr>'.format
        cells = "".join(row(name, _inert(text)) for name, text in rows.items() if text)
        return f"<table><caption><b>{_inert(title)}</b></caption>{cells}</table>"

    def _open(self) -> Store:
        return open_crawl(self.folder, self._store_address)

    @contextmanager
    def _selection(self, **filters: Any) -> Iterator[Selection]:
        with self._open() as store:
            yield Selection(store, *self._filters, _checked(filters))

    def _run(self, arguments: dict[str, Any], settings: Any, scorer: Any, progress: bool | None) -> None:
        settings = {"FOCUSED_STORE": self._store_address, **(settings or {})}
        run_to_the_end({"out": self.folder, **arguments}, settings, scorer, progress)

    def _answer(self, urls: Any, keep: bool) -> Answered:
        given = [urls] if isinstance(urls, str | Mapping) else plain("urls", urls)
        if not isinstance(given, list):
            raise InputError(f"Give addresses or records, and not {type(urls).__name__}.")
        with self._open() as store:
            return Review(store).answer_all(answers_about(map(_address, given), keep))


def _checked(filters: dict[str, Any]) -> dict[str, Any]:
    if unknown := filters.keys() - FILTERS:
        raise InputError(f"There is no filter named {min(unknown)!r}. Choose from: {', '.join(FILTERS)}.")
    filters = {name: it if isinstance(it, Real) else plain(name, it) for name, it in filters.items()}
    if empty := [name for name, values in filters.items() if values == []]:
        raise InputError(f"The filter {empty[0]!r} is an empty list. Give it a value, or leave it out.")
    return filters


def _with_fates(store: Store, pages: Iterable[Page]) -> Iterator[Record]:
    selection = Selection(store)
    for batch in batched(pages):
        for page, record in zip(batch, selection.records(batch), strict=True):
            yield record | {"fate": str(page.fate), "reason": page.reason}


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
