"""The extensions that the add-on installs."""

from focused.extensions._ending import Ending, Refusal
from focused.extensions._progress import Progress

__all__ = ["Ending", "Progress", "Refusal"]
