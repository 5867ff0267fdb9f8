"""Crawls written straight into a store, so that a test can hold any text."""

from datetime import UTC, datetime

from focused.archive import ArchiveWriter, Exchange
from focused.documents import Document, host_of
from focused.relevance import Judge
from focused.store import Address, Content, Fate, Page, State, address_id, open_for_worker
from focused.topics import Topic, topic_to_dict

HOSTILE = [
    "</script><script>window.broken = 1</script>",
    '<img src=x onerror="window.broken = 1"><!--<script>',
    '=HYPERLINK("http://x.test")',
    " @SUM(1)",
    "'=1+1",
    '\'Tis, "quoted"; and\r\nbroken\rtwice',
    "\x1b]0;title\x07\x1b[2J\x9b31m \u202ereversed \u2028 \x85",
    "]]> &amp; \ufffe \x0c $data ${style}",
    "../../outside",
    "[link](javascript:alert(1)) ![image](http://x.test/i.png)\n---\n[a]: javascript:x\n\n[a]",
    "NA",
]


class Builder:
    def __init__(self, folder, address=None, name=None):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.store = folder, open_for_worker(folder, address, name)
        topics = [Topic(name="music", keywords=("violin",)), Topic(name="farming", keywords=("barley",))]
        self.store.set_fact("topics", [topic_to_dict(topic) for topic in topics])
        self.judge, self._archive = Judge(topics), ArchiveWriter(folder / "archive", folder.name)

    def address(self, url, **fields):
        fields = {"state": State.DONE, "seq": self._next()} | fields
        self.store.addresses.save(Address(address_id(url), url, host_of(url), **fields))
        if fields["state"] == State.WAITING:
            self.store.hosts.refresh([host_of(url)])

    def page(self, url, title="", text="violin", fate=Fate.KEPT, html=None, links=(), seed=False, **fields):
        """Adds a page, or a new version of one."""
        self.address(url, seed=seed)
        old = self.store.pages.get(address_id(url))
        fields = {"topic": "music", "score": 0.9, "language": "en"} | fields
        seq = old.seq if old else self._next()
        page = Page(address_id(url), seq, url, host_of(url), fate, "2025-01-02T03:04:05Z", title=title, **fields)
        if old:
            page.revised, page.first_kept = old.revised, old.first_kept
        if Fate.KEPT in (fate, old and old.fate):
            page.revise(self.store.now())
        if html:
            time, headers = datetime.fromisoformat(page.fetched_at).astimezone(UTC), [("Content-Type", "text/html")]
            page.archive_file, page.archive_offset = self._archive.write(
                Exchange(url, 200, headers, html.encode(), time)
            )
            self.store.set_archive_lengths(self._archive.flush())
        sample = self.judge.analyse(Document(url, "html", title, text, page.language))
        content = Content(page.id, sample=sample.to_bytes())
        content.text, content.links = text, tuple(map(address_id, links))
        self.store.atomically(lambda: (self.store.pages.save(page), self.store.contents.save(content)))
        return page

    def clusters(self, labelled):
        clusters = [
            {"id": id_, "label": label, "topic": "music", "language": "en", "centre": urls[0], "pages": urls}
            | {"size": len(urls)}
            for id_, (label, urls) in enumerate(labelled.items(), 1)
        ]
        self.store.set_fact("clusters", {"clusters": clusters})

    def _next(self):
        seq = self.store.counters().pages + 1
        self.store.add_to_counters({"pages": 1})
        return seq

    def close(self):
        self._archive.close()
        self.store.close()
