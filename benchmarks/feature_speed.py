"""compare, predict, rerun, nightly and report through each interface, and the commands that should feel instant."""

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


def features(rows, folder, server):
    """For each feature: its bare fits, Python, and the arguments of its command."""
    frame, target = table(rows, classes=0)
    X, y, new = as_numbers(frame), target.to_numpy(), as_numbers(table(rows // 2, seed=1)[0])
    frame.assign(y=target).to_csv(f"{folder}/t.csv", index=False)
    table(rows // 2, seed=1)[0].to_csv(f"{folder}/new.csv", index=False)
    Path(folder, f"n{rows}.yaml").write_text("data: t.csv\ntarget: y\nrefresh: true\n")
    store, study = f"{folder}/.bootjack", ["t.csv", "--target", "y"]
    result = bootjack.evaluate("xgboost", frame, target, store=store)
    trains = [train for train, _ in splits_of(result)]

    def fits(*names):
        return lambda: [bare_fits(peer_model(name, y, None), X, y, trains) for name in names]

    settings = {"n_estimators": 200, "max_features": 5, "min_samples_leaf": 5}
    forest = RandomForestRegressor(**settings, n_jobs=CORES)
    predict = [
        "predict",
        *study,
        "--new",
        "new.csv",
        "--out",
        "p.csv",
        *(f"--param={k}={v}" for k, v in settings.items()),
    ]
    models = {name: name for name in ("xgboost", "linear")}
    yield (
        "compare",
        fits(*models),
        partial(bootjack.compare, models, frame, target),
        ["compare", *study, "--model=xgboost", "--model=linear", "--refresh"],
    )
    yield (
        "predict",
        lambda: forest.fit(X, y).predict(new),
        lambda: (
            (own := bootjack.ForestVariance(forest).fit(X, y)).predict_interval(new),
            own.predict_outcome_interval(new),
        ),
        [*predict, "--refresh"],
    )
    yield "nightly", fits("xgboost"), None, ["nightly", f"n{rows}.yaml"]
    yield (
        "rerun, nothing missing",
        None,
        partial(bootjack.evaluate, "xgboost", frame, target, store=store),
        ["rerun", result.run],
    )
    yield "report", None, partial(result.report, f"{folder}/r.html"), ["report", result.run]


def each_feature(folder, server, quick):
    print_header("Feature", "Rows", "Bare fits", "Python", "CLI", "Flow")
    for rows in (200,) if quick else (200, 50_000):
        for name, floor, python, command in features(rows, folder, server):
            jobs = {"floor": floor, "python": python, "cli": partial(whole_command, command, folder)}
            jobs["flow"] = None if name == "report" else partial(whole_command, command, folder, server)
            seconds = race({route: job for route, job in jobs.items() if job}, 1)
            print_row(name, f"{rows:,}", *(f"{seconds[route]:.1f} s" if route in seconds else "" for route in jobs))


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


def main(folder, server, quick):
    each_feature(folder, server, quick)
    whole_commands(folder, quick)
