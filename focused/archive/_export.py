"""Chosen pages of a crawl's archive, as one WARC or WACZ file."""

import hashlib
import json
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

from focused import __version__
from focused.archive._cdxj import index_line
from focused.archive._exchange import Exchange, Location, timestamp
from focused.archive._http import request_head, response_head, target_uri
from focused.archive._memento import Memento, headers_for_replay, is_about_a_capture
from focused.archive._reading import CAPTURE_OF, ORIGINAL_FILE, ORIGINAL_OFFSET, Capture, capture_at, original_of
from focused.archive._secrets import without_secrets
from focused.archive._writer import SOFTWARE, warc_digest, warcinfo
from focused.files import atomic_binary_file

_WARC_IN_WACZ = "data.warc.gz"
_REDIRECTS = (301, 302, 303, 307, 308)


def copy_records(
    folder: Path, locations: Iterable[Location], out_path: Path, metadata: Mapping[str, str] | None = None
) -> None:
    """Writes the exchanges at `locations` to a new `.warc.gz` file. A revisit brings its original along."""
    with _replacing(Path(out_path)) as out:
        copier = _Copier(folder, out, Path(out_path).name, metadata)
        for location in locations:
            copier.copy(location)


def write_wacz(
    folder: Path,
    pages: Iterable[tuple[Location, str, str, datetime | str]],
    out_path: Path,
    resources: Iterable[Location] = (),
    metadata: Mapping[str, str] | None = None,
) -> None:
    """Writes a WACZ 1.1.1 package of pages, each given as (location, address, title, time of fetching).

    `resources` are copied and indexed too, but not listed as pages: images, style sheets, rendered DOMs, redirects.
    """
    out_path, metadata = Path(out_path), metadata or {}
    with (
        _replacing(out_path) as out,
        zipfile.ZipFile(out, "w") as package,
        tempfile.TemporaryFile(dir=out_path.parent) as page_list,
    ):
        index: list[bytes] = []
        page_list.write(_json_line({"format": "json-pages-1.0", "id": "pages", "title": "All Pages"}))
        # The WARC file is stored as it is, so that a viewer can read one record by its offset.
        with _Entry(package, f"archive/{_WARC_IN_WACZ}", zipfile.ZIP_STORED) as warc:
            copier = _Copier(folder, warc, _WARC_IN_WACZ, metadata, index)
            for location, url, title, fetched_at in pages:
                copier.copy(location)
                page_list.write(_json_line(_page(url, title, fetched_at)))
            for location in resources:
                copier.copy(location, is_resource=True)
        with _Entry(package, "indexes/index.cdx") as cdx:
            for line in sorted(index):
                cdx.write(line)
        with _Entry(package, "pages/pages.jsonl") as listed:
            page_list.seek(0)
            shutil.copyfileobj(page_list, listed)
        manifest: dict[str, Any] = {
            "profile": "data-package",
            "wacz_version": "1.1.1",
            "title": metadata.get("title", out_path.stem),
            "created": timestamp(datetime.now(UTC)),
            "software": f"{SOFTWARE} {__version__}",
            "resources": [entry.description() for entry in (warc, cdx, listed)],
        }
        if "description" in metadata:
            manifest["description"] = metadata["description"]
        if "operator" in metadata:
            manifest["contributors"] = [{"title": metadata["operator"], "role": "publisher"}]
        with _Entry(package, "datapackage.json") as described:
            described.write(_json_line(manifest))
        with _Entry(package, "datapackage-digest.json") as digest:
            digest.write(_json_line({"path": "datapackage.json", "hash": described.description()["hash"]}))


class _Entry:
    """A file being written into a package, measured and hashed on the way."""

    def __init__(self, package: zipfile.ZipFile, path: str, compression: int = zipfile.ZIP_DEFLATED) -> None:
        info = zipfile.ZipInfo(path, datetime.now().timetuple()[:6])
        info.compress_type, info.external_attr = compression, 0o644 << 16
        self._path, self._size, self._hash = path, 0, hashlib.sha256()
        self._file = package.open(info, "w", force_zip64=compression == zipfile.ZIP_STORED)

    def write(self, data: bytes, /) -> int:
        self._hash.update(data)
        self._size += len(data)
        return self._file.write(data)

    def description(self) -> dict[str, Any]:
        name = self._path.rpartition("/")[2]
        return {"name": name, "path": self._path, "hash": f"sha256:{self._hash.hexdigest()}", "bytes": self._size}

    def __enter__(self) -> "_Entry":
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()


