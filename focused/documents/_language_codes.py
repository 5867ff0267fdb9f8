"""Language tags as the detector spells them."""

import re
from functools import lru_cache

_SAME_TO_THE_DETECTOR = {"nb": "no", "nn": "no", "fil": "tl"}


@lru_cache(2000)
def language_code(tag: str) -> str | None:
    """The code that pages in the language get, such as `pt` for `pt-BR` or `por`. None if it is no language's tag."""
    import langcodes

    tag = tag.strip().replace("_", "-").partition("-")[0]
    if not (re.fullmatch("[A-Za-z]{2,3}", tag) and langcodes.tag_is_valid(tag)):
        return None
    code = langcodes.Language.get(tag).prefer_macrolanguage().language or "und"
    return _SAME_TO_THE_DETECTOR.get(code, code)
