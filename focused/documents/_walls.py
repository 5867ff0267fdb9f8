"""Recognises a page that only stands in for content: an error page, an empty shell, or a wall such as a bot check.

Walls that none of this catches are told by how they behave, in the frontier.
"""

import re

from focused.documents._layout import Layout
from focused.documents._model import Document, Link
from focused.documents._page import HtmlPage

LONGEST_NOTICE = 800  # Characters. A page with more text has something of its own to say.
_LONGEST_ERROR_TEXT, _LONGEST_SHELL_FRAME, _LONGEST_BARE_NOTICE, _LONGEST_MESSAGE = 1000, 500, 300, 200
_MESSAGE = (
    r"(?:(?:the |this |that |requested )*(?:web ?)?(?:page|file|url|document|article|content|resource|object) )?"
    r"(?:was |is )?(?:not found|(?:could not|couldn't|cannot|can't|can not) be found)"
    r"|(?:the |this |that )?page (?:you (?:requested|(?:are|were) looking for) )?"
    r"(?:does not exist|doesn't exist|no longer exists|(?:is )?(?:not|no longer) available|unavailable|"
    r"(?:was not|could not be|cannot be|can't be) found)"
    r"|we (?:can't|cannot|couldn't|could not) find (?:that|this|the) page(?: you(?:'re| are| were) looking for)?"
    r"|no such page|nothing found|internal server error|service (?:temporarily )?unavailable|bad gateway"
    r"|(?:die )?(?:seite|datei) (?:wurde )?nicht gefunden|page (?:non trouvée|introuvable)"
    r"|p[áa]gina (?:no encontrada|não encontrada|non trovata|niet gevonden)"
    r"|(?:strona )?nie znaleziono(?: strony)?|sidan (?:hittades inte|kunde inte hittas)|siden blev ikke fundet"
    r"|sivua ei löytynyt|stránka nenalezena|sayfa bulunamadı|страница не найдена|сторінку не знайдено"
    r"|(?:η )?σελίδα δεν? βρέθηκε|页面不存在|页面未找到|找不到(?:页面|网页|網頁)|ページが見つかりません(?:でした)?"
    r"|페이지를 찾을 수 없습니다|ไม่พบหน้า\w*|الصفحة غير موجودة"
)
_CODE = r"(?:(?:http )?(?:error|erreur|fehler|errore|erro|ошибка) )?(?:404|410)(?: error)?"
_APOLOGY = r"(?:(?:oops|whoops|sorry|we're sorry|error)\W+)*"
_ANNOUNCEMENT = re.compile(
    rf"{_APOLOGY}(?:(?:(?:{_CODE}|50[023])\W+)?(?:{_MESSAGE})(?:\W+{_CODE})?|{_CODE}|403 forbidden)\W*"
)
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
# Only what these services put on a challenge page, and not on the pages that they let through.
_CHALLENGES = (
    b"_cf_chl_opt", b"captcha-delivery.com", b'id="px-captcha', b"id='px-captcha", b"anubis_challenge",
    b"awsWafCookieDomainList",
)  # fmt: skip
# Where frameworks leave a page's data for their scripts, and the empty elements that those scripts fill.
_HYDRATION = "__[A-Z_]{1,20}(?:DATA|STATE)__|__next_f|__NUXT|__remixContext|__sveltekit|ng-state"
_EMPTY_MOUNT = ":is(#root, #app, #__next, #__nuxt, #___gatsby, #svelte, app-root):not(:has(p, a, li, h1))"


def is_error_page(title: str, heading: str, text: str) -> bool:
    """Only if the page has little to say, and its title or first heading is nothing but the message."""
    is_bare = len(text) <= _LONGEST_MESSAGE
    lines = [title, heading, text.partition("\n")[0] * is_bare] if len(text) <= _LONGEST_ERROR_TEXT else []
    parts = {it.strip() for line in lines for it in (line, *re.split(r" [-–—|·»:]+ |[|:]|(?<=[.!]) ", line))}
    # A number alone among other words may be a room or a model.
    return any(_ANNOUNCEMENT.fullmatch(it.lower().replace("’", "'")) and (is_bare or not it.isdigit()) for it in parts)


def is_empty_shell(page: HtmlPage, layout: Layout, links: list[Link]) -> bool:
    is_short = page.scripts and sum(map(len, layout.texts)) <= 10 * _LONGEST_MESSAGE
    if not is_short or all("ld+json" in script.attrs.sget("type") for script in page.scripts):
        return False
    text = layout.text_of(layout.outside_navigation).lower()
    is_unfilled = len(text) < _LONGEST_SHELL_FRAME and page.tree.css_first(_EMPTY_MOUNT) is not None
    if is_unfilled or len(text) >= _LONGEST_MESSAGE:
        return is_unfilled
    data = [source for script in page.scripts if re.search(_HYDRATION, (source := script.html or "")[:200])]
    leads_on = any(link.kind in ("refresh", "frame", "page") and link.place != "navigation" for link in links)
    is_blank = len(text) < 50 or "javascript" in text or "loading" in text
    return sum(map(len, data)) > 3 * len(text) + 300 or (is_blank and not leads_on)


def wall_in(document: Document | None, body: bytes, wants_content: bool, was_sent_here: bool) -> str | None:
    """The kind of wall, if the reply has little to say but that. `document` is None if the body is none.

    A login form or an error in JSON is one only if the crawler `wants_content`, and has no use for them.
    """
    if document is None:
        is_json_error = len(body) <= LONGEST_NOTICE and body.lstrip()[:1] == b"{" and b'"error' in body
        return "an error message" if wants_content and is_json_error else None
    is_notice = document.kind in ("html", "text") and len(document.text) <= LONGEST_NOTICE
    if not is_notice or sum(link.place != "navigation" for link in document.links) > 10:
        return None
    if any(mark in body for mark in _CHALLENGES):
        return "a bot check"
    if len(document.text) > _LONGEST_BARE_NOTICE:
        return None
    said = f"{document.title}\n{document.text}".lower().replace("’", "'")
    asks_to_log_in = wants_content and was_sent_here and re.search(rb"(?i)<input[^<>]{0,300}type=.?password", body)
    walls = (wall for wall, phrases in _WALLS.items() if re.search(phrases, said, re.M))
    return next(walls, "a login form" if asks_to_log_in else None)
