"""Rolling intervals and verdicts on simulated series, how often the time check trips, and a later period's outcomes.

python benchmarks/time_study.py [intervals | check | outcomes]
"""

import sys
import tempfile

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.signal import lfilter
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import accuracy_score, log_loss, mean_absolute_error, r2_score, roc_auc_score
from sklearn.metrics import root_mean_squared_error as rmse
from sklearn.pipeline import make_pipeline
from timing import print_header, print_row
from xgboost import XGBRegressor

import bootjack
from bootjack.jobs.predict.study import PredictionStudy
from bootjack.pipeline.chain import run_here
from bootjack.pipeline.load import load_study
from bootjack.store.store import Store
from bootjack.tables.checks.time_series import is_time_series
from bootjack.tables.dataset import Dataset
from bootjack.targets.inference import make_target

TIMES, FRESH, REPLICATIONS = 1000, 50_000, 300
MODELS = {
    "linear": Ridge(),
    "XGBoost": XGBRegressor(n_estimators=15, max_depth=3, n_jobs=1),
    "logistic": LogisticRegression(),
}
# (model, autocorrelation, rows at each time, horizon)
SETTINGS = [
    *(("linear", rho, 1, 0) for rho in (0, 0.5, 0.8, 0.9)),
    ("XGBoost", 0.9, 1, 0),
    ("logistic", 0.9, 1, 0),
    ("linear", 0.9, 5, 0),
    ("linear", 0, 1, 20),
]


WAYS = {"By default": {}, "`--time`": {"time": "day"}, "`--no-time`": {"no_time": True}}


def autoregressive(generator, rho, *shape):
    shocks = generator.normal(size=(shape[0] + 200, *shape[1:]))
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], shocks, axis=0)[200:]


def series(generator, times, model, rho, rows, horizon):
    """The first two columns tell as much as the last two. With a horizon, the error sums that many later shocks."""
    X, errors = autoregressive(generator, rho, times, 4), autoregressive(generator, rho, times + horizon)
    errors = np.convolve(errors, np.ones(horizon + 1), "valid") / np.sqrt(horizon + 1)
    X, errors = X.repeat(rows, axis=0), errors.repeat(rows)
    if rows > 1:
        X, errors = X + generator.normal(size=X.shape), errors + generator.normal(size=len(errors))
    y = X[:, 0] + X[:, 2] + errors
    return X, (y > 0).astype(int) if model == "logistic" else y


def performance(fitted, X, y):
    if y.dtype.kind == "f":
        said = fitted.predict(X)
        return {"rmse": rmse(y, said), "mae": mean_absolute_error(y, said), "r2": r2_score(y, said)}
    p = fitted.predict_proba(X)[:, 1]
    return {"accuracy": accuracy_score(y, p > 0.5), "roc_auc": roc_auc_score(y, p), "log_loss": log_loss(y, p)}


