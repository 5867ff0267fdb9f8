"""How a web archive such as the Wayback Machine or pywb names and sends its captures (Memento, RFC 7089)."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime
from typing import NamedTuple, Self

from focused.archive._exchange import Exchange, Headers, without
from focused.documents import host_of, normalise
from focused.errors import InputError

TIME_IN_A_CAPTURE_URL = r"(?<=/)\d{1,14}(?=id_/)"
_TIME = r"(\d{1,14})(?:[a-z]{2}_)?/"
_ORIGINAL_HEADER = "x-archive-orig-"
# These describe the bytes as the archive sent them, or are needed to tell what its answer means.
_AS_SENT = ("content-length", "content-encoding", "content-type", "transfer-encoding", "location", "memento-datetime")


@dataclass(frozen=True)
class WebArchive:
    """A web archive, known by its replay prefix, such as https://web.archive.org/web/."""

    prefix: str

    @classmethod
    def named(cls, text: str) -> Self:
        """Checks a prefix that a user gave."""
        if "@" in text:
            raise InputError("`wayback` can't hold a password, since every record names its capture's address.")
        prefix = normalise(text.strip())
        if prefix is None or re.search(r"[?#*]|/https?:|/web/\d{4}|/\d{14}", text):
            raise InputError(
                f"wayback={text} is not valid. Give a web archive's replay prefix, which is what comes before the "
                "date in a capture's address, like https://web.archive.org/web/."
            )
        archive = cls(prefix.rstrip("/") + "/")
        return cls(f"{archive.prefix}web/") if archive.is_wayback_machine and prefix.count("/") == 3 else archive

    @property
    def is_wayback_machine(self) -> bool:
        return host_of(self.prefix) == "web.archive.org"

    def capture_url(self, time: str, url: str) -> str:
        """Where to ask for the capture nearest to a time of up to 14 digits. `id_` asks for it untouched."""
        return f"{self.prefix}{time}id_/{url}"

    def split(self, capture_url: str) -> tuple[str, str] | None:
        """The time and the original address, if this is the address of one of its captures, over http or https."""
        prefix, url = self.prefix.partition(":")[2], capture_url.partition(":")[2]
        found = re.fullmatch(rf"{re.escape(prefix)}(?i:{_TIME}(?:(https?):/*)?)(.+)", url)
        return (found[1], f"{found[2] or 'http'}://{found[3]}") if found else None

    def unwrapped(self, url: str) -> str:
        """The original address if this is a capture's, as when it was copied from a browser. Otherwise the same."""
        capture = self.split(url)
        return (capture and normalise(capture[1])) or url


class Memento(NamedTuple):
    """One capture in a web archive."""

    url: str
    captured_at: datetime

    @classmethod
    def of(cls, capture_url: str, answer: Exchange) -> Self | None:
        """None if the answer is the archive's own. A capture has `Memento-Datetime`, whatever its status."""
        try:
            time = parsedate_to_datetime(answer.header("Memento-Datetime") or "")
            time = time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
        except (ValueError, OverflowError):
            return None
        # pywb answers with the nearest capture, without redirecting to its exact address.
        return cls(re.sub(TIME_IN_A_CAPTURE_URL, f"{time:%Y%m%d%H%M%S}", capture_url, count=1), time)


def midday(day: date) -> str:
    """The time to ask for, so that a capture of that day is nearer than one of the day before."""
    return day.isoformat().replace("-", "") + "120000"


def original_headers(headers: Headers) -> Headers:
    """A capture's headers, with those that the archive renamed to `X-Archive-Orig-*` in place of its own."""
    renamed = [(name, value) for name, value in headers if name.lower().startswith(_ORIGINAL_HEADER)]
    restored = without([(name[len(_ORIGINAL_HEADER) :], value) for name, value in renamed], ("", *_AS_SENT))
    return without(headers, {name.lower() for name, _ in renamed + restored}) + restored


def headers_for_replay(headers: Headers) -> Headers:
    """The original headers, with nothing left that points into the web archive."""
    kept = without(headers, ("memento-datetime", "link", "content-location", "content-security-policy"))
    prefix = rf"^[^?]*?/{_TIME}(?=https?://)"
    return original_headers([(name, re.sub(prefix, "", it) if name.lower() == "location" else it) for name, it in kept])
