"""Bytes to characters, as the Encoding Standard has it, but a declaration that the bytes contradict is overruled."""

import codecs
import re

import webencodings
from resiliparse.parse.encoding import EncodingDetector

_BYTE_ORDER_MARKS = ((codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be"))
# A browser's decoders are supersets of Python's of the same name.
_SUPERSETS = {
    "shift_jis": "cp932",
    "gbk": "gb18030",
    "euc-kr": "cp949",
    "big5": "big5hkscs",
    "iso-2022-jp": "iso2022_jp_ext",
}
_MULTIBYTE = frozenset({"utf-8", "euc_jp", *_SUPERSETS.values()})
_WESTERN = "cp1252"

_HEADER_CHARSET = re.compile(r"""charset\s*=\s*["']?\s*([\w:.-]+)""", re.I)
_XML_DECLARATION = re.compile(rb"""\s*<\?xml[^>]{0,100}?encoding\s*=\s*["']([\w:.-]+)""")
_COMMENT_OR_META = re.compile(rb"<!--.*?(?:-->|\Z)|<meta[\s/][^>]{0,1000}", re.I | re.S)
# Browsers start again when they meet a late declaration, so look well past the standard's 1,024 bytes.
_PRESCAN_BYTES = 65536
_ASCII = bytes(range(128))
_NON_ASCII = re.compile(r"[^\x00-\x7f]")
_TEXT_RUN = re.compile(rb"[^<>\n]+")
_DETECTION_BYTES = 16384
_FEWEST_TELLING_BYTES = 6


def decode(body: bytes, content_type: str | None = None, *, markup: bool = True) -> tuple[str, str]:
    """The text, and the name of the codec that read it."""
    for mark, codec in _BYTE_ORDER_MARKS:
        if body.startswith(mark):
            return body[len(mark) :].decode(codec, "replace"), codec
    if wide := _unmarked_utf16(body):
        return body.decode(wide, "replace"), wide
    header = _codec(found[1]) if (found := _HEADER_CHARSET.search(content_type or "")) else None
    if header and header.startswith("utf-16") and b"\0" in body:
        return body.decode(header, "replace"), header
    if body.isascii():
        codec = _narrow(header) or (markup and _declared_inside(body)) or "utf-8"
        if b"\x1b$B" in body:
            codec = _SUPERSETS["iso-2022-jp"]
        return body.decode(codec, "replace"), codec
    # Text in any other encoding is next to never valid UTF-8, whatever it declares.
    try:
        return body.decode(), "utf-8"
    except UnicodeDecodeError:
        return _decode_legacy(body, _narrow(header), _declared_inside(body) if markup else None)


def _decode_legacy(body: bytes, header: str | None, inside: str | None) -> tuple[str, str]:
    # Servers say Latin-1 by default, whatever they serve.
    if header == _WESTERN and inside not in (None, _WESTERN) and _detect(body) != _WESTERN:
        header = None
    high_bytes = len(body.translate(None, _ASCII))
    for codec in filter(None, dict.fromkeys(("utf-8", header, inside))):
        text = body.decode(codec, "replace")
        if codec not in _MULTIBYTE:
            return text, codec
        faults = text.count("\ufffd")
        sound = len(text) - len(text.encode("ascii", "ignore")) - faults
        cut_short = faults == 1 and text.endswith("\ufffd") and codec in (header, inside)
        # UTF-8 with stray bytes pasted in is common. Other encodings read much of each other's text without a fault.
        declared_utf8 = codec == "utf-8" and codec in (header, inside)
        if cut_short or (sound >= faults if declared_utf8 else sound and faults * 20 <= high_bytes):
            return text, codec
    codec = _detect(body)
    return body.decode(codec, "replace"), codec


def _codec(label: str) -> str | None:
    encoding = webencodings.lookup(label)
    if encoding is None or encoding.name == "replacement":
        return None
    if encoding.name == "x-user-defined":
        return _WESTERN
    return _SUPERSETS.get(encoding.name) or str(encoding.codec_info.name)


def _narrow(codec: str | None) -> str | None:
    """A declaration of UTF-16 that could be read as ASCII is wrong."""
    return "utf-8" if codec and codec.startswith("utf-16") else codec


def _unmarked_utf16(body: bytes) -> str | None:
    start = body[:16]
    if len(start) == 16 and start.count(0) == 8:
        if not any(start[1::2]):
            return "utf-16-le"
        if not any(start[::2]):
            return "utf-16-be"
    return None


def _declared_inside(body: bytes) -> str | None:
    for tag in _COMMENT_OR_META.finditer(body, 0, _PRESCAN_BYTES):
        found = None if tag[0].startswith(b"<!") else _HEADER_CHARSET.search(tag[0].decode("latin-1"))
        if found and (codec := _codec(found[1])):
            return _narrow(codec)
    declaration = _XML_DECLARATION.match(body)
    return _narrow(_codec(declaration[1].decode())) if declaration else None


def _detect(body: bytes) -> str:
    """Guesses from the lines that hold other bytes than ASCII, as markup would drown them."""
    sample = bytearray()
    for run in _TEXT_RUN.finditer(body):
        if not run[0].isascii():
            sample += run[0][:_DETECTION_BYTES] + b" "
            if len(sample) >= _DETECTION_BYTES:
                break
    if len(sample.translate(None, _ASCII)) < _FEWEST_TELLING_BYTES:
        return _WESTERN
    if _is_korean(sample):
        return "cp949"
    detector = EncodingDetector()
    detector.update(bytes(sample))
    guess = detector.encoding() or _WESTERN
    # The detector gives Python's names, most of which are the standard's labels but for a dash.
    codec = _codec(guess) or _codec(guess.replace("_", "-")) or _codec(guess.replace("cp", "windows-"))
    return _WESTERN if codec is None or codec.startswith("utf") or codec == "iso8859-15" else codec


def _is_korean(sample: bytearray) -> bool:
    """The detector doesn't know EUC-KR. Other text, read as Korean, is strewn with Chinese characters and faults."""
    read = _NON_ASCII.findall(sample.decode("euc_kr", "replace"))
    syllables = sum("가" <= character <= "힣" for character in read)
    return syllables >= 8 and syllables >= 0.9 * len(read)
