"""How much lists of rules catch within a budget of 10%, over five folds of public tables."""

import numpy as np
from harness import Result
from more_tables import FRESH_RISK, TUNED_RISK, WATCHED_RISK, entries
from tables import FOLDS, load

import rulewood as rw
from rulewood.tree.conditions import tests_in


def test_count(tree):
    """A range is one test here, and `or x is missing` none."""
    rules = [node.condition for node in rw.walk(tree) if isinstance(node, rw.If)]
    return sum(len({test.feature for test in tests_in(rule)}) for rule in rules)


def cross_validated(entry):
    """The share of the rarer class that is caught, scaled down if over a tenth is flagged."""
    (frame, fold), target = load(entry), entry["target"]
    positive, flagged, tests = frame[target].value_counts().idxmin(), np.zeros(len(frame), bool), []
    for at in range(FOLDS):
        tree = rw.learn(frame[fold != at], target, positive=positive, budget=0.1)
        flagged[fold == at] = rw.predict(tree, frame[fold == at]) == "flag"
        tests.append(test_count(tree))
    caught = flagged[frame[target] == positive].mean() * 0.1 / max(flagged.mean(), 0.1)
    return caught, flagged.mean(), np.mean(tests)


def run():
    for kind, listing in ("tuned", TUNED_RISK), ("watched", WATCHED_RISK), ("fresh", FRESH_RISK):
        caught, flagged, tests = np.array([*map(cross_validated, entries(listing))]).T
        ours = f"{caught.mean():.1%} with {tests.mean():.1f} tests"
        shares = f"flags {flagged.mean():.1%}, at most {flagged.max():.1%}"
        met = caught.mean() >= 0.44 and tests.mean() <= 7 and flagged.max() <= 0.105
        goal = ("44% with 7 tests, flagging at most 10.5%", met) if kind == "tuned" else ()
        yield Result(f"Caught within a tenth, {len(caught)} {kind} tables", ours, shares, "", *goal)
