"""Time rulewood beside its peers, and print Markdown tables.

Usage: python benchmarks/run.py [TOPIC ...]    (every topic by default)

A topic is a file `bench_TOPIC.py` in this folder whose `run()` yields `harness.Result`s.
"""

import sys
import warnings
from importlib import import_module
from pathlib import Path

from rulewood import RulewoodWarning


def main():
    known = sorted(path.stem[6:] for path in Path(__file__).parent.glob("bench_*.py"))
    if unknown := set(sys.argv[1:]) - set(known):
        sys.exit(f"no topic {', '.join(sorted(unknown))}; choose from {', '.join(known)}")
    warnings.simplefilter("ignore", RulewoodWarning)
    for topic in sys.argv[1:] or known:
        module = import_module(f"bench_{topic}")
        print(f"\n### {module.__doc__.splitlines()[0].rstrip('.')} (`{topic}`)\n")
        print("| Work | rulewood | Beside | Ratio | Goal |\n|---|---|---|---|---|")
        for work, ours, beside, ratio, goal, met in module.run():
            verdict = goal if met is None else f"{goal}: {'met' if met else '**missed**'}"
            print(f"| {work} | {ours} | {beside} | {ratio} | {verdict} |", flush=True)


if __name__ == "__main__":
    main()
