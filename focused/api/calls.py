"""`focused.crawl`, `focused.stream` and `focused.open`."""

import os
import time
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from focused.api._run import Event, run, run_to_the_end
from focused.api.collection import Collection
from focused.collection.records import Record, RecordReader, batched
from focused.frontier.tdm_files import is_awaited
from focused.store import Fate, Store, open_crawl

Settings = Mapping[str, Any] | None
_SECONDS_TO_WAIT_FOR_A_SITES_RIGHTS = 10


def crawl(
    topic: Any = None, *, settings: Settings = None, scorer: Any = None, progress: bool | None = None, **arguments: Any
) -> Collection:
    """Crawl to the end, and give the kept pages. Calling it again with the same `out` resumes, after an interrupt too.

    topic: A ready topic's name, a topic file, a `Topic`, or several. `keywords` and `seeds` serve in its place.
    settings: Scrapy's and the crawler's settings, by name. Pipelines and middlewares may be given as classes.
    scorer: A scorer's name, an object or class with `predict_proba(texts)`, or a function from a text to its score.
    progress: Whether to show a progress bar. By default it shows in a notebook and on a terminal.
    arguments: Any of the spider's, such as `keywords`, `seeds`, `pages`, `minutes`, `languages` and `out`.

    Raises `InputError` for bad input, and `FocusedError` if the crawl fails.

    >>> pages = focused.crawl(keywords=["volcano", "lava"], seeds=["https://example.org/"], pages=100, out="volcanoes")
    """
    folder = run_to_the_end({"topic": topic, **arguments}, settings, scorer, progress)
    return Collection(folder, _store_address=(settings or {}).get("FOCUSED_STORE"))


def stream(
    topic: Any = None, *, settings: Settings = None, scorer: Any = None, progress: bool | None = None, **arguments: Any
) -> Generator[Record, None, None]:
    """Crawl as `crawl` does, and yield each page's record once it is kept for good.

    Leaving the loop stops the crawl resumably. A page whose verdict is in doubt is yielded at the end, if at all.

    >>> for page in focused.stream("music", pages=500, out="music"):
    ...     print(page["url"])
    """
    with closing(run(arguments | {"topic": topic, "_mode": {"streams": True}}, settings, scorer, progress)) as events:
        opened = next(event for event in events if event["event"] == "opened")
        waiting, sent = set(opened["waiting"]), set[int]()
        with open_crawl(Path(opened["folder"]), (settings or {}).get("FOCUSED_STORE")) as store:
            for ids in _kept(store, events):
                for batch in batched(id_ for id_ in ids if id_ not in sent):
                    pages = filter(None, map(store.pages.get_many(batch).get, batch))
                    final = [page for page in pages if page.fate == Fate.KEPT and not page.waits]
                    new = [page for page in final if (page.first_kept or 0) >= opened["at"] or page.id in waiting]
                    sent.update(page.id for page in new)
                    yield from (entry.exported().record for entry in RecordReader(store).entries(new))


def open(folder: str | os.PathLike[str]) -> Collection:
    """The kept pages of a crawl, running or not."""
    return Collection(folder)


def _kept(store: Store, events: Iterable[Event]) -> Iterator[list[int]]:
    """The ids of pages as they are kept, and at the end those of all kept pages.

    A site's first pages wait a moment for its tdmrep.json, without which their opt-outs would be incomplete.
    """
    held: dict[int, float] = {}
    for event in events:
        now = time.monotonic()
        held |= dict.fromkeys(event.get("ids", ()), now + _SECONDS_TO_WAIT_FOR_A_SITES_RIGHTS)
        waits = {it.id for it in store.pages.get_many(held).values() if held[it.id] > now and is_awaited(store, it.url)}
        yield [id_ for id_ in held if id_ not in waits]
        held = {id_: until for id_, until in held.items() if id_ in waits}
    yield from ([page.id for page in batch] for batch in store.pages.batches([Fate.KEPT]))
