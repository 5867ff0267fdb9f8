"""Reads the records of a WARC or ARC file. After damage, reading goes on at the next sound record."""

import io
import re
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import IO, Any

from isal import isal_zlib
from warcio.exceptions import ArchiveLoadFailed
from warcio.recordloader import ArcWarcRecordLoader

from focused.archive._codings import GZIP_MAGIC

OnDamage = Callable[[int, str], None]
"""Called with the byte offset of a damaged place and a description of the damage."""

_BLOCK = 16 * 1024
_MAX_LINE = 64 * 1024
_GZIP_LEVEL = 2
"""ISA-L's level 2 compresses better than zlib's level 1, in a quarter of the time."""
_WARC_START = re.compile(rb"WARC/(1\.[01]|0\.1[78])\s*$")
_ARC_START = re.compile(rb"[A-Za-z][\w+.-]*:.* \S* \d{8,17} \S* \d+\s*$")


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
        if name in self.fields:
            return self.fields[name]
        name = name.lower()
        return next((value for found, value in self.fields.items() if found.lower() == name), "")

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
        """The record, as one gzip member or plain."""
        lines = [f"{name}: {value}\r\n" for name, value in self.fields.items() if name.lower() != "content-length"]
        head = f"WARC/1.1\r\n{''.join(lines)}Content-Length: {len(self.block)}\r\n\r\n"
        plain = b"".join((head.encode(), self.block, b"\r\n\r\n"))
        return isal_zlib.compress(plain, _GZIP_LEVEL, wbits=31) if compress else plain


def starts_a_record(opening: bytes) -> bool:
    """Whether a file's first bytes, compressed or not, are those of a WARC or ARC record."""
    if opening.startswith(GZIP_MAGIC):
        try:
            opening = zlib.decompressobj(31).decompress(opening, 256)
        except zlib.error:
            return False
    line = opening.lstrip().partition(b"\n")[0]
    return bool(_WARC_START.match(line) or line.startswith(b"filedesc://") or _ARC_START.match(line))


def read_records(file: IO[bytes], complain: OnDamage, offset: int = 0, limit: int | None = None) -> Iterator[Record]:
    """The records from `offset` on. Of a block longer than `limit`, only that much is kept."""
    file.seek(offset)
    compressed = file.read(2) == GZIP_MAGIC
    file.seek(offset)
    if not compressed:
        yield from _parse(file, lambda position: (position, True), complain, limit)
        return
    start: int | None = offset
    while start is not None:
        members = _Members(file, start)
        try:
            yield from _parse(io.BufferedReader(members, _BLOCK), members.locate, complain, limit)
            return
        except zlib.error as error:
            complain(members.start, f"the compressed data is broken ({error})")
            start = _next_member(file, members.start + 1)


def _parse(
    stream: IO[bytes], locate: Callable[[int], tuple[int, bool]], complain: OnDamage, limit: int | None
) -> Iterator[Record]:
    loader = ArcWarcRecordLoader(verify_http=False, arc2warc=True)
    is_warc = lost = False
    while True:
        position = stream.tell()
        line = stream.readline(_MAX_LINE)
        if not line:
            return
        if line.isspace():
            continue
        offset, exact = locate(position)
        starts_warc = bool(_WARC_START.match(line))
        is_warc |= starts_warc
        parsed = None
        if starts_warc or (not is_warc and len(line) < _MAX_LINE and _ARC_START.match(line)):
            with suppress(ArchiveLoadFailed, EOFError, ValueError):
                parsed = loader.parse_record_stream(stream, line, no_record_parse=True)
        if parsed is None or parsed.length is None:
            if not lost:
                complain(offset, "no record begins where one should")
            lost = True
            continue
        lost = False
        block, missing = _block(stream, parsed.length, limit)
        if missing:
            complain(offset, f"the last record lacks {missing:,} bytes")
        yield Record(dict(parsed.rec_headers.headers), block, offset if exact else None, cut=missing > 0)


def _block(stream: IO[bytes], length: int, limit: int | None) -> tuple[bytes, int]:
    """The block, and how many of its bytes the file lacks. Read in pieces, as `length` may be corrupt."""
    pieces, missing = [], length
    while missing and (piece := stream.read(min(missing, 1 << 20))):
        if limit is None or length - missing < limit:
            pieces.append(piece)
        missing -= len(piece)
    return b"".join(pieces), missing


class _Members(io.RawIOBase):
    """Decompresses consecutive gzip members as one stream and, unlike `gzip.GzipFile`, tells their offsets."""

    def __init__(self, file: IO[bytes], start: int) -> None:
        file.seek(start)
        self.start = start
        """The offset of the member being read."""
        self._file = file
        self._input = b""
        self._member = zlib.decompressobj(31)
        self._begun = False
        self._position = 0
        self._starts = deque([(0, start)], maxlen=1024)

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def locate(self, position: int) -> tuple[int, bool]:
        """The offset of the member that holds a position in the stream, and whether it begins there."""
        while len(self._starts) > 1 and self._starts[1][0] <= position:
            self._starts.popleft()
        return self._starts[0][1], self._starts[0][0] == position

    def readinto(self, buffer: Any) -> int:
        while True:
            if self._member.eof:
                self._input = self._member.unused_data
                self._member, self._begun = zlib.decompressobj(31), False
                self.start = self._file.tell() - len(self._input)
                self._starts.append((self._position, self.start))
            self._input = self._input or self._file.read(_BLOCK)
            exhausted = not self._input
            if exhausted and not self._begun:
                return 0
            self._begun = True
            data = self._member.decompress(self._input, len(buffer))
            self._input = self._member.unconsumed_tail
            if data:
                buffer[: len(data)] = data
                self._position += len(data)
                return len(data)
            if exhausted and not self._member.eof:
                raise zlib.error("the file ends inside a record")


def _next_member(file: IO[bytes], offset: int) -> int | None:
    """The offset of the next gzip member that begins with a record."""
    while True:
        file.seek(offset)
        window = file.read(4 * _BLOCK)
        for match in re.finditer(GZIP_MAGIC + b"\x08", window):
            file.seek(offset + match.start())
            if starts_a_record(file.read(1024)):
                return offset + match.start()
        if len(window) < 4 * _BLOCK:
            return None
        offset += len(window) - 2
