"""A topic's words, and pages' topics by the labels that users write or by keywords."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from focused.documents import Document
from focused.errors import InputError
from focused.text import Analyzer
from focused.topics import Topic

_NEGATIVE = {"0", "-1", "false", "no", "n", "neg", "negative", "negatives", "outlier", "other"}
_NEGATIVE |= {"bad", "unrelated", "irrelevant", "not relevant", "non relevant", "nonrelevant", "off topic"}
_POSITIVE = {"1", "+1", "true", "yes", "y", "pos", "positive", "positives", "relevant", "on topic"}
_OPENING = "\"'“”‘’„«»「([¡"
# No "+" or "#", which end "c++" and "c#", and no "?", which makes a label a doubtful one.
_CLOSING = "\"'“”‘’«»」)].,;:!。、"
_DASHES = str.maketrans("‐‑–—−", "-----")
_POSITIVE_NAME = "positive"
_SHOWN_LABELS = 12
_USUAL_K = 5


def all_keywords(topic: Topic) -> list[str]:
    return [*topic.keywords, *(word for words in topic.keywords_by_language.values() for word in words)]


def keywords_in(topic: Topic, language: str) -> list[str]:
    """A language without keywords of its own gets those of all languages."""
    own = topic.keywords_by_language.get(language)
    return [*topic.keywords, *own] if own else all_keywords(topic)


def protected_words(topics: Iterable[Topic]) -> list[str]:
    """What an analyzer must leave whole for these topics."""
    lists = (words for it in topics for words in (all_keywords(it), it.unwanted, it.places, *required_words(it)))
    return sorted({word for words in lists for word in words})


def required_words(topic: Topic) -> list[list[str]]:
    """A kept page holds one of each list."""
    return [[word.strip() for word in words.split("|")] for words in topic.required]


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
    wanted = [
        part.strip() for each in positive for part in ([each] if each in found else each.split(",")) if part.strip()
    ]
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
        return sorted(
            {_POSITIVE_NAME if is_positive(name) else spelling[name] for name in kept if not is_negative(name)}
        )

    return {page: topics(own) for page, own in labels.items()}


def label_by_keywords(
    pages: Iterable[Document], topics: Sequence[Topic], k: int | None = None, stemmer: str = "snowball"
) -> Iterator[tuple[Document, list[str]]]:
    """A page is on a topic when it holds `k` distinct keywords of it: by default 5, or all of a shorter list."""
    analyzer = Analyzer(stemmer, protected_words(topics))
    for page in pages:
        counts = analyzer.counts(f"{page.title}\n{page.text}", page.language)
        fitting = []
        for topic in topics:
            words = keywords_in(topic, page.language) if page.language in topic.keywords_by_language else topic.keywords
            terms = {analyzer.keyword_term(word, page.language) for word in words or all_keywords(topic)}
            if terms and len(terms & counts.keys()) >= min(k or _USUAL_K, len(terms)):
                fitting.append(topic.name)
        yield page, fitting
