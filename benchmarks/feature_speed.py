"""Every command through each interface, and those that should feel instant."""

import shutil
import sys
from functools import partial
from pathlib import Path

from commands import whole_command
from evaluate_speed import bare_fits, peer_model, splits_of
from sklearn.ensemble import RandomForestRegressor
from speed_tables import as_numbers, table
from timing import CORES, print_header, print_row, race

import bootjack

WORKED = Path(__file__).resolve().parent.parent / "data/studies/bootstrap.yaml"
IMPORTS = "import pandas, pyarrow.parquet, sklearn.ensemble, xgboost"
PLAIN_SCRIPT = """
import numpy as np
from sklearn.datasets import make_classification
from sklearn.metrics import accuracy_score
from xgboost import XGBClassifier

X, y = make_classification(n_samples=1000, n_classes=2, random_state=42)
generator, scores = np.random.default_rng(0), []
for _ in range(100):
    train = generator.integers(1000, size=1000)
    test = np.setdiff1d(np.arange(1000), train)
    scores.append(accuracy_score(y[test], XGBClassifier().fit(X[train], y[train]).predict(X[test])))
print(np.mean(scores), np.std(scores))
"""


def features(rows, folder):
    """For each feature: its rows, its bare fits, Python, and the arguments of its command."""

    def written(name, count):
        frame, target = table(count, classes=0)
        frame.assign(y=target).to_csv(f"{folder}/{name}.csv", index=False)
        return frame, target, as_numbers(frame), target.to_numpy()

    frame, target, X, y = written("t", rows)
    Path(folder, f"n{rows}.yaml").write_text("data: t.csv\ntarget: y\nrefresh: true\n")
    store, study = f"{folder}/.bootjack", ["t.csv", "--target", "y"]
    result = bootjack.evaluate("xgboost", frame, target, store=store)
    trains, models = [train for train, _ in splits_of(result)], ("xgboost", "linear")

    def fits(*names):
        return lambda: [bare_fits(peer_model(name, y, None), X, y, trains) for name in names]

    fits("linear")()  # starts its workers
    evaluate, compare = partial(bootjack.evaluate, "xgboost", frame, target), ["--model=xgboost", "--model=linear"]
    # These come before any --refresh, which would empty their cache.
    yield "rerun, nothing missing", rows, None, partial(evaluate, store=store), ["rerun", result.run]
    yield "report", rows, None, partial(result.report, f"{folder}/r.html"), ["report", result.run]
    yield "evaluate", rows, fits("xgboost"), evaluate, ["evaluate", *study, "--refresh"]
    python = partial(bootjack.compare, {name: name for name in models}, frame, target)
    yield "compare", rows, fits(*models), python, ["compare", *study, *compare, "--refresh"]
    yield "nightly", rows, fits("xgboost"), None, ["nightly", f"n{rows}.yaml"]
    python = partial(bootjack.tune, "xgboost", frame, target, grid={"max_depth": [2, 4, 6]})
    yield "tune", rows, None, python, ["tune", *study, "--grid=max_depth=2,4,6", "--refresh", "--save=m.ubj"]
    python = partial(bootjack.score, f"{folder}/m.ubj", frame, target)
    yield "score", rows, None, python, ["score", *study, "--model=m.ubj"]
    yield "history", rows, None, None, ["history", f"n{rows}.yaml"]
    yield "prune", rows, None, None, ["prune"]

    # A tree costs far more for each row than a booster does.
    rows = min(rows, 50_000)
    (_, _, X, y), (frame, _) = written("f", rows), table(rows // 2, seed=1)
    frame.to_csv(f"{folder}/new.csv", index=False)
    settings, new = {"n_estimators": 200, "max_features": 5, "min_samples_leaf": 5}, as_numbers(frame)
    forest = RandomForestRegressor(**settings, n_jobs=CORES)

    def described(fitted, rows):
        return fitted.predict_interval(rows), fitted.predict_outcome_interval(rows)

    to_new = ["--new", "new.csv", "--out", "p.csv"]
    predict = ["predict", "f.csv", "--target", "y", *(f"--param={key}={value}" for key, value in settings.items())]
    python = lambda: described(bootjack.ForestVariance(forest).fit(X, y), new)  # noqa: E731
    yield "predict", rows, lambda: forest.fit(X, y).predict(new), python, [*predict, *to_new, "--refresh"]
    whole_command([*predict, "--save=kept"], folder)
    python = lambda: described(bootjack.load(f"{folder}/kept"), frame)  # noqa: E731
    yield "predict --load", rows, None, python, ["predict", "--load=kept", *to_new]


def each_feature(folder, server, quick):
    imports = race({"": partial(whole_command, ["-c", IMPORTS], folder, program=sys.executable)}, 5)[""]
    print(f"\nImporting the libraries takes {imports:.1f} s.")
    print_header(
        "Feature",
        "Rows",
        "Bare fits",
        "Python",
        "CLI",
        "Flow",
        "CLI over the fits and imports",
        keep=None if quick else "feature_speed",
    )
    for size in (200,) if quick else (200, 200_000):
        for name, rows, floor, python, command in features(size, folder):
            jobs = {"floor": floor, "python": python, "cli": partial(whole_command, command, folder)}
            jobs["flow"] = (
                None if name in ("report", "history", "prune") else partial(whole_command, command, folder, server)
            )
            seconds = race({route: job for route, job in jobs.items() if job}, 3 if floor and rows == 200_000 else 1)
            over = f"{(seconds['cli'] - imports) / seconds['floor'] - 1:+.0%}" if floor else ""
            print_row(
                name, f"{rows:,}", *(f"{seconds[route]:.1f} s" if route in seconds else "" for route in jobs), over
            )


def whole_commands(folder, quick):
    def command(*arguments):
        return partial(whole_command, arguments, folder)

    many, others = Path(folder, "many"), iter(["f1", "recall", "precision", "brier", "error"])
    whole_command(["evaluate", WORKED, "--store", many], folder)
    [first] = (many / "runs").iterdir()
    for number in range(999):
        shutil.copytree(first, first.with_name(f"2020{number:04}-000000-abcdef"))
    seconds = race(
        {
            "A plain script of the worked bootstrap example": partial(
                whole_command, ["-c", PLAIN_SCRIPT], folder, program=sys.executable
            ),
            "`bootjack evaluate` of the same": command("evaluate", WORKED, "--refresh"),
            "The same again, all cached": command("evaluate", WORKED),
            "The same with another metric, all cached": lambda: command("evaluate", WORKED, "--metric", next(others))(),
            "The same, fitted as a flow on an embedded server": command("evaluate", WORKED, "--refresh", "--prefect"),
            "`runs`, with 1,000 stored": command("runs", "--store", many),
            "`show latest`, with 1,000 stored": command("show", "latest", "--store", many),
            "`--help`": command("--help"),
        },
        3 if quick else 5,
    )
    print_header("Whole command", "Time")
    for name, time in seconds.items():
        print_row(name, f"{time:.2f} s")
