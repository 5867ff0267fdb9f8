"""Exponents and formulas as plain text, in which `10<sup>6</sup>` must not become 106."""

from selectolax.lexbor import LexborNode

_OPERATORS = {"msup": "^", "msub": "_", "msubsup": "_^", "mfrac": "/", "munder": "_", "mover": "^", "munderover": "_^"}


def script_signs(tag: str, base: str, script: str) -> tuple[str, str]:
    """What to write before and after the text of a <sup> or <sub>. Ordinals, marks and H2O need nothing."""
    if not script or not base.strip() or tag == "sub":
        return "_" * (base.isdigit() and script[:1].isdigit()), ""
    if script[0] + script[-1] == "()" and base.isalnum() and any(sign in script for sign in "+−*/"):
        return "^", ""
    is_word = script.isalpha() and (len(script) > 1 or script in "aeoº")
    if is_word or not (script[0].isalnum() or script[0] in "+-−–"):
        return "", ""
    return ("^", "") if _grouped(script) == script else ("^(", ")")


def formula(math: LexborNode) -> str:
    """Its TeX source if the page gives one, or else its MathML on one line."""
    source = math.css_first('annotation[encoding*="tex" i]')
    return (source.text() if source else math.attributes.get("alttext")) or _linear(math, 0)


def _linear(node: LexborNode, depth: int) -> str:
    inner = [child for child in node.iter() if child.is_element_node and "annotation" not in (child.tag or "")]
    if not inner or depth > 30:
        return node.text().strip()
    terms = [_linear(child, depth + 1) for child in inner]
    if signs := _OPERATORS.get(node.tag or ""):
        return "".join(sign + _grouped(term) for sign, term in zip(["", *signs], terms, strict=False))
    if node.tag == "mroot":
        return f"{_grouped(terms[0])}^(1/{_grouped(terms[-1])})"
    text = {"mtr": ", ", "mtable": "; "}.get(node.tag or "", "").join(terms)
    return f"√{_grouped(text)}" if node.tag == "msqrt" else text


def _grouped(term: str) -> str:
    return term if len(term) == 1 or term.lstrip("+-−–").replace(".", "").replace(",", "").isalnum() else f"({term})"
