"""The stored format, and the way from each version to the next."""

from collections.abc import Callable
from functools import partial

from focused.clustering import replica_keys
from focused.errors import InputError
from focused.store._database import Database
from focused.store._pages import Repeats
from focused.store._rows import Content, Fate, part_of

_VERSION_1 = """
CREATE TABLE facts (name TEXT PRIMARY KEY, value {bytes} NOT NULL);
CREATE TABLE counters (name TEXT PRIMARY KEY, value BIGINT NOT NULL) {clustered};

CREATE TABLE addresses (
    id {id} PRIMARY KEY, url TEXT NOT NULL, host TEXT NOT NULL, kind TEXT NOT NULL, state INTEGER NOT NULL,
    priority DOUBLE PRECISION NOT NULL, seq BIGINT NOT NULL, depth INTEGER NOT NULL, misses INTEGER NOT NULL,
    chain INTEGER NOT NULL, parent BIGINT, seed BOOLEAN NOT NULL, evidence {bytes}, attempts INTEGER NOT NULL,
    redirects INTEGER NOT NULL, note TEXT, target TEXT, request {bytes}, revisit BOOLEAN NOT NULL
);
CREATE INDEX addresses_waiting ON addresses (host, priority DESC, seq, kind) WHERE state = 0;
CREATE INDEX addresses_held ON addresses (host) WHERE state = 3;
CREATE INDEX addresses_postponed ON addresses (host) WHERE state = 5;
CREATE INDEX addresses_parked ON addresses (state) WHERE state = 6;
CREATE INDEX addresses_noted ON addresses (state, kind, note, host) WHERE note IS NOT NULL;
CREATE INDEX addresses_revisited ON addresses (revisit) WHERE revisit;
CREATE INDEX addresses_seeds ON addresses (seq) WHERE seed;

CREATE TABLE hosts (
    name TEXT PRIMARY KEY, best DOUBLE PRECISION, ready_at DOUBLE PRECISION NOT NULL DEFAULT 0,
    rest INTEGER NOT NULL DEFAULT 0, busy INTEGER NOT NULL DEFAULT 0, leased_at DOUBLE PRECISION NOT NULL DEFAULT 0,
    latency DOUBLE PRECISION NOT NULL DEFAULT 0, crawl_delay DOUBLE PRECISION NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0, denials INTEGER NOT NULL DEFAULT 0, error TEXT,
    seed BOOLEAN NOT NULL DEFAULT FALSE,
    pages BIGINT NOT NULL DEFAULT 0, kept BIGINT NOT NULL DEFAULT 0, indexes INTEGER NOT NULL DEFAULT 0
) {clustered};
CREATE INDEX hosts_best ON hosts (best DESC, name) WHERE rest = 0 AND best IS NOT NULL;
CREATE INDEX hosts_ready ON hosts (ready_at);
CREATE INDEX hosts_resting ON hosts (rest, ready_at) WHERE rest > 0;

CREATE TABLE robots (origin TEXT PRIMARY KEY, expires DOUBLE PRECISION NOT NULL, rules TEXT NOT NULL);

CREATE TABLE workers (name TEXT PRIMARY KEY, expires DOUBLE PRECISION NOT NULL);
CREATE TABLE leases (token {id} PRIMARY KEY, address BIGINT NOT NULL, worker TEXT NOT NULL, counts BOOLEAN NOT NULL);

CREATE TABLE pages (
    id {id} PRIMARY KEY, seq BIGINT NOT NULL, url TEXT NOT NULL, host TEXT NOT NULL, fate TEXT NOT NULL,
    fetched_at TEXT NOT NULL, kind TEXT NOT NULL, title TEXT NOT NULL, language TEXT NOT NULL, published TEXT,
    author TEXT, canonical TEXT, topic TEXT, score DOUBLE PRECISION NOT NULL, reason TEXT, seed BOOLEAN NOT NULL,
    answer BOOLEAN, replica_of BIGINT, empty_shell BOOLEAN NOT NULL, archive_file TEXT, archive_offset BIGINT,
    etag TEXT, last_modified TEXT, body_digest TEXT, version INTEGER NOT NULL, revised DOUBLE PRECISION,
    first_kept DOUBLE PRECISION, visited DOUBLE PRECISION NOT NULL, revisit_after DOUBLE PRECISION NOT NULL
);
CREATE INDEX pages_order ON pages (seq);
CREATE INDEX pages_replicas ON pages (replica_of) WHERE replica_of IS NOT NULL;
CREATE TABLE contents (
    id BIGINT PRIMARY KEY, packed_text {bytes} NOT NULL, packed_clean_text {bytes}, sample {bytes},
    packed_links {bytes} NOT NULL
);

CREATE TABLE resources (
    owner BIGINT NOT NULL, address BIGINT NOT NULL, archive_file TEXT, archive_offset BIGINT,
    PRIMARY KEY (owner, address)
) {clustered};

CREATE TABLE replica_keys (band BIGINT NOT NULL, page BIGINT NOT NULL, PRIMARY KEY (band, page)) {clustered};
CREATE TABLE mirrors (
    host TEXT NOT NULL, prefix TEXT NOT NULL, twin TEXT NOT NULL, seen INTEGER NOT NULL,
    PRIMARY KEY (host, prefix, twin)
) {clustered};
CREATE TABLE shapes (id {id} PRIMARY KEY, wasted INTEGER NOT NULL);

CREATE TABLE lessons (seq {id} PRIMARY KEY, worker TEXT NOT NULL, page BIGINT, lesson {bytes});
CREATE TABLE archives (name TEXT PRIMARY KEY, folder TEXT NOT NULL, length BIGINT NOT NULL)
"""

