"""Memory and growth."""

import math
import subprocess
import sys
from functools import partial
from pathlib import Path

from harness import Result, best_time, within
from synthetic import table

import rulewood as rw

PEAK = """
import re, rulewood as rw
from synthetic import table
def status(name):
    return int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
rw.learn(table(10_000), "y", "cart")
frame = table(10_000_000)
open("/proc/self/clear_refs", "w").write("5")  # resets the peak
before = status("VmRSS")
rw.learn(frame, "y", "cart", max_depth=8)
print((status("VmHWM") - before) / frame.memory_usage().sum())
"""


def python(program):
    command, here = [sys.executable, "-c", program], Path(__file__).parent
    return subprocess.run(command, cwd=here, capture_output=True, check=True).stdout


def pruning():
    rows, times = table(400_000, 5, classes=5), {}
    for leaves in 1_000, 100_000:
        tree = rw.learn(rows, "y", "cart", max_leaves=leaves)
        for method, options in ("pessimistic", {}), ("cost-complexity", {"alpha": 1e-5}):
            times[method, leaves] = (
                best_time(partial(rw.prune, tree, method, **options), 2) / leaves
            )
    for method in "pessimistic", "cost-complexity":
        work = f"{method} pruning, per leaf, 100,000 leaves"
        yield within(work, times[method, 100_000], "1,000 leaves", times[method, 1_000], 2)


def widening():
    narrow, wide = table(200, 2_000), table(200, 20_000)
    jobs = {
        "gains": lambda frame: rw.gains(frame, "y"),
        "CART": lambda frame: rw.learn(frame, "y", "cart"),
        "CART, naming every feature": lambda frame: rw.learn(
            frame, "y", "cart", features=frame.columns[:-1]
        ),
    }
    for work, job in jobs.items():
        few, many = (best_time(partial(job, frame), 1) for frame in (narrow, wide))
        yield within(f"{work}, 200 x 20,000", many, "2,000 columns", few, 15)


def run():
    if sys.platform == "linux":
        added = float(python(PEAK))
        work = "memory that CART adds to 10,000,000 x 20 floats"
        yield Result(work, f"{added:.2f}x the data", goal="at most 1.5x", met=added <= 1.5)
    small, large = (
        best_time(partial(rw.learn, table(rows), "y", "cart", max_depth=8), repeats)
        for rows, repeats in ((10**5, 5), (10**7, 1))
    )
    limit = round(100 * math.log(10**7) / math.log(10**5))
    yield within("CART, depth 8, 10,000,000 x 20", large, "100,000 rows", small, limit)
    yield from widening()
    yield from pruning()
