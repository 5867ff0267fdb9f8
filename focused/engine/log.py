"""Keeps pages' texts and passwords out of the log."""

import logging
import re
from typing import Any

from scrapy import Spider
from scrapy.http import Response
from scrapy.logformatter import LogFormatter, LogFormatterResult
from twisted.python.failure import Failure

_LOGIN_SETTING = re.compile(r"('\w+_(?:PASS|PASSWORD|USER|KEY|KEY_ID|TOKEN)': ).*")


def without_logins(record: logging.LogRecord) -> bool:
    """A filter for Scrapy's list of overridden settings, which shows those such as HTTPAUTH_PASS."""
    if str(record.msg).startswith("Overridden settings"):
        record.msg, record.args = _LOGIN_SETTING.sub(r"\1(hidden)", record.getMessage()), ()
    return True


class ShortLogFormatter(LogFormatter):
    def scraped(self, item: Any, response: Response | Failure | None, spider: Spider) -> LogFormatterResult:
        return {"level": logging.DEBUG, "msg": "Kept %(page)s", "args": {"page": response}}

    def dropped(
        self, item: Any, exception: BaseException, response: Response | Failure | None, spider: Spider
    ) -> LogFormatterResult:
        level = super().dropped(item, exception, response, spider)["level"]
        return {"level": level, "msg": "Dropped %(page)s: %(why)s", "args": {"page": response, "why": exception}}

    def item_error(
        self, item: Any, exception: BaseException, response: Response | Failure | None, spider: Spider
    ) -> LogFormatterResult:
        return {"level": logging.ERROR, "msg": "A pipeline failed on %(page)s", "args": {"page": response}}