class _Copier:
    def __init__(
        self,
        folder: Path,
        out: IO[bytes] | _Entry,
        name: str,
        metadata: Mapping[str, str] | None,
        index: list[bytes] | None = None,
    ) -> None:
        self._folder, self._out, self._name, self._index = folder, out, name, index
        self._copied: dict[Location, int] = {}
        self._answered: set[str] = set()
        self._length = out.write(warcinfo(name, metadata).packed())

    def copy(self, location: Location, is_original: bool = False, is_resource: bool = False) -> None:
        """Copies an exchange unless it is there already. `is_original` says that a revisit needs it."""
        location = Location(*location)
        if location in self._copied:
            return
        capture = capture_at(self._folder, location)
        exchange = capture.exchange()
        if is_resource and is_about_a_capture(capture.answer.target, exchange):
            return  # A viewer shows the sites, and not how the web archive was searched.
        if exchange.status not in _REDIRECTS:
            self._answered.add(capture.url)
        elif capture.url in self._answered and not is_original:
            return  # A viewer might follow this redirect, and never show the page that the address also has.
        _remove_secrets(capture, exchange)
        if self._index is not None and capture.answer[CAPTURE_OF]:
            capture = _as_first_captured(capture)
        if original := original_of(capture.answer):
            self.copy(original, is_original=True)
            capture.answer.fields |= {ORIGINAL_FILE: self._name, ORIGINAL_OFFSET: str(self._copied[original])}
        offset = self._copied[location] = self._length
        length = self._out.write(capture.answer.packed())
        self._length += length + (self._out.write(capture.request.packed()) if capture.request else 0)
        if self._index is not None:
            self._index.append(index_line(capture, self._name, offset, length))


def _as_first_captured(capture: Capture) -> Capture:
    """A web archive's answer under its original address and date. Where and when we got it is noted as pywb does."""
    answer, exchange = capture.answer, capture.exchange()
    memento = Memento.of(answer.target, exchange)
    if memento is None:
        return capture
    exchange.headers = headers_for_replay(exchange.headers)
    answer.block = response_head(exchange) + exchange.body
    answer.fields.pop("WARC-IP-Address", None)
    answer.fields |= {
        "WARC-Source-URI": answer.target,
        "WARC-Creation-Date": answer["WARC-Date"],
        "WARC-Target-URI": answer.fields.pop(CAPTURE_OF),
        "WARC-Date": timestamp(memento.captured_at),
        "WARC-Block-Digest": warc_digest(answer.block),
    }
    # The request went to the web archive, and not to that address.
    return Capture(answer)


def _remove_secrets(capture: Capture, stored: Exchange) -> None:
    """Earlier releases archived cookies and passwords, and an export must not pass them on."""
    public = without_secrets(stored)
    if public.headers != stored.headers:
        capture.answer.block = response_head(public) + public.body
        capture.answer.fields["WARC-Block-Digest"] = warc_digest(capture.answer.block)
    if capture.request and public != stored:
        capture.request.block = request_head(public) + public.request_body
        capture.request.fields["WARC-Block-Digest"] = warc_digest(capture.request.block)
        capture.request.fields["WARC-Payload-Digest"] = warc_digest(public.request_body)


def _page(url: str, title: str, fetched_at: datetime | str) -> dict[str, str]:
    url = target_uri(url)
    time = timestamp(datetime.fromisoformat(fetched_at) if isinstance(fetched_at, str) else fetched_at)
    return {"id": hashlib.sha256(f"{time} {url}".encode()).hexdigest()[:32], "url": url, "ts": time, "title": title}


def _json_line(value: object) -> bytes:
    return json.dumps(value).encode() + b"\n"


def _replacing(path: Path) -> AbstractContextManager[IO[bytes]]:
    path.parent.mkdir(parents=True, exist_ok=True)
    return atomic_binary_file(path)
