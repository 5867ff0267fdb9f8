"""A crawl's kept pages, for reading: records, search and exports."""

from focused._collection.files import atomic_file
from focused._collection.records import page_record

__all__ = ["atomic_file", "page_record"]
