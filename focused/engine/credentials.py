"""Passwords, keys and cookies: each goes to its own site only, and none to the store."""

import base64
import logging
import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

from scrapy import Request
from scrapy.http import Response

from focused.archive import is_secret_name
from focused.documents import Unreadable, origin_of
from focused.engine.exchanges import exchange_of
from focused.engine.scrapy_internals import at_address
from focused.escaping import without_passwords
from focused.frontier.scope import Scope, names_of_site
from focused.options import Options

Secrets = dict[tuple[str, str], Any]
"""By the part of the request and the name in it."""
_CREDENTIALS_IN_META = ("http_pass", "proxy")
_CREDENTIAL_NAME = re.compile(
    r"passw|(?<![a-z])(pass|pwd|jwt|auth|cookies?)$|secret(?!ar)|credential|api.?key|authorization|^token$"
    r"|(access|api|auth|bearer|refresh|session).?token$",
    re.IGNORECASE,
)
_HANDLERS_LOG = logging.getLogger("scrapy.core.downloader.handlers.http11")


def site_headers(options: Options, url: str) -> dict[str, str]:
    """A seed's password, and FOCUSED_SITE_HEADERS."""
    logins = [options.credentials, *(topic.credentials for topic in options.topics)]
    if not (options.site_headers or any(logins)):
        return {}
    origin, headers = origin_of(url), {}
    if login := next((found[origin] for found in reversed(logins) if origin in found), None):
        headers["Authorization"] = "Basic " + base64.b64encode(":".join(login).encode()).decode()
    for site in names_of_site(url):
        headers |= options.site_headers.get(site, {})
    return headers


class Credentials:
    """After a resume, a stored request gets the credentials that the spider has since sent to the same origin."""

    def __init__(self) -> None:
        self._latest: dict[str, Secrets] = {}

    def take_out(self, fields: dict[str, Any], url: str) -> Secrets:
        """`fields` are the arguments of a `Request`."""
        found: Secrets = {("cookies", ""): fields.pop("cookies")} if fields.get("cookies") else {}
        for name in [name for name in fields["headers"] if is_secret_name(name)]:
            found["headers", name] = fields["headers"].pop(name)
        for name in [name for name in _CREDENTIALS_IN_META if holds_secret(name, fields["meta"].get(name))]:
            found["meta", name] = fields["meta"].pop(name)
        if found:
            self._latest.setdefault(origin_of(url), {}).update(found)
        return found

    def put_back(self, fields: dict[str, Any], url: str) -> None:
        if note := fields.pop("secrets", None):
            known = note["held"] or self._latest.get(origin_of(url), {})
            for part, name in note["names"]:
                if (part, name) in known:
                    value = known[part, name]
                    fields[part] = value if part == "cookies" else fields.get(part, {}) | {name: value}


def holds_secret(name: str, value: Any) -> bool:
    """Whether an entry of `meta` or `cb_kwargs` has a password or a key in it, at any depth."""
    if isinstance(value, Mapping):
        is_named = _CREDENTIAL_NAME.search(name)
        return any(holds_secret(name if is_named else str(inner), item) for inner, item in value.items())
    if isinstance(value, list | tuple | set | frozenset):
        return any(holds_secret(name, item) for item in value)
    if not isinstance(value, str | bytes):
        return False
    # Names such as `key`, `session` or `tokens` are common for a spider's plain data, which must survive a resume.
    return bool(_CREDENTIAL_NAME.search(name)) or (isinstance(value, str) and without_passwords(value) != value)


async def download_with_secrets(
    scope: Scope, download: Callable[[Request], Awaitable[Response]], request: Request
) -> Response:
    """Puts a seed's key into the request as it goes on the wire, and takes it out of all that comes back."""
    secrets = scope.query_secrets
    if not secrets.may_be_echoed(request.url):
        return await download(request)

    def hidden(text: object) -> str:
        return secrets.hide(request.url, str(text).encode(errors="replace")).decode()

    def hide_in_the_log(record: logging.LogRecord) -> bool:
        record.msg, record.args = hidden(record.getMessage()), ()
        return True

    _HANDLERS_LOG.addFilter(hide_in_the_log)
    try:
        response = await download(at_address(request, secrets.reveal(request.url)))
    except Exception as error:
        error.args = tuple(hidden(it) if isinstance(it, str) else it for it in error.args)
        raise
    finally:
        _HANDLERS_LOG.removeFilter(hide_in_the_log)
    headers, body = response.headers.copy(), response.body
    for name, values in response.headers.items():
        headers[name] = [secrets.hide(request.url, value) for value in values]
    with suppress(Unreadable):
        content = exchange_of(request, response).content()
        # A PDF or a ZIP file would break if its length changed.
        if not content.startswith((b"%PDF", b"PK")) and (public := secrets.hide(request.url, content)) != content:
            body = public
            headers.pop("Content-Encoding", None)
            headers["Content-Length"] = str(len(body))
    return response.replace(url=request.url, headers=headers, body=body)
