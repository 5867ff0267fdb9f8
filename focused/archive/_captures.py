"""From records to exchanges."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from focused.archive._exchange import END_OF_HEAD, Exchange, parse_message, parse_response, without
from focused.archive._records import Record, read_records
from focused.errors import FocusedError

# A browser's DOM is stored under a name of its own, so that replay tools go on serving the response.
RENDERED_SCHEME = "urn:dom:"
# Heritrix's fields for the place of a revisit's original.
ORIGINAL_FILE = "WARC-Refers-To-Filename"
ORIGINAL_OFFSET = "WARC-Refers-To-File-Offset"
CAPTURE_OF = "WARC-Memento-Of"
"""Our own field: the original address of a capture that was fetched from a web archive."""


class Location(NamedTuple):
    file: str
    """A name within the archive's folder."""
    offset: int


Place = tuple[Path, Location]
"""A location with its folder."""


class Capture(NamedTuple):
    """The record of an answer, with that of its request if there is one beside it."""

    answer: Record
    request: Record | None = None

    @property
    def url(self) -> str:
        return self.answer[CAPTURE_OF] or self.answer.target.removeprefix(RENDERED_SCHEME)

    @property
    def rendered(self) -> bool:
        return self.answer.target.startswith(RENDERED_SCHEME)

    def exchange(self) -> Exchange:
        """What the records say. A revisit has no body yet, and counts as 304 if it has no head."""
        answer = self.answer
        exchange = Exchange(self.url, 200, [], answer.block, answer.date, ip_address=answer["WARC-IP-Address"] or None)
        if answer.type in ("resource", "conversion"):
            exchange.headers = [("Content-Type", answer["Content-Type"])] if answer["Content-Type"] else []
        elif answer.type == "revisit" and not answer.block.strip():
            exchange.status, exchange.body = 304, b""
        else:
            exchange.protocol, exchange.status, exchange.headers, exchange.body = parse_response(answer.block)
        if answer.type != "revisit":  # On a revisit, WARC-Truncated only says that the body is in another record.
            exchange.truncated = answer["WARC-Truncated"] or ("unspecified" if answer.cut else None)
        if self.request:
            first_line, exchange.request_headers, exchange.request_body = parse_message(self.request.block)
            exchange.method = method if (method := first_line.partition(" ")[0].upper()).isalpha() else "GET"
        return exchange

    @property
    def original(self) -> Location | None:
        """Where the body is, if this is one of our revisit records."""
        offset = self.answer[ORIGINAL_OFFSET] if self.answer.type == "revisit" else ""
        return Location(self.answer[ORIGINAL_FILE], int(offset)) if offset.isdecimal() else None


def captures(records: Iterable[Record]) -> Iterator[Capture]:
    """The web's answers among `records`. Writers differ on whether the request comes first or second."""
    waiting: Record | None = None
    for record in filter(_is_of_the_web, records):
        if waiting and _are_a_pair(waiting, record):
            yield Capture(record, waiting) if waiting.type == "request" else Capture(waiting, record)
            waiting = None
            continue
        if waiting and waiting.type != "request":
            yield Capture(waiting)
        waiting = record
    if waiting and waiting.type != "request":
        yield Capture(waiting)


def _is_of_the_web(record: Record) -> bool:
    is_web = record.target.removeprefix(RENDERED_SCHEME).lower().startswith(("http:", "https:", "file:"))
    has_head = not record.cut or bool(END_OF_HEAD.search(record.block))
    return is_web and has_head and record.type in ("request", "response", "revisit", "resource", "conversion")


def _are_a_pair(first: Record, second: Record) -> bool:
    if (first.type == "request") == (second.type == "request") or first.target != second.target:
        return False
    named = {first["WARC-Concurrent-To"], second["WARC-Concurrent-To"]} - {""}
    return not named or first["WARC-Record-ID"] in named or second["WARC-Record-ID"] in named


def with_body_of(source: Exchange, exchange: Exchange, *more_headers: str) -> Exchange:
    """`exchange` with the body of `source`, and with its headers that describe the body."""
    names = ("content-length", "content-encoding", *more_headers)
    headers = without(exchange.headers, names) + [it for it in source.headers if it[0].lower() in names]
    return replace(exchange, headers=headers, body=source.body, truncated=source.truncated)


def revisited(revisit: Exchange, original: Exchange) -> Exchange:
    """The page as it stood at the revisit."""
    page = with_body_of(original, revisit)
    return replace(page, status=original.status, headers=original.headers) if page.status == 304 else page


def capture_at(folder: Path, location: Location) -> Capture:
    """The capture that `ArchiveWriter` put at `location`."""
    path, offset = Path(folder, Path(location[0]).name), location[1]
    with path.open("rb") as file:
        capture = next(captures(read_records(file, offset)), None)
    if capture is None or capture.answer.cut or capture.answer.offset != offset:
        raise FocusedError(f"{path} has no sound record at byte {offset:,}. Restore the file from a copy.")
    return capture


def read_at(folder: Path, location: Location) -> Exchange:
    """The exchange written at `location`. A revisit comes with the body of its original."""
    capture = capture_at(folder, location)
    original = capture.original and capture_at(folder, capture.original)
    return revisited(capture.exchange(), original.exchange()) if original else capture.exchange()
