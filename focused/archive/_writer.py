"""Writing WARC 1.1 files that survive a crash."""

import base64
import hashlib
import logging
import os
import re
import uuid
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO, Self

from focused import __version__
from focused.archive._exchange import Exchange, Location
from focused.archive._http import request_head, response_head, target_uri
from focused.archive._reading import (
    CAPTURE_OF,
    ORIGINAL_FILE,
    ORIGINAL_OFFSET,
    RENDERED_SCHEME,
    capture_at,
    original_of,
)
from focused.archive._records import Record, read_records
from focused.archive._secrets import without_secrets

logger = logging.getLogger(__name__)

SOFTWARE = "focused"
_PROFILES = "http://netpreserve.org/warc/1.1/revisit/"
_RESPONSE = "application/http; msgtype=response"


class ArchiveWriter:
    """Writes `PREFIX-TIME-SERIAL.warc.gz` files into a folder, beginning a new one at `max_bytes`.

    A write either adds a whole exchange or raises `OSError`. Passwords, keys and cookies are left out.
    """

    def __init__(
        self, folder: Path, prefix: str, max_bytes: int = 1_000_000_000, metadata: Mapping[str, str] | None = None
    ) -> None:
        self._metadata = metadata
        self.folder = Path(folder)
        self.prefix = prefix
        self.max_bytes = max_bytes
        self._file: BinaryIO | None = None
        self._name = ""
        self._listed = ""
        """The newest file whose entry in the folder is on disk."""
        self._length = 0
        self._unflushed: dict[str, int] = {}

    def write(self, exchange: Exchange) -> Location:
        exchange = without_secrets(exchange)
        block = response_head(exchange) + exchange.body
        response = _record("response", exchange.url, exchange.fetched_at, _RESPONSE, block)
        response.fields["WARC-Payload-Digest"] = warc_digest(exchange.body)
        if exchange.capture_of:
            response.fields[CAPTURE_OF] = target_uri(exchange.capture_of)
        if exchange.truncated:
            response.fields["WARC-Truncated"] = target_uri(exchange.truncated)
        return self._append_exchange(response, exchange)

    def write_revisit(self, exchange: Exchange, original: Location) -> Location:
        """Records that a page is as it was at `original`: the answer was 304, or the same body again.

        An answer with another body is written in full, so nothing that was sent is lost.
        """
        first = capture_at(self.folder, original).answer
        if earlier := original_of(first):
            original, first = earlier, capture_at(self.folder, earlier).answer
        digest = first["WARC-Payload-Digest"]
        not_modified = exchange.status == 304
        if first.type != "response" or not (not_modified or warc_digest(exchange.body) == digest):
            return self.write(exchange)
        exchange = without_secrets(exchange)
        # Replay tools serve a revisit's own head if it has one, and a 304 would show the reader nothing.
        block = b"" if not_modified else response_head(exchange)
        revisit = _record("revisit", exchange.url, exchange.fetched_at, _RESPONSE, block)
        revisit.fields |= {
            "WARC-Profile": _PROFILES + ("server-not-modified" if not_modified else "identical-payload-digest"),
            "WARC-Payload-Digest": digest,
            "WARC-Refers-To": first["WARC-Record-ID"],
            "WARC-Refers-To-Target-URI": first.target,
            "WARC-Refers-To-Date": first["WARC-Date"],
            ORIGINAL_FILE: original[0],
            ORIGINAL_OFFSET: str(original[1]),
        }
        if not not_modified:
            revisit.fields["WARC-Truncated"] = "length"
        return self._append_exchange(revisit, exchange)

    def write_rendered(self, url: str, html: bytes, fetched_at: datetime) -> Location:
        """Stores a browser's DOM, in UTF-8. `fetched_at` is no earlier than that of the response."""
        record = _record("resource", RENDERED_SCHEME + target_uri(url), fetched_at, "text/html; charset=utf-8", html)
        record.fields["WARC-Payload-Digest"] = record.fields["WARC-Block-Digest"]
        return self._append(record.packed())

    def flush(self) -> dict[str, int]:
        """Makes all that was written durable. Gives the lengths of the files touched since the last flush."""
        lengths = self._unflushed
        for name in lengths:
            _sync(self.folder / name)
        if lengths and max(lengths) != self._listed and os.name == "posix":
            _sync(self.folder)
            self._listed = max(lengths)
        self._unflushed = {}
        return lengths

    def close(self) -> None:
        try:
            self.flush()
        finally:
            self._close_file()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _append_exchange(self, answer: Record, exchange: Exchange) -> Location:
        block = request_head(exchange) + exchange.request_body
        request = _record("request", exchange.url, exchange.fetched_at, "application/http; msgtype=request", block)
        request.fields["WARC-Concurrent-To"] = answer["WARC-Record-ID"]
        request.fields["WARC-Payload-Digest"] = warc_digest(exchange.request_body)
        if exchange.ip_address:
            answer.fields["WARC-IP-Address"] = target_uri(str(exchange.ip_address))
        return self._append(answer.packed() + request.packed())

    def _append(self, records: bytes) -> Location:
        if self._length + len(records) > self.max_bytes:
            self._close_file()
        file = self._file or self._begin_file()
        opening = b"" if self._length else warcinfo(self._name, self._metadata).packed()
        rest = memoryview(opening + records)
        try:
            while rest:
                rest = rest[file.write(rest) :]
        except OSError:
            self._abandon_file(file)
            raise
        location = Location(self._name, self._length + len(opening))
        self._unflushed[self._name] = self._length = location.offset + len(records)
        return location

    def _begin_file(self) -> BinaryIO:
        self.folder.mkdir(parents=True, exist_ok=True)
        serial = max(_files_of(self.folder, self.prefix).values(), default=-1) + 1
        self._name = f"{self.prefix}-{datetime.now(UTC):%Y%m%d%H%M%S}-{serial:05}.warc.gz"
        self._file = (self.folder / self._name).open("xb", buffering=0)
        return self._file

    def _abandon_file(self, file: BinaryIO) -> None:
        """Removes a partly written record. If that fails too, `recover` removes it on resume."""
        length = self._length
        with suppress(OSError):
            file.truncate(length)
        with suppress(OSError):
            self._close_file()
            if not length:
                (self.folder / self._name).unlink()

    def _close_file(self) -> None:
        file, self._file, self._length = self._file, None, 0
        if file:
            file.close()


