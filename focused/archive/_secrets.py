"""Keeps passwords, keys and cookies out of archives and records, which get shared.

The crawl knows a seed with a key in its query only with a placeholder, and the key is put in for the wire.
"""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from hashlib import blake2b
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, unquote_plus

from focused.archive._exchange import Exchange, target_uri
from focused.documents import host_of, registrable_domain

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
_PLACEHOLDER = "redacted-"
_PAIR = re.compile(r"(?<=[?&;])([^=&#?;]+)=((?:(?!;\w+=)[^&#])+)")
_PASSWORD = r"passw|pwd|pass(phrase|code)|^(pass|pw)$"
_KEY = (
    rf"(?i){_PASSWORD}|^(key|auth|jwt|bearer)$|secret$|credential"
    r"|(api|app|access|auth|client|consumer|developer|licen[cs]e|private|secret|subscription|user)[_-]?(key|token)"
)
_LONG = 16
_MOST_SHARED_KEYS = 20
"""A domain with more has signed addresses, each with a key of its own."""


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


class _Secret(NamedTuple):
    name: str
    value: str
    placeholder: str
    seed: str


def _secrets_in(url: str) -> Iterator[_Secret]:
    for name, value in _PAIR.findall(url):
        plain = unquote_plus(name)
        # Names such as `sort_key` and `sid` also carry a site's own words and numbers, so there the value decides.
        may_be_key = (is_secret_name(plain) and plain.lower() != "session") or plain in ("sig", "appid")
        is_key = re.search(_KEY, plain) or (may_be_key and (plain.lower().endswith("token") or _looks_random(value)))
        if is_key and not value.startswith(_PLACEHOLDER):
            # Seeds that differ only in a token are different pages. But a password could be guessed from its hash.
            rest = [url.partition("?")[0], *("=".join(it) for it in _PAIR.findall(url) if not is_secret_name(it[0]))]
            # Every spelling of the address gives the same placeholder.
            source = sorted(map(unquote_plus, rest if re.search(_PASSWORD, plain, re.I) else [value]))
            digest = blake2b(ascii([host_of(url), plain, source]).encode(), digest_size=4).hexdigest()
            yield _Secret(name, value, _PLACEHOLDER + digest, url)


def _looks_random(value: str) -> bool:
    return len(value) >= _LONG or (len(value) >= (8 if value.isdigit() else 6) and any(map(str.isdigit, value)))


def without_query_secrets(url: str) -> str:
    """The address with a placeholder for each key or password in its query."""
    placeholders = {(it.name, it.value): it.placeholder for it in _secrets_in(url)}
    return _PAIR.sub(lambda pair: f"{pair[1]}={placeholders.get((pair[1], pair[2]), pair[2])}", url)


class QuerySecrets:
    def __init__(self, seeds: Iterable[str] = ()) -> None:
        """`seeds` are addresses with their secrets."""
        self._by_domain: dict[str, dict[str, _Secret]] = {}
        for seed in seeds:
            for secret in _secrets_in(seed):
                self._by_domain.setdefault(registrable_domain(host_of(seed)), {})[secret.placeholder] = secret

    def may_be_echoed(self, url: str) -> bool:
        """A site that has had a key may put it into any of its pages, whether or not their addresses hold it."""
        return bool(self._known_to(url))

    def reveal(self, url: str) -> str:
        """The address to ask for. A key goes only to its seed's domain, and never from https to http."""
        for secret in self._known_to(url):
            if url.startswith("https:") or secret.seed.startswith("http:"):
                url = url.replace(secret.placeholder, secret.value)
        return url

    def hide(self, url: str, answer: bytes) -> bytes:
        """A part of the answer to `url`, without the keys that it echoes, as in a link to the next page."""
        for secret in self._known_to(url):
            spellings = {secret.value, unquote(secret.value), quote(secret.value, safe="")}
            # A plain word may be the page's own too, so it is hidden only behind its name.
            before = "" if _looks_random(secret.value) else f"{re.escape(secret.name)}(?:=|%3D)"
            pattern = rf"({before})(?:{'|'.join(map(re.escape, spellings))})(?![A-Za-z0-9])"
            answer = re.sub(pattern.encode(), rb"\g<1>" + secret.placeholder.encode(), answer)
        return answer

    def _known_to(self, url: str) -> list[_Secret]:
        if not self._by_domain:
            return []
        secrets = self._by_domain.get(registrable_domain(host_of(url)), {})
        named = [secrets[it] for it in re.findall(rf"{_PLACEHOLDER}\w{{8}}", url) if it in secrets]
        return list(dict.fromkeys([*named, *secrets.values()])) if len(secrets) <= _MOST_SHARED_KEYS else named
