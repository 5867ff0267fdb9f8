"""The middlewares that the add-on installs."""

from focused.middlewares._archive import ArchiveMiddleware, ReplayMiddleware, WaybackMiddleware
from focused.middlewares._guard import AddressGuardMiddleware
from focused.middlewares._pages import LinkContextMiddleware, ReadMiddleware, SpiderOutputMiddleware

__all__ = [
    "AddressGuardMiddleware",
    "ArchiveMiddleware",
    "LinkContextMiddleware",
    "ReadMiddleware",
    "ReplayMiddleware",
    "SpiderOutputMiddleware",
    "WaybackMiddleware",
]
