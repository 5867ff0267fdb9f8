"""Pages as users get them."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from focused.collection.rights import rights_of
from focused.documents import DETAILS, Document
from focused.store import Address, Content, Page, Store, address_id

T = TypeVar("T")
Record = dict[str, Any]

BATCH = 200
_REMEMBERED_PATHS = 20_000
# Valid inside a JSON string, but terminals obey them, programs split lines at them, or YAML refuses them.
_BETTER_ESCAPED = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]")


def to_json(value: object) -> str:
    """One line of JSON that is safe to print."""
    return _BETTER_ESCAPED.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False))


def batched(items: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def read_contents(store: Store, ids: Iterable[int]) -> Iterator[Content]:
    """One for each id, in their order."""
    for batch in batched(ids):
        contents = store.contents.get_many(batch)
        yield from (contents.get(id_) or Content(id_) for id_ in batch)


class Entry(NamedTuple):
    page: Page
    content: Content
    record: Record
    """As in pages.jsonl."""

    def exported(self, status: str = "new", cluster: int | None = None, label: str | None = None) -> "Entry":
        """With the fields that an export adds."""
        record = {"id": self.record["id"], "status": status} | self.record
        return self._replace(record=record | {"status": status, "cluster": cluster, "cluster_label": label})


class _Path(NamedTuple):
    """How the crawl came to `url`. One that leads back to no seed, as a spider's own request may, has no depth."""

    url: str | None = None
    seed: str | None = None
    referrer: str | None = None
    depth: int | None = None


class RecordReader:
    """It remembers the paths that it has followed, so make one for each pass over the pages."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._paths: dict[int, _Path] = {}

    def entries(self, pages: list[Page]) -> Iterator[Entry]:
        store, ids = self._store, [page.id for page in pages]
        replicas, addresses = store.pages.replicas_of_each(ids), self._with_ancestors(ids)
        # Only a page that a browser rendered lacks a digest.
        responses = store.resources.responses_of([page.id for page in pages if page.body_digest is None])
        for page, content, rights in zip(pages, read_contents(store, ids), rights_of(store, pages), strict=True):
            path = self._path(page.id, addresses)
            file, offset = responses.get(page.id) or (page.archive_file, page.archive_offset)
            if file and (folder := store.archive_folder(file)) and folder != store.folder / "archive":
                file = str(folder / file)  # Another worker wrote it.
            record = {
                "id": page.public_id,
                "url": page.url,
                "title": page.title,
                "text": content.clean_text,
                "topic": page.topic,
                "score": round(page.score, 4),
                "language": page.language,
                "fetched_at": page.fetched_at,
                "captured_at": page.captured_at,
                "capture_url": page.capture_url,
                "published": page.published,
                "author": page.author,
                "canonical": page.canonical,
                "kind": page.kind,
                **Document(page.url).details(),
                **content.details,
                "replicas": [replica.url for replica in replicas.get(page.id, ())],
                "seed": path.seed,
                "referrer": path.referrer,
                "depth": path.depth,
                "warc_file": file,
                "warc_offset": offset,
                "reviewed": page.answer is not None,
                "reviewer_answer": page.reviewer_answer,
                **rights._asdict(),
            }
            # Before the details were standard fields, a user's pipeline may have added fields with their names.
            added = {name: it for name, it in content.added_fields.items() if name not in record or name in DETAILS}
            yield Entry(page, content, record | added)

    def _with_ancestors(self, ids: list[int]) -> dict[int, Address]:
        """These addresses and those that led to them, as far back as their paths are not known yet."""
        if len(self._paths) > _REMEMBERED_PATHS:
            self._paths.clear()
        found: dict[int, Address] = {}
        while ids:
            level = self._store.addresses.get_many(ids)
            found |= level
            parents = {it.parent for it in level.values() if it.parent is not None and not it.seed}
            ids = [id_ for id_ in parents if id_ not in found and id_ not in self._paths]
        return found

    def _path(self, id_: int, addresses: Mapping[int, Address]) -> _Path:
        steps: dict[int, Address] = {}
        while id_ not in self._paths and id_ not in steps and (address := addresses.get(id_)):
            steps[id_] = address
            if not address.seed and address.parent is not None:
                id_ = address.parent
        path = self._paths.get(id_, _Path())
        for step in reversed(steps.values()):
            linked = _Path(step.url, path.seed, path.url, None if path.depth is None else path.depth + 1)
            path = self._paths[step.id] = _Path(step.url, self._as_given(step), None, 0) if step.seed else linked
        return path

    def _as_given(self, seed: Address) -> str:
        """The address that the user gave, if it redirected to this one."""
        url = seed.url
        for _ in range(seed.redirects):
            url = self._redirecting_seeds.get(address_id(url), url)
        return url

    @cached_property
    def _redirecting_seeds(self) -> dict[int, str]:
        return {address_id(seed.redirects_to): seed.url for seed in self._store.addresses.seeds() if seed.redirects_to}
