"""The warning for a column that decides the target all but alone."""

from rulewood.errors import counted
from rulewood.learning.options import spelt
from rulewood.notes import Note

FEWEST_ROWS = 30
# Of a single leaf's errors, the share that such a column leaves. Honest columns seldom make a rare
# class the likelier one at all.
ERRORS_LEFT, ERRORS_LEFT_IF_RARE = 0.05, 0.2


def leak_note(name: str, rows: float) -> Note:
    message = (
        f"`{name}` gives the target away: it alone decides nearly all of "
        f"{counted(round(rows), 'row')}. If it is not known before the outcome, leave it out with "
        f"{spelt('ignore', name)}"
    )
    return Note("leak", message, important=True, details=name)
