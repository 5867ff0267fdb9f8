"""Error pages that are served as if they were content."""

import re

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
_SEPARATOR = re.compile(r" [-–—|·»:]+ |[|:]|(?<=[.!]) ")
_LONGEST_ERROR_TEXT = 1000
_LONGEST_BARE_MESSAGE = 200


def is_error_page(title: str, heading: str, text: str) -> bool:
    """Only if the page has little to say, and its title or first heading is nothing but the message."""
    if len(text) > _LONGEST_ERROR_TEXT:
        return False
    lines = [title, heading, text.partition("\n")[0] if len(text) <= _LONGEST_BARE_MESSAGE else ""]
    parts = (part.strip() for line in lines for part in (line, *_SEPARATOR.split(line)))
    # A number alone among other words may be a room or a model.
    return any(
        _ANNOUNCEMENT.fullmatch(part.lower().replace("’", "'"))
        and (not part.isdigit() or len(text) <= _LONGEST_BARE_MESSAGE)
        for part in parts
    )
