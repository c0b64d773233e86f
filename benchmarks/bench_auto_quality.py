"""How good the default learner is, beside scikit-learn's tree with cross-validated pruning.

The peer searches as in `bench_auto.py`, on one-hot columns.
Scores are means over five outer folds and the tables, and leaves are geometric means. In ranking
risk, the peer is its tree of 8 leaves, by entropy and with 1% of the rows in each.
"""

from functools import partial

import numpy as np
import pandas as pd
import tables
from bench_auto import PEER, searched
from harness import Result
from more_tables import (
    FRESH_NUMBERS,
    FRESH_RARE,
    FRESH_RISK,
    TUNED_NUMBERS,
    TUNED_RARE,
    TUNED_RISK,
    WATCHED_RISK,
    entries,
)
from sklearn.metrics import (
    accuracy_score,
    balanced_accuracy_score,
    log_loss,
    r2_score,
    roc_auc_score,
)
from sklearn.tree import DecisionTreeClassifier

import rulewood as rw


def trials(entry, metric, **options):
    """For each outer fold: our score and leaves, and the peer's."""
    target, scoring = entry["target"], metric.__name__.removesuffix("_score")
    task = "regression" if metric is r2_score else "classification"
    frame, folds = tables.load(entry, classes=task == "classification")
    X, y = pd.get_dummies(frame.drop(columns=target)).astype(float), frame[target].to_numpy()
    for fold in range(tables.FOLDS):
        train, test = folds != fold, folds == fold
        tree = rw.learn(frame[train], target, task=task, on_note=lambda _: None, **options)
        peer = searched(X[train], y[train], scoring, **options).best_estimator_
        yield (
            metric(y[test], rw.predict(tree, frame[test])),
            np.log(len(rw.leaves(tree))),
            metric(y[test], peer.predict(X[test])),
            np.log(peer.get_n_leaves()),
        )


def quality(work, listed, metric, **options):
    figures = [row for entry in listed for row in trials(entry, metric, **options)]
    score, size, peer_score, peer_size = np.mean(figures, axis=0)
    shown = "{:.3f}".format if metric is r2_score else "{:.2%}".format
    work = f"{work}, {len(listed)} tables"
    level = bool(score >= peer_score)
    yield Result(work, shown(score), f"{PEER}: {shown(peer_score)}", "", "level", level)
    size, peer_size = np.exp([size, peer_size])
    ratio, beside = size / peer_size, f"{PEER}: {peer_size:.1f}"
    yield Result("its leaves", f"{size:.1f}", beside, f"{ratio:.2f}x", "at most 0.5x", ratio <= 0.5)


def ranking_trials(entry):
    """For each outer fold and learner: the AUC, the share of log loss saved, and log leaves."""
    target, (frame, folds) = entry["target"], tables.load(entry)
    X, y = pd.get_dummies(frame.drop(columns=target)).astype(float), frame[target].to_numpy()
    for fold in range(tables.FOLDS):
        train, test = folds != fold, folds == fold
        peer = DecisionTreeClassifier(
            criterion="entropy", max_leaf_nodes=8, min_samples_leaf=0.01, random_state=0
        ).fit(X[train], y[train])
        learn = partial(rw.learn, frame[train], target, on_note=lambda _: None)
        trees = learn(), learn(max_leaves=8)
        results = [(rw.predict_proba(it, frame[test]), len(rw.leaves(it))) for it in trees]
        actual, usual = y[test] == peer.classes_[0], np.mean(y[train] == peer.classes_[0])
        baseline = log_loss(actual, np.full(len(actual), usual))
        figures = []
        for shares, size in *results, (peer.predict_proba(X[test]), peer.get_n_leaves()):
            share = shares[:, 0].clip(0.001, 0.999)
            saved = 1 - log_loss(actual, share) / baseline
            figures.append((roc_auc_score(actual, share), saved, np.log(size)))
        yield figures


def ranking(kind, listed):
    *ours, peer = np.mean([row for entry in listed for row in ranking_trials(entry)], axis=0)

    def shown(auc, saved, size):
        return f"AUC {auc:.4f}, {saved:.1%} of log loss, {np.exp(size):.1f} leaves"

    works = f"ranking risk, {kind}, {len(listed)} tables", "with max_leaves=8"
    for work, own in zip(works, ours, strict=True):
        ahead = bool(own[0] > peer[0])
        yield Result(work, shown(*own), f"{PEER}: {shown(*peer)}", "", "ahead", ahead)


def run():
    yield from quality("accuracy on the suite", tables.suite(), accuracy_score)
    for kind, listing in ("tuned", TUNED_NUMBERS), ("fresh", FRESH_NUMBERS):
        yield from quality(f"R² in regression, {kind}", entries(listing), r2_score)
    for kind, listing in ("tuned", TUNED_RARE), ("fresh", FRESH_RARE):
        work = f"balanced accuracy with a rare class, {kind}"
        yield from quality(work, entries(listing), balanced_accuracy_score, class_weight="balanced")
    for kind, listing in ("tuned", TUNED_RISK), ("watched", WATCHED_RISK), ("fresh", FRESH_RISK):
        yield from ranking(kind, entries(listing))