_VERSION_2 = """
ALTER TABLE addresses ADD COLUMN spider_priority BIGINT NOT NULL DEFAULT 0;
ALTER TABLE hosts ADD COLUMN domain TEXT;
CREATE TABLE domains (
    name TEXT PRIMARY KEY, ready_at DOUBLE PRECISION NOT NULL, hosts BIGINT NOT NULL, requests BIGINT NOT NULL,
    pages BIGINT NOT NULL, seed BOOLEAN NOT NULL
) {clustered};
CREATE INDEX domains_ready ON domains (ready_at);
CREATE INDEX domains_seeds ON domains (seed) WHERE seed;
CREATE TABLE replies (
    id {id} PRIMARY KEY, signature BIGINT NOT NULL, host TEXT NOT NULL, family BIGINT NOT NULL,
    host_pages BIGINT NOT NULL, length INTEGER NOT NULL, wall TEXT, doubtful BOOLEAN NOT NULL,
    confirmed BOOLEAN NOT NULL, charged INTEGER NOT NULL
);
CREATE INDEX replies_alike ON replies (signature, confirmed DESC, (wall IS NULL));
CREATE INDEX replies_of_family ON replies (family, host_pages) WHERE length > 0 AND wall IS NULL;
CREATE INDEX replies_unsettled ON replies (wall) WHERE doubtful OR wall IS NOT NULL;
ALTER TABLE pages ADD COLUMN revisable BOOLEAN NOT NULL DEFAULT TRUE;
ALTER TABLE pages ADD COLUMN edited BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE pages ADD COLUMN has_item BOOLEAN NOT NULL DEFAULT TRUE;
UPDATE pages SET has_item = FALSE
WHERE EXISTS (SELECT 1 FROM facts WHERE name = 'spider' AND value <> CAST('null' AS {bytes}));
ALTER TABLE pages ADD COLUMN markup_rights TEXT;
ALTER TABLE pages ADD COLUMN header_rights TEXT;
ALTER TABLE pages ADD COLUMN former_fate TEXT;
CREATE TABLE tdm_files (origin TEXT PRIMARY KEY, expires DOUBLE PRECISION NOT NULL, rules TEXT NOT NULL);
CREATE TABLE languages (
    place BIGINT NOT NULL, language TEXT NOT NULL, pages BIGINT NOT NULL, PRIMARY KEY (place, language)
) {clustered};
ALTER TABLE addresses ADD COLUMN lookup TEXT;
ALTER TABLE hosts ADD COLUMN answers BIGINT NOT NULL DEFAULT 0;
ALTER TABLE hosts ADD COLUMN gone_at DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE pages ADD COLUMN captured_at TEXT;
ALTER TABLE pages ADD COLUMN capture_url TEXT;
ALTER TABLE contents ADD COLUMN outline TEXT NOT NULL DEFAULT '';
ALTER TABLE contents ADD COLUMN fields {bytes};
ALTER TABLE hosts ADD COLUMN part INTEGER NOT NULL DEFAULT 0;
ALTER TABLE shapes ADD COLUMN host TEXT;
CREATE INDEX shapes_spent ON shapes (host) WHERE wasted >= 8;
DROP TABLE workers;
CREATE TABLE workers (
    name TEXT PRIMARY KEY, place TEXT NOT NULL, seen DOUBLE PRECISION NOT NULL, expires DOUBLE PRECISION NOT NULL,
    quota BIGINT NOT NULL, bar DOUBLE PRECISION NOT NULL, pages BIGINT NOT NULL, rate DOUBLE PRECISION NOT NULL,
    first_part INTEGER NOT NULL, end_part INTEGER NOT NULL, tally TEXT NOT NULL
)
"""

