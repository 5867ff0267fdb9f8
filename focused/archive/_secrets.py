"""Keeps passwords, keys and cookies out of archives, which get shared."""

import json
import re
from dataclasses import replace
from functools import lru_cache
from typing import Any
from urllib.parse import unquote_plus

from focused.archive._exchange import Exchange, target_uri

_REDACTED = "redacted"

# An API key can have any header name, so only these request headers are stored.
_PUBLIC_REQUEST_HEADER = re.compile(
    r"accept(-(charset|encoding|language))?|cache-control|connection|content-(encoding|language|length|type)|dnt|from"
    r"|host|if-(match|modified-since|none-match|range|unmodified-since)|origin|pragma|range|referer|user-agent"
    r"|sec-fetch-\w+|upgrade-insecure-requests|x-requested-with"
)
# The next two are matched against a name's words, as `_words` gives them.
_SECRET_NAME = re.compile(
    r"passw|passphrase|passcode|secret|credential|apikey|session|sessid|csrf|xsrf|authenticat|authoriz|cookie"
    r"|access code|hmac"
    r"|(?<!page )(?<!next )(?<!continuation )token|\b(pass|pw|pin|otp|totp|key|auth|jwt|bearer|sid|signature)\b|pwd"
    r"|kennwort|contrase|senha|mot de passe|wachtwoord|haslo|heslo|parol|\b(mdp|clave|sifre)\b"
)
_LOGIN_NAME = re.compile(
    r"\b(log ?[io]n|sign ?[io]n|sign ?up|user ?name|e ?mail|o?auth|sso|authenticate|anmeld\w*|connexion)\b"
    r"|\b(user|usr|usuario|benutzer\w*|sessions?)$"
)
# A field's name in any syntax: after name=, as in multipart, or before ":", "=" or ">", as in JSON, GraphQL and XML.
_INNER_NAME = re.compile(r"""\bname["']?\s*+[:=]\s*+["']([^"']+)|(?<![\w.-])([\w.-]++)[]\\"']*+\s*+[:=>]""")


def without_secrets(exchange: Exchange) -> Exchange:
    """The exchange as an archive may hold it. The response's body is left as it is."""
    request_headers = [
        (name, target_uri(value) if name.lower() == "referer" else value)
        for name, value in exchange.request_headers
        if is_public_header(name)
    ]
    headers = [(name, _response_header(name, value)) for name, value in exchange.headers]
    # The fields of a compressed body can't be checked.
    is_compressed = exchange.request_body and any(name.lower() == "content-encoding" for name, _ in request_headers)
    body = _REDACTED.encode() if is_compressed else _public_body(exchange.url, exchange.request_body)
    return replace(exchange, headers=headers, request_headers=request_headers, request_body=body)


@lru_cache(maxsize=256)
def is_public_header(name: str) -> bool:
    """Whether a request header is known to hold no secret."""
    return _PUBLIC_REQUEST_HEADER.fullmatch(name.lower()) is not None


def request_holds_secret(url: str, body: bytes) -> bool:
    return _public_body(url, body) != body


def _response_header(name: str, value: str) -> str:
    if name.lower().startswith("set-cookie"):
        return re.sub(r"^([^=;]*=)?[^;]*", rf"\1{_REDACTED}", value)
    # CORS headers, WWW-Authenticate and the keys of caches hold no secret.
    harmless = r"^access-control-|-authenticate$|(cache|surrogate)-key"
    return _REDACTED if is_secret_name(name.lower()) and not re.search(harmless, name.lower()) else value


def _public_body(url: str, body: bytes) -> bytes:
    """A login loses all its values, since its password may have any name. Other bodies lose their secret fields."""
    if not body:
        return body
    text = body.decode("latin-1")
    names = _names_in(unquote_plus(text))
    path = re.sub(r"^\w+://[^/]*|\.\w+$", "", url.partition("?")[0])
    is_login = any(_LOGIN_NAME.search(_words(name)) for name in (path, *names))
    if re.fullmatch(r'[^\s&=<{"]+=[^\r\n]*', text):
        return "&".join(_form_field(field, is_login) for field in text.split("&")).encode("latin-1")
    if not is_login and not any(map(is_secret_name, names)):
        return body
    try:
        return json.dumps(_json_value(json.loads(body), is_login)).encode()
    except (ValueError, RecursionError):
        return _REDACTED.encode()


def _form_field(field: str, is_login: bool) -> str:
    name, equals, value = field.partition("=")
    if is_login or any(map(is_secret_name, [unquote_plus(name), *_names_in(unquote_plus(value))])):
        return f"{name}={_REDACTED}" if equals else _REDACTED
    return field


def _json_value(value: Any, is_secret: bool) -> Any:
    if isinstance(value, dict):
        # Some clients send a form as a list of {"name": "password", "value": ...}.
        is_secret = is_secret or is_secret_name(str(value.get("name", "")))
        return {name: _json_value(item, is_secret or is_secret_name(name)) for name, item in value.items()}
    if isinstance(value, list):
        return [_json_value(item, is_secret) for item in value]
    return _REDACTED if is_secret or any(map(is_secret_name, _names_in(str(value)))) else value


def _names_in(text: str) -> set[str]:
    return {quoted or bare for quoted, bare in _INNER_NAME.findall(text)}


@lru_cache(maxsize=256)
def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(_words(name)))


def _words(name: str) -> str:
    """A name's words in lower case: "user[apiKey]" gives "user api key"."""
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)).lower()
