"""Wording a syntax error from what was found, what was wanted and what stands around it."""

from rulewood.text.tokens import Slip


def explain(text, token, previous, wanted, stack, nesting) -> Slip:
    return Slip(token.span, "this cannot stand here", "see docs/language.md")
