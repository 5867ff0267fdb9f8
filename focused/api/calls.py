"""`focused.crawl`, `focused.stream` and `focused.open`."""

import os
import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import ExitStack
from typing import Any

from focused.api._run import Run
from focused.api.collection import Collection
from focused.collection.records import RecordReader, batched
from focused.frontier.tdm_files import is_awaited
from focused.store import Fate, Store, open_crawl

_SECONDS_TO_WAIT_FOR_A_SITES_RIGHTS = 10


def crawl(
    topic: Any = None,
    *,
    settings: Mapping[str, Any] | None = None,
    scorer: Any = None,
    progress: bool | None = None,
    **arguments: Any,
) -> Collection:
    """Crawl to the end, and give the kept pages. Calling it again with the same `out` resumes.

    Parameters
    ----------
    topic
        A ready topic's name, a topic file, a `Topic`, or several. `keywords` and `seeds` serve in its place.
    settings
        Scrapy's and the crawler's settings, by name. Pipelines and middlewares may be given as classes.
    scorer
        A scorer's name, an object or class with `predict_proba(texts)`, or a function from a text to its score.
    progress
        Whether to show a progress bar. By default it shows in a notebook and on a terminal.
    **arguments
        Any of the spider's arguments, such as `keywords`, `seeds`, `pages`, `minutes`, `languages` and `out`.

    Raises `InputError` for bad input, and `FocusedError` if the crawl fails. An interrupt stops it resumably.

    >>> pages = focused.crawl(keywords=["volcano", "lava"], seeds=["https://example.org/"], pages=100, out="volcanoes")
    """
    run = Run({"topic": topic, **arguments}, settings, scorer, progress)
    run.wait()
    return Collection(run.folder, _store_address=run.store_address)


def stream(
    topic: Any = None,
    *,
    settings: Mapping[str, Any] | None = None,
    scorer: Any = None,
    progress: bool | None = None,
    **arguments: Any,
) -> Generator[dict[str, Any], None, None]:
    """Crawl as `crawl` does, and yield each page's record once it is kept for good.

    Leaving the loop stops the crawl resumably. A page whose verdict is in doubt is yielded at the end, if at all.

    >>> for page in focused.stream("music", pages=500, out="music"):
    ...     print(page["url"])
    """
    arguments |= {"topic": topic, "_mode": {"streams": True}}
    with Run(arguments, settings, scorer, progress) as run, ExitStack() as resources:
        store, sent, held = None, set[int](), dict[int, float]()
        for ids in run.newly_kept():
            held |= dict.fromkeys(ids, time.monotonic() + _SECONDS_TO_WAIT_FOR_A_SITES_RIGHTS)
            if held:
                store = store or resources.enter_context(open_crawl(run.folder, run.store_address))
                yield from _records(store, _released(store, held), run, sent)
        store = store or resources.enter_context(open_crawl(run.folder, run.store_address))
        for batch in store.pages.batches([Fate.KEPT]):
            yield from _records(store, [page.id for page in batch if page.id not in sent], run, sent)


def open(folder: str | os.PathLike[str]) -> Collection:
    """The kept pages of a crawl, running or not.

    >>> len(focused.open("volcanoes"))
    """
    return Collection(folder)


def _released(store: Store, held: dict[int, float]) -> list[int]:
    """A site's first pages wait a moment for its tdmrep.json, without which their opt-outs would be incomplete."""
    now, pages = time.monotonic(), store.pages.get_many(held)
    ready = [
        id_ for id_, until in held.items() if until < now or id_ not in pages or not is_awaited(store, pages[id_].url)
    ]
    for id_ in ready:
        del held[id_]
    return ready


def _records(store: Store, ids: list[int], run: Run, sent: set[int]) -> Iterator[dict[str, Any]]:
    reader = RecordReader(store)
    for batch in batched(id_ for id_ in dict.fromkeys(ids) if id_ not in sent):
        pages = filter(None, map(store.pages.get_many(batch).get, batch))
        final = [page for page in pages if page.fate == Fate.KEPT and not page.waits]
        new = [page for page in final if (page.first_kept or 0) >= run.opened_at or page.id in run.waiting]
        sent.update(page.id for page in new)
        yield from (entry.exported().record for entry in reader.entries(new))
