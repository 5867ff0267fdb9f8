from datetime import UTC, datetime, timedelta

from focused.archive import ArchiveWriter, Exchange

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
