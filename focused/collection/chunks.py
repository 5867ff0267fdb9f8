"""Pages cut into passages of a bounded length, for retrieval and for language models."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from focused.collection.entries import Entry
from focused.collection.markdown import page_markdown
from focused.collection.records import to_json
from focused.store import Store

DEFAULT_WORDS = 300

_FROM_THE_PAGE = ("status", "url", "title", "language", "published", "licence", "opt_outs")
# In Thai, Lao, Myanmar, Khmer, Japanese and Chinese, which have no spaces, each character counts as a word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}][。，、！？]*|[^\s{_UNSPACED}]+")
# From the best place to cut to the worst: between lines, sentences and words.
_PIECES = (
    re.compile(r"[^\n]+\n*|\n+"),
    re.compile(r".+?(?:[.!?]\s+|[。！？]\s*|\Z)", re.S),
    re.compile(rf"\s*(?:{_WORD.pattern})\s*"),
)


class Chunk(NamedTuple):
    headings: tuple[str, ...]
    text: str


def chunk_records(store: Store, entry: Entry, words: int) -> Iterator[dict[str, object]]:
    """An id is made from the chunk's own words, so it stays the same when other parts of the page change."""
    record, page_id = entry.record(store), entry.page.public_id
    about = {"page_id": page_id} | {name: record[name] for name in _FROM_THE_PAGE if name in record}
    seen: Counter[Chunk] = Counter()
    for position, chunk in enumerate(cut(page_markdown(store, entry), words)):
        seen[chunk] += 1
        digest = blake2b(to_json([*chunk, seen[chunk]]).encode(errors="replace"), digest_size=6).hexdigest()
        yield {"id": f"{page_id}-{digest}", **about, "position": position, **chunk._asdict()}


def cut(markdown: str, words: int) -> Iterator[Chunk]:
    """A heading starts a chunk, which then takes whole blocks while they fit."""
    for headings, blocks in _sections(markdown):
        parts = (part for kind, text in blocks for part in _fitted(kind, text, words))
        yield from (Chunk(headings, "\n\n".join(group)) for group in _packed(parts, words))


def _sections(markdown: str) -> Iterator[tuple[tuple[str, ...], list[tuple[str, str]]]]:
    """The path of headings to each section, and the kind and source of its blocks."""
    markdown = re.sub(r"\r\n?", "\n", markdown)
    lines, tokens = markdown.split("\n"), MarkdownIt("commonmark").enable("table").disable("reference").parse(markdown)
    path: dict[int, str] = {}
    blocks: list[tuple[str, str]] = []
    for index, token in enumerate(tokens):
        if token.level or token.map is None:
            continue
        if token.type == "heading_open":
            yield tuple(filter(None, path.values())), blocks
            level, blocks = int(token.tag[1]), []
            path = {above: text for above, text in path.items() if above < level} | {level: _plain(tokens[index + 1])}
        elif token.type.endswith(("list_open", "blockquote_open")):
            blocks += _inner_blocks(lines, tokens, index)
        elif token.type != "hr":
            blocks.append((token.type, _source(lines, token)))
    yield tuple(filter(None, path.values())), blocks


def _inner_blocks(lines: list[str], tokens: list[Token], start: int) -> Iterator[tuple[str, str]]:
    """A list or a quotation, as its code blocks and tables, which should stay whole, and the text between them."""
    at, end = tokens[start].map or (0, 0)
    index = start + 1
    while (token := tokens[index]).level:
        if token.type in ("fence", "table_open") and token.map:
            yield "text", "\n".join(lines[at : token.map[0]]).strip("\n")
            yield token.type, _source(lines, token)
            at = token.map[1]
        index += 1
    yield "text", "\n".join(lines[at:end]).strip("\n")


def _source(lines: list[str], token: Token) -> str:
    return "\n".join(lines[slice(*token.map or ())]).strip("\n")


def _plain(inline: Token) -> str:
    return "".join(child.content for child in inline.children or () if child.type in ("text", "code_inline")).strip()


def _count(text: str) -> int:
    return len(_WORD.findall(text))


def _fitted(kind: str, text: str, words: int) -> list[str]:
    """A block that is too long is cut. Each part of a table keeps the header, and each part of code its fences."""
    if _count(text) <= words:
        return [text] if text.strip() else []
    lines = text.split("\n")
    is_fenced = kind == "fence" and len(lines) > 2 and re.fullmatch(r"[ >]*[`~]+ *", lines[-1])
    head, tail = (lines[:2], []) if kind == "table_open" else (lines[:1], lines[-1:]) if is_fenced else ([], [])
    body = "\n".join(lines[len(head) : len(lines) - len(tail)])
    if is_fenced and 0 < _count(body) <= words:
        return [body]
    room = words - _count("\n".join(head + tail))
    if 2 * room < words:
        head, tail, body, room = [], [], text, words
    return ["\n".join([*head, part.strip("\n").rstrip(), *tail]) for part in _split(body, room) if part.strip()]


def _split(text: str, words: int, level: int = 0) -> Iterator[str]:
    if _count(text) <= words:
        yield text
        return
    pieces = (part for piece in _PIECES[level].findall(text) for part in _split(piece, words, level + 1))
    yield from map("".join, _packed(pieces, words))


def _packed(parts: Iterable[str], words: int) -> Iterator[list[str]]:
    group: list[str] = []
    total = 0
    for part in parts:
        count = _count(part)
        if group and total + count > words:
            yield group
            group, total = [], 0
        group.append(part)
        total += count
    if group:
        yield group
