from datetime import UTC, datetime, timedelta

from focused.archive import ArchiveWriter, Exchange, Replay, copy_records, write_wacz
from focused.archive._captures import captures, revisited
from focused.archive._replay import archive_files, records_of

START = datetime(2024, 5, 1, 12, 0, 0, 123456, UTC)
HTML = [("Content-Type", "text/html")]


def day(number):
    return START + timedelta(days=number)


def page(path="", body=b"<p>Hello</p>", status=200, headers=HTML, on=0, **rest):
    return Exchange(f"http://site.example/{path}", status, list(headers), body, day(on), **rest)


def archive(folder, *exchanges):
    """Writes one file, and gives its path and the exchanges' locations."""
    with ArchiveWriter(folder, "crawl") as writer:
        locations = [writer.write(exchange) for exchange in exchanges]
    return folder / locations[0].file, locations


def read_exchanges(paths):
    """Every exchange that a replay reads from the archives, in order, where a replay gives one for each address."""
    found = [capture for file in archive_files(paths) for capture in captures(records_of(file))]
    if all(capture.answer.type != "revisit" for capture in found):
        return [capture.exchange() for capture in found]
    with Replay(paths) as replay:
        originals = [replay._original(capture) for capture in found]
    return [
        capture.exchange() if original is capture else revisited(capture.exchange(), original.exchange())
        for capture, original in zip(found, originals, strict=True)
        if original
    ]


def export_warc(folder, locations, path):
    with path.open("wb") as file:
        copy_records([(folder, it) for it in locations], file, path.name)


def export_wacz(folder, pages, path, resources=()):
    with path.open("wb") as file:
        pages = [((folder, at), url, title, time.isoformat()) for at, url, title, time in pages]
        write_wacz(pages, file, [(folder, it) for it in resources], {"title": "Test"})
