"""What Prefect adds to a run against a running server, and whether memory grows with the resamples.

python benchmarks/flow_cost.py [ROUNDS]
"""

import sys
import tempfile

from commands import running_server, whole_command
from timing import print_header, print_row, race

STUDY = ["evaluate", "make_classification", "--model", "linear", "--method", "bootstrap", "--refresh"]


def main(rounds):
    with tempfile.TemporaryDirectory() as folder, running_server(folder) as server:
        routes = {"here": {}, "flow": server}
        thousand = [*STUDY, "--resamples", 1000]
        seconds = race({n: lambda e=e: whole_command(thousand, folder, e) for n, e in routes.items()}, rounds)
        print_header("1,000 quick fits", "Without Prefect", "As a flow", "Allowed: 15% and 3 s more")
        print_row("", *(f"{s:.1f} s" for s in [*seconds.values(), 1.15 * seconds["here"] + 3]))
        print_header("Resamples, as a flow", "Time", "Peak memory, workers included")
        for count in (1000, 10_000):
            cost = whole_command([*STUDY, "--resamples", count], folder, server, watch_memory=True)
            print_row(f"{count:,}", f"{cost.seconds:.1f} s", f"{cost.peak_bytes / 1e6:,.0f} MB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 3)
