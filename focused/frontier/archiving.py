"""Writes exchanges to this worker's WARC files."""

import logging

from focused.archive import ArchiveWriter, recover
from focused.frontier.page_rows import body_digest
from focused.frontier.visit import Result, Visit
from focused.options import Options
from focused.store import Fate, Kind, Store, stable_id

logger = logging.getLogger(__name__)


class Archiving:
    def __init__(self, store: Store, worker: str, options: Options) -> None:
        self._store, self._options, self._folder = store, options, store.folder / "archive"
        prefix = f"focused-{worker}"
        if longer := recover(self._folder, prefix, store.archive_lengths()):
            logger.info("The store lacks the last pages of %s. They stay in the archive.", ", ".join(sorted(longer)))
            store.atomically(lambda: store.set_archive_lengths(longer))
        self._writer = ArchiveWriter(self._folder, prefix, options.archive_bytes, store.fact("metadata"))
        self.flush, self.close = self._writer.flush, self._writer.close

    def write(self, visit: Visit) -> None:
        """Gives the visit its `record` and `other_records`."""
        address, previous, wire = visit.lease.address, visit.lease.previous, visit.wire
        wanted = Fate.KEPT in (visit.fate, previous and previous.fate) or address.kind == Kind.ASSET
        if not self._options.archive or (self._options.archive_kept_only and not wanted):
            return
        visit.other_records = [(stable_id(side.url), self._writer.write(side)) for side in visit.side_exchanges]
        if wire is None or visit.exchange is None:
            return
        same = previous and (wire.status == 304 or previous.body_digest == body_digest(visit))
        original = self._store.locate(previous) if previous and same else None
        if original and original[0] == self._folder:
            self._writer.write_revisit(wire, original[1])
        elif wire.status == 304:
            # The original is another worker's, and stays the page's record.
            self._writer.write(wire)
        else:
            visit.record = self._writer.write(wire)
            if visit.rendered or address.kind == Kind.ASSET:
                visit.other_records.append((address.id, visit.record))
            elif visit.result is Result.REDIRECTED:
                # Keyed by the exact address: a page may redirect to another spelling of itself.
                visit.other_records.append((stable_id(f"redirect from {wire.url}"), visit.record))
        if visit.rendered:
            visit.record = self._writer.write_rendered(wire.url, visit.exchange.body, wire.fetched_at)
