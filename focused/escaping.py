"""Crawled text on its way to a terminal, a log, a spreadsheet or XML."""

import re

# C0 and C1 controls but for tab and newline, lone surrogates, and the marks that reverse a line's direction.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")
_USERINFO = re.compile(r"(?<=://)([^/\s:@]*):[^/\s]*@")
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")


def printable(text: str) -> str:
    """`text` without anything that a terminal would obey."""
    return _UNSAFE.sub("\ufffd", text)


def without_passwords(text: str) -> str:
    """`text` with the password of every address in it hidden."""
    return _USERINFO.sub(r"\1:***@", text)


def for_spreadsheet(text: str) -> str:
    """`text` behind an apostrophe if a spreadsheet would run it as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def for_xml(text: str) -> str:
    """`text` without the characters that XML 1.0 forbids."""
    return _NOT_XML.sub("", text)
