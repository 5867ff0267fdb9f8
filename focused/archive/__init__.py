"""Writing, reading, replaying and exporting web archives."""

from focused.archive._captures import Location, Place, read_at
from focused.archive._exchange import MAX_CODINGS, Exchange, timestamp
from focused.archive._export import copy_records, write_wacz
from focused.archive._memento import Memento, WebArchive, midday, original_headers
from focused.archive._replay import Replay, is_archive, named_as_archive
from focused.archive._secrets import (
    QuerySecrets,
    is_public_header,
    is_secret_name,
    request_holds_secret,
    without_query_secrets,
)
from focused.archive._writer import ArchiveWriter, recover

__all__ = [
    "MAX_CODINGS",
    "ArchiveWriter",
    "Exchange",
    "Location",
    "Memento",
    "Place",
    "QuerySecrets",
    "Replay",
    "WebArchive",
    "copy_records",
    "is_archive",
    "is_public_header",
    "is_secret_name",
    "midday",
    "named_as_archive",
    "original_headers",
    "read_at",
    "recover",
    "request_holds_secret",
    "timestamp",
    "without_query_secrets",
    "write_wacz",
]
