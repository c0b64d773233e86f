"""One set of declarations for two trees that are to become one."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import groupby
from typing import Any, get_args

from attrs import evolve
from toolz import unique

from rulewood.errors import RulewoodError, counted, listing
from rulewood.tree.conditions import Member
from rulewood.tree.declarations import (
    BOOLEAN,
    Assert,
    Budget,
    Choice,
    Declaration,
    Feature,
    Let,
    Monotone,
    NamedSet,
    Outcome,
    Payoff,
    Range,
    Target,
    declaration_key,
)
from rulewood.tree.formulas import Operand, Ref
from rulewood.tree.nodes import Tree, decided_leaves
from rulewood.tree.parts import computed_in_rules, every_part
from rulewood.tree.renaming import rename
from rulewood.tree.schema import Input, schema_of
from rulewood.tree.values import kind_of, set_key


def united(first: Tree, second: Tree) -> list[Declaration]:
    """The declarations of both. A lone target keeps the first name that it is given."""
    targets = united_targets(first, second) if first.targets or second.targets else []
    if len(targets) == 1 and first.targets and second.targets:
        second = rename(second, {second.targets[0].name: targets[0].name})
    both = *targets, *united_purpose(first, second), *united_inputs(first, second)
    new = {declaration_key(item): item for item in both}
    own = [new.pop(declaration_key(item), item) for item in first.declarations]
    return with_declarations(own, [*new.values(), *second.asserts, *second.monotones])


def united_purpose(first: Tree, second: Tree) -> list[Declaration]:
    """The outcome, payoffs and budgets of both."""
    if second.outcome and second.outcome != (first.outcome or second.outcome):
        raise _clash(second.outcome.name, "do not share the outcome")
    if second.outcome and not first.outcome and any(it.counts for it in decided_leaves(first)):
        raise _clash(second.outcome.name, "count different things, since only one has the outcome")
    found: dict[Hashable, Declaration] = {}
    for item in first.declarations + second.declarations:
        if (
            isinstance(item, Outcome | Payoff | Budget)
            and found.setdefault(declaration_key(item), item) != item
        ):
            raise _clash(
                str(getattr(item, "decision", "")),
                f"give a different {type(item).__name__.lower()} for",
            )
    return list(found.values())


def united_targets(first: Tree, second: Tree) -> list[Target]:
    """The targets, each with the classes of both."""
    ours, theirs = schema_of(first).targets, schema_of(second).targets
    names = [[target.name for target in own] for own in (first.targets, second.targets) if own]
    if len(ours) != len(theirs) or (len(ours) > 1 and names[0] != names[-1]):
        sides = [listing(target.name for target in own) for own in (ours, theirs)]
        raise RulewoodError(
            f"one tree decides {counted(len(ours), 'target')} ({sides[0]}) and the other "
            f"{sides[1]}. Give both the same targets, in one order."
        )
    targets = []
    for at, pair in enumerate(zip(ours, theirs, strict=True)):
        model = pair[0] if first.targets else pair[1]
        decided = [
            v
            for t in (first, second)
            for it in decided_leaves(t)
            for v in it.values[at:][:1]
            if not isinstance(v, Operand)
        ]
        classes = [*(model.classes or ()), *(pair[0].classes or ()), *(pair[1].classes or ())]
        kinds = set(map(kind_of, classes + decided)) | ({"number"} if not model.classes else set())
        declared = {own[at].classes is None for own in (first.targets, second.targets) if own}
        if len(kinds) > 1 or len(declared) > 1:
            raise _clash(model.name, "decide values of different types for")
        if first.targets and second.targets and pair[0].within != pair[1].within:
            raise _clash(model.name, "give different ranges to")
        if orders := [target.domain for target in pair if target.ordered]:
            order: Any = orders[0]
            if order != orders[-1] or not set_key(classes + decided) <= set_key(order.values):
                raise _clash(model.name, "do not share one order of the classes of")
            targets.append(evolve(model, classes=order.values, ordered=True))
        else:
            targets.append(evolve(model, classes=classes + decided) if model.classes else model)
    return targets


def united_inputs(first: Tree, second: Tree) -> list[Feature | NamedSet | Let]:
    """The features and `let`s of both. Once one feature is declared, all must be."""
    ours, theirs = schema_of(first).inputs, schema_of(second).inputs
    lets = {let.name: let for let in first.sets + first.lets}
    for let in second.sets + second.lets:
        if lets.setdefault(let.name, let) != let:
            raise _clash(let.name, "give different meanings to")
    for name in *ours, *theirs, *_unknown_sets(first), *_unknown_sets(second):
        if name in lets:
            raise RulewoodError(
                f"the two trees give different meanings to `{name}`: only one has it as a `let`. "
                "If they mean the same, put that `let` in both; if not, use rw.rename on one."
            )
    written = {feature.name: feature for feature in second.features + first.features}
    features = [
        _feature(written.get(name), [side[name] for side in (ours, theirs) if name in side])
        for name in {**ours, **theirs}
    ]
    return [*(features if written else ()), *lets.values()]


def _unknown_sets(tree: Tree) -> list[str]:
    parts = *every_part(*tree.lets), *computed_in_rules(tree)
    named = [it.among.name for it in parts if isinstance(it, Member) and isinstance(it.among, Ref)]
    return [name for name in named if name not in schema_of(tree).sets]


def with_declarations(old: Sequence[Declaration], new: Iterable[Declaration]) -> list[Declaration]:
    """The declarations, with each new one after the last of its own kind or of an earlier kind."""
    result, rank = list(old), get_args(Declaration).index
    claims = {item for item in old if isinstance(item, Assert | Monotone)}
    fresh = [item for item in unique(new) if item not in claims]
    for kind, items in groupby(fresh, type):
        places = (at for at, it in enumerate(result, 1) if rank(type(it)) <= rank(kind))
        at = max(places, default=0)
        result[at:at] = items
    return result


def _feature(written: Feature | None, sides: Sequence[Input]) -> Feature:
    name, listed = sides[0].name, [value for side in sides for value in side.listed]
    kinds = {side.kind for side in sides if side.kind}
    if len(kinds) > 1:
        raise _clash(name, "take different types for")
    if written is None and kinds == {"boolean"}:
        return Feature(name, BOOLEAN)
    if written is None:
        is_range = kinds & {"number", "date"}
        return Feature(name, Range(kinds.pop()) if is_range else Choice(listed, open=True))  # type: ignore[arg-type]
    widened = Choice(listed, open=True)
    domains = {
        (
            widened
            if isinstance(it.domain, Choice) and it.domain.open and not it.domain.ordered
            else it.domain,
            it.required,
        )
        for it in sides
        if it.domain is not None
    }
    domain, _ = domains.pop()
    tested = set_key(value for side in sides if side.domain is None for value in side.listed)
    if domains or (isinstance(domain, Choice) and not tested <= set_key(domain.values)):
        raise _clash(name, "allow different values for")
    return written if domain == written.domain else evolve(written, domain=domain)


def _clash(name: str, how: str) -> RulewoodError:
    return RulewoodError(
        f"the two trees {how} `{name}`. Make their declarations agree or, if they mean "
        "different things, give one another name with rw.rename."
    )
