"""Notes: what a function guessed, edited or held back."""

import warnings
from collections.abc import Callable
from inspect import currentframe
from itertools import takewhile
from traceback import walk_stack

from attrs import field, frozen


@frozen
class Note:
    """One remark. `code` is stable, and `details` holds its figures for programs."""

    code: str
    message: str
    important: bool = False
    details: object = field(default=None, eq=False, repr=False)

    def __str__(self) -> str:
        return self.message


class RulewoodWarning(UserWarning):
    """A note that a person must see, raised when no `on_note` callback was given."""


OnNote = Callable[[Note], object]


def notifier(on_note: OnNote | None) -> OnNote:
    """The caller's callback, or else one that turns important notes into warnings."""
    return _warn if on_note is None else on_note


def _warn(note: Note) -> None:
    if note.important:
        # The warning points at the caller's own line, however deep the note was made.
        modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(currentframe()))
        ours = takewhile(lambda module: module.startswith("rulewood."), modules)
        warnings.warn(note.message, RulewoodWarning, stacklevel=len(list(ours)) + 1)
