"""Run a campaign of faults on brokers of its own, and exit 1 if the checker finds a problem."""

import argparse
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from .brokers import local_cluster
from .campaign import FAULTS, Campaign, Plan, shuffled_faults


def main():
    parser = argparse.ArgumentParser("python -m tests.chaos", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--messages", type=int, default=1_000_000)
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--only", choices=FAULTS, help="one kind of fault")
    parser.add_argument("--brokers", type=int, choices=[1, 3], default=1)
    parser.add_argument("--at-least-once", action="store_true", help="without --exactly-once")
    parser.add_argument("--broken", choices=["offsets-first", "offsets-later"])
    given = parser.parse_args()
    plan = Plan(
        [given.only] * given.faults if given.only else shuffled_faults(given.faults, given.seed),
        given.messages,
        exactly_once=not given.at_least_once and given.broken != "offsets-first",
        seed=given.seed,
        broken=given.broken,
    )
    folder = Path(tempfile.mkdtemp(prefix="streamnb-chaos-"))
    print(f"Logs and state folders stay in {folder} if the campaign fails.", file=sys.stderr)
    with local_cluster(given.brokers) as brokers:
        figures, problems = Campaign(brokers, folder, plan).run()
    for name, figure in {**Counter(f"{each} faults" for each in plan.faults), **figures}.items():
        print(f"{figure:>10,} {name}")
    if problems:
        sys.exit("\n".join(["FAILED", *problems]))
    shutil.rmtree(folder)
    print("The checker found no problem.")


if __name__ == "__main__":
    main()
