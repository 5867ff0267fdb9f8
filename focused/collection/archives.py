"""WARC and WACZ files of only the chosen pages."""

import logging
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain

from focused import archive, documents
from focused.collection import manifest
from focused.collection.destination import Destination
from focused.collection.entries import Entry
from focused.collection.revision import archived_exchange
from focused.errors import InputError
from focused.store import Page, State, Store, address_id

logger = logging.getLogger(__name__)


def write_warc(store: Store, entries: Iterable[Entry], out: Destination) -> None:
    resources: dict[archive.Place, None] = {}
    places = chain((place for place, _ in _archived(store, entries, resources)), resources)
    with out.binary() as file:
        archive.copy_records(places, file, out.name, store.fact("metadata"), not out.name.lower().endswith(".warc"))


def write_wacz(store: Store, entries: Iterable[Entry], out: Destination) -> None:
    resources: dict[archive.Place, None] = {}
    lacking: list[bool] = []

    def pages() -> Iterator[tuple[archive.Place, str, str, str]]:
        for place, page in _archived(store, entries, resources):
            lacking.append(_lacks_images(store, page))
            yield place, page.url, page.title, page.captured_at or page.fetched_at

    with out.binary() as file:
        more = {manifest.IN_A_WACZ: manifest.manifest_text(store).encode(errors="replace")}
        archive.write_wacz(pages(), file, resources, {"title": out.path.stem} | store.fact("metadata", {}), more)
    if any(lacking):
        logger.warning(
            "%d of %d pages lack their images or style sheets. `focused assets %s` fetches them. Then export again.",
            *(sum(lacking), len(lacking), store.folder),
        )


def _lacks_images(store: Store, page: Page) -> bool:
    """Whether it needs one that has not been asked for yet."""
    exchange = archived_exchange(store, page) if page.kind == "html" else None
    urls = documents.assets(page.url, exchange.body, exchange.header("Content-Type")) if exchange else []
    needed = set(map(address_id, urls))
    return len(needed) > sum(
        it.state in (State.DONE, State.SHELVED) for it in store.addresses.get_many(needed).values()
    )


def _archived(
    store: Store, entries: Iterable[Entry], resources: dict[archive.Place, None]
) -> Iterator[tuple[archive.Place, Page]]:
    """The pages that are in an archive here. Their images, style sheets and redirects are added to `resources`."""
    folder_of, missing, present = cache(store.archive_folder), 0, 0
    for entry in entries:
        if place := store.locate(entry.page):
            present += 1
            resources |= {
                (folder, it): None for it in store.resources.of(entry.page.id) if (folder := folder_of(it.file))
            }
            yield place, entry.page
        else:
            missing += 1
    fix = f"Any archive file that was moved, or is on another machine, belongs in {store.folder / 'archive'}."
    if missing and not present:
        raise InputError(f"None of the {missing:,} chosen pages is in an archive that can be read here. {fix}")
    if missing:
        logger.warning("Left out %d of %d pages, which are in no archive here. %s", missing, missing + present, fix)
