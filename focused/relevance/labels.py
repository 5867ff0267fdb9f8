"""Gives pages their topics: from the tables, lists and folders in which people keep labels, or by keywords."""

import difflib
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from focused.documents import Document, address_key
from focused.errors import InputError
from focused.relevance._describing import all_keywords, keywords_in, protected_words
from focused.text import Analyzer
from focused.topics import Topic, is_missing_label, read_labels, read_text

logger = logging.getLogger(__name__)

Reader = Callable[[Path], Iterable[Document]]
Labelled = Iterator[tuple[Document, Sequence[str]]]

_NEGATIVE = {"0", "-1", "false", "no", "n", "neg", "negative", "negatives", "outlier", "other", "none"}
_NEGATIVE |= {"bad", "unrelated", "irrelevant", "not relevant", "non relevant", "nonrelevant", "off topic"}
_POSITIVE = {"1", "+1", "true", "yes", "y", "pos", "positive", "positives", "relevant", "on topic"}
_OPENING = "\"'“”‘’„«»「([¡"
# No "+" or "#", which end "c++" and "c#", and no "?", which makes a label a doubtful one.
_CLOSING = "\"'“”‘’«»」)].,;:!。、"
_DASHES = str.maketrans("‐‑–—−", "-----")
_SHOWN_LABELS, _USUAL_K = 12, 5
_FILE_LIST, _LABEL_LIST = "html_files.txt", "labels.txt"
_LIST_HEADINGS = {"file", "files", "filename", "path", "paths", "page", "pages", "html_file", "html_files"}


def _plain(label: str) -> str:
    """The form in which labels are compared: "Music", "music.", "“music”" and "ｍｕｓｉｃ" are one label."""
    text = unicodedata.normalize("NFKC", label).casefold().translate(_DASHES)
    text = re.sub(r"^([+-]?[01])(\.0*)?(e[+-]?0+)?$", r"\1", text)  # NumPy saves 1 as 1.000e+00.
    words = "".join(character for character in text if unicodedata.category(character) != "Cf").split()
    return " ".join(filter(None, (word.lstrip(_OPENING).rstrip(_CLOSING) for word in words))) or text.strip()


def is_negative(label: str) -> bool:
    words = _plain(label).replace("-", " ").replace("_", " ")
    return _plain(label) in _NEGATIVE or words in _NEGATIVE or words.startswith("not ")


def is_positive(label: str) -> bool:
    return _plain(label) in _POSITIVE


def topics_by_label(
    labels: Mapping[str, Sequence[str]], positive: Sequence[str], source: object
) -> dict[str, list[str]]:
    """Each page's topics. With `positive` there is one, of those labels and their dotted sub-labels."""
    found = Counter(label for own in labels.values() for label in own)
    if not positive:
        return _every_label_a_topic(labels, found)
    wanted = [it.strip() for each in positive for it in ([each] if each in found else each.split(",")) if it.strip()]
    matching: set[str] = set()
    for each in wanted:
        own = {label for label in found if f"{_plain(label)}.".startswith(f"{_plain(each)}.")}
        if not own:
            close = "".join(f" Did you mean {label}?" for label in difflib.get_close_matches(each, found, 1))
            shown = ", ".join(label for label, _ in found.most_common(_SHOWN_LABELS))
            raise InputError(f"{source}: no page has the label {each!r}.{close} The commonest labels are: {shown}.")
        matching |= own
    return {page: ["+".join(wanted)] * (not matching.isdisjoint(own)) for page, own in labels.items()}


def _every_label_a_topic(labels: Mapping[str, Sequence[str]], found: Counter[str]) -> dict[str, list[str]]:
    # A topic is named by its commonest spelling, preferring those without stray punctuation.
    ranked = sorted(found, key=lambda label: (label.casefold() != _plain(label), -found[label]))
    spelling = {_plain(label): label for label in reversed(ranked)}
    whole = {_plain(own[0]) for own in labels.values() if own}

    def topics(own: Sequence[str]) -> list[str]:
        names = list(map(_plain, own))
        # "art history" is two labels only if each of its words is also used alone.
        phrases = [name.split() for name in names if " " in name and not whole.issuperset(name.split())]
        inside = {word for words in phrases for word in words}
        kept = (name for name in names if (name.split() in phrases if " " in name else name not in inside))
        return sorted({"positive" if is_positive(name) else spelling[name] for name in kept if not is_negative(name)})

    return {page: topics(own) for page, own in labels.items()}


def label_by_keywords(
    pages: Iterable[Document], topics: Sequence[Topic], k: int | None = None, stemmer: str = "snowball"
) -> Iterator[tuple[Document, list[str]]]:
    """A page is on a topic when it holds `k` distinct keywords of it: by default 5, or all of a shorter list."""
    analyzer = Analyzer(stemmer, protected_words(topics))

    @cache
    def keywords(language: str) -> list[tuple[str, set[str]]]:
        lists = (keywords_in(it, language) if language in it.keywords_by_language else it.keywords for it in topics)
        named = ((topic.name, words or all_keywords(topic)) for topic, words in zip(topics, lists, strict=True))
        return [(name, {analyzer.keyword_term(word, language) for word in words}) for name, words in named if words]

    for page in pages:
        held = set(analyzer.terms(f"{page.title}\n{page.text}", page.language))
        yield page, [name for name, own in keywords(page.language) if len(own & held) >= min(k or _USUAL_K, len(own))]


