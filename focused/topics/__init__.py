"""Topic files and seed lists."""

from focused.topics._topic import Topic

__all__ = ["Topic"]
