"""Records to exchanges."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from focused.archive._exchange import Exchange, Location, without
from focused.archive._http import has_whole_head, parse_request, parse_response
from focused.archive._records import Record, read_records
from focused.errors import FocusedError

# A browser's DOM is stored under a name of its own, so that replay tools go on serving the response.
RENDERED_SCHEME = "urn:dom:"
# Heritrix's fields for the place of a revisit's original.
ORIGINAL_FILE = "WARC-Refers-To-Filename"
ORIGINAL_OFFSET = "WARC-Refers-To-File-Offset"
CAPTURE_OF = "WARC-Memento-Of"
"""Our own field: the original address of a capture that was fetched from a web archive."""

_ANSWERS = ("response", "revisit", "resource", "conversion")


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
        if answer.type in ("resource", "conversion"):
            content_type = [("Content-Type", answer["Content-Type"])] if answer["Content-Type"] else []
            exchange = Exchange(self.url, 200, content_type, answer.block, answer.date)
        elif answer.type == "revisit" and not answer.block.strip():
            exchange = Exchange(self.url, 304, [], b"", answer.date)
        else:
            protocol, status, headers, body = parse_response(answer.block)
            exchange = Exchange(self.url, status, headers, body, answer.date, protocol=protocol)
        if answer.type != "revisit":  # On a revisit, WARC-Truncated only says that the body is in another record.
            exchange.truncated = answer["WARC-Truncated"] or ("unspecified" if answer.cut else None)
        exchange.ip_address = answer["WARC-IP-Address"] or None
        if self.request:
            exchange.method, exchange.request_headers, exchange.request_body = parse_request(self.request.block)
        return exchange


def captures(records: Iterable[Record]) -> Iterator[Capture]:
    """The web's answers among `records`. Writers differ on whether the request comes first or second."""
    waiting: Record | None = None
    for record in records:
        scheme = record.target.removeprefix(RENDERED_SCHEME).partition(":")[0].lower()
        if record.type not in (*_ANSWERS, "request") or scheme not in ("http", "https", "file"):
            continue
        if record.cut and not has_whole_head(record.block):
            continue
        if waiting and _are_a_pair(waiting, record):
            yield Capture(record, waiting) if waiting.type == "request" else Capture(waiting, record)
            waiting = None
            continue
        if waiting and waiting.type != "request":
            yield Capture(waiting)
        waiting = record
    if waiting and waiting.type != "request":
        yield Capture(waiting)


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
        records = read_records(file, lambda offset, damage: None, offset)
        answer = next(records, None)
        if answer is None or answer.cut or answer.offset != offset or answer.type not in _ANSWERS:
            raise FocusedError(f"{path} has no sound record at byte {offset:,}. Restore the file from a copy.")
        request = None if answer.type == "resource" else next(records, None)
    return Capture(answer, request if request and _are_a_pair(answer, request) else None)


def original_of(answer: Record) -> Location | None:
    """Where the body of one of our revisit records is."""
    if answer.type == "revisit" and answer[ORIGINAL_OFFSET].isdecimal():
        return Location(answer[ORIGINAL_FILE], int(answer[ORIGINAL_OFFSET]))
    return None


def read_at(folder: Path, location: Location) -> Exchange:
    """The exchange written at `location`. A revisit comes with the body of its original."""
    capture = capture_at(folder, location)
    original = original_of(capture.answer)
    return revisited(capture.exchange(), capture_at(folder, original).exchange()) if original else capture.exchange()
