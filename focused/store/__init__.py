"""The frontier and the verdicts, in SQLite or PostgreSQL. Private to the project."""

from focused.store._browsing import PageRow
from focused.store._database import Asked, Table
from focused.store._open import OUTPUTS, is_crawl, open_crawl, open_for_worker, refuse_to_start_over, stored_documents
from focused.store._rows import (
    EVERY_PART,
    Address,
    Content,
    Counters,
    Domain,
    Doubt,
    Fate,
    Host,
    Kind,
    Note,
    Page,
    Reply,
    Rest,
    Robots,
    State,
    Worker,
    address_id,
    part_of,
    public_id,
    robots_id,
    stable_id,
)
from focused.store._store import Store
from focused.store._workers import REVIEWER, News
