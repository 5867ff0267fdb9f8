"""The lines of a WACZ package's index, in the CDXJ format.

pywb finds a record by the line's key, so the key must be exactly the one that pywb computes from a request.
ReplayWeb.page reads an uncompressed index whole, and goes by the fields `url`, `method` and `requestBody`.
"""

import base64
import email.policy
import json
import posixpath
import re
import string
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import quote, unquote_plus, unquote_to_bytes, urlencode, urlsplit

from focused.archive._captures import Capture
from focused.archive._exchange import Exchange

_MAX_BODY_QUERY = 4096
_UNESCAPED = string.punctuation.replace("#", "").replace("%", "")
_PATH_SESSION_ID = re.compile(r"(?<=/)\((?:(?:[a-z]\(\w{24}\))+|\w{24})\)/(?=.+\.aspx)")
_QUERY_SESSION_ID = re.compile(
    r"(?:(?:jsessionid|phpsessid|sid)=[0-9a-z]{32}|aspsessionid[a-z]{8}=[a-z]{24}|cfid=[^&]+&cftoken=[^&]+)(?:&|$)"
)


def index_line(capture: Capture, file_name: str, offset: int, length: int) -> bytes:
    answer, exchange = capture.answer, capture.exchange()
    media_type = (exchange.header("Content-Type") or "unk").partition(";")[0].strip()
    fields = {
        "url": answer.target,
        "mime": "warc/revisit" if answer.type == "revisit" else media_type,
        "status": str(200 if answer.type == "revisit" and exchange.status == 304 else exchange.status),
        "digest": answer["WARC-Payload-Digest"],
        "length": str(length),
        "offset": str(offset),
        "filename": file_name,
    }
    url = answer.target
    if exchange.method != "GET":
        query = _body_as_query(exchange)[:_MAX_BODY_QUERY]
        fields |= {"method": exchange.method, "requestBody": query}
        url += f"{'&' if '?' in url else '?'}__wb_method={exchange.method}{'&' if query else ''}{query}"
    key = url if capture.rendered else _surt(url)
    return f"{key} {answer.date:%Y%m%d%H%M%S} {json.dumps(fields)}\n".encode()


def _surt(url: str) -> str:
    """The Internet Archive's canonical form: http://www.Example.org/a/?c=1&b=2 gives org,example)/a?b=2&c=1."""
    parts = urlsplit(url.strip())
    host = ",".join(reversed(re.sub(r"^www\d*\.", "", parts.hostname or "").strip(".").split(".")))
    port = f":{parts.port}" if parts.port not in (None, 80 if parts.scheme == "http" else 443) else ""
    path = posixpath.normpath("/" + _PATH_SESSION_ID.sub("", _escaped_once(parts.path)).lstrip("/"))
    parameters = _QUERY_SESSION_ID.sub("", _escaped_once(parts.query)).split("&")
    query = "&".join(sorted(parameters, key=lambda parameter: parameter.split("=", 1)))
    return f"{host}{port}){path}{'?' if query else ''}{query}"


def _escaped_once(text: str) -> str:
    """In lower case, with all levels of percent-encoding undone and only what must be escaped escaped again."""
    data = text.encode(errors="replace")
    while (plain := unquote_to_bytes(data)) != data:
        data = plain
    return quote(data, safe=_UNESCAPED).lower()


def _body_as_query(exchange: Exchange) -> str:
    """A request's body as query parameters, by Webrecorder's request body canonicalization."""
    body = exchange.request_body
    if not body or exchange.method not in ("POST", "PUT"):
        return ""
    content_type = next((value for name, value in exchange.request_headers if name.lower() == "content-type"), "")
    with suppress(ValueError, RecursionError):
        if content_type.startswith("application/x-www-form-urlencoded"):
            return unquote_plus(body.decode())
        if content_type.startswith(("application/json", "text/plain")):
            return urlencode(list(_json_parameters(json.loads(body), "", Counter())))
        if content_type.startswith("multipart/"):
            head = f"Content-Type: {content_type}\r\n\r\n".encode()
            parts = email.message_from_bytes(head + body, policy=email.policy.HTTP).iter_parts()
            named = ((str(part.get_param("name", "", "content-disposition")), part) for part in parts)
            return urlencode([(name, part.get_payload(decode=True)) for name, part in named])
    return "" if content_type.startswith("application/json") else f"__wb_post_data={base64.b64encode(body).decode()}"


def _json_parameters(value: Any, name: str, seen: Counter[str]) -> Iterator[tuple[str, str]]:
    """Each plain value under its nearest name. A name's second use is NAME.2_, its third NAME.3_."""
    if isinstance(value, dict):
        for inner_name, item in value.items():
            yield from _json_parameters(item, inner_name, seen)
    elif isinstance(value, list):
        for item in value:
            yield from _json_parameters(item, name, seen)
    elif name:
        seen[name] += 1
        value = int(value) if isinstance(value, float) and value.is_integer() else value
        text = value if isinstance(value, str) else json.dumps(value)
        yield name if seen[name] == 1 else f"{name}.{seen[name]}_", text
