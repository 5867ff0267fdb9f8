"""NLTK's stemmers, without the rest of NLTK.

`import nltk` runs the whole toolkit and with it scikit-learn and SciPy: seconds of start-up and about half of a
crawl's memory. The stemmers need none of that, so their modules are run on their own, outside `sys.modules`.
"""

import builtins
import importlib
import importlib.util
import logging
import sys
from functools import cache
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

logger = logging.getLogger(__name__)


def stemmer_module(name: str) -> ModuleType:
    """The module `nltk.stem.<name>`."""
    if "nltk" not in sys.modules:
        try:
            return _run_alone(f"nltk.stem.{name}")
        except Exception:
            logger.debug("This release of NLTK has to be imported whole", exc_info=True)
    return importlib.import_module(f"nltk.stem.{name}")


@cache
def _run_alone(name: str) -> ModuleType:
    package = importlib.util.find_spec("nltk")
    if package is None or package.origin is None:
        raise ImportError(name)
    path = Path(package.origin).parent.joinpath(*name.split(".")[1:]).with_suffix(".py")
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ImportError(name)
    module = importlib.util.module_from_spec(spec)
    vars(module)["__builtins__"] = {**vars(builtins), "__import__": _import}
    spec.loader.exec_module(module)
    return module


def _import(name: str, scope: Any = None, local: Any = None, fromlist: Any = (), level: int = 0) -> Any:
    if name == "nltk.corpus":
        return SimpleNamespace(stopwords=None)  # Read only for `ignore_stopwords`, which needs a download.
    if name in ("nltk", "nltk.stem"):
        return SimpleNamespace(**{part: _run_alone(f"{name}.{part}") for part in fromlist})
    if name.startswith("nltk."):
        return _run_alone(name)
    return builtins.__import__(name, scope, local, fromlist, level)
