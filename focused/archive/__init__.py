"""Writing, reading, replaying and exporting web archives."""

from focused.archive._codings import MAX_CODINGS
from focused.archive._exchange import Exchange, Location, timestamp
from focused.archive._export import copy_records, write_wacz
from focused.archive._files import is_archive, named_as_archive
from focused.archive._memento import Memento, WebArchive, midday, original_headers
from focused.archive._reading import read_at
from focused.archive._replay import Replay
from focused.archive._secrets import is_public_header, is_secret_name, request_holds_secret
from focused.archive._writer import ArchiveWriter, cut_to

__all__ = [
    "MAX_CODINGS",
    "ArchiveWriter",
    "Exchange",
    "Location",
    "Memento",
    "Replay",
    "WebArchive",
    "copy_records",
    "cut_to",
    "is_archive",
    "is_public_header",
    "is_secret_name",
    "midday",
    "named_as_archive",
    "original_headers",
    "read_at",
    "request_holds_secret",
    "timestamp",
    "write_wacz",
]
