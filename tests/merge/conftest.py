import re

import pytest

LOANS = """\
# Personal loans.

target decision: {approve, refer, decline}
feature age: integer 0..120 required
feature score: integer 300..900 required
feature income: number
feature job: {fixed, freelance, student, retired, ...}

assert age < 18 implies decision == decline

if age < 18 then decline as R01  # legal minimum
else if score < 600 then refer as R02
else if income < 1000 then
  if age > 60 then decline
  else refer
else match job
  case fixed then approve
  case freelance then refer as R03
  else approve as R04
"""


@pytest.fixture
def loans():
    """The policy after some replacements, each of which must apply in exactly one place."""

    def edited(*replacements):
        text = LOANS
        for old, new in replacements:
            assert text.count(old) == 1, old
            text = text.replace(old, new)
        return text

    return edited


@pytest.fixture(scope="session")
def sides():
    """A text with markers, as it reads once settled for ours, and once for theirs."""
    hunk = re.compile(r"^<{7,} .*?\n(.*?)^={7,}\n(.*?)^>{7,} .*?\n", re.MULTILINE | re.DOTALL)
    return lambda text: (hunk.sub(r"\1", text), hunk.sub(r"\2", text))
