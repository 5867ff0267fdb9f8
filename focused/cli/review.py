"""focused review"""

import argparse
import json
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

from focused.errors import InputError
from focused.escaping import printable

if TYPE_CHECKING:
    from focused.collection.review import Review


_ANSWERS = dict.fromkeys(["y", "yes", "1", "true", "relevant", "positive", "keep"], True)
_ANSWERS |= dict.fromkeys(["n", "no", "0", "false", "irrelevant", "not relevant", "negative", "drop"], False)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("crawl", type=Path, metavar="CRAWL", help="a crawl's folder")
    parser.add_argument("--count", type=int, default=30, metavar="N", help="how many pages to show (default 30)")
    parser.add_argument("--list", action="store_true", help="print the pages as JSON Lines, and ask nothing")
    parser.add_argument("--answers", type=Path, metavar="FILE", help="a table of address and yes or no")
    parser.add_argument("--yes", action="append", default=[], metavar="URL", help="keep this page")
    parser.add_argument("--no", action="append", default=[], metavar="URL", help="drop this page")


def run(options: argparse.Namespace) -> int:
    from focused.collection.review import Review
    from focused.collection.summary import counted
    from focused.store import open_crawl

    if options.count < 1:
        raise InputError(f"--count {options.count} is not valid. Give 1 or more.")
    with open_crawl(options.crawl) as store:
        if options.list:
            for page in store.pages.least_sure(options.count):
                print(json.dumps({"url": page.url, "title": page.title, "score": round(page.score, 4)}))
            return 0
        if options.answers or options.yes or options.no:
            answered = Review(store).answer_all(_given_answers(options))
        else:
            _ask(review := Review(store), options.count)
            answered = review.finish()
    if answered.taken:
        kept = f"{answered.kept:,} pages kept, {answered.kept_before:,} before"
        print(f"Took {counted(answered.taken, 'answer')} and judged the crawl again: {kept}.")
    if answered.without_effect:
        print(f"No effect so far: {counted(len(answered.without_effect), 'answer')}.")
    elif not answered.taken:
        print("No answer was given, and nothing changed.")
    return 0


def _given_answers(options: argparse.Namespace) -> dict[str, bool]:
    """By address key."""
    from focused.collection.review import answers_about
    from focused.topics import read_labels

    given = {}
    for key, labels in (read_labels(options.answers) if options.answers else {}).items():
        if labels[0].lower() not in _ANSWERS:
            raise InputError(f"{options.answers}: the answer for {key} is {labels[0]!r}. Write yes or no.")
        given[key] = _ANSWERS[labels[0].lower()]
        if any(_ANSWERS.get(label.lower(), given[key]) != given[key] for label in labels):
            raise InputError(f"{options.answers}: {key} is answered with both yes and no. Remove one of its rows.")
    return given | answers_about(options.yes, True) | answers_about(options.no, False)


def _ask(review: "Review", count: int) -> None:
    number, question = 1, review.next_question()
    while question:
        page, text, score = question
        opening = textwrap.fill(" ".join(text[:2000].split())[:480], 100, initial_indent="  ", subsequent_indent="  ")
        # Rounded down, so that a dropped page doesn't seem to have reached the threshold.
        shown = f"{score:.4f}"[:-2]
        print(printable(f"\n{number}/{count}  score {shown}  {page.title[:200]}\n{page.url}\n{opening}"))
        reply = _reply()
        if reply in ("q", "quit"):
            return
        if reply in ("u", "undo"):
            again = review.undo()
            print("The last answer is taken back." if again else "There is no answer to take back.")
            number, question = number - bool(again), again or question
            continue
        if reply in _ANSWERS:
            review.answer(page.id, _ANSWERS[reply])
        if number == count:
            return
        number, question = number + 1, review.next_question()
    print("No page is left to ask about.")


def _reply() -> str:
    reply = ""
    while reply not in (*_ANSWERS, "s", "skip", "u", "undo", "q", "quit"):
        try:
            reply = input("On topic? [y]es, [n]o, [s]kip, [u]ndo, [q]uit: ").strip().lower()
        except (EOFError, KeyboardInterrupt):
            print()
            return "quit"
    return reply
