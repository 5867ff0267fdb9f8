"""A Scrapy extension that writes down how late the event loop ran a 5 ms timer."""

import asyncio
import json
import time
from pathlib import Path

from scrapy import signals

TICK = 0.005


class Stalls:
    def __init__(self, crawler):
        self.file, self.delays = Path(crawler.settings["STALLS_FILE"]), []
        crawler.signals.connect(self.tick, signals.engine_started)
        crawler.signals.connect(self.write, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    def tick(self, due=None):
        now = time.monotonic()
        if due:
            self.delays.append(now - due)
        asyncio.get_running_loop().call_later(TICK, self.tick, now + TICK)

    def write(self):
        delays = sorted(self.delays)
        self.file.write_text(json.dumps([delays[len(delays) * 99 // 100], delays[-1]]))
