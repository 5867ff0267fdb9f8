"""The records of a WARC or ARC file. After damage, reading goes on at the next sound record."""

import base64
import hashlib
import io
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import IO, Any

from isal import isal_zlib

from focused.archive._exchange import GZIP_MAGIC

OnDamage = Callable[[int, str], object]
"""Called with the byte offset of a damaged place and a description of the damage."""

_PIECE = 16 * 1024
_MAX_LINE = 64 * 1024
_FIRST_LINE = re.compile(rb"(?:(WARC)/(?:1\.[01]|0\.1[78])|[A-Za-z][\w+.-]*:.* \S* \d{8,17} \S* \d+)\s*$")


@dataclass(slots=True)
class Record:
    fields: dict[str, str]
    block: bytes
    offset: int | None = None
    """Where to seek to read this record again. None if it starts in the middle of a gzip member."""
    cut: bool = False
    """The file ended before the block did."""

    def __getitem__(self, name: str) -> str:
        """A field's value, empty if it is absent."""
        return self.fields.get(name) or next((it for key, it in self.fields.items() if key.lower() == name.lower()), "")

    @property
    def type(self) -> str:
        return self["WARC-Type"].lower()

    @property
    def target(self) -> str:
        return self["WARC-Target-URI"]

    @property
    def date(self) -> datetime:
        try:
            date = datetime.fromisoformat(self["WARC-Date"])
            return date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)
        except (ValueError, OverflowError):
            return datetime.fromtimestamp(0, UTC)

    def packed(self, compress: bool = True) -> bytes:
        """The record, with the digest and length of its block as it is now, as one gzip member or plain."""
        fields = self.fields | {"WARC-Block-Digest": warc_digest(self.block), "Content-Length": len(self.block)}
        head = "".join([f"{name}: {value}\r\n" for name, value in fields.items()])
        plain = b"".join([f"WARC/1.1\r\n{head}\r\n".encode(), self.block, b"\r\n\r\n"])
        # ISA-L's level 2 compresses better than zlib's level 1, in a quarter of the time.
        return isal_zlib.compress(plain, 2, wbits=31) if compress else plain


def warc_digest(data: bytes) -> str:
    # SHA-1 in base 32 is what archives' indexes compare.
    return "sha1:" + base64.b32encode(hashlib.sha1(data, usedforsecurity=False).digest()).decode()


def starts_a_record(opening: bytes) -> bool:
    """Whether a file's first bytes, compressed or not, are those of a WARC or ARC record."""
    if opening.startswith(GZIP_MAGIC):
        try:
            opening = zlib.decompressobj(31).decompress(opening, 256)
        except zlib.error:
            return False
    line = opening.lstrip().partition(b"\n")[0]
    return line.startswith(b"filedesc://") or bool(_FIRST_LINE.match(line))


def read_records(
    file: IO[bytes], offset: int = 0, limit: int | None = None, complain: OnDamage = lambda offset, damage: None
) -> Iterator[Record]:
    """The records from `offset` on. Of a block longer than `limit`, only about that much is kept."""
    file.seek(offset)
    is_compressed = file.read(2) == GZIP_MAGIC
    file.seek(offset)
    if not is_compressed:
        yield from _parse(file, None, limit, complain)
    while is_compressed:
        members = _Members(file, offset)
        try:
            yield from _parse(io.BufferedReader(members, _PIECE), members, limit, complain)
            return
        except zlib.error as error:
            complain(members.offset, f"the compressed data is broken ({error})")
            if not (offset := _next_member(file, members.offset + 1)):
                return


def _parse(stream: IO[bytes], members: "_Members | None", limit: int | None, complain: OnDamage) -> Iterator[Record]:
    # warcio is slow to import, and most commands read no archive.
    from warcio.exceptions import ArchiveLoadFailed
    from warcio.recordloader import ArcWarcRecordLoader

    loader = ArcWarcRecordLoader(verify_http=False, arc2warc=True)
    is_warc = is_lost = False
    while line := stream.readline(_MAX_LINE):
        if line.isspace():
            continue
        position, first, parsed = stream.tell() - len(line), _FIRST_LINE.match(line), None
        offset, is_exact = (members.offset, members.position == position) if members else (position, True)
        is_warc |= bool(first and first[1])
        # A damaged WARC file may show a line that looks like the first of an ARC record.
        if first and (first[1] or not is_warc):
            with suppress(ArchiveLoadFailed, EOFError, ValueError):
                parsed = loader.parse_record_stream(stream, line, no_record_parse=True)
        if parsed is None or parsed.length is None:
            if not is_lost:
                complain(offset, "no record begins where one should")
            is_lost = True
            continue
        is_lost, pieces, missing = False, [], parsed.length
        while missing and (piece := stream.read(min(missing, 1 << 20))):  # In pieces, as the length may be corrupt.
            if limit is None or parsed.length - missing < limit:
                pieces.append(piece)
            missing -= len(piece)
        if missing:
            complain(offset, f"the last record lacks {missing:,} bytes")
        yield Record(dict(parsed.rec_headers.headers), b"".join(pieces), offset if is_exact else None, missing > 0)


class _Members(io.RawIOBase):
    """Decompresses consecutive gzip members as one stream and, unlike `gzip.GzipFile`, tells where they begin.

    The member being read begins at `offset` in the file and at `position` in the stream. No read spans two.
    """

    def __init__(self, file: IO[bytes], offset: int) -> None:
        self._file, self._input, self._length = file, b"", 0
        self._member: Any = None
        self.offset, self.position = file.seek(offset), 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._length

    def readinto(self, buffer: Any) -> int:
        data = b""
        while not data and ((compressed := self._input or self._file.read(_PIECE)) or self._member):
            if self._member is None:
                self._member = zlib.decompressobj(31)
                self.offset, self.position = self._file.tell() - len(compressed), self._length
            data, self._input = self._member.decompress(compressed, len(buffer)), self._member.unconsumed_tail
            if self._member.eof:
                self._input, self._member = self._member.unused_data, None
            elif not data and not compressed:
                raise zlib.error("the file ends inside a record")
        buffer[: len(data)] = data
        self._length += len(data)
        return len(data)


def _next_member(file: IO[bytes], offset: int) -> int:
    """The offset of the next gzip member that begins with a record, or 0."""
    while file.seek(offset) and len(window := file.read(_PIECE)) > 2:
        if window.startswith(GZIP_MAGIC) and starts_a_record(window):
            return offset
        found = window.find(GZIP_MAGIC + b"\x08", 1)
        offset += found if found > 0 else len(window) - 2
    return 0
