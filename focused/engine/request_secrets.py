"""Holds the passwords, keys and cookies of a spider's own requests in memory, so that the store gets none."""

import re
from collections.abc import Mapping
from typing import Any

from focused.archive import is_secret_name
from focused.documents import origin_of
from focused.escaping import without_passwords

Secrets = dict[tuple[str, str], Any]
"""By the part of the request and the name in it."""
_CREDENTIALS_IN_META = ("http_pass", "proxy")
_CREDENTIAL_NAME = re.compile(
    r"passw|(?<![a-z])(pass|pwd|jwt|auth|cookies?)$|secret(?!ar)|credential|api.?key|authorization|^token$"
    r"|(access|api|auth|bearer|refresh|session).?token$",
    re.IGNORECASE,
)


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
