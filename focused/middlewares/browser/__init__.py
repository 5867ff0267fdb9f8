"""Rendering in Chromium. Importing this package needs no Playwright; `install` does."""

from scrapy.settings import BaseSettings

from focused.errors import missing_extra
from focused.middlewares.browser._settings import RenderPolicy, launch_options


def install(settings: BaseSettings) -> None:
    """Checks the settings before the crawl starts, and switches rendering on."""
    RenderPolicy(settings)
    try:
        from focused.middlewares.browser._middleware import RenderMiddleware
    except ImportError as error:
        raise missing_extra(f"FOCUSED_RENDER ({error})", "browser") from error
    launch_options(settings)
    # There it sees a response after it is decompressed, and just before ReadMiddleware parses it.
    settings.setdefault_in_component_priority_dict("DOWNLOADER_MIDDLEWARES", RenderMiddleware, 20)
