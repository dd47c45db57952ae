"""Kills a run or one of its workers at a random moment, reruns it, and checks the numbers.

python benchmarks/random_kills.py [TRIALS]
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
from timing import BOOTJACK, print_header, print_row

DATA = Path(__file__).resolve().parent.parent / "data/penguins.csv"
# The timeout is never reached; it puts the fits in worker processes.
STUDY = [BOOTJACK, "evaluate", DATA, "--target", "sex", "--method", "bootstrap", "--timeout", "60", "--json"]


def finish(command, folder):
    return json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)


def trial(chance, seconds, expected):
    """What was killed, whether the numbers came out the same, and whether every stored fit was kept."""
    with tempfile.TemporaryDirectory() as folder:
        with psutil.Popen(STUDY, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
            time.sleep(chance.uniform(0.1, 0.95) * seconds)
            victim = run
            with suppress(psutil.Error):
                workers = [child for child in run.children() if "resource_tracker" not in " ".join(child.cmdline())]
                victim = chance.choice([run, chance.choice(workers or [run])])
                victim.kill()
        store = Path(folder, ".bootjack")
        stored = len(list(store.glob("fits/*/*/*.parquet")))
        on_record = any(store.glob("runs/*/run.json"))
        done = finish([BOOTJACK, "rerun", "latest", "--json"] if on_record else STUDY, folder)
    kind = "A worker" if victim is not run else "The run" if on_record else "The run, before it was on record"
    return kind, done["metrics"] == expected, done["fits"]["cached"] == stored


def main(trials):
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        expected = finish(STUDY, folder)["metrics"]
        seconds = time.perf_counter() - started
    chance, tally = random.Random(0), Counter()
    for _ in range(trials):
        kind, same, kept = trial(chance, seconds, expected)
        tally.update({(kind, 0): 1, (kind, 1): same, (kind, 2): kept})
    print_header("Killed", "Times", "Same numbers", "No stored fit lost")
    for kind in sorted({kind for kind, _ in tally}):
        print_row(kind, *(tally[kind, column] for column in range(3)))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 30)
