"""Timing rivals side by side."""

import statistics
import sys
import time
from pathlib import Path

CORES = 2
BOOTJACK = Path(sys.executable).with_name("bootjack")


def race(contenders, rounds):
    """The median seconds of each contender. They take turns, so a slow spell of the machine hits all alike."""
    seconds = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            started = time.perf_counter()
            contender()
            seconds[name].append(time.perf_counter() - started)
    return {name: statistics.median(times) for name, times in seconds.items()}


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names):
    print()
    print_row(*names)
    print_row(*["---"] * len(names))
