"""Rendering in Chromium. Importing this package needs no Playwright; its other modules do."""

from focused._browser._install import install

__all__ = ["install"]
