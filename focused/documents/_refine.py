"""The slow, careful reading of the pages that are kept."""

import logging
import re
from dataclasses import replace

from focused.documents._model import Document
from focused.documents._parse import html_page, parse
from focused.documents._strings import clean

logger = logging.getLogger(__name__)


def refine(document: Document, body: bytes, content_type: str | None = None) -> Document:
    return replace(document)


def to_markdown(url: str, body: bytes, content_type: str | None = None) -> str:
    return parse(url, body, content_type).text
