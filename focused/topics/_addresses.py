"""Addresses as people type them."""

import ast
import re
import unicodedata
from contextlib import suppress

from focused.documents import has_public_suffix, normalise

SCHEME = re.compile(r"https?:[/\\]", re.IGNORECASE)

_BARE = re.compile(
    r"(?://)?(?:[^\s/@:]+:[^\s/]*@)?(?P<host>\[[0-9a-f:.]+\]|[\w-]+(?:\.[\w-]+)*)\.?(?P<port>:\d{1,5})?(?:[/?#].*)?",
    re.IGNORECASE,
)
_PRIVATE_SUFFIXES = {"corp", "example", "internal", "intranet", "invalid", "lan", "local", "localhost", "test"}
# Top-level domains that more often end a file's name.
_FILE_SUFFIXES = (".md", ".mov", ".py", ".sh", ".zip", ".data", ".new")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\u00ad\u202a\u202c"))
_WRAPPERS = {'"': '"', "'": "'", "“": "”", "‘": "’", "„": "“", "«": "»", "<": ">", "(": ")", "[": "]", "`": "`"}


def unwrap(text: str) -> str:
    """`text` without the spaces, quotes and brackets around it."""
    text = text.translate(_INVISIBLE).strip()
    while len(text) > 1 and _WRAPPERS.get(text[0]) == text[-1]:
        text = text[1:-1].strip()
    return text


def with_scheme(text: str) -> str | None:
    """`text` as an absolute address, if it looks like one. Its syntax is checked later."""
    text = unicodedata.normalize("NFC", unwrap(text))  # macOS may write "ö" as two characters, and sites don't.
    if SCHEME.match(text):
        return text
    match = _BARE.fullmatch(text)
    if not match or not _is_host(match["host"].lower(), has_port=bool(match["port"])):
        return None
    # A site that speaks only HTTPS redirects there, and a redirect costs no budget.
    return ("https://" if match["port"] == ":443" else "http://") + text.removeprefix("//")


def to_address(text: str) -> str | None:
    return normalise(absolute) if (absolute := with_scheme(text)) else None


def looks_like_file(text: str) -> bool:
    return not SCHEME.match(text) and "/" not in text and text.lower().endswith(_FILE_SUFFIXES)


def quoted_list(text: str) -> list[str]:
    """The items of a list as JSON or Python writes it. Empty if `text` is no such list."""
    if re.match(r"\s*\[\s*[\"']", text):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            return list(map(str, ast.literal_eval(text.strip().replace("\\/", "/"))))
    return []


def split_addresses(text: str) -> list[str]:
    """The items of a typed list. A comma splits only where an address can't go on, or another begins."""
    items: list[str] = []
    for chunk in re.split(r"\s*\n\s*|[,;]\s+|\s+[,;]|[,;\s]+(?=[\"'<]?https?://)", text, flags=re.IGNORECASE):
        first, *rest = chunk.strip().strip(",").split(",")
        items.append(first)
        for piece in rest:
            if _continues(items[-1], piece):
                items[-1] += "," + piece
            else:
                items.append(piece)
    return [item for item in map(unwrap, items) if item]


def shown(text: str) -> str:
    """`text` for a message: short, and without what may be a password, however malformed the address."""
    text = re.sub(r"^(.*?:[/\\]{2})?.*@", r"\1***@", text.strip(), count=1, flags=re.DOTALL)
    text = re.sub(r"(?<=//)([^/:\[]*):(?!\d+(/|$))[^/]*", r"\1:***", text)  # a password cut off from its host
    text = re.sub(r"(?<==)[^&]+", "***", text) if "?" in text else text
    return repr(text if len(text) <= 80 else text[:77] + "...")


def _continues(address: str, piece: str) -> bool:
    if re.match(r"\w+://|[^/:@]+:[^/]*@", piece):
        return False
    rest = re.sub(r"^\w+:[/\\]+", "", address)
    if not re.search(r"[/?#]", rest):
        return bool(re.fullmatch(r"[^@\[]*:(?!\d+$)[^@]*", rest))  # a comma in a password
    if not with_scheme(address):
        return False
    return "?" in rest or not with_scheme(piece) or looks_like_file(piece)


def _is_host(host: str, has_port: bool) -> bool:
    if host == "localhost" or host.startswith("[") or re.fullmatch(r"\d{1,3}(\.\d{1,3}){3}", host):
        return True
    if has_port and not host.replace(".", "").isdigit():
        return True
    name, _, suffix = host.rpartition(".")
    return bool(name) and (suffix in _PRIVATE_SUFFIXES or has_public_suffix(host))
