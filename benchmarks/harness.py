"""Timing, and the one kind of result that every benchmark reports."""

import gc
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple


class Result(NamedTuple):
    """One line of the report. `met` is None when there is no goal."""

    work: str
    ours: str
    beside: str = ""
    ratio: str = ""
    goal: str = ""
    met: bool | None = None


def best_time(work, repeats=5, budget=3.0):
    """The best of several runs after one warm-up, in seconds. Slow work is repeated less."""
    times = []
    while len(times) <= repeats and (len(times) < 2 or sum(times[1:]) < budget):
        gc.collect()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
        if times[0] > 3 * budget:  # a warm-up matters little beside this, but compiling does
            budget = 0
    return min(times)


def process_time(*words, repeats=5):
    """The time of a whole process: `rulewood …`, or `python …`."""
    program = sys.executable if words[0] == "python" else Path(sys.executable).with_name(words[0])
    command = [str(word) for word in (program, *words[1:])]

    def run():
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode not in (0, 1) or "Traceback" in done.stderr:
            raise RuntimeError(done.stderr)

    return best_time(run, repeats)


def duration(seconds):
    for unit, size in ("s", 1), ("ms", 1e-3):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def timed(work, seconds, under=None):
    """A time, perhaps against a limit in seconds."""
    if under is None:
        return Result(work, duration(seconds))
    return Result(work, duration(seconds), goal=f"under {duration(under)}", met=seconds < under)


def faster(work, seconds, peer, peer_seconds, goal=None):
    """How many times faster than a peer we are."""
    ratio = peer_seconds / seconds
    beside = f"{peer}: {duration(peer_seconds)}"
    verdict = () if goal is None else (f"{goal:g}x faster", ratio >= goal)
    return Result(work, duration(seconds), beside, f"{ratio:.1f}x faster", *verdict)


def within(work, seconds, base, base_seconds, limit=None):
    """How many times as long as some other work this takes."""
    ratio = seconds / base_seconds
    beside = f"{base}: {duration(base_seconds)}"
    verdict = () if limit is None else (f"at most {limit:g}x", ratio <= limit)
    return Result(work, duration(seconds), beside, f"{ratio:.2f}x as long", *verdict)


def time_once(work):
    """One run, for a peer that takes many seconds and compiles nothing."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
