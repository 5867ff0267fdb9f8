"""What the benchmarks of whole crawls share."""

import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import psutil

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"


class Usage(NamedTuple):
    cpu: float
    megabytes: int


def start(out, keywords, seeds, pages, env, settings=None, **arguments):
    arguments |= {"keywords": ",".join(keywords), "seeds": ",".join(seeds), "pages": pages, "out": out}
    words = [sys.executable, "-m", "scrapy", "crawl", "focused"]
    for flag, values in (("-a", arguments), ("-s", {"DOWNLOAD_DELAY": 0, "LOG_LEVEL": "WARNING"} | (settings or {}))):
        words += [word for name, value in values.items() for word in (flag, f"{name}={value}")]
    env = env | {"PYTHONPATH": str(ROOT / "benchmarks")}
    return subprocess.Popen(words, env=env, cwd=ROOT)


def finish(process):
    """Waits for the process, and gives what it and its children took together.

    Peak memory is read from /proc: `getrusage` would count that of this process, from which it was forked.
    """
    root, seconds, kilobytes, ended = psutil.Process(process.pid), {}, 0, 0
    while not ended:
        held = 0
        for member in [root, *root.children(recursive=True)]:
            with suppress(psutil.Error, OSError):
                seconds[member.pid] = sum(member.cpu_times()[:2])
                held += sum(map(int, re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{member.pid}/status").read_text())))
        kilobytes = max(kilobytes, held)
        time.sleep(0.05)
        ended, status, usage = os.wait4(process.pid, os.WNOHANG)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    # `usage` is exact, but lacks the children that nobody waited for.
    return Usage(max(usage.ru_utime + usage.ru_stime, sum(seconds.values())), kilobytes // 1024)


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
