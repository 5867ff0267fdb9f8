"""Fits the link model to labelled archives, and measures it on topics that had no part in the fit."""

import argparse
import logging
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from statistics import mean

from focused.errors import InputError
from focused.files import atomic_binary_file
from focused.links._network import BUNDLED
from focused.links.fitting._corpus import Task, read_corpus, read_task
from focused.links.fitting._rounds import gather, harvest, train_on
from focused.topics import read_labels

_corpus = cache(lambda archive: read_corpus([archive]))


def _tasks(groups: Sequence[Sequence[Path]]) -> list[list[Task]]:
    tasks = []
    for group in groups:
        if len(group) < 3:
            raise InputError(f"Give an archive, its labels and at least one topic, not only {group[-1]}.")
        archive, table, *topics = group
        labels = read_labels(table)
        tasks.append([read_task(topic, _corpus(archive.resolve()), labels) for topic in topics])
    return tasks


def main(words: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m focused.links.fitting", description=__doc__)
    add, files = parser.add_argument, "an archive, a table of address and label, and topic files; repeat it for more"
    add("--fit", type=Path, nargs="+", action="append", required=True, metavar="FILE", help=files)
    add("--measure", type=Path, nargs="+", action="append", default=[], metavar="FILE", help="the same, not fitted")
    add("--rounds", type=int, default=3, help="how often to crawl every topic and fit again (default: 3)")
    add("--out", type=Path, default=BUNDLED, help="default: the package's own model")
    options = parser.parse_args(words)
    if options.rounds < 1:
        parser.error(f"--rounds is {options.rounds}. Give 1 or more.")
    logging.basicConfig(format="%(message)s")
    logging.getLogger(__package__).setLevel(logging.INFO)
    try:
        fitted, measured = _tasks(options.fit), _tasks(options.measure)
        network = train_on(gather([[task for group in fitted for task in group]] * options.rounds))
        with atomic_binary_file(options.out) as file:
            network.save(file)
    except (InputError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    print(f"Wrote {options.out}")
    for (archive, *_), group in zip(options.measure, measured, strict=True):
        harvests = [harvest(task, network) for task in group]
        each = ", ".join(f"{task.name} {share:.2f}" for task, share in zip(group, harvests, strict=True))
        print(f"{archive}: simulated harvest {mean(harvests):.3f} ({each})")
    return 0


if __name__ == "__main__":
    sys.exit(main())