def from_table(pages: Iterable[Document], table: Path, positive: Sequence[str]) -> Labelled:
    """The pages that a table of address and label lists."""
    topics = topics_by_label(read_labels(table), positive, table)
    _need_two_classes(topics.values(), table)
    listed = len(topics)
    for page in pages:
        if page.url.startswith("http") and (own := topics.pop(address_key(page.url), None)) is not None:
            yield page, own
    if len(topics) == listed:
        raise InputError(f"{table}: none of its addresses, such as {next(iter(topics))}, is among the source's pages.")
    if topics:
        logger.warning("%s: %d of its %d addresses are not among the source's pages.", table, len(topics), listed)


def from_layout(source: Path, read: Reader, positive: Sequence[str]) -> Labelled | None:
    """The pages of a folder that says what they are, by a pair of lists or by its folders. None if it doesn't."""
    folder = source.parent if source.name.lower() in (_FILE_LIST, _LABEL_LIST) else source
    if not folder.is_dir():
        return None
    entries = {entry.name.lower(): entry for entry in sorted(folder.iterdir()) if entry.name[0] != "."}
    if _FILE_LIST in entries or _LABEL_LIST in entries:
        files, labels = (entries.get(name, folder / name) for name in (_FILE_LIST, _LABEL_LIST))
        return _from_lists(files, labels, read, positive)
    folders = [entry for name, entry in entries.items() if entry.is_dir() and not name.endswith(("_files", "__macosx"))]
    if len(folders) > 1 or any(is_negative(each.name) or is_positive(each.name) for each in folders):
        return _from_folders(source, folders, read, positive)
    return None


def _from_folders(source: Path, folders: list[Path], read: Reader, positive: Sequence[str]) -> Labelled:
    topics = topics_by_label({folder.name: [folder.name] for folder in folders}, positive, source)
    for folder in folders:
        empty = True
        for page in read(folder):
            empty = False
            yield page, topics[folder.name]
        if empty:
            leaves = ", which leaves one class only" if len(folders) == 2 else ""
            raise InputError(f"{folder} holds no page{leaves}. Put examples in it, or remove it.")


def _from_lists(file_list: Path, label_list: Path, read: Reader, positive: Sequence[str]) -> Labelled:
    files, labels = _lines(file_list), _lines(label_list)
    if files and files[0][1].lower() in _LIST_HEADINGS:
        del files[0]
    if labels and labels[0][1].lower() in ("label", "labels", "class", "topic"):
        del labels[0]
    if len(files) != len(labels):
        raise InputError(
            f"{file_list} lists {len(files)} files, but {label_list} has {len(labels)} labels. "
            "Give each page one line in both."
        )
    given = {str(line): [label] for line, label in labels if not is_missing_label(label)}
    topics = topics_by_label(given, positive, label_list)
    _need_two_classes(topics.values(), label_list)
    entries = cache(lambda folder: {entry.name.casefold(): entry for entry in folder.glob("*")})
    paths = [_find(file_list, line, name, entries) for line, name in files]
    for path, (line, _) in zip(paths, labels, strict=True):
        if str(line) not in topics:
            logger.warning("%s, line %d: %s has no label. It is left out.", label_list, line, path.name)
            continue
        try:
            yield from ((page, topics[str(line)]) for page in read(path))
        except InputError as error:
            logger.warning("%s It is left out.", error)


def _lines(path: Path) -> list[tuple[int, str]]:
    lines = enumerate((line.strip().strip(",;").strip().strip("\"'") for line in read_text(path).split("\n")), 1)
    return [(number, line) for number, line in lines if line and not line.startswith("# ")]


def _find(file_list: Path, line: int, name: str, entries: Callable[[Path], dict[str, Path]]) -> Path:
    """The file that a line means, though the list may come from Windows or from before the folder was moved."""
    if (as_written := file_list.parent / name).is_file():
        return as_written
    parts = [part for part in re.split(r"[\\/]", name) if part not in ("", ".")]
    for start in range(len(parts)):
        path = file_list.parent
        for part in parts[start:]:
            path = path / part if (path / part).exists() else entries(path).get(part.casefold(), path / part)
        if path.is_file():
            return path
    raise InputError(f"{file_list}, line {line}: there is no file {name}. Give its path from {file_list.parent}.")


def _need_two_classes(topics: Iterable[Sequence[str]], source: Path) -> None:
    classes = Counter(map(tuple, topics))
    if not classes:
        raise InputError(f"{source} is empty. Put one label on each line.")
    if len(classes) == 1:
        raise InputError(
            f"{source}: all {classes.total()} pages are of one class. Label pages both on and off the topic, "
            "or give a folder of positives alone, without labels."
        )
