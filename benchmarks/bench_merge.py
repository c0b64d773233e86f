"""Merging, on synthetic policies and trees."""

import tempfile
from contextlib import suppress
from pathlib import Path

from attrs import evolve
from bench_reason import (
    best_or_only,
    cold,
    growth,
    learned,
    policy_text,
    with_middle_rule_changed,
    with_one_subtree_cut,
)
from harness import faster, process_time, timed, within

import rulewood as rw
from rulewood.tree.walks import with_leaves


def merge(*trees):
    with suppress(rw.MergeConflict):
        rw.merge(*trees, on_note=lambda note: None)


def bands_text(rules):
    """A chain of one-test rules, each for the next band of one number."""
    lines = [
        f"if x < {10 * at} then {'refer' if at % 2 else 'decline'} as R{at}" for at in range(rules)
    ]
    return "\nelse ".join([*lines, "approve\n"])


def edits_of(text, rules):
    """Ours renames every tenth rule and theirs deletes every tenth; the last also clashes."""
    lines = text.splitlines()
    first = len(lines) - rules - 1
    renamed, deleted = range(first + 3, len(lines) - 1, 10), range(first + 4, len(lines) - 1, 10)
    ours = "\n".join(line + "x" * (at in renamed) for at, line in enumerate(lines))
    theirs = "\n".join(line for at, line in enumerate(lines) if at not in deleted)
    return text, ours, theirs, theirs.replace(" as R3\n", " as R3y\n")


def with_leaves_changed(tree, change, every=1):
    leaves = [leaf if at % every else change(leaf) for at, leaf in enumerate(rw.leaves(tree))]
    return evolve(tree, root=with_leaves(tree.root, leaves))


def beside_parsing(work, *texts):
    parsing = best_or_only(lambda: [rw.parse(text) for text in texts])
    return within(work, cold(merge, *map(rw.parse, texts)), "parsing all three", parsing)


def chains():
    for rules in 500, 5_000:
        base, ours, theirs, clashing = edits_of(bands_text(rules), rules)
        yield beside_parsing(f"`merge`, {rules:,} one-test rules", base, ours, theirs)
        yield beside_parsing("the same, with a conflict", base, ours, clashing)
    for rules in 200, 2_000:
        texts = edits_of(policy_text(rules), rules)[:3]
        yield timed(f"`merge`, {rules:,} three-test rules", cold(merge, *map(rw.parse, texts)))


def long_chains():
    def two_edits(base):
        merge(base, *(with_middle_rule_changed(base, share) for share in (0.4, 0.8)))

    shapes = "single values", "three tests, and one ratio", "named conditions", "ratios"
    yield from growth("merge", 50, [*shapes, "bands, each with an assert"], two_edits)


def learned_trees():
    for size in 1_000, 10_000:
        base = learned(size)
        cut = with_one_subtree_cut(base)
        edited = with_leaves_changed(
            base, lambda leaf: evolve(leaf, value=1 - leaf.value), size // 2
        )
        recounted = with_leaves_changed(base, lambda leaf: evolve(leaf, counts={leaf.value: 999}))
        for work, theirs in ("an edit", edited), ("a recount", recounted):
            about = f"`merge`, {len(rw.leaves(base)):,} leaves, a cut subtree and {work}"
            yield beside_parsing(about, *map(rw.to_text, (base, cut, theirs)))


def processes():
    peer = process_time("python", "-c", "import sklearn.tree, pandas")
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{name}.rules") for name in ("base", "ours", "theirs")]
        for file, text in zip(files, edits_of(policy_text(30), 30), strict=False):
            file.write_text(text)
        blobs = [word for file in files[:2] for word in (file, "0", "100644")]
        for words in ("merge", *files), ("git-diff", "a.rules", *blobs):
            work, seconds = f"`rulewood {words[0]}`, 30 rules", process_time("rulewood", *words)
            yield faster(work, seconds, "importing scikit-learn and pandas", peer)


def run():
    yield from chains()
    yield from long_chains()
    yield from learned_trees()
    yield from processes()
