"""What each part of the link model earns: `python benchmarks/ablations.py [CORPORA]`.

The network is fitted on the further topics without the part's inputs, and the corpora's own topics are simulated.
"""

import argparse
import tempfile
from fnmatch import fnmatch
from pathlib import Path
from statistics import mean

from fit_links import ROUNDS, all_tasks, flat
from running import SHARED, table

from focused.links import Learned
from focused.links._inputs import SIGNS
from focused.links.fitting._rounds import gather, harvest, train_on


class Uncorrected(Learned):
    def _surprise(self, records):
        return 0.0, 0.0


class WithoutHubs(Learned):
    def _hub_worth(self, rows, records, chance, surprise):
        return 0.0


class WithoutLearning(Learned):
    def learn(self, lesson):
        pass


# Each with patterns for the inputs that go, and the strategy.
ABLATIONS = {
    "Nothing": ("", Learned),
    "The word vectors": ("*words:*", Learned),
    "Evidence from lists, and slots": ("best_list list_* *:list *:slot slot_* from_listing in_heading", Learned),
    "The correction by recent results": ("", Uncorrected),
    "The worth of hubs": ("", WithoutHubs),
    "All learning during the crawl": ("", WithoutLearning),
}


def ablate(crawled, tasks, patterns, strategy):
    inputs = [name for name in SIGNS if not any(fnmatch(name, pattern) for pattern in patterns.split())]
    network = train_on(crawled, inputs)
    return [f"{mean(harvest(task, network, base=strategy) for task in own):.3f}" for own in tasks.values()]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="?", default=SHARED / "corpora")
    with tempfile.TemporaryDirectory() as folder:
        own, further = all_tasks(parser.parse_args().corpora, Path(folder))
        crawled = gather(flat(further), ROUNDS)
        table(["Taken away", *own], [[name, *ablate(crawled, own, *how)] for name, how in ABLATIONS.items()])
