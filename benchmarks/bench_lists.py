"""Lists of rules, beside other libraries.

Every time is from a pandas frame to a list for a budget of 10%, with its cross-validated table of
budgets. A tenth of the rows are positive.
"""

from functools import partial

import sklearn
import wittgenstein
from harness import best_time, faster, time_once
from sklearn.tree import DecisionTreeClassifier
from synthetic import table

import rulewood as rw


def rare(rows):
    frame = table(rows, classes=10)
    return frame.assign(y=(frame.y == 9).astype(int))


def list_time(frame):
    return best_time(partial(rw.learn, frame, "y", positive=1, budget=0.1, on_note=lambda _: None))


def run():
    frame = rare(500_000)
    ours = list_time(frame)
    fit = partial(DecisionTreeClassifier(max_depth=3).fit, frame.drop(columns="y"), frame.y)
    peer = f"scikit-learn {sklearn.__version__}, one tree of depth 3"
    yield faster("A list, 500,000 x 20", ours, peer, time_once(fit), 2)
    frame = rare(10_000)
    fit = partial(wittgenstein.RIPPER(random_state=0).fit, frame, class_feat="y", pos_class=1)
    peer = "RIPPER in wittgenstein"
    yield faster("A list, 10,000 x 20", list_time(frame), peer, time_once(fit), 10)
