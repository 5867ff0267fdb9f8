"""WARC and WACZ files of only the chosen pages."""

import logging
from collections.abc import Iterable, Iterator
from itertools import chain

from focused import archive, documents
from focused.collection import manifest
from focused.collection.destination import Destination
from focused.collection.revision import archived_exchange
from focused.errors import InputError
from focused.store import Page, State, Store, address_id

logger = logging.getLogger(__name__)


def write_warc(store: Store, batches: Iterable[list[Page]], out: Destination) -> None:
    resources: dict[archive.Place, None] = {}
    places = chain(chain.from_iterable(_archived(store, batches, resources)), resources)
    with out.binary() as file:
        archive.copy_records(places, file, out.name, store.fact("metadata"), not out.name.lower().endswith(".warc"))


def write_wacz(store: Store, batches: Iterable[list[Page]], out: Destination) -> None:
    resources: dict[archive.Place, None] = {}
    lacking: list[bool] = []

    def pages() -> Iterator[tuple[archive.Place, str, str, str]]:
        for found in _archived(store, batches, resources):
            needs = [_assets(store, page) for page in found.values()]
            known = store.addresses.get_many(set[int]().union(*needs)).values()
            asked_for = {it.id for it in known if it.state in (State.DONE, State.SHELVED)}
            lacking.extend(not asked_for.issuperset(ids) for ids in needs)
            yield from ((place, it.url, it.title, it.captured_at or it.fetched_at) for place, it in found.items())

    with out.binary() as file:
        more = {manifest.IN_A_WACZ: manifest.manifest_text(store).encode(errors="replace")}
        archive.write_wacz(pages(), file, resources, {"title": out.path.stem} | store.fact("metadata", {}), more)
    if any(lacking):
        logger.warning(
            "%d of %d pages lack their images or style sheets. `focused assets %s` fetches them. Then export again.",
            *(sum(lacking), len(lacking), store.folder),
        )


def _assets(store: Store, page: Page) -> list[int]:
    exchange = archived_exchange(store, page) if page.kind == "html" else None
    urls = documents.assets(page.url, exchange.body, exchange.header("Content-Type")) if exchange else []
    return list(map(address_id, urls))


def _archived(
    store: Store, batches: Iterable[list[Page]], resources: dict[archive.Place, None]
) -> Iterator[dict[archive.Place, Page]]:
    """Each batch's pages that are in an archive here. Their images, style sheets and redirects join `resources`."""
    total = present = 0
    for batch in batches:
        found = {place: page for page in batch if (place := store.locate(page))}
        needed = store.resources.of([page.id for page in found.values()])
        resources |= {(folder, it): None for it in needed if (folder := store.archive_folder(it.file))}
        total, present = total + len(batch), present + len(found)
        yield found
    fix = f"Any archive file that was moved, or is on another machine, belongs in {store.folder / 'archive'}."
    if total and not present:
        raise InputError(f"None of the {total:,} chosen pages is in an archive that can be read here. {fix}")
    if present < total:
        logger.warning("Left out %d of %d pages, which are in no archive here. %s", total - present, total, fix)
