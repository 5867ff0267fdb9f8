"""A crawl's kept pages, for reading: records, search and exports."""

from focused._collection.records import page_record

__all__ = ["page_record"]
