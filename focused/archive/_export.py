"""Chosen pages of a crawl's archive, as one WARC or WACZ file."""

import hashlib
import json
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

from focused import __version__
from focused.archive._captures import CAPTURE_OF, ORIGINAL_FILE, ORIGINAL_OFFSET, Capture, Location, Place, capture_at
from focused.archive._cdxj import index_line
from focused.archive._exchange import Exchange, request_block, response_block, target_uri, timestamp
from focused.archive._memento import TIME_IN_A_CAPTURE_URL, Memento, headers_for_replay
from focused.archive._records import Record, warc_digest
from focused.archive._secrets import without_secrets
from focused.archive._writer import SOFTWARE, warcinfo


def copy_records(
    places: Iterable[Place], out: IO[bytes], name: str, metadata: Mapping[str, str] | None = None, compress: bool = True
) -> None:
    """Writes the exchanges at `places` as a WARC file of that `name`. A revisit brings its original along."""
    out.writelines(_Copier(name, compress).warc(metadata, places))


def write_wacz(
    pages: Iterable[tuple[Place, str, str, str]],
    out: IO[bytes],
    resources: Iterable[Place],
    metadata: Mapping[str, str],
    more: Mapping[str, bytes] | None = None,
) -> None:
    """Writes a WACZ 1.1.1 package of pages, each given as (place, address, title, time of fetching).

    `resources` are copied and indexed too, but not listed as pages: images, style sheets, rendered DOMs, redirects.
    `more` has further files, by name.
    """
    index: list[bytes] = []
    page_list = [_json_line({"format": "json-pages-1.0", "id": "pages", "title": "All Pages"})]

    def places() -> Iterator[Place]:
        for place, url, title, fetched_at in pages:
            url, time = target_uri(url), timestamp(datetime.fromisoformat(fetched_at))
            id_ = hashlib.sha256(f"{time} {url}".encode()).hexdigest()[:32]
            page_list.append(_json_line({"id": id_, "url": url, "ts": time, "title": title}))
            yield place

    with zipfile.ZipFile(out, "w") as package:
        warc = _Copier("data.warc.gz", compress=True, index=index).warc(metadata, places(), resources)
        files = [
            # The WARC file is stored as it is, so that a viewer can read one record by its offset.
            _add(package, "archive/data.warc.gz", warc, zipfile.ZIP_STORED),
            _add(package, "indexes/index.cdx", sorted(index)),
            _add(package, "pages/pages.jsonl", page_list),
            *(_add(package, name, [content]) for name, content in (more or {}).items()),
        ]
        manifest: dict[str, Any] = {
            "profile": "data-package",
            "wacz_version": "1.1.1",
            "title": metadata.get("title", ""),
            "created": timestamp(datetime.now(UTC)),
            "software": f"{SOFTWARE} {__version__}",
            "resources": files,
        }
        if "description" in metadata:
            manifest["description"] = metadata["description"]
        if "operator" in metadata:
            manifest["contributors"] = [{"title": metadata["operator"], "role": "publisher"}]
        described = _add(package, "datapackage.json", [_json_line(manifest)])
        _add(package, "datapackage-digest.json", [_json_line({"path": "datapackage.json", "hash": described["hash"]})])


def _add(
    package: zipfile.ZipFile, path: str, parts: Iterable[bytes], compression: int = zipfile.ZIP_DEFLATED
) -> dict[str, Any]:
    """Writes a file into the package, and gives its entry for the manifest."""
    info, digest = zipfile.ZipInfo(path, datetime.now().timetuple()[:6]), hashlib.sha256()
    info.compress_type, info.external_attr = compression, 0o644 << 16
    with package.open(info, "w", force_zip64=compression == zipfile.ZIP_STORED) as file:
        for part in parts:
            digest.update(part)
            file.write(part)
    return {"name": Path(path).name, "path": path, "hash": f"sha256:{digest.hexdigest()}", "bytes": info.file_size}


class _Copier:
    def __init__(self, name: str, compress: bool, index: list[bytes] | None = None) -> None:
        self._name, self._compress, self._index = name, compress, index
        self._copied: dict[Location, int] = {}
        self._answered: set[str] = set()
        self._length = 0

    def warc(
        self, metadata: Mapping[str, str] | None, pages: Iterable[Place], resources: Iterable[Place] = ()
    ) -> Iterator[bytes]:
        """The file's records, one by one. `resources` may grow while the pages are read."""
        yield self._packed(warcinfo(self._name, metadata))
        for place in pages:
            yield from self._copy(*place)
        for place in resources:
            yield from self._copy(*place, is_resource=True)

    def _packed(self, record: Record) -> bytes:
        packed = record.packed(self._compress)
        self._length += len(packed)
        return packed

    def _copy(
        self, folder: Path, location: Location, is_original: bool = False, is_resource: bool = False
    ) -> Iterator[bytes]:
        """Copies an exchange unless it is there already. `is_original` says that a revisit needs it."""
        if location in self._copied:
            return
        capture = capture_at(folder, location)
        exchange = capture.exchange()
        memento = Memento.of(capture.answer.target, exchange)
        if is_resource and not memento and re.search(TIME_IN_A_CAPTURE_URL, capture.answer.target):
            return  # A viewer shows the sites, and not how the web archive was searched.
        if exchange.status not in (301, 302, 303, 307, 308):
            self._answered.add(capture.url)
        elif capture.url in self._answered and not is_original:
            return  # A viewer might follow this redirect, and never show the page that the address also has.
        _remove_secrets(capture, exchange)
        if self._index is not None and capture.answer[CAPTURE_OF] and memento:
            capture = _as_first_captured(capture, memento)
        if original := capture.original:
            yield from self._copy(folder, original, is_original=True)
            capture.answer.fields |= {ORIGINAL_FILE: self._name, ORIGINAL_OFFSET: str(self._copied[original])}
        offset = self._copied[location] = self._length
        yield self._packed(capture.answer)
        if self._index is not None:
            self._index.append(index_line(capture, self._name, offset, self._length - offset))
        if capture.request:
            yield self._packed(capture.request)


def _as_first_captured(capture: Capture, memento: Memento) -> Capture:
    """A web archive's answer under its original address and date. Where and when we got it is noted as pywb does."""
    answer, exchange = capture.answer, capture.exchange()
    exchange.headers = headers_for_replay(exchange.headers)
    answer.block = response_block(exchange)
    answer.fields.pop("WARC-IP-Address", None)
    answer.fields |= {
        "WARC-Source-URI": answer.target,
        "WARC-Creation-Date": answer["WARC-Date"],
        "WARC-Target-URI": answer.fields.pop(CAPTURE_OF),
        "WARC-Date": timestamp(memento.captured_at),
    }
    # The request went to the web archive, and not to that address.
    return Capture(answer)


def _remove_secrets(capture: Capture, stored: Exchange) -> None:
    """Earlier releases archived cookies and passwords, and an export must not pass them on."""
    public = without_secrets(stored)
    if public.headers != stored.headers:
        capture.answer.block = response_block(public)
    if capture.request and public != stored:
        capture.request.block = request_block(public)
        capture.request.fields["WARC-Payload-Digest"] = warc_digest(public.request_body)


def _json_line(value: object) -> bytes:
    return json.dumps(value).encode() + b"\n"
