"""A crawl's progress bar, in a notebook or on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(wanted: bool | None) -> Iterator[Callable[[int, int, str], object]]:
    """Gives a function that draws the pages spent, the budget and a text. By default it shows where someone watches."""
    shell = sys.modules["IPython"].get_ipython() if "IPython.display" in sys.modules else None
    if wanted is not False and hasattr(shell, "kernel"):
        # Plain HTML, which needs no widget extension.
        display = sys.modules["IPython.display"].display({"text/plain": "Starting…"}, raw=True, display_id=True)
        html = '<progress value="{}" max="{}"></progress> {}'.format
        yield lambda *figures: display.update({"text/plain": figures[-1], "text/html": html(*figures)}, raw=True)
    elif wanted or (wanted is None and sys.stderr and sys.stderr.isatty()):
        from rich.console import Console
        from rich.progress import Progress

        console = Console(file=sys.stderr, force_jupyter=False)
        # Output that goes to the same terminal appears above the bar. Output that goes to a file must stay there.
        with Progress(console=console, auto_refresh=False, redirect_stdout=sys.stdout.isatty()) as bar:
            task = bar.add_task("Starting…", total=None)
            yield lambda spent, budget, text: bar.update(
                task, description=text, completed=spent, total=budget, refresh=True
            )
    else:
        yield lambda *_: None
