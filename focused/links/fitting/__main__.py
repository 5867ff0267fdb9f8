"""Fits the link model to labelled archives, and measures it on topics that had no part in the fit."""

import argparse
import logging
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from statistics import mean

import numpy as np

from focused.errors import InputError
from focused.files import atomic_binary_file
from focused.links._network import BUNDLED
from focused.links.fitting._corpus import Task, read_corpus, read_task
from focused.links.fitting._examples import gather
from focused.links.fitting._simulation import Simulation
from focused.links.fitting._training import train
from focused.topics import read_labels

_corpus = cache(read_corpus)


def _tasks(files: Sequence[Path]) -> list[Task]:
    if len(files) < 3:
        raise InputError(f"Give an archive, its labels and at least one topic, not only {files[-1]}.")
    labels = read_labels(files[1])
    return [read_task(topic, _corpus(files[0].resolve()), labels) for topic in files[2:]]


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
        fitted, measured = [it for group in options.fit for it in _tasks(group)], list(map(_tasks, options.measure))
        network = train(gather([fitted] * options.rounds))
        with atomic_binary_file(options.out) as file:
            np.savez(file, **network._asdict())
    except (InputError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    print(f"Wrote {options.out}")
    for (archive, *_), group in zip(options.measure, measured, strict=True):
        harvests = [len(it.relevant.intersection(Simulation(it, network).run(it.pages))) / it.pages for it in group]
        each = ", ".join(f"{task.topic.name} {share:.2f}" for task, share in zip(group, harvests, strict=True))
        print(f"{archive}: simulated harvest {mean(harvests):.3f} ({each})")
    return 0


if __name__ == "__main__":
    sys.exit(main())
