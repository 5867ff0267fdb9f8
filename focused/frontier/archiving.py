"""Writes exchanges to this worker's WARC files."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from focused.archive import ArchiveWriter, Location, recover
from focused.frontier.page_rows import body_digest
from focused.frontier.visit import Result, Visit
from focused.options import Options
from focused.store import Fate, Kind, Store, stable_id

logger = logging.getLogger(__name__)


class Archived(NamedTuple):
    location: Location | None = None  # The page's own record, if a new one was written.
    resources: Sequence[tuple[int, Location]] = ()
    """By address id, the further records that an export of the page must take along."""


class Archiving:
    def __init__(self, store: Store, worker: str, options: Options) -> None:
        self._store, self._options, self._folder = store, options, store.folder / "archive"
        prefix = f"focused-{worker}"
        if longer := recover(self._folder, prefix, store.archive_lengths()):
            logger.info("The store lacks the last pages of %s. They stay in the archive.", ", ".join(sorted(longer)))
            store.atomically(lambda: store.set_archive_lengths(longer))
        self._writer = ArchiveWriter(self._folder, prefix, options.archive_bytes, store.fact("metadata"))
        self.flush, self.close = self._writer.flush, self._writer.close

    def write(self, visit: Visit) -> Archived:
        address, previous, wire, location = visit.lease.address, visit.lease.previous, visit.wire, None
        wanted = Fate.KEPT in (visit.fate, previous and previous.fate) or address.kind == Kind.ASSET
        if not self._options.archive or (self._options.archive_kept_only and not wanted):
            return Archived()
        resources = [(stable_id(side.url), self._writer.write(side)) for side in visit.side_exchanges]
        if wire is None or visit.exchange is None:
            return Archived(None, resources)
        same = previous and (wire.status == 304 or previous.body_digest == body_digest(visit))
        original = self._store.locate(previous) if previous and same else None
        if original and original[0] == self._folder:
            self._writer.write_revisit(wire, original[1])
        elif wire.status == 304:
            # The original is another worker's, and stays the page's record.
            self._writer.write(wire)
        else:
            location = self._writer.write(wire)
            if visit.rendered or address.kind == Kind.ASSET:
                resources.append((address.id, location))
            elif visit.result is Result.REDIRECTED:
                # Keyed by the exact address: a page may redirect to another spelling of itself.
                resources.append((stable_id(f"redirect from {wire.url}"), location))
        if visit.rendered:
            location = self._writer.write_rendered(wire.url, visit.exchange.body, wire.fetched_at)
        return Archived(location, resources)
