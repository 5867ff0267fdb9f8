"""A focused web crawler.

    import focused

    pages = focused.crawl(keywords=["volcano", "lava"], seeds=["https://example.org/"], pages=100, out="volcanoes")
    pages.to_pandas()

docs/python.md lists the public names. Everything else is private.
"""

__version__ = "0.1.0"

# `open` is left out, so that `from focused import *` doesn't hide Python's own.
__all__ = ["Collection", "FocusedError", "InputError", "crawl", "stream"]

# Each is imported on first use, which keeps `import focused` instant. __init__.pyi has them for type checkers.
_MODULES = {
    "crawl": "api.calls",
    "stream": "api.calls",
    "open": "api.calls",
    "Collection": "api.collection",
    "FocusedError": "errors",
    "InputError": "errors",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'focused' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"focused.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})
