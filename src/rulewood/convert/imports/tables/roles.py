"""What each column of a drawn table is for. A table whose roles are in doubt is refused."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rulewood.convert.imports.assembly import picked
from rulewood.errors import RulewoodError, listing
from rulewood.notes import Note, OnNote
from rulewood.table.options import shell_word
from rulewood.tree.values import lookalike_key

Cells = Mapping[str, Sequence[str]]  # by heading

_NAMES = re.compile(r"#|no\.?|id|rule( ?(#|no\.?|id|name))?|序号|编号|规则(编号|名称?)?")
_REMARKS = re.compile(r"(note|comment|remark|description|annotation)s?|备注|说明")
_DECISION = re.compile(r"decision|决策|决定|(审批|决策|准入)(结果|结论|意见)")
_RESULT = re.compile(r"result|outcome|action|output|结果|结论")  # which an input may be called too
_RANK = re.compile(r"priority|order|sequence|优先级|顺序")
_LOW = re.compile(r"(?<![a-z])(?:min(?:imum)?|from|lower|low)(?![a-z])|下限|最低|最小")
_HIGH = re.compile(r"(?<![a-z])(?:max(?:imum)?|to|upper|high)(?![a-z])|上限|最高|最大")
_PLAIN_NUMBER = re.compile(r"[-+]?[\d,.]+%?|-?")
_TEST = re.compile(r"[<>≤≥≠＜＞]|!=|\d\s*(?:[-~～]|\.\.)\s*\d|^not\s*\(", re.IGNORECASE)


class Roles(NamedTuple):
    """The headings of each kind of column. `naming` has at most one."""

    inputs: list[str]
    outputs: list[str]
    naming: list[str]
    remarks: list[str]


def roles_of(cells: Cells, target: str | Sequence[str] | None, notify: OnNote) -> Roles:
    """The outputs are those of `target`, or else the last column."""
    asked = [] if target is None else picked(target, list(cells), "column")
    spare = [name for name in cells if name not in asked]
    remarks = [name for name in spare if _REMARKS.fullmatch(lookalike_key(name))]
    naming = [it for it in spare[:1] if _NAMES.fullmatch(lookalike_key(it)) and _differ(cells[it])]
    used = [name for name in cells if name not in remarks + naming]
    outputs = asked or _unnamed_outputs(used, notify)
    inputs = [name for name in used if name not in outputs]
    if not inputs:
        raise RulewoodError("a decision table needs a column for an input, and the decision.")
    _refuse_later_outputs(cells, inputs, outputs)
    _refuse_limits_and_ranks(cells, inputs)
    if remarks or naming:
        notify(Note("labels", f"took {listing(naming + remarks)} for labels, not for inputs"))
    return Roles(inputs, outputs, naming, remarks)


def _differ(cells: Sequence[str]) -> bool:
    return len({*cells} - {"", "-"}) == len(cells)


def _unnamed_outputs(used: list[str], notify: OnNote) -> list[str]:
    """The last column, or all from one that is called the decision."""
    keys, advice = list(map(lookalike_key, used)), "`--target NAME` (`target=`) chooses"
    if not keys or _DECISION.fullmatch(keys[-1]) or _RESULT.fullmatch(keys[-1]):
        return used[-1:]
    for at, key in enumerate(keys):
        if _DECISION.fullmatch(key):
            outputs = used[at:] if at else used[:1]
            notify(Note("outputs", f"took {listing(outputs)} for what is decided; {advice}", True))
            return outputs
    for name in [name for name, key in zip(used, keys, strict=True) if _RESULT.fullmatch(key)]:
        said = f"took {name} for an input, and only {used[-1]} for the decision; {advice}"
        notify(Note("outputs", said, important=True))
    return used[-1:]


def _refuse_later_outputs(cells: Cells, inputs: list[str], outputs: list[str]) -> None:
    """Beyond the decision, a column of plain values that tells no rows apart is likely a result."""
    places = {name: at for at, name in enumerate(cells)}
    first = min(map(places.__getitem__, outputs))
    before = [cells[name] for name in inputs if places[name] < first]
    later = [it for it in inputs if places[it] > first and not any(map(_TEST.search, cells[it]))]
    testing = [cells[name] for name in inputs if name not in later]
    if before and later and len(set(zip(*testing, strict=True))) == len(before[0]):
        flags = " ".join(f"--target {shell_word(name)}" for name in [*outputs, *later])
        raise RulewoodError(
            f"`{later[0]}` stands after `{outputs[0]}`, and may be an input or another result. "
            f"For a result, say `{flags}` (`target=`), or leave it out with "
            f"`--ignore {shell_word(later[0])}` (`ignore=`); an input goes before the decision."
        )


def _refuse_limits_and_ranks(cells: Cells, inputs: list[str]) -> None:
    """As inputs, these would be tested for equality."""
    plain = {it: lookalike_key(it) for it in inputs if all(map(_PLAIN_NUMBER.fullmatch, cells[it]))}
    lows = {_LOW.sub("", key): name for name, key in plain.items() if _LOW.search(key)}
    for name, key in plain.items():
        if _HIGH.search(key) and (low := lows.get(_HIGH.sub("", key))):
            raise RulewoodError(
                f"`{low}` and `{name}` look like the two ends of one input. Make them one column "
                "of ranges, like [300..600); if they are two inputs, write their cells like =300."
            )
        if _RANK.fullmatch(key) and inputs[1:] and _differ(cells[name]):
            raise RulewoodError(
                f"`{name}` looks like the order of the rules, but the first row that matches wins. "
                "Sort the rows by it and delete it; if it is an input, write its cells like =1."
            )
