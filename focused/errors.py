"""The errors that a user is shown as one message, with no traceback."""


class FocusedError(Exception):
    """The job could not be done. The message names the cause and the fix."""


class InputError(FocusedError, ValueError):
    """An argument, a setting or a file is wrong. The message names the file, the line and the fix."""


def missing_extra(feature: str, extra: str) -> InputError:
    """The advice names the source folder, since a package called `focused` in a registry would be someone else's."""
    return InputError(f"{feature} needs the {extra} extra. In focused's source folder, run: pip install '.[{extra}]'")
