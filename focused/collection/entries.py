"""The pages that an export holds, and how each stands to the last export."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from focused.collection.records import Background, page_record
from focused.collection.selection import Selection
from focused.errors import InputError
from focused.store import Content, Fate, Page, Store

Status = Literal["new", "changed", "gone"]


@dataclass(slots=True)
class Entry:
    status: Status
    page: Page
    content: Content
    cluster: tuple[int | None, str | None]
    background: Background

    def record(self, store: Store) -> dict[str, Any]:
        if self.status == "gone":
            return {"id": self.page.public_id, "status": self.status, "url": self.page.url}
        record = page_record(store, self.page, self.content, self.background)
        number, label = self.cluster
        own = {"status": self.status, "cluster": number, "cluster_label": label}
        return {"id": record["id"], "status": None} | record | own


def parse_moment(text: str) -> datetime:
    """The value of `--since`. Without a zone it is in UTC."""
    try:
        moment = datetime.fromisoformat(re.sub(r"\s*UTC$", "Z", text.strip().upper()))
    except ValueError:
        raise InputError(
            f"--since {text!r} is not a time. Give the value that the last export printed, or one like 2025-04-25 or "
            "2025-04-25T14:30:00Z."
        ) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def format_moment(moment: datetime) -> str:
    return f"{moment:%Y-%m-%dT%H:%M:%S.%fZ}"


def _moment(seconds: float | None) -> datetime:
    return datetime.fromtimestamp(seconds or 0, UTC)


def last_change(store: Store) -> datetime:
    """When the collection last changed.

    Writers hold a lock while they stamp their rows. So every change up to this time is committed, and any later
    commit has a later stamp. The export's own time would not do: a commit may follow it with an earlier stamp.
    """
    return _moment(store.pages.last_revised())


def read_entries(store: Store, selection: Selection, since: datetime | None, until: datetime) -> Iterator[Entry]:
    """Every selected page, or those that entered the selection, changed in it or left it after `since`.

    A page first kept after `until` is left to the next export. That export takes it for one that was never sent, and
    would not report it if it had gone again.
    """
    for batch in store.pages.batches([Fate.KEPT] if since is None else None):
        known = (page for page in batch if _moment(page.first_kept) <= until)
        statuses = [(page, status) for page in known if (status := _status(page, selection, since))]
        contents = store.contents.get_many(page.id for page, status in statuses if status != "gone")
        for page, status in statuses:
            content = contents.get(page.id) or Content(page.id)
            yield Entry(status, page, content, selection.cluster_of(page), selection.background)


def _status(page: Page, selection: Selection, since: datetime | None) -> Status | None:
    selected = page in selection
    if since is None or _moment(page.first_kept) > since:
        return "new" if selected else None
    # A new score or cluster leaves no time stamp, so with a filter on those any kept page may have crossed it.
    may_have_crossed = selection.goes_by_scores and page.fate == Fate.KEPT
    if _moment(page.revised) <= since and not may_have_crossed:
        return None
    return "changed" if selected else "gone"
