"""What the benchmarks of whole crawls share."""

import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlsplit

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"


@dataclass
class Usage:
    cpu: float
    peaks: list[tuple[float, int]]
    """Over time, the most megabytes so far."""

    @property
    def megabytes(self):
        return self.peaks[-1][1]

    def megabytes_until(self, moment):
        return max(peak for when, peak in self.peaks if when <= moment)


def start(out, keywords, seeds, pages, env, settings=None, **arguments):
    arguments |= {"keywords": ",".join(keywords), "seeds": ",".join(seeds), "pages": pages, "out": out}
    words = [sys.executable, "-m", "scrapy", "crawl", "focused"]
    for flag, values in (("-a", arguments), ("-s", {"DOWNLOAD_DELAY": 0, "LOG_LEVEL": "WARNING"} | (settings or {}))):
        words += [word for name, value in values.items() for word in (flag, f"{name}={value}")]
    env = env | {"PYTHONPATH": str(ROOT / "benchmarks")}
    return subprocess.Popen(words, env=env, cwd=ROOT)


def finish(process):
    """Peak memory is read from /proc: `getrusage` would count that of this process, from which it was forked."""
    peaks, ended = [], 0
    while not ended:
        if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
            peaks.append((time.monotonic(), int(found[1]) // 1024))
        time.sleep(0.1)
        ended, process.returncode, usage = os.wait4(process.pid, os.WNOHANG)
    if process.returncode:
        sys.exit(f"failed: {process.args}")
    return Usage(usage.ru_utime + usage.ru_stime, peaks)


def page_times(log):
    return [moment for moment, url, status in log if status == 200 and not url.endswith("/robots.txt")]


def steady_rate(log):
    """Pages per second as the server saw them, without the first fifth, in which the crawl spreads."""
    times = page_times(log)
    times = times[len(times) // 5 :]
    return (len(times) - 1) / (times[-1] - times[0])


def shortest_gap(log):
    by_host = {}
    for moment, url, _ in log:
        by_host.setdefault(urlsplit(url).netloc, []).append(moment)
    return min(b - a for times in by_host.values() for a, b in pairwise(times))


def table(head, rows):
    print(
        "\n" + "\n".join("| " + " | ".join(map(str, row)) + " |" for row in [head, ["---"] * len(head), *rows]),
        flush=True,
    )