_VERSION_2_IF_SHARED = """
CREATE TABLE gate ();
CREATE TABLE inbox (
    part INTEGER NOT NULL, id BIGINT NOT NULL, url TEXT NOT NULL, host TEXT NOT NULL, kind TEXT NOT NULL,
    depth INTEGER NOT NULL, misses INTEGER NOT NULL, chain INTEGER NOT NULL, parent BIGINT, seed BOOLEAN NOT NULL,
    evidence BYTEA, redirects INTEGER NOT NULL, request BYTEA, spider_priority BIGINT NOT NULL
);
CREATE INDEX inbox_parts ON inbox (part);
CREATE SEQUENCE page_numbers;
SELECT setval('page_numbers', max(seq)) FROM pages;
CREATE SEQUENCE lesson_numbers;
SELECT setval('lesson_numbers', max(seq)) FROM lessons;
ALTER TABLE lessons ALTER COLUMN seq SET DEFAULT nextval('lesson_numbers')
"""

_VERSION_3 = """
ALTER TABLE pages ADD COLUMN reviewer_answer TEXT;
ALTER TABLE pages ADD COLUMN waits BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE hosts ADD COLUMN search TEXT;
ALTER TABLE contents ADD COLUMN packed_items {bytes};
DROP TABLE replica_keys;
CREATE TABLE replica_keys (band {id} PRIMARY KEY, page BIGINT NOT NULL);
ALTER TABLE replies RENAME TO old_replies;
CREATE TABLE replies (
    id {id} CONSTRAINT replies_key PRIMARY KEY, signature BIGINT NOT NULL, host TEXT NOT NULL, length INTEGER NOT NULL,
    wall TEXT, doubt INTEGER NOT NULL
);
INSERT INTO replies SELECT id, signature, host, length, wall,
    CASE WHEN wall IS NOT NULL THEN 2 WHEN doubtful THEN 1 ELSE 0 END FROM old_replies;
DROP TABLE old_replies;
CREATE INDEX replies_alike ON replies (signature);
CREATE INDEX replies_of_host ON replies (host);
CREATE INDEX replies_in_doubt ON replies (doubt, host) WHERE doubt > 0;
DROP TABLE mirrors;
DROP TABLE shapes;
ALTER TABLE addresses ADD COLUMN probe BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE addresses SET state = 0, note = NULL WHERE state = 4 AND note IS NOT NULL
    AND (substr(note, 1, 6) = 'trap: ' OR note = 'mirror of another page');
ALTER TABLE contents ADD COLUMN packed_details {bytes};
ALTER TABLE contents ADD COLUMN refinements {bytes}
"""

