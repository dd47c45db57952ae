"""`auto` beside corrected t and five folds through cross_validate, and beside 30 repeated folds."""

from functools import partial

from evaluate_speed import peer_model
from sklearn.model_selection import ShuffleSplit, cross_validate
from speed_tables import as_numbers, table
from timing import CORES, print_header, print_row, race

import bootjack

CASES = [
    ("xgboost", 20_000, {}),
    ("xgboost", 100_000, {}),
    ("random-forest", 20_000, {"n_estimators": 20}),
    ("random-forest", 50_000, {"n_estimators": 8}),
    ("xgboost", 1000, {}),
    ("linear", 1000, {}),
]


def main(folder, server, quick):
    print_header(
        "Model", "Rows", "`auto`", "Speed against corrected t", "Cost over five folds", "Speed against 30 folds"
    )
    for name, rows, params in CASES[:: 2 if quick else 1]:
        frame, target = table(rows=rows)
        X, y, model = as_numbers(frame), target.to_numpy(), peer_model(name, target, params)
        ours = partial(bootjack.evaluate, name, frame, target, params=params, metrics="accuracy", n_jobs=CORES)
        theirs = partial(cross_validate, model, scoring="accuracy", n_jobs=CORES)
        theirs(X[:100], y[:100], cv=2)  # starts its workers
        contenders = {
            "auto": ours,
            "t": partial(theirs, X, y, cv=ShuffleSplit(25, test_size=0.1, random_state=0)),
            "five": partial(theirs, X, y, cv=5),
            "thirty": partial(ours, method="repeated-kfold"),
        }
        auto, t, five, thirty = race(contenders, 1 if rows > 5000 else 5).values()
        print_row(name, f"{rows:,}", f"{auto:.2f} s", *(f"{r:.2f}x" for r in (t / auto, auto / five, thirty / auto)))
