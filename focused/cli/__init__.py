"""The `focused` command."""

import atexit
import gc
import io
import logging
import os
import pkgutil
import sys
from collections.abc import Sequence

from focused.blas import use_one_blas_thread
from focused.cli._parser import parser
from focused.errors import FocusedError, InputError
from focused.escaping import printable, without_passwords


class _Warnings(logging.Handler):
    """Shows the package's warnings until Scrapy, if it runs, takes the log over."""

    def emit(self, record: logging.LogRecord) -> None:
        print(f"focused: {printable(without_passwords(record.getMessage()))}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    use_one_blas_thread(os.environ)
    options = vars(parser().parse_args(arguments))
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="replace")
    logging.lastResort = _Warnings(logging.WARNING)
    atexit.register(gc.freeze)  # Python would spend a fifth of a short command on collecting garbage as it exits.
    try:
        status: int | None = pkgutil.resolve_name(options.pop("function"))(**options)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (FocusedError, OSError) as error:
        print(f"focused: error: {printable(without_passwords(str(error)))}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130
    return status or 0
