"""The CPU time of reading a page: `python benchmarks/main_text.py [CORPORA]`. fit_reading.py measures its quality."""

import lzma
import sys
import time
from contextlib import suppress
from itertools import islice
from pathlib import Path

from warcio.archiveiterator import ArchiveIterator

from focused.documents import Unreadable, parse, refine

STEP = 10


def pages(corpus):
    path = next(corpus.glob("site.warc.?z"))
    with lzma.open(path) if path.suffix == ".xz" else path.open("rb") as stream:
        for record in islice(ArchiveIterator(stream), 0, None, STEP):
            if record.rec_type == "response" and "html" in (record.http_headers["Content-Type"] or ""):
                yield record.rec_headers["WARC-Target-URI"], record.content_stream().read()


def milliseconds(sample):
    """For a page that is fetched, and for one that is also kept."""
    parsing = refining = 0.0
    for url, body in sample:
        with suppress(Unreadable):
            start = time.process_time()
            document = parse(url, body, "text/html")
            parsed = time.process_time()
            refine(document, body, "text/html")
            parsing, refining = parsing + parsed - start, refining + time.process_time() - parsed
    return 1000 * parsing / len(sample), 1000 * (parsing + refining) / len(sample)


if __name__ == "__main__":
    corpora = Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/corpora")
    print("| Corpus | Pages | CPU ms, fetched | CPU ms, kept |\n|---|---|---|---|")
    for name in ("schools", "blogs"):
        sample = list(pages(corpora / name))
        milliseconds(sample[::50])  # Imports are no part of a page's cost.
        print("| `{}` | {} | {:.2f} | {:.2f} |".format(name, len(sample), *milliseconds(sample)))
