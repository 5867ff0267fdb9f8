"""The extensions that the add-on installs."""

from focused.extensions._progress import Progress
from focused.extensions.ending import Ending, Refusal
from focused.extensions.feeds import FeedFiller

__all__ = ["Ending", "FeedFiller", "Progress", "Refusal"]
