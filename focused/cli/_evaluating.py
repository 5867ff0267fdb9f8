"""`focused evaluate`: compares strategies and scorers on a labelled archive."""

import csv
import logging
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from focused.archive import Replay
from focused.cli._sources import make_folder
from focused.collection.judging import new_judge
from focused.engine.simulation import Trial, simulate
from focused.errors import InputError
from focused.escaping import printable
from focused.files import atomic_file
from focused.links import STRATEGIES, load_strategy
from focused.links.plot import harvest_plot
from focused.option_values import items, number
from focused.options import Options
from focused.relevance.choice import scorer_name
from focused.relevance.labels import topics_by_label
from focused.topics import read_labels, resolve_topics

logger = logging.getLogger(__name__)

_COLUMNS = ["strategy", "scorer", "pages", "relevant", "harvest", "recall", "kept_f1"]


def evaluate(archives: list[Path], labels: Path, positive: list[str], pages: str, out: Path, **more: Any) -> None:
    topics = resolve_topics(more.pop("topic"), more.pop("keywords"), more.pop("seeds"))
    labelled = topics_by_label(read_labels(labels), positive, labels)
    if len(names := sorted({name for own in labelled.values() for name in own})) > 1:
        raise InputError(f"{labels} has several labels, like {names[0]!r}. Name the relevant with --positive.")
    with Replay(archives) as replay:
        relevant = {page for page, own in labelled.items() if own and page in replay}
    if not relevant:
        raise InputError(f"The archive holds no page that {labels} calls relevant. Check its addresses.")
    budget = number("--pages", pages, int, 1) if pages else 2 * len(relevant)
    plans = _plans(Options(out, topics, pages=budget, replay=archives, archive_kept_only=True), **more)
    make_folder(out)
    trials = _try_all(plans)

    found, rows = {name: trial.found(relevant) for name, trial in trials.items()}, [_COLUMNS]
    for name, trial in trials.items():
        fetched, hits = len(trial.fetched), max(found[name], default=0)
        shares = hits / max(1, fetched), hits / len(relevant), trial.kept_f1(relevant)
        rows.append([*name, str(fetched), str(hits), *(f"{share:.3f}" for share in shares)])
    curves = ([*name, str(page), str(hits)] for name, counts in found.items() for page, hits in enumerate(counts, 1))
    for file_name, table in (("harvest.csv", rows), ("curves.csv", [_COLUMNS[:4], *curves])):
        with atomic_file(out / file_name) as file:
            csv.writer(file).writerows(table)
    with atomic_file(out / "harvest.svg") as file:
        file.write(harvest_plot({", ".join(name): counts for name, counts in found.items()}))

    if unlabelled := {page for trial in trials.values() for page in trial.fetched} - labelled.keys():
        logger.warning("Fetched pages without a label count as not relevant. There were %d.", len(unlabelled))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    layout = "  ".join(f"{{:{side}{width}}}" for side, width in zip("<<>>>>>", widths, strict=True))
    print(printable("\n".join(layout.format(*row) for row in rows)))
    print(printable(f"\nRelevant pages in the archive: {len(relevant):,}. The plot: {out / 'harvest.svg'}"))


def _plans(
    base: Options, strategies: list[str], scorers: list[str], models: list[Path]
) -> dict[tuple[str, str], Options]:
    """Each crawl by its strategy and scorer. A wrong name shows here, before any has run."""
    scorers = list(map(scorer_name, items("--scorers", ",".join(scorers)))) or ([] if models else ["cosine"])
    plans, of_models = {}, set()
    for plan in [replace(base, model=it) for it in models] + [replace(base, scorer=it) for it in scorers]:
        if plan.scorer not in of_models:
            judge = new_judge(plan.topics, plan)
            of_models |= {judge.scorer} if plan.model else set()
            for strategy in items("--strategies", ",".join(strategies)) or STRATEGIES:
                load_strategy(strategy, judge)
                plans[strategy, plan.scorer or f"{judge.scorer} ({plan.model})"] = replace(plan, strategy=strategy)
    return plans


def _try_all(plans: dict[tuple[str, str], Options]) -> dict[tuple[str, str], Trial]:
    trials: dict[tuple[str, str], Trial] = {}
    for name, plan in plans.items():
        if sys.stderr.isatty():
            print(printable(f"Crawl {len(trials) + 1} of {len(plans)}: {', '.join(name)}"), file=sys.stderr)
        # Where the first crawl had to find seeds, the others start from the same.
        first = next(iter(trials.values()), None)
        topics = [replace(topic, seeds=first.seeds) for topic in plan.topics] if first else plan.topics
        with TemporaryDirectory(prefix="focused-") as scratch:
            trials[name] = simulate(replace(plan, out=Path(scratch), topics=topics))
    return trials
