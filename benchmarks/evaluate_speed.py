"""`evaluate` by each method and through each interface, beside the bare fits, cross_validate and a plain loop."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from commands import whole_command
from joblib import Parallel, delayed
from sklearn.base import clone, is_classifier
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from speed_tables import as_numbers, table
from timing import CORES, print_header, print_row, race

import bootjack
from bootjack.models.named import named_estimator


class Case(NamedTuple):
    title: str
    shape: dict
    model: str
    options: dict
    params: dict | None = None
    in_quick_mode: bool = False


CASES = [
    Case("200 x 20", {"rows": 200, "classes": 0}, "xgboost", {"method": "jackknife"}),
    Case("200 x 20", {"rows": 200}, "random-forest", {"method": "auto"}, in_quick_mode=True),
    Case("200 x 20", {"rows": 200}, "linear", {"method": "conservative-z"}, in_quick_mode=True),
    Case("5,000 x 20", {"rows": 5000}, "xgboost", {"method": "bootstrap"}, in_quick_mode=True),
    Case("5,000 x 20", {"rows": 5000}, "random-forest", {"method": "subsample", "resamples": 16}),
    Case("5,000 x 20", {"rows": 5000}, "linear", {"method": "bootstrap", "resamples": 1000}, in_quick_mode=True),
    Case("100,000 x 20", {"rows": 100_000, "classes": 0}, "xgboost", {"method": "auto"}),
    Case("100,000 x 20", {"rows": 100_000}, "linear", {"method": "rolling", "folds": 20}),
    Case("1,000,000 x 20", {"rows": 1_000_000}, "xgboost", {"method": "kfold", "folds": 4}),
    Case("500 x 2,000", {"rows": 500, "columns": 2000}, "random-forest", {"method": "kfold", "folds": 16}),
    Case("20,000 x 25, 5 of 300 categories", {"rows": 20_000, "categories": 5}, "xgboost", {"method": "kfold"}),
    Case("5,000 x 20, 20 classes", {"rows": 5000, "classes": 20}, "xgboost", {"method": "kfold"}, {"n_estimators": 30}),
]


def fit_all(model, X, y, trains):
    for train in trains:
        clone(model).fit(X[train], y[train])


def peer_model(name, y, params):
    model = named_estimator(name, "regression" if y.dtype.kind == "f" else "classification").set_params(**params or {})
    return make_pipeline(StandardScaler(), model) if name == "linear" else model


def bare_fits(model, X, y, trains):
    """One per core, with no prediction or score, on whichever of threads and processes suits the model."""
    shares = [trains[core::CORES] for core in range(CORES)]
    if hasattr(model, "get_booster"):
        with ThreadPoolExecutor(CORES) as threads:
            list(threads.map(partial(fit_all, clone(model).set_params(n_jobs=1), X, y), shares))
    else:
        Parallel(CORES)(delayed(fit_all)(model, X, y, share) for share in shares)


def splits_of(result):
    splits = [result.split(k) for k in result.scores.index]
    if result.more_rows is not None:  # auto fits again on halves, in every other repeat
        splits += [(train[::2], test) for train, test in splits[: result.fits.planned - len(splits)]]
    return splits


def measure(case, folder, server, rounds):
    frame, target = table(**case.shape)
    X, y, model = as_numbers(frame), target.to_numpy(), peer_model(case.model, target, case.params)
    metric, scoring = ("accuracy", "accuracy") if is_classifier(model) else ("mse", "neg_mean_squared_error")
    times = {"times": range(len(y))} if case.options["method"] == "rolling" else {}
    ours = partial(bootjack.evaluate, case.model, frame, target, metrics=metric, params=case.params, n_jobs=CORES)
    ours = partial(ours, **case.options, **times)
    result = ours()
    splits = splits_of(result)
    cross_validate(model, X[:100], y[:100] % 2, cv=2, n_jobs=CORES)  # starts its workers, as the call above did ours

    frame.assign(y=target, **times).to_parquet(f"{folder}/t.parquet")
    flags = [f"--{name}={value}" for name, value in case.options.items()] + ["--time=times"] * len(times)
    flags += [f"--param={name}={value}" for name, value in (case.params or {}).items()]
    command = ["evaluate", "t.parquet", "--target", "y", "--model", case.model, "--metric", metric, "--refresh", *flags]
    contenders = {
        "ours": ours,
        "cross_validate": lambda: cross_validate(model, X, y, cv=splits, scoring=scoring, n_jobs=CORES),
    }
    seconds = race(contenders, rounds)
    others = {
        "floor": lambda: bare_fits(model, X, y, [train for train, _ in splits]),
        "loop": lambda: [clone(model).fit(X[train], y[train]).predict(X[test]) for train, test in splits],
        "cli": lambda: whole_command(command, folder),
        "flow": lambda: whole_command(command, folder, server),
    }
    return result.fits.planned, seconds | race(others, 1)


def cells_of(case, fits, seconds):
    ours, floor = seconds["ours"], seconds["floor"]
    ratios = [f"{seconds[peer] / ours:.2f}x" for peer in ("cross_validate", "loop")]
    commands = [f"{seconds[route]:.1f} s" for route in ("cli", "flow")]
    names = case.title, case.model, case.options["method"], f"{fits:,}"
    return *names, f"{floor:.1f} s", f"{ours:.1f} s", f"{ours / floor - 1:+.0%}", *ratios, *commands


def main(folder, server, quick):
    print_header(
        "Table",
        "Model",
        "Method",
        "Fits",
        "Bare fits",
        "Python",
        "Over the bare fits",
        "`cross_validate`",
        "Plain loop",
        "CLI",
        "Flow",
        keep=None if quick else "evaluate_speed",
    )
    for case in CASES:
        if case.in_quick_mode or not quick:
            print_row(*cells_of(case, *measure(case, folder, server, 2 if quick else 5)))
