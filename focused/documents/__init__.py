"""Bytes to title, text and links. Private to the project."""

from focused.documents._model import Document, Link, Unreadable

__all__ = ["Document", "Link", "Unreadable"]
