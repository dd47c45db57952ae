"""What Prefect adds to a run against a running server, and whether memory grows with the resamples."""

from functools import partial

from commands import whole_command
from timing import print_header, print_row, race

STUDY = ["evaluate", "make_classification", "--model", "linear", "--method", "bootstrap", "--refresh", "--resamples"]


def main(folder, server, quick):
    routes = {
        name: partial(whole_command, [*STUDY, 1000], folder, own) for name, own in [("here", {}), ("flow", server)]
    }
    seconds = race(routes, 1 if quick else 3)
    print_header("Job", "Without Prefect", "As a flow")
    print_row("1,000 quick fits", *(f"{time:.1f} s" for time in seconds.values()))
    if not quick:
        print_header("Resamples, as a flow", "Time", "Peak memory, workers included")
        for count in (1000, 10_000):
            cost = whole_command([*STUDY, count], folder, server, watch_memory=True)
            print_row(f"{count:,}", f"{cost.seconds:.1f} s", f"{cost.peak_bytes / 1e6:,.0f} MB")