def recover(folder: Path, prefix: str, lengths: Mapping[str, int]) -> dict[str, int]:
    """Cuts off what a crash left of a record. Gives the writer's files that are longer than their committed `lengths`.

    Whole records stay. If the store was restored from a backup, they are the only copy of the later pages.
    """
    longer = {}
    for path in _files_of(folder, prefix):
        committed, actual = lengths.get(path.name, 0), path.stat().st_size
        if actual < committed:
            logger.warning("%s has lost its last %d bytes. Restore it from a copy.", path, committed - actual)
            continue
        whole = _end_of_whole_records(path, committed)
        if not whole:
            path.unlink()
        elif whole < actual:
            os.truncate(path, whole)
        if whole > committed:
            longer[path.name] = whole
    return longer


def _end_of_whole_records(path: Path, start: int) -> int:
    damaged: list[int] = []
    with path.open("rb") as file:
        for record in read_records(file, lambda offset, _: damaged.append(offset), start, limit=0):
            damaged[:] = [offset for offset in damaged if offset >= (record.offset or 0)]
    return min(damaged, default=path.stat().st_size)


def warcinfo(file_name: str, metadata: Mapping[str, str] | None = None) -> Record:
    """`metadata` may hold the collection's `title`, `description` and `operator`."""
    fields = (
        f"software: {SOFTWARE}/{__version__}\r\n"
        "format: WARC File Format 1.1\r\n"
        "conformsTo: http://iipc.github.io/warc-specifications/specifications/warc-format/warc-1.1/\r\n"
    )
    for name, value in (metadata or {}).items():
        fields += f"{'isPartOf' if name == 'title' else name}: {' '.join(value.split())}\r\n"
    record = _record("warcinfo", None, datetime.now(UTC), "application/warc-fields", fields.encode(errors="replace"))
    record.fields["WARC-Filename"] = " ".join(file_name.encode(errors="replace").decode().splitlines())
    return record


def _record(kind: str, url: str | None, date: datetime, content_type: str, block: bytes) -> Record:
    date = date.astimezone(UTC) if date.tzinfo else date
    fields = {
        "WARC-Type": kind,
        "WARC-Record-ID": f"<urn:uuid:{uuid.uuid4()}>",
        "WARC-Date": date.replace(tzinfo=None).isoformat(timespec="microseconds") + "Z",
    }
    if url is not None:
        fields["WARC-Target-URI"] = target_uri(url)
    if block:
        fields["Content-Type"] = content_type
    fields["WARC-Block-Digest"] = warc_digest(block)
    return Record(fields, block)


def warc_digest(data: bytes) -> str:
    # SHA-1 in base 32 is what archives' indexes compare.
    return "sha1:" + base64.b32encode(hashlib.sha1(data, usedforsecurity=False).digest()).decode()


def _files_of(folder: Path, prefix: str) -> dict[Path, int]:
    """A prefix's files and their serial numbers."""
    name = re.compile(re.escape(prefix) + r"-\d{14}-(\d+)\.warc\.gz")
    return {path: int(match[1]) for path in folder.glob("*.warc.gz") if (match := name.fullmatch(path.name))}


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_WRONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
