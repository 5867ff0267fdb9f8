"""Every figure of docs/figures.md: `python benchmarks/everything.py`. It takes hours, on an idle machine.

The figures of shared crawls are made only if FOCUSED_STORE names a database to throw away.
"""

import os
import subprocess
import sys

from running import ROOT

RUNS = [
    "harvest.py",
    "fit_links.py --measure",
    "fit_links.py --leave-out neighbours",
    "forecast.py",
    "scorers.py",
    "stuffing.py",
    "fit_reading.py --folds 3",
    "clusters.py",
    "replicas.py",
    "speed.py",
    "closing.py",
    "timings.py",
    "wayback.py",
]

if __name__ == "__main__":
    alone = {name: value for name, value in os.environ.items() if name != "FOCUSED_STORE"}
    for run in RUNS + ["workers.py"] * ("FOCUSED_STORE" in os.environ):
        print(f"\n# {run}", flush=True)
        env = os.environ if run == "workers.py" else alone
        subprocess.run([sys.executable, *f"benchmarks/{run}".split()], cwd=ROOT, env=env, check=True)
