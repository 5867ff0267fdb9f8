"""Writing WARC 1.1 files that survive a crash."""

import logging
import os
import re
import uuid
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from focused import __version__
from focused.archive._captures import CAPTURE_OF, ORIGINAL_FILE, ORIGINAL_OFFSET, RENDERED_SCHEME, Location, capture_at
from focused.archive._exchange import Exchange, request_block, response_block, target_uri
from focused.archive._records import Record, read_records, warc_digest
from focused.archive._secrets import without_secrets

logger = logging.getLogger(__name__)

SOFTWARE = "focused"
_PROFILES = "http://netpreserve.org/warc/1.1/revisit/"


class ArchiveWriter(AbstractContextManager["ArchiveWriter"]):
    """Writes `PREFIX-TIME-SERIAL.warc.gz` files into a folder, beginning a new one at `max_bytes`.

    A write either adds a whole exchange or raises `OSError`. Passwords, keys and cookies are left out.
    """

    def __init__(
        self, folder: Path, prefix: str, max_bytes: int = 1_000_000_000, metadata: Mapping[str, str] | None = None
    ) -> None:
        self.folder, self._prefix, self._max_bytes, self._metadata = Path(folder), prefix, max_bytes, metadata
        self._file: BinaryIO | None = None
        self._name, self._length = "", 0
        self._unflushed: dict[str, int] = {}

    def write(self, exchange: Exchange) -> Location:
        exchange = without_secrets(exchange)
        fields = {
            "WARC-Payload-Digest": warc_digest(exchange.body),
            CAPTURE_OF: exchange.capture_of and target_uri(exchange.capture_of),
            "WARC-Truncated": exchange.truncated,
        }
        return self._append_exchange("response", exchange, response_block(exchange), fields)

    def write_revisit(self, exchange: Exchange, original: Location) -> Location:
        """Records that a page is as it was at `original`, if the answer is 304 or the same body. Else it is written."""
        original = capture_at(self.folder, original).original or original
        first, not_modified = capture_at(self.folder, original).answer, exchange.status == 304
        if first.type != "response" or not (not_modified or warc_digest(exchange.body) == first["WARC-Payload-Digest"]):
            return self.write(exchange)
        exchange = without_secrets(exchange)
        fields = {
            "WARC-Profile": _PROFILES + ("server-not-modified" if not_modified else "identical-payload-digest"),
            "WARC-Payload-Digest": first["WARC-Payload-Digest"],
            "WARC-Refers-To": first["WARC-Record-ID"],
            "WARC-Refers-To-Target-URI": first.target,
            "WARC-Refers-To-Date": first["WARC-Date"],
            ORIGINAL_FILE: original[0],
            ORIGINAL_OFFSET: str(original[1]),
            "WARC-Truncated": None if not_modified else "length",
        }
        # Replay tools serve a revisit's own head if it has one, and a 304 would show the reader nothing.
        head = b"" if not_modified else response_block(exchange).removesuffix(exchange.body)
        return self._append_exchange("revisit", exchange, head, fields)

    def write_rendered(self, url: str, html: bytes, fetched_at: datetime) -> Location:
        """Stores a browser's DOM, in UTF-8. `fetched_at` is no earlier than that of the response."""
        fields = {"WARC-Target-URI": RENDERED_SCHEME + target_uri(url), "WARC-Payload-Digest": warc_digest(html)}
        return self._append(_record("resource", fetched_at, "text/html; charset=utf-8", html, fields).packed())

    def flush(self) -> dict[str, int]:
        """Makes all that was written durable. Gives the lengths of the files touched since the last flush."""
        for name in self._unflushed:
            _sync(self.folder / name, os.O_WRONLY)
        lengths, self._unflushed = self._unflushed, {}
        return lengths

    def close(self) -> None:
        self._close_file()
        self.flush()

    def __exit__(self, *error: object) -> None:
        self.close()

    def _append_exchange(self, kind: str, exchange: Exchange, block: bytes, fields: dict[str, str | None]) -> Location:
        target, time = {"WARC-Target-URI": target_uri(exchange.url)}, exchange.fetched_at
        fields = target | fields | {"WARC-IP-Address": exchange.ip_address and str(exchange.ip_address)}
        answer = _record(kind, time, "application/http; msgtype=response", block, fields)
        target["WARC-Concurrent-To"] = answer["WARC-Record-ID"]
        target["WARC-Payload-Digest"] = warc_digest(exchange.request_body)
        request = _record("request", time, "application/http; msgtype=request", request_block(exchange), target)
        return self._append(answer.packed() + request.packed())

    def _append(self, records: bytes) -> Location:
        if self._length + len(records) > self._max_bytes:
            self._close_file()
        file = self._file or self._begin_file()
        opening = b"" if self._length else warcinfo(self._name, self._metadata).packed()
        rest = memoryview(opening + records)
        try:
            while rest:
                rest = rest[file.write(rest) :]
        except OSError:
            length = self._length
            with suppress(OSError):  # If the torn record stays, `recover` removes it on resume.
                self._close_file()
                _cut(self.folder / self._name, length)
            raise
        location = Location(self._name, self._length + len(opening))
        self._unflushed[self._name] = self._length = location.offset + len(records)
        return location

    def _begin_file(self) -> BinaryIO:
        self.folder.mkdir(parents=True, exist_ok=True)
        serial = max(_files_of(self.folder, self._prefix).values(), default=-1) + 1
        self._name = f"{self._prefix}-{datetime.now(UTC):%Y%m%d%H%M%S}-{serial:05}.warc.gz"
        file = (self.folder / self._name).open("xb", buffering=0)
        if os.name == "posix":
            _sync(self.folder, os.O_RDONLY)
        self._file = file
        return file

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
        if whole < actual or not whole:
            _cut(path, whole)
        if whole > committed:
            longer[path.name] = whole
    return longer


