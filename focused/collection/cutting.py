"""Cuts Markdown into passages of a bounded length, for retrieval and for language models."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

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
_LONGEST_LABEL = 3
_MARKDOWN = MarkdownIt("commonmark").enable("table").disable("reference")


class Chunk(NamedTuple):
    headings: tuple[str, ...]
    text: str


def cut(markdown: str, words: int, url: str = "") -> Iterator[Chunk]:
    """A heading starts a chunk, which then takes whole blocks while they fit. `url` is the page's address."""
    sections = list(_sections(markdown))
    names = {_letters(heading) for headings, _ in sections for heading in headings} - {""}
    for headings, blocks in sections:
        parts = (part for kind, text in blocks for part in _fitted(kind, text, words))
        texts = map("\n\n".join, _packed(parts, words))
        yield from (Chunk(headings, text) for text in texts if not _is_contents(text, names, url))


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text)).casefold()


def _is_contents(markdown: str, headings: set[str], url: str) -> bool:
    """Whether its lines only name the page's headings or link to its own site, but for a label such as "Contents"."""
    tokens = _MARKDOWN.parse(markdown)
    if any(token.type in ("fence", "code_block") for token in tokens):
        return False
    lines = [token for token in tokens if token.type == "inline" and _letters(_plain(token))]
    others = [line for line in lines if _letters(_plain(line)) not in headings and not _is_inner_link(line, url)]
    has_only_a_label = others in ([], lines[:1]) and all(_count(_plain(line)) <= _LONGEST_LABEL for line in others)
    return has_only_a_label and len(lines) - len(others) >= 2


def _is_inner_link(line: Token, url: str) -> bool:
    parts = [it for it in line.children or () if it.type.startswith("link") or _letters(it.content)]
    marks = [it for it in parts if it.type.startswith("link")]
    href = str(marks[0].attrs["href"]) if marks else ""
    is_whole = len(marks) == 2 and (parts[0], parts[-1]) == tuple(marks)
    return is_whole and href.startswith(("#", f"{origin_of(url)}/" if url else "#"))


def _sections(markdown: str) -> Iterator[tuple[tuple[str, ...], list[tuple[str, str]]]]:
    """The path of headings to each section, and the kind and source of its blocks."""
    markdown = re.sub(r"\r\n?", "\n", markdown)
    lines, tokens = markdown.split("\n"), _MARKDOWN.parse(markdown)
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
            blocks.append(_block(lines, token))
    yield tuple(filter(None, path.values())), blocks


def _inner_blocks(lines: list[str], tokens: list[Token], start: int) -> Iterator[tuple[str, str]]:
    """A list or a quotation, as its code blocks and tables, which should stay whole, and the text between them."""
    at, end = tokens[start].map or (0, 0)
    index = start + 1
    while (token := tokens[index]).level:
        if token.type in ("fence", "table_open") and token.map:
            yield "text", "\n".join(lines[at : token.map[0]]).strip("\n")
            yield _block(lines, token)
            at = token.map[1]
        index += 1
    yield "text", "\n".join(lines[at:end]).strip("\n")


def _block(lines: list[str], token: Token) -> tuple[str, str]:
    """Code is taken out of its list or quotation, so that it is still code in a chunk of its own."""
    if token.type == "fence":
        return token.type, f"{token.markup}{token.info}\n{token.content.removesuffix(chr(10))}\n{token.markup}"
    return token.type, "\n".join(lines[slice(*token.map or ())]).strip("\n")


def _plain(inline: Token) -> str:
    return "".join(child.content for child in inline.children or () if child.type in ("text", "code_inline")).strip()


def _count(text: str) -> int:
    return len(_WORD.findall(text))


def _fitted(kind: str, text: str, words: int) -> list[str]:
    """A block that is too long is cut. Each part of a table keeps the header, and each part of code its fences."""
    if _count(text) <= words:
        return [text] if text.strip() else []
    lines = text.split("\n")
    head, tail = (lines[:1], lines[-1:]) if kind == "fence" else ([], [])
    if kind == "table_open" and 2 * _count("\n".join(lines[:2])) <= words:
        head = lines[:2]
    body, room = "\n".join(lines[len(head) : len(lines) - len(tail)]), max(1, words - _count("\n".join(head + tail)))
    if kind != "fence":
        body = re.sub(_CODE_SPAN, partial(_shortened, room), body)
    parts = _split(body, room, _CUTS_IN_CODE if kind == "fence" else _CUTS_IN_TEXT)
    return ["\n".join([*head, part.strip("\n").rstrip(), *tail]) for part in parts if part.strip()]


def _shortened(words: int, span: re.Match[str]) -> str:
    """A code span that no chunk has room for becomes several."""
    if not span[1] or _count(span[0]) <= words:
        return span[0]
    space = " " * ("`" in span[2])
    parts = _split(span[2], max(1, words - 2), _CUTS_IN_CODE)
    return " ".join(f"{span[1]}{space}{part.strip()}{space}{span[1]}" for part in parts)


def _split(text: str, words: int, cuts: Sequence[str]) -> Iterator[str]:
    if _count(text) <= words or not cuts:
        yield text
        return
    pieces = (part for piece in re.finditer(cuts[0], text) for part in _split(piece[0], words, cuts[1:]))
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
