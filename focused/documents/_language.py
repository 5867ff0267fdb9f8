"""Which language a text is in: by script, then by function words, letter statistics and what the page declares."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

from resiliparse.parse.lang import detect_fast

from focused.documents._function_words import FUNCTION_WORDS, SPECIAL_LETTERS

_SAMPLE_CHARACTERS = 300
_WORD = re.compile(r"(?:[^\W\d_]++|[\u0900-\u0963]++)++")  # Devanagari's vowel signs are no letters.
_NOT_LATIN = re.compile(r"[\u0370-\u1dff\u1f00-\u1fff\u3040-\ud7ff\uf900-\ufdff\ufe70-\ufeff\uff66-\uff9f]")
_DECLARED = re.compile(r"\s*([a-z]{2})(?![a-z])")
_OLD_CODES = {
    "nb": "no",
    "nn": "no",
    "iw": "he",
    "in": "id",
    "gr": "el",
    "jp": "ja",
    "cn": "zh",
    "cz": "cs",
    "dk": "da",
}

# By the first word of a letter's Unicode name.
_SCRIPTS = {
    "GREEK": "el", "CJK": "zh", "HIRAGANA": "ja", "KATAKANA": "ja", "HALFWIDTH": "ja", "HANGUL": "ko", "THAI": "th",
    "LAO": "lo", "KHMER": "km", "MYANMAR": "my", "TIBETAN": "bo", "GEORGIAN": "ka", "ARMENIAN": "hy", "ETHIOPIC": "am",
    "TAMIL": "ta", "TELUGU": "te", "KANNADA": "kn", "MALAYALAM": "ml", "SINHALA": "si", "GUJARATI": "gu",
    "GURMUKHI": "pa", "ORIYA": "or", "THAANA": "dv", "BENGALI": "bn as", "HEBREW": "he yi", "DEVANAGARI": "hi mr ne sa",
    "ARABIC": "ar fa ur ps sd ug", "CYRILLIC": "ru uk bg sr mk be kk ky mn tg tt ba",
}  # fmt: skip
_OTHER_SCRIPTS = frozenset(" ".join(_SCRIPTS.values()).split())
# English first: it wins a tie.
_LATIN = ["en", *sorted(FUNCTION_WORDS.keys() - _OTHER_SCRIPTS - {"en"})]
_WIDESPREAD = frozenset({"en", "de", "es", "fr", "it", "nl", "pl", "pt", "ru", "ar", "hi", "he", "bn"})
_SPECIAL = frozenset("".join(SPECIAL_LETTERS.values()))
_DENSE_SCRIPTS = frozenset({"CJK", "HIRAGANA", "KATAKANA", "HANGUL"})


def _word_weights() -> dict[str, list[tuple[str, float]]]:
    owners: dict[str, list[str]] = {}
    for language, words in FUNCTION_WORDS.items():
        for word in set(words.split()):
            owners.setdefault(word, []).append(language)
    # A shared word tells less, and a very short one is often an initial or an abbreviation.
    return {
        word: [(language, min(len(word.encode()), 3) / 3 / len(languages) ** 0.3) for language in languages]
        for word, languages in owners.items()
    }


_WEIGHTS = _word_weights()

# In the units of one function word.
_DECLARED_WEIGHT = 2.0
_ENGLISH_WEIGHT = 0.8
_WIDESPREAD_WEIGHT = 0.4
_LETTERS_WEIGHT = 1.5
_FOREIGN_LETTER_WEIGHT = 1.5
_CLEAR_LEAD = 5.0


def detect_language(text: str, declared: str | None = None) -> str:
    """An ISO 639-1 code, or `und`. The declared language decides only where the text leaves doubt."""
    found = _DECLARED.match((declared or "").lower())
    prior = _OLD_CODES.get(found[1], found[1]) if found else None
    sample = _sample(text)
    if "/" in sample or "@" in sample:
        sample = " ".join(word for word in sample.split() if "://" not in word and "@" not in word)
    script, counts = _script(sample)
    if script == "LATIN":
        return _among(_LATIN, sample, None if prior in _OTHER_SCRIPTS and prior != "sr" else prior)
    if script == "CJK":
        kana = counts["HIRAGANA"] + counts["KATAKANA"]
        return "ja" if kana * 10 > counts["CJK"] or (prior == "ja" and counts["CJK"] < 50) else "zh"
    languages = _SCRIPTS.get(script, prior or "und").split()
    if len(languages) == 1:
        return languages[0]
    return _among(languages, sample, prior if prior in languages else None)


def _sample(text: str) -> str:
    """From three places, as a page may open with a notice or a quotation in another language."""
    if len(text) <= 3 * _SAMPLE_CHARACTERS:
        return text
    starts = ((len(text) - _SAMPLE_CHARACTERS) * tenths // 10 for tenths in (1, 4, 7))
    return " ".join(text[start : start + _SAMPLE_CHARACTERS] for start in starts)


@lru_cache(maxsize=8192)
def _script_of(character: str) -> str:
    return unicodedata.name(character, "").partition(" ")[0]


def _script(sample: str) -> tuple[str, Counter[str]]:
    counts: Counter[str] = Counter()
    others = [] if sample.isascii() else _NOT_LATIN.findall(sample)
    if not others:
        return "LATIN" if _WORD.search(sample) else "", counts
    counts.update(map(_script_of, others))
    script, letters = counts.most_common(1)[0]
    if script in _DENSE_SCRIPTS:
        letters = 2 * sum(counts[name] for name in _DENSE_SCRIPTS)
    # Pages in other scripts hold many Latin names; the reverse is rare.
    latin = sum(map(len, _WORD.findall(_NOT_LATIN.sub("", sample))))
    return script if 2 * letters > latin else "LATIN", counts


def _among(languages: list[str], sample: str, prior: str | None) -> str:
    words = _WORD.findall(sample.lower())
    scores = dict.fromkeys(languages, 0.0)
    for word, count in Counter(filter(_WEIGHTS.__contains__, words)).items():
        for language, weight in _WEIGHTS[word]:
            if language in scores:
                scores[language] += weight * count**0.5
    second, best = sorted(scores.values())[-2:]
    if best - second < _CLEAR_LEAD:
        _weigh_spelling(scores, words)
        if prior:
            scores[prior] = scores.get(prior, 0.0) + _DECLARED_WEIGHT
    return max(scores, key=scores.__getitem__)


def _weigh_spelling(scores: dict[str, float], words: list[str]) -> None:
    text = " ".join(words)
    special = [word for word in words if not _SPECIAL.isdisjoint(word)]
    # One accented name among many words tells nothing.
    telling = len(special) * 15 >= len(words)
    if telling:
        letters = _SPECIAL.intersection(text)
        for language in scores:
            scores[language] -= _FOREIGN_LETTER_WEIGHT * min(
                len(letters.difference(SPECIAL_LETTERS.get(language, ""))), 3
            )
    for language in _WIDESPREAD.intersection(scores):
        scores[language] += _WIDESPREAD_WEIGHT
    # A list of names or terms has no function words, and misleads letter statistics. On the web it is mostly English.
    plain = "en" in scores and not telling
    if plain:
        scores["en"] += _ENGLISH_WEIGHT + len(words) / 50
    ranked = detect_fast(text, cutoff=5000, n_results=3, langs=list(scores))
    for rank, (language, _) in enumerate(ranked if isinstance(ranked, list) else [ranked]):
        if language in scores:
            scores[language] += (0.4 if plain else 1) * _LETTERS_WEIGHT / (rank + 1)
