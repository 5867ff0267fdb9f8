"""The commands that change a stored crawl."""

import json
import textwrap
from pathlib import Path

from focused.api.collection import Collection
from focused.collection.editing import set_clustering
from focused.collection.review import Review, answers_about
from focused.collection.summary import counted
from focused.errors import InputError
from focused.escaping import printable
from focused.option_values import number, pairs
from focused.store import open_crawl
from focused.topics import read_labels, read_seeds

_ANSWERS = dict.fromkeys(["y", "yes", "1", "true", "relevant", "positive", "keep"], True)
_ANSWERS |= dict.fromkeys(["n", "no", "0", "false", "irrelevant", "not relevant", "negative", "drop"], False)


def serve(folder: Path, port: str) -> None:
    from focused.console import server

    server.serve(folder, number("--port", port, int, 0, 65535))


def review(folder: Path, count: str, only_list: bool, answers: Path | None, yes: list[str], no: list[str]) -> None:
    most = number("--count", count, int, 1)
    with open_crawl(folder) as store:
        if only_list:
            for page in store.pages.least_sure(most):
                print(json.dumps({"url": page.url, "title": page.title, "score": round(page.score, 4)}))
            return
        if answers or yes or no:
            kept, dropped = answers_about(yes, True), answers_about(no, False)
            if kept.keys() & dropped.keys():
                raise InputError("An address is given with both --yes and --no. Leave one out.")
            answered = Review(store).answer_all((_read_answers(answers) if answers else {}) | kept | dropped)
        else:
            _ask(sitting := Review(store), most)
            answered = sitting.finish()
    if answered.taken:
        effect = f"{answered.kept:,} pages kept, {answered.kept_before:,} before"
        print(f"Took {counted(answered.taken, 'answer')} and judged the crawl again: {effect}.")
    if answered.without_effect:
        print(f"No effect so far: {counted(len(answered.without_effect), 'answer')}.")
    elif not answered.taken:
        print("No answer was given, and nothing changed.")


def _read_answers(file: Path) -> dict[str, bool]:
    """By address key."""
    given = {}
    for key, labels in read_labels(file).items():
        if labels[0].lower() not in _ANSWERS:
            raise InputError(f"{file}: the answer for {key} is {labels[0]!r}. Write yes or no.")
        given[key] = _ANSWERS[labels[0].lower()]
        if any(_ANSWERS.get(label.lower(), given[key]) != given[key] for label in labels):
            raise InputError(f"{file}: {key} is answered with both yes and no. Remove one of its rows.")
    return given


def _ask(sitting: Review, count: int) -> None:
    done, repeated = 0, None
    while done < count:
        if not (question := repeated or sitting.next_question()):
            print("No page is left to ask about.")
            return
        page, text, score = question
        opening = textwrap.fill(" ".join(text[:2000].split())[:480], 100, initial_indent="  ", subsequent_indent="  ")
        # Rounded down, so that a dropped page doesn't seem to have reached the threshold.
        shown = f"{score:.4f}"[:-2]
        print(printable(f"\n{done + 1}/{count}  score {shown}  {page.title[:200]}\n{page.url}\n{opening}"))
        if (reply := _reply()) in ("q", "quit"):
            return
        if reply in ("u", "undo"):
            undone = sitting.undo()
            print("The last answer is taken back." if undone else "There is no answer to take back.")
            done, repeated = done - bool(undone), undone or question
            continue
        if reply in _ANSWERS:
            sitting.answer(page.id, _ANSWERS[reply])
        done, repeated = done + 1, None


def _reply() -> str:
    reply = ""
    while reply not in (*_ANSWERS, "s", "skip", "u", "undo", "q", "quit"):
        try:
            reply = input("On topic? [y]es, [n]o, [s]kip, [u]ndo, [q]uit: ").strip().lower()
        except (EOFError, KeyboardInterrupt):
            print()
            return "quit"
    return reply


def add(
    folder: Path, seeds: list[str], more_seeds: list[str], block: list[str], remove: bool, unblock: list[str]
) -> None:
    seeds = list(dict.fromkeys(seed for given in seeds + more_seeds for seed in read_seeds(given)))
    if remove and not block:
        raise InputError("--remove needs a site: --block SITE --remove.")
    if not (seeds or block or unblock):
        raise InputError("There is nothing to add. Give seeds, or --block SITE.")
    pages = Collection(folder)
    if block or unblock:
        before = len(pages)
        blocked = pages.block(block, remove) if block else []
        blocked = pages.unblock(unblock) if unblock else blocked
        print(f"Blocked sites: {', '.join(blocked) or 'none'}.")
        if remove or (unblock and len(pages) != before):
            print(f"The collection had {counted(before, 'page')}, and now has {len(pages):,}.")
    if seeds:
        print(f"Added {counted(pages.add_seeds(seeds), 'new seed')}, for the running crawl or the next run.")
        with open_crawl(folder) as store:
            if store.counters().spent >= store.fact("budget", 0):
                print("The budget is spent: give that run a higher `pages`.")


def report(folder: Path, clustering: str | None, **titles: str | None) -> None:
    if clustering is not None:
        with open_crawl(folder) as store:
            set_clustering(store, pairs("--clustering", clustering))
    Collection(folder).rebuild(**titles)
    print(f"Wrote pages.jsonl, clusters.json, manifest.json and report.html in {folder}.")
