"""Scrapy's download errors as results that the crawl can record."""

from scrapy import exceptions
from twisted.internet.error import ConnectError, ConnectingCancelledError

from focused.frontier.visit import Result
from focused.store import Note


class Refused(exceptions.IgnoreRequest):
    """The crawl's own rules hold the request back. The message is the recorded reason."""


class NotForTheSpider(exceptions.IgnoreRequest):
    """The response is recorded, and there is nothing in it for the spider."""


def classified(error: BaseException, answered: bool) -> tuple[Result, str]:
    """Reasons are few and fixed, so that they can be counted, and hold no address or password."""
    text = str(error)
    if isinstance(error, Refused):
        return Result.REFUSED, text
    if isinstance(error, exceptions.DownloadCancelledError) or "DOWNLOAD_MAXSIZE" in text:
        return Result.TOO_LARGE, "larger than DOWNLOAD_MAXSIZE"
    if isinstance(error, exceptions.IgnoreRequest):
        return Result.REFUSED, "ignored by a middleware"
    if isinstance(error, exceptions.CannotResolveHostError):
        return Result.UNREACHABLE, Note.NO_SUCH_HOST
    if isinstance(error, exceptions.DownloadConnectionRefusedError):
        return Result.UNREACHABLE, "connection refused"
    if isinstance(error, exceptions.DownloadTimeoutError | ConnectingCancelledError):
        return Result.STALLED, "timed out"
    if isinstance(error, ConnectError) or type(error).__name__ == "TunnelError":
        return Result.UNREACHABLE, "no connection"
    if "certificate" in text.lower() or "VerificationError" in text:
        return Result.UNREACHABLE, "certificate not valid (DOWNLOAD_VERIFY_CERTIFICATES=False accepts it)"
    if isinstance(error, exceptions.DownloadFailedError | exceptions.ResponseDataLossError):
        return Result.BROKEN, "connection broken"
    return Result.MISSING, f"{'body not readable' if answered else 'request failed'} ({type(error).__name__})"
