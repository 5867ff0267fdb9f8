"""`scrapy crawl`, with an exit status that tells whether the crawl ran."""

import argparse
import sys

from scrapy.commands import crawl


class Command(crawl.Command):
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if len(args) != 1:
            super().run(args, opts)
            return
        assert self.crawler_process
        crawler = self._create_crawler(args[0])
        self.crawler_process.crawl(crawler, **opts.spargs)
        self.crawler_process.start()

        from focused.extensions.ending import exit_status_of

        ending = exit_status_of(crawler)
        if ending.message and not ending.on_stderr:
            print(ending.message, file=sys.stderr)
        self.exitcode = ending.status or int(self.crawler_process.bootstrap_failed)
