"""TOML as people type it: slips with one meaning are forgiven, and the others get their line and their fix."""

import re
import tomllib
from typing import Any

from focused.errors import InputError

_TYPOGRAPHY = str.maketrans({"“": '"', "”": '"', "„": '"', "‘": "'", "’": "'", "\u00a0": " "})
_PATH_VALUE = re.compile(
    r"^[ \t]*(?:seeds|examples|counterexamples|vocabulary)[ \t]*=\s*(?:\[[^\]]*\]|.*)", re.IGNORECASE | re.MULTILINE
)


def parse_toml(text: str, source: str) -> dict[str, Any]:
    text = re.sub(r"(?m)^```\w*[ \t]*$", "", text)  # pasted from a chat or a manual
    text = _PATH_VALUE.sub(_keep_backslashes, text)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        complaint = str(error)
    try:
        return tomllib.loads(text.translate(_TYPOGRAPHY))
    except tomllib.TOMLDecodeError:
        pass
    lines = text.rstrip().split("\n")
    place = re.search(r"at line (\d+)", complaint)
    number = min(int(place[1]), len(lines)) if place else len(lines)
    # The line itself is not shown, because it may hold a password.
    cause = complaint.partition(" (at ")[0]
    raise InputError(f"{source}, line {number}: this is not valid TOML ({cause}). {_fix(lines[number - 1], cause)}")


def line_of(key: str, text: str) -> int | None:
    match = re.search(rf"""^[ \t\[]*["']?{re.escape(key)}["']?[ \t]*[=\].]""", text, re.MULTILINE)
    return text.count("\n", 0, match.start()) + 1 if match else None


def _keep_backslashes(value: re.Match[str]) -> str:
    """In "pages\\new" a Windows user means a folder, where TOML would read a line break."""
    return re.sub(r'"[^"\n]*"', lambda string: re.sub(r"\\\\?", r"\\\\", string[0]), value[0])


def _fix(line: str, cause: str) -> str:
    if line != line.translate(_TYPOGRAPHY) and '"' not in line:
        return 'Replace the curly quotes with straight ones (").'
    if "\\" in line:
        return "Put text that holds a backslash in single quotes."
    if "overwrite" in cause or "twice" in cause:
        return "Give each key once."
    if re.match(r"\s*(since|until)\b", line, re.IGNORECASE):
        return "Write the date like 2015-04-25."
    if "array" in cause:
        return "Put a comma between the items, here or on the line above, and end the list with ]."
    return 'Write key = value, with text in double quotes, like keywords = ["opera", "string quartet"].'
