"""Words of the form NAME=VALUE."""

import re
from collections.abc import Container


def named_value(word: str, known: Container[str]) -> tuple[str, str] | None:
    """Names and values may both hold `=`, so the sign that follows a known name is taken."""
    signs = [sign.start() for sign in re.finditer("[=＝]", word)]
    splits = [(n, word[at + 1 :]) for at in signs for n in (word[:at], word[:at].strip("` "))]
    first = splits[0] if splits else None
    return next((split for split in reversed(splits) if split[0] in known), first)
