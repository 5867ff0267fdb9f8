"""From bytes to a document."""

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLTree

from focused.documents._addresses import Resolver
from focused.documents._model import Document, Link


def parse(url: str, body: bytes, content_type: str | None = None) -> Document:
    tree = HTMLTree.parse(body.decode("utf-8", "replace"))
    resolve = Resolver(url)
    anchors = tree.document.query_selector_all("a[href]")
    links = [Link(target, a.text) for a in anchors if (target := resolve(a["href"]))]
    return Document(url, title=tree.title or "", text=extract_plain_text(tree, list_bullets=False), links=links)
