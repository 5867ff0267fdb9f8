"""The writer of each export format but chunks."""

import csv
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any
from urllib.parse import unquote
from xml.sax.saxutils import escape, quoteattr

from focused import archive
from focused.collection import manifest
from focused.collection.addresses import destinations
from focused.collection.destination import Destination
from focused.collection.records import Entry, to_json
from focused.collection.revision import archived_exchange
from focused.documents import DETAILS, Unreadable, assets, paragraphs, titled, to_markdown
from focused.errors import FocusedError, InputError, missing_extra
from focused.escaping import for_spreadsheet, for_xml, printable
from focused.files import atomic_binary_file, clear_drafts
from focused.store import Page, State, Store, address_id
from focused.text import fold

logger = logging.getLogger(__name__)

_COLUMNS = (
    *("id", "status", "url", "title", "topic", "score", "language", "fetched_at", "published", "author", "canonical"),
    *("kind", "cluster", "cluster_label", "replicas", "text", "captured_at", "capture_url", "seed", "referrer"),
    *("depth", "warc_file", "warc_offset", "reviewed", "licence", "opt_outs", "reviewer_answer", *DETAILS),
)
_TYPES = dict.fromkeys(("cluster", "depth", "warc_offset"), "int64")
_TYPES |= {"score": "float64", "list_chance": "float64", "reviewed": "bool"}
_XML_ITEMS = {"replicas": "replica", "opt_outs": "opt_out", "tags": "tag"}
_CHARACTERS_IN_A_ROW_GROUP = 8_000_000
_CHARACTERS_BESIDE_THE_TEXT = 1000
_LONGEST_SLUG = 80


def write_json_lines(store: Store, entries: Iterable[Entry], out: Destination) -> None:
    with out.text() as file:
        file.writelines(to_json(entry.record) + "\n" for entry in entries)


def write_seeds(store: Store, batches: Iterable[list[Page]], out: Destination) -> None:
    with out.text() as file:
        file.writelines(page.url + "\n" for batch in batches for page in batch)


def table_columns(store: Store) -> dict[str, str]:
    """The name and Parquet type of each column. Fields that a user's pipelines added come last."""
    added = {name: kind or "string" for name, kind in store.fact("added_fields", {}).items() if name not in _COLUMNS}
    return {name: _TYPES.get(name, "string") for name in _COLUMNS} | added


def _row(entry: Entry, columns: dict[str, str]) -> list[Any]:
    record = entry.record | {name: " ".join(entry.record.get(name) or ()) for name in ("replicas", "opt_outs")}
    return [_cell(record.get(name), kind) for name, kind in columns.items()]


def _cell(value: Any, kind: str) -> Any:
    # CSV can't tell an empty text from none, and its readers stop at a NUL.
    return value if value is None or kind != "string" else _text(value).replace("\0", "") or None


def _text(value: object) -> str:
    return value if isinstance(value, str) else to_json(value)


def _guarded(cell: Any) -> Any:
    """Puts an apostrophe before a formula, also one that has apostrophes already, so removing one restores the text."""
    if not isinstance(cell, str):
        return cell
    bare = cell.lstrip("'")
    return cell[: len(cell) - len(bare)] + for_spreadsheet(bare)


def _write_rows(out: Destination, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    with out.text() as file:
        csv.writer(file).writerow(map(_guarded, header))
        # Quoted throughout, since a spreadsheet may split at semicolons too.
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_guarded, row) for row in rows)


def write_csv(store: Store, entries: Iterable[Entry], out: Destination) -> None:
    columns = table_columns(store)
    _write_rows(out, list(columns), (_row(entry, columns) for entry in entries))


def write_parquet(store: Store, entries: Iterable[Entry], out: Destination) -> None:
    try:
        import pyarrow.parquet
    except ImportError as error:
        raise missing_extra("Parquet, unlike CSV,", "parquet") from error

    def row_group() -> Iterator[list[Any]]:
        size = 0
        while size < _CHARACTERS_IN_A_ROW_GROUP and (entry := next(remaining, None)):
            size += len(entry.record.get("text", "")) + _CHARACTERS_BESIDE_THE_TEXT
            yield _row(entry, columns)

    columns, remaining = table_columns(store), iter(entries)
    schema = pyarrow.schema(columns.items())
    with out.binary() as file, pyarrow.parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        while cells := list(map(list, zip(*row_group(), strict=True))):
            writer.write_table(pyarrow.table(cells, schema=schema))


def write_links(store: Store, batches: Iterable[list[Page]], out: Destination) -> None:
    def rows() -> Iterator[list[str | None]]:
        for sources in batches:
            links = store.links_of([page.id for page in sources])
            ends = destinations(store, set[int]().union(*links.values()))
            pages = store.pages.get_many({end.id for end in ends.values()})
            for source in sources:
                targets = {ends[id_].id: ends[id_].url for id_ in links.get(source.id, ()) if id_ in ends}
                targets.pop(source.id, None)
                for id_, url in targets.items():
                    fetched = (pages[id_].public_id, pages[id_].fate) if id_ in pages else (None, None)
                    yield [source.url, url, source.public_id, *fetched]

    _write_rows(out, ("source", "target", "source_id", "target_id", "target_fate"), rows())


def write_xml(store: Store, entries: Iterable[Entry], out: Destination) -> None:
    with out.text() as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n<pages>\n')
        file.writelines("\n".join(_xml_lines(entry)) + "\n" for entry in entries)
        file.write("</pages>\n")