def replicate(setting, seed):
    generator, (name, _, rows, horizon) = np.random.default_rng([SETTINGS.index(setting), seed]), setting
    (X, y), fresh = series(generator, TIMES, *setting), series(generator, FRESH // rows, *setting)
    options = {"times": np.arange(TIMES).repeat(rows), "gap": horizon, "n_jobs": 1}
    result = bootjack.evaluate(MODELS[name], X, y, **options)
    fits = [clone(MODELS[name]).fit(X[train], y[train]) for train, _ in map(result.split, result.scores.index)]
    truth = pd.DataFrame(performance(fitted, *fresh) for fitted in fits).mean()
    held = (result.metrics.lower <= truth) & (truth <= result.metrics.upper)
    # The other takes the baseline's place, so that the pair's interval is not widened for a third model.
    halves = {"a": [0, 1], "baseline": [2, 3]}
    pair = {k: make_pipeline(make_column_transformer(("passthrough", own)), MODELS[name]) for k, own in halves.items()}
    verdicts = bootjack.compare(pair, X, y, **options).differences.verdict
    return pd.DataFrame({"held": held, "different": (verdicts != "cannot tell").to_numpy()})


def intervals():
    print_header(
        "Model",
        "Autocorrelation",
        "Rows at a time",
        "Horizon",
        "Coverage",
        "Equal models called different",
        keep="time_coverage",
    )
    for setting in SETTINGS:
        found = sum(Parallel(2)(delayed(replicate)(setting, seed) for seed in range(REPLICATIONS))) / REPLICATIONS
        print_row(*setting, *(f"{own.min():.3f} to {own.max():.3f}" for own in (found.held, found.different)))


def dated_tables(generator, rows):
    """Of each kind: dates, features and a target."""
    X, noise = generator.normal(size=(rows, 4)), generator.normal(size=rows)
    born = pd.Timestamp("1940-01-01") + pd.to_timedelta(generator.integers(25_000, size=rows), "D")
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(generator.integers(60, size=rows), "D")
    hours, age = pd.date_range("2020", periods=rows, freq="h"), (2020 - born.year).to_numpy()
    slow, by_target = autoregressive(generator, 0.9, rows, 4), np.argsort(X[:, 0] + noise)
    return {
        "no link to the date": (born, X, X[:, 0] + noise),
        "few dates, sorted by target": (days, X[by_target], np.sort(X[:, 0] + noise) > 0),
        "smooth in age": (born, np.column_stack([X, age]), np.sin(age / 10) + 0.3 * noise),
        "two waves, little noise": (born, X, np.sin(born.asi8 / np.ptp(born.asi8) * 12) + 0.1 * noise),
        "steps in age": (born, X, 1.0 * (age > 18) + 2 * (age > 65) + 0.3 * noise),
        "a class by age": (born, X, age + 5 * noise > 60),
        "month of birth": (born, X, (born.month > 8) + 0.5 * noise),
        "weekends": (days, X, 2 * (days.day_of_week > 4) + noise),
        "a series: errors at 0.9": (hours, X, X[:, 0] + slow[:, 0]),
        "a series: errors at 0.5": (hours, X, 2 * X[:, 0] + autoregressive(generator, 0.5, rows)),
        "a series: features at 0.9": (hours, slow, slow[:, 0] + 0.5 * noise),
        "a series: classes at 0.9": (hours, slow[:, 1:], slow[:, 0] + slow[:, 1] > 0),
        "a series: a random walk": (hours, X, noise.cumsum()),
        "a series: five rows a day": (hours[: rows // 5].repeat(5), X, slow[: rows // 5, 0].repeat(5) + noise),
    }


def trips(rows, seed):
    return {
        kind: is_time_series(pd.Series(dates), Dataset(X, make_target(np.asarray(y), "y", None, None, None)[0], None))
        for kind, (dates, X, y) in dated_tables(np.random.default_rng([rows, seed]), rows).items()
    }


def check():
    sizes = {100: 400, 300: 400, 1000: 400, 20_000: 100}
    found = [pd.DataFrame(Parallel(2)(delayed(trips)(rows, k) for k in range(count))) for rows, count in sizes.items()]
    print_header("Table", *(f"{rows:,} rows" for rows in sizes), keep="time_check")
    for kind in found[0]:
        print_row(kind, *(f"{own[kind].mean():.1%}" for own in found))


def later_outcomes(rho, seed):
    """For each way of calling predict, the share of the next 200 outcomes that their intervals held."""
    generator, found = np.random.default_rng([int(100 * rho), seed]), {}
    X, y = series(generator, TIMES + 200, "linear", rho, 1, 0)
    table = pd.DataFrame(X).add_prefix("x").assign(y=y, day=pd.date_range("2020", periods=len(y)))
    with tempfile.TemporaryDirectory() as folder:
        table[:TIMES].to_parquet(old := f"{folder}/old.parquet")
        table[TIMES:].to_parquet(new := f"{folder}/new.parquet")
        for way, keys in WAYS.items():
            study = PredictionStudy(data=old, target="y", new=new, resamples=100, variance="ij", jobs=1, **keys)
            found[way] = run_here(load_study(study, Store(None))).summary.outcome_coverage
    return found


def outcomes():
    print_header("Autocorrelation", *WAYS)
    for rho in (0.5, 0.9, 0.98):
        found = pd.DataFrame(Parallel(2)(delayed(later_outcomes)(rho, seed) for seed in range(30)))
        print_row(rho, *(f"{own.mean():.3f} (+/- {own.sem():.3f})" for _, own in found.items()))


if __name__ == "__main__":
    for part in sys.argv[1:] or ["intervals", "check", "outcomes"]:
        {"intervals": intervals, "check": check, "outcomes": outcomes}[part]()
