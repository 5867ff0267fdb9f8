"""`focused evaluate`: compares strategies and scorers on a labelled archive."""

import argparse
import csv
import logging
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from focused.errors import InputError
from focused.escaping import printable

if TYPE_CHECKING:
    from focused.engine.simulation import Trial
    from focused.options import Options

logger = logging.getLogger(__name__)

_COLUMNS = ("strategy", "scorer", "pages", "relevant", "harvest", "recall", "kept_f1")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("archives", type=Path, nargs="+", metavar="ARCHIVE", help="WARC, ARC or WACZ files, or folders of them")
    add("--labels", type=Path, required=True, metavar="FILE", help="a table of address and label")
    add(
        "--positive",
        action="append",
        default=[],
        metavar="LABEL",
        help="the relevant label, with its dotted sub-labels; repeat it or use commas (not needed with yes and no)",
    )
    add("--topic", metavar="TOPIC", help="a bundled topic's name or a topic file")
    add("--keywords", metavar="WORDS", help="comma-separated words and phrases")
    add("--seeds", metavar="SEEDS", help="a file or comma-separated addresses (default: the best-matching pages)")
    add("--strategies", nargs="+", default=[], metavar="NAME", help="names or import paths (default: all built in)")
    add("--scorers", nargs="+", default=[], metavar="NAME", help="names or import paths (default: cosine)")
    add("--model", type=Path, action="append", default=[], help="a file from `focused train`; repeat it for several")
    add("--pages", type=int, metavar="N", help="each crawl's budget (default: twice the relevant pages)")
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for harvest.csv, curves.csv and harvest.svg")


def run(options: argparse.Namespace) -> int:
    from focused.files import atomic_file
    from focused.links.plot import harvest_plot
    from focused.options import Options
    from focused.topics import resolve_topics

    if options.pages is not None and options.pages < 1:
        raise InputError(f"--pages is {options.pages}. Give a whole number above 0.")
    if options.out.exists() and not options.out.is_dir():
        raise InputError(f"{options.out} is a file. Give --out a folder.")
    topics = resolve_topics(options.topic, options.keywords, options.seeds)
    labelled, relevant = _labels(options)
    budget = options.pages or 2 * len(relevant)
    plans = _plans(Options(options.out, topics, pages=budget, replay=options.archives), options)
    options.out.mkdir(parents=True, exist_ok=True)
    trials = _try_all(plans)

    found = {name: trial.found(relevant) for name, trial in trials.items()}
    rows = []
    for name, trial in trials.items():
        pages, hits = len(trial.fetched), max(found[name], default=0)
        shares = hits / max(1, pages), hits / len(relevant), trial.kept_f1(relevant)
        rows.append([*name, str(pages), str(hits), *(f"{share:.3f}" for share in shares)])
    _write_table(options.out / "harvest.csv", _COLUMNS, rows)
    curves = ([*name, page, hits] for name, counts in found.items() for page, hits in enumerate(counts, 1))
    _write_table(options.out / "curves.csv", _COLUMNS[:4], curves)
    with atomic_file(options.out / "harvest.svg") as file:
        file.write(harvest_plot({", ".join(name): counts for name, counts in found.items()}))

    if unlabelled := {page for trial in trials.values() for page in trial.fetched} - labelled:
        logger.warning("Fetched pages without a label count as not relevant. There were %d.", len(unlabelled))
    print(printable(_aligned([_COLUMNS, *rows])))
    print(printable(f"\nRelevant pages in the archive: {len(relevant):,}. The plot: {options.out / 'harvest.svg'}"))
    return 0


def _labels(options: argparse.Namespace) -> tuple[set[str], set[str]]:
    """The addresses that have a label, and the relevant ones that the archive holds."""
    from focused.archive import Replay
    from focused.relevance.labels import topics_by_label
    from focused.topics import read_labels

    topics = topics_by_label(read_labels(options.labels), options.positive, options.labels)
    if len(names := sorted({name for own in topics.values() for name in own})) > 1:
        raise InputError(f"{options.labels} has several labels, like {names[0]!r}. Name the relevant with --positive.")
    with Replay(options.archives) as replay:
        relevant = {page for page, own in topics.items() if own and page in replay}
    if not relevant:
        raise InputError(f"The archive holds no page that {options.labels} calls relevant. Check its addresses.")
    return set(topics), relevant


def _listed(names: list[str]) -> list[str]:
    return list(dict.fromkeys(part.strip() for name in names for part in name.split(",") if part.strip()))


def _plans(base: "Options", options: argparse.Namespace) -> "dict[tuple[str, str], Options]":
    """Each crawl by its strategy and scorer. A wrong name shows here, before any has run."""
    from focused.collection.judging import new_judge
    from focused.links import STRATEGIES, load_strategy
    from focused.relevance.choice import scorer_name

    strategies = _listed(options.strategies) or list(STRATEGIES)
    scorers = [scorer_name(name) for name in _listed(options.scorers)] or ([] if options.model else ["cosine"])
    judges = {model: new_judge(base.topics, replace(base, model=model)) for model in options.model}
    judging = {f"{judge.scorer} ({model})": replace(base, model=model) for model, judge in judges.items()}
    for scorer in scorers:
        if not any(scorer == judge.scorer for judge in judges.values()):
            judging[scorer] = replace(base, scorer=scorer)
    for plan in judging.values():
        judge = judges.get(plan.model) or new_judge(plan.topics, plan)
        for strategy in strategies:
            load_strategy(strategy, judge)
    return {(name, scorer): replace(plan, strategy=name) for scorer, plan in judging.items() for name in strategies}


def _try_all(plans: "dict[tuple[str, str], Options]") -> "dict[tuple[str, str], Trial]":
    from focused.engine.simulation import simulate

    trials: dict[tuple[str, str], Trial] = {}
    for number, (name, plan) in enumerate(plans.items(), 1):
        if sys.stderr.isatty():
            print(printable(f"Crawl {number} of {len(plans)}: {', '.join(name)}"), file=sys.stderr)
        # Where the first crawl had to find seeds, the others start from the same.
        first = next(iter(trials.values()), None)
        topics = [replace(topic, seeds=first.seeds) for topic in plan.topics] if first else plan.topics
        with TemporaryDirectory(prefix="focused-") as scratch:
            trials[name] = simulate(replace(plan, out=Path(scratch), topics=topics, archive_kept_only=True))
    return trials


def _write_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from focused.files import atomic_file

    with atomic_file(path) as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows(rows)


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    sides = "<<>>>>>"
    return "\n".join(
        "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, sides, widths, strict=True)) for row in rows
    )