def _xml_lines(entry: Entry) -> Iterator[str]:
    from focused.relevance import Sample

    record, added = dict(entry.record), entry.content.added_fields
    yield f'  <page id="{record.pop("id")}" status="{record.pop("status")}">'
    lists = [name for name in _XML_ITEMS if isinstance(record.get(name), list)]
    items = [(_XML_ITEMS[name], item) for name in lists for item in record.pop(name)]
    for name, value in [*record.items(), *items]:
        if value is not None and name in added:
            yield f"    <field name={quoteattr(for_xml(name))}>{_xml_text(value)}</field>"
        elif value not in (None, []):
            yield f"    <{name}>{_xml_text(value)}</{name}>"
    if entry.content.sample:
        yield "    <terms>"
        for term, count in Sample.from_bytes(entry.content.sample).counts.most_common():
            yield f'      <term count="{count}">{term if term.isalnum() else _xml_text(term)}</term>'
        yield "    </terms>"
    yield "  </page>"


def _xml_text(value: object) -> str:
    # A parser would turn a bare carriage return into a line feed.
    return escape(for_xml(_text(value)), {"\r": "&#13;"})


def write_markdown(store: Store, entries: Iterable[Entry], out: Destination) -> None:
    """A page's earlier file is replaced, or removed if the page is gone. Other files stay."""
    out.path.mkdir(exist_ok=True)
    clear_drafts(out.path)
    for entry in entries:
        path = out.path / _file_name(entry)
        if entry.record["status"] == "gone":
            path.unlink(missing_ok=True)
        else:
            with atomic_binary_file(path, one_of_many=True) as file:
                file.write(_document(store, entry).encode(errors="replace"))


def _file_name(entry: Entry) -> str:
    """From the address, which unlike the title stays the same."""
    address = re.sub(r"^https?://(www\.)?|\.(s?html?|php|aspx?)$", "", entry.page.url)
    slug = "-".join(re.findall("[a-z0-9]+", fold(unquote(address))))[:_LONGEST_SLUG].strip("-")
    return f"{slug or 'page'}-{entry.page.public_id}.md"


def _document(store: Store, entry: Entry) -> str:
    # JSON values are YAML too. A renderer that knows no front matter must find no markup in them.
    front = "".join(
        f"{name if name.isidentifier() else _front_value(name)}: {_front_value(value)}\n"
        for name, value in entry.record.items()
        if name != "text" and value not in (None, [])
    )
    return f"---\n{front}---\n\n{printable(page_markdown(store, entry)).strip()}\n"


def page_markdown(store: Store, entry: Entry) -> str:
    """The page under its title, with its structure if the archive has it."""
    page, text, structured = entry.page, entry.record["text"], None
    if not page.edited and page.kind not in ("pdf", "text") and (found := store.locate(page)):
        try:
            with suppress(Unreadable):
                exchange = archive.read_at(*found)
                structured = to_markdown(page.url, exchange.content(), exchange.header("Content-Type"), text)
        except (FocusedError, OSError) as error:
            logger.warning("%s is exported as plain text. %s", page.url, error)
    return titled(structured or paragraphs(text), page.title)


def _front_value(value: object) -> str:
    return to_json(value).replace("<", "\\u003c").replace("](", "]\\u0028")


def write_warc(store: Store, batches: Iterable[list[Page]], out: Destination) -> None:
    resources: dict[archive.Place, None] = {}
    places = chain(chain.from_iterable(_archived(store, batches, resources)), resources)
    with out.binary() as file:
        archive.copy_records(places, file, out.name, store.fact("metadata"), not out.name.lower().endswith(".warc"))


def write_wacz(store: Store, batches: Iterable[list[Page]], out: Destination) -> None:
    resources: dict[archive.Place, None] = {}
    lacking: list[bool] = []

    def pages() -> Iterator[tuple[archive.Place, str, str, str]]:
        for found in _archived(store, batches, resources):
            needs = [_assets(store, page) for page in found.values()]
            known = store.addresses.get_many(set[int]().union(*needs)).values()
            asked_for = {it.id for it in known if it.state in (State.DONE, State.SHELVED)}
            lacking.extend(not asked_for.issuperset(ids) for ids in needs)
            yield from ((place, it.url, it.title, it.captured_at or it.fetched_at) for place, it in found.items())

    with out.binary() as file:
        more = {manifest.IN_A_WACZ: manifest.manifest_text(store).encode(errors="replace")}
        archive.write_wacz(pages(), file, resources, {"title": out.path.stem} | store.fact("metadata", {}), more)
    if any(lacking):
        logger.warning(
            "%d of %d pages lack their images or style sheets. `focused assets %s` fetches them. Then export again.",
            sum(lacking),
            len(lacking),
            store.folder,
        )


def _assets(store: Store, page: Page) -> list[int]:
    exchange = archived_exchange(store, page) if page.kind == "html" else None
    urls = assets(page.url, exchange.body, exchange.header("Content-Type")) if exchange else []
    return list(map(address_id, urls))


def _archived(
    store: Store, batches: Iterable[list[Page]], resources: dict[archive.Place, None]
) -> Iterator[dict[archive.Place, Page]]:
    """Each batch's pages that are in an archive here. Their images, style sheets and redirects join `resources`."""
    total = present = 0
    for batch in batches:
        found = {place: page for page in batch if (place := store.locate(page))}
        needed = store.resources.of([page.id for page in found.values()])
        resources |= {(folder, it): None for it in needed if (folder := store.archive_folder(it.file))}
        total, present = total + len(batch), present + len(found)
        yield found
    fix = f"Any archive file that was moved, or is on another machine, belongs in {store.folder / 'archive'}."
    if total and not present:
        raise InputError(f"None of the {total:,} chosen pages is in an archive that can be read here. {fix}")
    if present < total:
        logger.warning("Left out %d of %d pages, which are in no archive here. %s", total - present, total, fix)