# Pages and lessons get their numbers within the commit, so that a worker which freezes can't be holding the lock.
_NUMBERING_FUNCTION = """
CREATE FUNCTION number_{table}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    PERFORM pg_advisory_xact_lock(hashtext(TG_TABLE_SCHEMA));
    UPDATE {table} SET seq = nextval('{sequence}') WHERE {key} = NEW.{key};
    RETURN NULL;
END $$
"""
_NUMBERING_TRIGGER = """
CREATE CONSTRAINT TRIGGER numbering AFTER INSERT OR UPDATE ON {table} DEFERRABLE INITIALLY DEFERRED
FOR EACH ROW WHEN (NEW.seq < 0) EXECUTE FUNCTION number_{table}()
"""


def _run(script: str, database: Database) -> None:
    for statement in script.format(**database.types).split(";"):
        database.execute(statement.strip())


def _to_version_2(database: Database) -> None:
    _run(_VERSION_2, database)
    if database.shared:
        _run(_VERSION_2_IF_SHARED, database)
        last = ""
        while names := database.execute("SELECT name FROM hosts WHERE name > ? ORDER BY name LIMIT 10000", last):
            database.execute_many("UPDATE hosts SET part = ? WHERE name = ?", [(part_of(it), it) for (it,) in names])
            last = names[-1][0]


def _to_version_3(database: Database) -> None:
    _run(_VERSION_3, database)
    if database.shared:
        database.execute("CREATE SEQUENCE draft_numbers INCREMENT -1")
        database.execute("ALTER TABLE lessons ALTER COLUMN seq SET DEFAULT nextval('draft_numbers')")
        for table, key, sequence in (("pages", "id", "page_numbers"), ("lessons", "seq", "lesson_numbers")):
            database.execute(_NUMBERING_FUNCTION.format(table=table, key=key, sequence=sequence))
            database.execute(_NUMBERING_TRIGGER.format(table=table))
    # Replica keys were of a text's opening, and are of all of it now.
    query = "SELECT seq, id, packed_text FROM pages JOIN contents USING (id) WHERE fate IN ?? AND seq > ? ORDER BY seq"
    last = -1
    while rows := database.execute(f"{query} LIMIT 500", list(Fate.JUDGED), last):
        for _, id_, packed in rows:
            Repeats(database).index_page(id_, replica_keys(Content(id_, packed).text))
        last = rows[-1][0]


MIGRATIONS: list[Callable[[Database], None]] = [partial(_run, _VERSION_1), _to_version_2, _to_version_3]
"""The step at index n takes a store from version n to n + 1. A released step never changes: add one."""


def _version(database: Database) -> int:
    return int(database.value("SELECT value FROM facts WHERE name = 'format'")) if database.has_table("facts") else 0


def migrate(database: Database) -> None:
    """Create the tables or bring them up to date, all or nothing."""

    def upgrade() -> None:
        # Read again under the lock: another worker may have been first.
        steps = MIGRATIONS[_version(database) :]
        is_in_use = 0 < len(steps) < len(MIGRATIONS) and database.has_other_users
        if is_in_use and database.value("SELECT 1 FROM workers WHERE expires > ?", database.now()):
            raise InputError(
                f"Workers of an older release are running on {database.description}, and can't share it with this one. "
                "Stop them, or use their release."
            )
        for step in steps:
            step(database)
        database.execute("DELETE FROM facts WHERE name = 'format'")
        database.execute("INSERT INTO facts VALUES ('format', ?)", str(len(MIGRATIONS)).encode())

    if (version := _version(database)) > len(MIGRATIONS):
        raise InputError(
            f"{database.description} has format {version}, and this release reads up to {len(MIGRATIONS)}. "
            "Upgrade focused."
        )
    if version < len(MIGRATIONS):
        database.upgrade(upgrade)
