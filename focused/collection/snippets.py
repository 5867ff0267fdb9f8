"""The passage of a page that best shows why it was found."""

from collections import deque
from collections.abc import Collection, Iterator

from focused.collection.search_terms import Match, Phrase, Terms

_LENGTH = 200
_LONGEST_WORD = 25
_MOST_MATCHES = 300


def snippet(text: str, phrases: Collection[Phrase], terms: Terms) -> tuple[str, list[tuple[int, int]]]:
    """The passage, and where each matching word starts and ends in it."""
    text = " ".join(text.split())
    best = _richest_run(terms.occurrences(text, phrases), len(phrases))
    first, last = (best[0].start, best[-1].end) if best else (0, 0)
    start = max(0, min(first - max(0, _LENGTH - (last - first)) // 3, len(text) - _LENGTH))
    end = min(len(text), max(last, start + _LENGTH))
    if start and (space := text.find(" ", start - 1, min(first, start + _LONGEST_WORD))) >= 0:
        start = space + 1
    if end < len(text) and (space := text.rfind(" ", max(last, end - _LONGEST_WORD), end + 1)) >= 0:
        end = space
    shown = "… " * (start > 0) + text[start:end] + " …" * (end < len(text))
    spans: list[tuple[int, int]] = []
    for match in sorted(terms.occurrences(shown, phrases)):
        if spans and match.start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(spans[-1][1], match.end))
        else:
            spans.append((match.start, match.end))
    return shown, spans


def _richest_run(matches: Iterator[Match], wanted: int) -> list[Match]:
    """The first matches that fit into a snippet and cover the most of the query. Longer words count for more."""
    best, best_worth, run = [], 0, deque[Match](maxlen=_MOST_MATCHES)
    for match in matches:
        run.append(match)
        while len(run) > 1 and match.end - run[0].start > _LENGTH:
            run.popleft()
        covered = {member.phrase for member in run}
        if (worth := sum(len(term) for phrase in covered for term in phrase)) > best_worth:
            best, best_worth = list(run), worth
        if len(covered) == wanted:
            break
    return best
