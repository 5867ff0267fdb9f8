"""Writes the lists of options.md from the declarations in focused/options.py: `python docs/generate.py`.

A list stands between `<!--NAME-->` and `<!--end-->`. It starts at the option NAME, and ends where another list starts.
"""

import re
from pathlib import Path

from focused import __version__
from focused.options import ARGUMENTS, SETTINGS, Option

PAGE = Path(__file__).with_name("options.md")
LIST = re.compile(r"<!--(\w+)-->\n.*?<!--end-->", re.DOTALL)


def line(option: Option) -> str:
    sentences = [option.help[0].upper() + option.help[1:]]
    if option.default:
        default = ",".join(map(str, option.default)) if isinstance(option.default, list) else str(option.default)
        sentences.append(f"Default: `{default.replace(__version__, 'VERSION')}`")
    if option.secret:
        sentences.append("The environment can give it too")
    return f"- `{option.name}`: {'. '.join(sentences)}.\n"


def regenerated(page: str) -> str:
    lists = dict.fromkeys(LIST.findall(page), "")
    current = next(iter(lists))
    for name, option in (ARGUMENTS | SETTINGS).items():
        current = name if name in lists else current
        lists[current] += line(option)
    return LIST.sub(lambda found: f"<!--{found[1]}-->\n{lists[found[1]]}<!--end-->", page)


if __name__ == "__main__":
    PAGE.write_text(regenerated(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
