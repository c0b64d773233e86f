"""A result never replaces an input, unless both are rules."""

import os
from collections.abc import Iterable

from rulewood.errors import RulewoodError


def require_unread(output: str | None, inputs: Iterable[str | None]) -> None:
    """Refuse an output that is one of these files, under any name."""
    if output and os.path.isfile(output):
        for path in filter(os.path.isfile, filter(None, inputs)):
            if os.path.samefile(path, output):
                raise RulewoodError(
                    f"the result would replace its own input, {path}. Name another file after -o."
                )
