"""The extensions that the add-on installs."""

from focused.extensions._progress import Progress
from focused.extensions.ending import Ending, Refusal

__all__ = ["Ending", "Progress", "Refusal"]