def _end_of_whole_records(path: Path, start: int) -> int:
    damaged: list[int] = []
    with path.open("rb") as file:
        for record in read_records(file, start, 0, lambda offset, _: damaged.append(offset)):
            damaged[:] = [offset for offset in damaged if offset >= (record.offset or 0)]
    return min(damaged, default=path.stat().st_size)


def _cut(path: Path, length: int) -> None:
    os.truncate(path, length)
    if not length:
        path.unlink()


def warcinfo(file_name: str, metadata: Mapping[str, str] | None) -> Record:
    """`metadata` may hold the collection's `title`, `description` and `operator`."""
    about = {
        "software": f"{SOFTWARE}/{__version__}",
        "format": "WARC File Format 1.1",
        "conformsTo": "http://iipc.github.io/warc-specifications/specifications/warc-format/warc-1.1/",
    } | {"isPartOf" if name == "title" else name: " ".join(value.split()) for name, value in (metadata or {}).items()}
    block = "".join(f"{name}: {value}\r\n" for name, value in about.items()).encode(errors="replace")
    fields = {"WARC-Filename": " ".join(file_name.encode(errors="replace").decode().splitlines())}
    return _record("warcinfo", datetime.now(UTC), "application/warc-fields", block, fields)


def _record(kind: str, date: datetime, content_type: str, block: bytes, fields: Mapping[str, str | None]) -> Record:
    """Empty fields are left out."""
    time = (date.astimezone(UTC) if date.tzinfo else date).isoformat(timespec="microseconds").removesuffix("+00:00")
    first = {"WARC-Type": kind, "WARC-Record-ID": f"<urn:uuid:{uuid.uuid4()}>", "WARC-Date": f"{time}Z"}
    fields = {**first, **fields, "Content-Type": content_type if block else None}
    return Record({name: value for name, value in fields.items() if value}, block)


def _files_of(folder: Path, prefix: str) -> dict[Path, int]:
    """A prefix's files and their serial numbers."""
    name = re.escape(prefix) + r"-\d{14}-(\d+)\.warc\.gz"
    return {path: int(match[1]) for path in folder.glob("*.warc.gz") if (match := re.fullmatch(name, path.name))}


def _sync(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
