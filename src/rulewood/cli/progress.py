"""A progress bar, for long work only, and only for a person at a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

PATIENCE = 0.5  # seconds of work before a bar is worth drawing, and rich worth importing

Advance = Callable[[float], None]


@contextmanager
def progress_bar(label: str) -> Iterator[Advance]:
    """Gives `advance(fraction_done)`. The bar is gone when the block ends."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield lambda _: None
        return
    due = time.monotonic() + PATIENCE
    draw: Advance | None = None
    with ExitStack() as stack:

        def advance(fraction_done: float) -> None:
            nonlocal draw
            if draw is None and time.monotonic() >= due:
                draw = stack.enter_context(_drawn(label))
            if draw is not None:
                draw(fraction_done)

        yield advance


@contextmanager
def _drawn(label: str) -> Iterator[Advance]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(label), total=1)
        yield lambda fraction_done: bar.update(task, completed=fraction_done)
