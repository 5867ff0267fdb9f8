"""The project's settings. The add-on sets everything else, below the user's own settings."""

BOT_NAME = "focused"
SPIDER_MODULES = ["focused.spiders"]
COMMANDS_MODULE = "focused.commands"
ADDONS = {"focused.addon.Addon": 0}

LOG_LEVEL = "INFO"
LOG_VERSIONS: list[str] = []
FEED_EXPORT_ENCODING = "utf-8"
# Names are resolved in threads, and a wide crawl resolves many.
REACTOR_THREADPOOL_MAXSIZE = 30
