"""Measure streamnb beside its peers, and print Markdown tables."""

import argparse
import os
import platform
from importlib.metadata import version

from deploy.kafka.broker import BrokerUnavailableError

from . import accuracy, data, files, library, memory, textbook
from .http import serving
from .kafka import delay, latency, recovery, throughput
from .plan import FULL, QUICK

TIMED_SETS = ["sms", "mail", "zh-reviews", "intents", "news20"]
# Each section with its usual data sets. It takes their names and a plan, and yields tables.
SECTIONS = {
    "library": (library.run, TIMED_SETS),
    "textbook": (textbook.run, ["sms", "mail"]),
    "memory": (memory.run, ["sms"]),
    "kafka": (throughput.run, TIMED_SETS),
    "delay": (delay.run, ["sms"]),
    "guarantees": (recovery.run, ["sms"]),
    "feedback": (latency.run, ["sms"]),
    "files": (files.run, TIMED_SETS),
    "http": (serving.run, ["sms"]),
    "accuracy": (accuracy.run, data.TEXT_SETS + data.TABLE_SETS),
}
PACKAGES = ["streamnb", "river", "scikit-learn", "vowpalwabbit", "kafka-python", "confluent-kafka"]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--data", nargs="+", metavar="NAME", help="data sets in STREAMNB_DATA")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to see that it all runs")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - SECTIONS.keys():
        parser.error(f"there is no section {min(unknown)}; choose from {', '.join(SECTIONS)}")
    chosen = {
        section: arguments.data or (SECTIONS[section][1] if data.FOLDER else data.SYNTHETIC_SETS)
        for section in arguments.sections or SECTIONS
    }
    if missing := {name for names in chosen.values() for name in names if not data.exists(name)}:
        parser.error(f"STREAMNB_DATA must name a folder that holds {min(missing)}.jsonl.gz")

    print(f"# Benchmarks\n\n{platform.system()} {platform.machine()}, {os.cpu_count()} cores.")
    print(f"Python {platform.python_version()},", ", ".join(f"{p} {version(p)}" for p in PACKAGES))
    if not data.FOLDER:
        print("\n**STREAMNB_DATA is not set, so these are seeded synthetic messages.**")
    if arguments.quick:
        print("\n**A quick run: its sizes are too small for the figures to mean anything.**")
    plan = QUICK if arguments.quick else FULL
    for section, names in chosen.items():
        try:
            for table in SECTIONS[section][0](names, plan):
                print(f"\n{table}", flush=True)
        except BrokerUnavailableError as error:
            print(f"\nSkipped {section}: STREAMNB_TEST_BOOTSTRAP is unset, and {error}.")


if __name__ == "__main__":
    main()
