"""Cuts Markdown into passages of a bounded length, for retrieval and for language models."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from markdown_it import MarkdownIt

from focused.documents import origin_of

# In Thai, Lao, Myanmar, Khmer, Japanese and Chinese, which have no spaces, each character counts as a word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}][。，、！？]*|[^\s{_UNSPACED}]+")
_CODE_SPAN = r"\\.|(?<!`)(`++)(.{1,5000}?)(?<!`)\1(?!`)"
"""It also takes an escaped character, which may be a backtick that opens nothing."""
# From the best place to cut to the worst. Half of a code span would be read as markup.
_LINES = r"[^\n]+\n*|\n+"
_CUTS_IN_CODE = (_LINES, rf"\s*(?:{_WORD.pattern})\s*")
_CUTS_IN_TEXT = (
    _LINES,
    rf"(?s)(?>{_CODE_SPAN}|.)+?(?:[.!?]\s+|[。！？]\s*|\Z)",
    rf"\s*(?:[{_UNSPACED}][。，、！？]*|(?:{_CODE_SPAN}|[^\s{_UNSPACED}])+)\s*",
)
_LONGEST_LABEL, _LONGEST_ENTRY = 3, 500
"""In a table of contents: words, and characters."""
_MARKDOWN = MarkdownIt("commonmark").enable("table").disable(["reference", "inline"])
_INLINE = MarkdownIt("commonmark")


class Chunk(NamedTuple):
    headings: tuple[str, ...]
    text: str


def cut(markdown: str, words: int, url: str = "") -> Iterator[Chunk]:
    """A heading starts a chunk, which then takes whole blocks while they fit. `url` is the page's address."""
    sections = _sections(re.sub(r"\r\n?", "\n", markdown))
    names = {_letters(heading) for headings, _ in sections for heading in headings.values()} - {""}
    inner_link = rf"[\W\d_]*\[(\\.|[^\]\\])*\]\(<?(#|{re.escape(origin_of(url)) + '/' if url else '#'})\S*\)[\W\d_]*"
    for headings, blocks in sections:
        parts = (part for kind, text in blocks for part in _fitted(kind, text.strip("\n"), words))
        for text in map("\n\n".join, _packed(parts, words)):
            if not _is_contents(text, names, inner_link):
                yield Chunk(tuple(filter(None, headings.values())), text)


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text)).casefold()


def _is_contents(markdown: str, headings: set[str], inner_link: str) -> bool:
    """Whether its lines only name the page's headings or link to its own site, but for a label such as "Contents"."""

    def is_entry(line: str) -> bool:
        return len(line) < _LONGEST_ENTRY and (_letters(line) in headings or bool(re.fullmatch(inner_link, line)))

    lines = [line for line in markdown.split("\n") if any(map(str.isalpha, line))]
    if lines and not is_entry(lines[0]) and _count(lines[0]) <= _LONGEST_LABEL:
        del lines[0]
    return len(lines) >= 2 and "```" not in markdown and all(map(is_entry, lines))


def _sections(markdown: str) -> list[tuple[dict[int, str], list[tuple[str, str]]]]:
    """Each section's headings by level, and the kind and source of its blocks.

    Code and tables are blocks even within a list or a quotation, so that they stay whole, and code stays code.
    """
    lines, tokens = markdown.split("\n"), _MARKDOWN.parse(markdown)
    headings: dict[int, str] = {}
    blocks: list[tuple[str, str]] = []
    sections, done = [(headings, blocks)], 0
    for index, token in enumerate(tokens):
        if not token.map or (token.level and token.type not in ("fence", "table_open")):
            continue
        start, end = token.map
        blocks.append(("text", "\n".join(lines[done:start])))
        done = end if token.type in ("heading_open", "fence", "table_open", "hr") else start
        if token.type == "heading_open":
            level, [inline] = int(token.tag[1]), _INLINE.parseInline(tokens[index + 1].content)
            text = "".join(it.content for it in inline.children or () if it.type in ("text", "code_inline")).strip()
            headings = {above: it for above, it in headings.items() if above < level} | {level: text}
            blocks = []
            sections.append((headings, blocks))
        elif token.type == "fence":
            code = token.content.removesuffix("\n")
            blocks.append(("fence", f"{token.markup}{token.info}\n{code}\n{token.markup}"))
        elif token.type == "table_open":
            blocks.append(("table", "\n".join(lines[start:end])))
    blocks.append(("text", "\n".join(lines[done:])))
    return sections


def _count(text: str) -> int:
    return len(text.split() if text.isascii() else _WORD.findall(text))


def _fitted(kind: str, text: str, words: int) -> list[str]:
    """A block that is too long is cut. Each part of a table keeps the header, and each part of code its fences."""
    if _count(text) <= words:
        return [text] if text.strip() else []
    lines = text.split("\n")
    head, tail = (lines[:1], lines[-1:]) if kind == "fence" else ([], [])
    if kind == "table" and 2 * _count("\n".join(lines[:2])) <= words:
        head = lines[:2]
    body = "\n".join(lines[len(head) : len(lines) - len(tail)])
    room = max(1, words - _count("\n".join(head + tail)))
    if kind != "fence":
        body = re.sub(_CODE_SPAN, partial(_shortened, room), body)
    parts = _split(body, room, _CUTS_IN_CODE if kind == "fence" else _CUTS_IN_TEXT)
    return ["\n".join([*head, part.strip("\n").rstrip(), *tail]) for part in parts if part.strip()]


def _shortened(words: int, span: re.Match[str]) -> str:
    """A code span that no chunk has room for becomes several."""
    if not span[1] or _count(span[0]) <= words:
        return span[0]
    space = " " if "`" in span[2] else ""
    parts = _split(span[2], max(1, words - 2), _CUTS_IN_CODE)
    return " ".join(f"{span[1]}{space}{part.strip()}{space}{span[1]}" for part in parts)


def _split(text: str, words: int, cuts: Sequence[str]) -> Iterator[str]:
    if _count(text) <= words or not cuts:
        yield text
        return
    pieces = (part for piece in re.finditer(cuts[0], text) for part in _split(piece[0], words, cuts[1:]))
    yield from map("".join, _packed(pieces, words))


def _packed(parts: Iterable[str], words: int) -> Iterator[list[str]]:
    group, total = list[str](), 0
    for part in parts:
        count = _count(part)
        if group and total + count > words:
            yield group
            group, total = [], 0
        group.append(part)
        total += count
    if group:
        yield group
