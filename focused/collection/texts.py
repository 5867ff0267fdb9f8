"""JSON Lines, XML and seed lists."""

from collections.abc import Iterable, Iterator
from xml.sax.saxutils import escape, quoteattr

from focused.collection.destination import Destination
from focused.collection.entries import Entry
from focused.collection.records import to_json
from focused.escaping import for_xml
from focused.store import Store


def write_json_lines(store: Store, entries: Iterable[Entry], out: Destination) -> None:
    with out.text() as file:
        file.writelines(to_json(entry.record(store)) + "\n" for entry in entries)


def write_seeds(store: Store, entries: Iterable[Entry], out: Destination) -> None:
    with out.text() as file:
        file.writelines(entry.page.url + "\n" for entry in entries)


def write_xml(store: Store, entries: Iterable[Entry], out: Destination) -> None:
    with out.text() as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n<pages>\n')
        for entry in entries:
            file.write("\n".join(_xml_lines(store, entry)) + "\n")
        file.write("</pages>\n")


def _xml_lines(store: Store, entry: Entry) -> Iterator[str]:
    from focused.relevance import Sample

    record, added = entry.record(store), entry.content.added_fields
    yield f'  <page id="{record.pop("id")}" status="{record.pop("status")}">'
    replicas = [("replica", url) for url in record.pop("replicas", ())]
    opt_outs = [("opt_out", signal) for signal in record.pop("opt_outs", None) or ()]
    tags = [("tag", tag) for tag in record.pop("tags")] if isinstance(record.get("tags"), list) else []
    for name, value in [*record.items(), *replicas, *opt_outs, *tags]:
        if value is None:
            continue
        text = value if isinstance(value, str) else to_json(value)
        if name in added:
            yield f"    <field name={quoteattr(for_xml(name))}>{_xml_text(text)}</field>"
        elif value != []:
            yield f"    <{name}>{_xml_text(text)}</{name}>"
    if entry.content.sample:
        yield "    <terms>"
        for term, count in Sample.from_bytes(entry.content.sample).counts.most_common():
            yield f'      <term count="{count}">{term if term.isalnum() else _xml_text(term)}</term>'
        yield "    </terms>"
    yield "  </page>"


def _xml_text(text: str) -> str:
    # A parser would turn a bare carriage return into a line feed.
    return escape(for_xml(text), {"\r": "&#13;"})
