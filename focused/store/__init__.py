"""The frontier and the verdicts, in SQLite or PostgreSQL. Private to the project."""

from focused.store._browsing import PageRow
from focused.store._counters import Counters
from focused.store._database import Asked
from focused.store._domains import Domain
from focused.store._lessons import News
from focused.store._open import OUTPUTS, is_crawl, open_crawl, open_for_worker, refuse_to_start_over, stored_documents
from focused.store._replies import Doubt, Reply
from focused.store._rows import (
    EVERY_PART,
    Address,
    Content,
    Fate,
    Host,
    Kind,
    Note,
    Page,
    Rest,
    Robots,
    State,
    address_id,
    part_of,
    public_id,
    stable_id,
)
from focused.store._store import Store
from focused.store._table import Table
from focused.store._workers import Worker

__all__ = [
    "EVERY_PART",
    "OUTPUTS",
    "Address",
    "Asked",
    "Content",
    "Counters",
    "Domain",
    "Doubt",
    "Fate",
    "Host",
    "Kind",
    "News",
    "Note",
    "Page",
    "PageRow",
    "Reply",
    "Rest",
    "Robots",
    "State",
    "Store",
    "Table",
    "Worker",
    "address_id",
    "is_crawl",
    "open_crawl",
    "open_for_worker",
    "part_of",
    "public_id",
    "refuse_to_start_over",
    "stable_id",
    "stored_documents",
]
