"""Recognises a wall from one page alone: a bot check, a maintenance notice, a consent form or a login form.

Walls that none of this catches are told by how they behave, in `frontier/walls.py`.
"""

import re

from focused.documents._model import Document

LONGEST_NOTICE = 800
"""Characters. A page with more text has something of its own to say."""
_LONGEST_BARE_NOTICE = 300
_MOST_LINKS = 10
_WALLS = {
    "a bot check": (
        r"^just a moment\W*$|^one moment,? please|checking (?:your browser|if the site connection)|^attention required"
        r"|verify(?:ing)? (?:that )?you(?: are|'re) (?:a )?human|(?:are you|you(?: are|'re) not) a (?:ro)?bot\b"
        r"|enable javascript and cookies|unusual traffic|^too many requests|^request (?:rejected|unsuccessful)"
    ),
    "a maintenance notice": (
        r"be (?:right )?back (?:soon|shortly)|be right back|^back soon|^maintenance mode|database connection"
        r"|try again (?:later|soon|shortly|in a (?:few|moment|minute))"
        r"|(?:down for|under|undergoing|scheduled) maintenance|temporarily (?:unavailable|offline|down)"
        r"|^(?:50\d\W+)?(?:service unavailable|bad gateway|internal server error|gateway time-?out)"
        r"|wartungsarbeiten|en maintenance|en mantenimiento|in manutenzione|em manutenção|メンテナンス中|维护中"
    ),
    "a refusal": r"^403\W+forbidden",
    "a consent form": r"^before you continue|^we value your privacy|accept (?:all |our )?cookies to continue",
}
_PHRASES = {wall: re.compile(pattern, re.IGNORECASE | re.MULTILINE) for wall, pattern in _WALLS.items()}
# Only what these services put on a challenge page, and not on the pages that they let through.
_CHALLENGES = (
    b"_cf_chl_opt", b"captcha-delivery.com", b'id="px-captcha', b"id='px-captcha", b"anubis_challenge",
    b"awsWafCookieDomainList",
)  # fmt: skip
_PASSWORD_FIELD = re.compile(rb"<input[^<>]{0,300}type=.?password", re.IGNORECASE)


def wall_in(document: Document | None, body: bytes, wants_content: bool, was_sent_here: bool) -> str | None:
    """The kind of wall, if the reply has little to say but that. `document` is None if the body is none.

    A login form or an error in JSON is one only if the crawler `wants_content`, and has no use for them.
    """
    if document is None:
        is_json_error = len(body) <= LONGEST_NOTICE and body.lstrip()[:1] == b"{" and b'"error' in body
        return "an error message" if wants_content and is_json_error else None
    if document.kind not in ("html", "text") or len(document.text) > LONGEST_NOTICE:
        return None
    if sum(link.place != "navigation" for link in document.links) > _MOST_LINKS:
        return None
    if any(mark in body for mark in _CHALLENGES):
        return "a bot check"
    if len(document.text) > _LONGEST_BARE_NOTICE:
        return None
    said = f"{document.title}\n{document.text}".replace("’", "'")
    if wall := next((wall for wall, phrases in _PHRASES.items() if phrases.search(said)), None):
        return wall
    return "a login form" if wants_content and was_sent_here and _PASSWORD_FIELD.search(body) else None
