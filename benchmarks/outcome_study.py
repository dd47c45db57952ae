"""Outcome intervals beside MAPIE's and crepes', and the coverage of each class by plausible_classes.

python benchmarks/outcome_study.py [numbers] [classes] [time]
"""

import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from crepes import WrapRegressor
from crepes.extras import DifficultyEstimator, MondrianCategorizer
from mapie.conformity_scores import ResidualNormalisedScore
from mapie.regression import JackknifeAfterBootstrapRegressor, SplitConformalRegressor
from outcome_problems import CLASSES, NUMBERS, clinics, rows_of
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import cross_val_predict
from sklearn.tree import DecisionTreeRegressor
from timing import CORES, generator_for, print_header, print_row, race, simulated

import bootjack

TREES, NEW, LEVEL = 200, 2000, 0.95
JACKKNIFE = "MAPIE jackknife+"


def forest(seed, cores=1):
    return RandomForestRegressor(TREES, random_state=seed, n_jobs=cores, oob_score=True)


def ours(fitted, X, y, new, groups=None, cores=1):
    own = bootjack.ForestVariance(FrozenEstimator(fitted), n_jobs=cores).fit(X, y, groups=groups)
    return own.predict_outcome_interval(new, LEVEL).to_numpy()[:, 1:]


def mapie_jackknife(fitted, X, y, new):
    """Its members are the forest's kind of tree, and as many."""
    tree = DecisionTreeRegressor(random_state=0)
    mapie = JackknifeAfterBootstrapRegressor(tree, LEVEL, resampling=TREES, random_state=0, n_jobs=fitted.n_jobs)
    return mapie.fit_conformalize(X, y).predict_interval(new)[1][:, :, 0]


def mapie_normalised(fitted, X, y, new):
    """Its only adaptive score for a forest, which needs rows set aside."""
    score = ResidualNormalisedScore(RandomForestRegressor(50, min_samples_leaf=10, random_state=0), split_size=0.5)
    mapie, cut = SplitConformalRegressor(forest(0, fitted.n_jobs), LEVEL, score, prefit=False), len(y) * 6 // 10
    return mapie.fit(X[:cut], y[:cut]).conformalize(X[cut:], y[cut:]).predict_interval(new)[1][:, :, 0]


def crepes(difficulty, kind, fitted, X, y, new):
    """Out of bag. `kind` is normalised, a predictive system (which can be skewed), or Mondrian bins."""
    given = {
        "spread of neighbours": {"y": y},
        "residuals of neighbours": {"residuals": y - fitted.oob_prediction_},
        "variance of trees": {"learner": fitted},
    }[difficulty]
    estimator = DifficultyEstimator().fit(X=X, scaler=True, oob=True, **given)
    options = {"de": estimator, "cps": kind == "system"}
    if kind == "bins":
        bins = max(2, min(10, len(y) // 100))
        options = {"mc": MondrianCategorizer().fit(X, de=estimator, no_bins=bins, oob=True)}
    return WrapRegressor(fitted).calibrate(X, y, oob=True, seed=0, **options).predict_int(new, confidence=LEVEL, seed=0)


PEERS = {JACKKNIFE: mapie_jackknife, "MAPIE normalised": mapie_normalised} | {
    f"crepes, {difficulty}, {kind}": partial(crepes, difficulty, kind)
    for difficulty in ("spread of neighbours", "residuals of neighbours", "variance of trees")
    for kind in ("normalised", "system", "bins")
}


def fitted_scale(X, y):
    """For a real table: the size of a booster's errors, from the new rows alone and each without itself."""
    booster = HistGradientBoostingRegressor(max_iter=60, max_depth=4, min_samples_leaf=10)
    errors = np.abs(y - cross_val_predict(booster, X, y, cv=3))
    return cross_val_predict(booster.set_params(loss="poisson", max_iter=30), X, errors, cv=3)


def groups_of(name, n):
    return np.arange(n) // 8 if NUMBERS[name][0] is clinics else None


def of_numbers(name, replication):
    warnings.simplefilter("ignore")
    (problem, n), found = NUMBERS[name], {}
    (X, y, _), (new, outcomes, scale) = rows_of(problem, generator := generator_for(name, replication), n, NEW)
    y, outcomes, fitted = y.astype(float), outcomes.astype(float), forest(replication).fit(X, y)
    scale = fitted_scale(new, outcomes) if scale is None else scale
    noisiest = np.lexsort([generator.random(len(scale)), -scale])[: len(scale) // 5]
    for tool, ends_by in ({"bootjack": partial(ours, groups=groups_of(name, n))} | PEERS).items():
        lower, upper = ends_by(fitted, X, y, new).T
        lower = lower.clip(0) if y.min() >= 0 else lower  # as a user of any tool could
        missed = np.maximum(lower - outcomes, 0) + np.maximum(outcomes - upper, 0)
        found[f"{tool}|score"] = np.mean(upper - lower + 2 / (1 - LEVEL) * missed)
        found[f"{tool}|coverage"], found[f"{tool}|noisiest fifth"] = (
            np.mean(missed == 0),
            np.mean(missed[noisiest] == 0),
        )
    return found


def numbers():
    tables = simulated("outcomes", of_numbers, list(NUMBERS), 6)
    means = pd.concat({name: table.mean() for name, table in tables.items()}, names=["problem", "key"])
    means.index = pd.MultiIndex.from_tuples([(name, *key.split("|")) for name, key in means.index])
    means = means.unstack().rename_axis(["problem", "tool"]).loc[list(NUMBERS)]
    means["score"] /= means.score.xs(JACKKNIFE, level="tool").reindex(means.index, level="problem")
    means.round(3).to_csv(Path(__file__).with_name("outcome_intervals.csv"))
    scores = means.score.unstack().loc[list(NUMBERS)]
    adaptive = scores.drop(columns=["bootjack", JACKKNIFE])
    best = adaptive.mean().idxmin()
    print_header("Problem", "Coverage", "Noisiest fifth", "Score", best, "The best peer for this problem")
    for name in NUMBERS:
        own = means.loc[name, "bootjack"]
        figures = own.coverage, own["noisiest fifth"], own.score, adaptive[best][name], adaptive.loc[name].min()
        print_row(name, *(f"{figure:.3f}" for figure in figures))
    print_row("Mean", "", "", *(f"{own.mean():.3f}" for own in (scores.bootjack, adaptive[best], adaptive.min(axis=1))))
    return best


def time_beside(peer):
    """Each side fits the forest too, and ours also calibrates `auto`."""
    warnings.simplefilter("ignore")
    print_header("Problem", "bootjack", peer, "Ratio", JACKKNIFE, keep="outcome_times")
    for name, (problem, n) in NUMBERS.items():
        (X, y, _), (new, _, _) = rows_of(problem, generator_for(name, 0), n, NEW)

        def job(tool, needs_oob, X=X, y=y, new=new):
            return tool(forest(0, CORES).set_params(oob_score=needs_oob).fit(X, y), X, y, new)

        jobs = {
            "ours": partial(job, partial(ours, groups=groups_of(name, n), cores=CORES), False),
            "peer": partial(job, PEERS[peer], True),
            "jackknife": partial(mapie_jackknife, forest(0, CORES), X, y, new),
        }
        own, theirs, jackknife = race(jobs, 3).values()
        print_row(name, f"{own:.2f} s", f"{theirs:.2f} s", f"{own / theirs:.2f}", f"{jackknife:.2f} s")


def of_classes(setting, replication):
    (problem, n), weight = CLASSES[setting[0]], setting[1]
    (X, y, _), (new, truth, _) = rows_of(problem, generator_for(setting, replication), n, 4000)
    model = RandomForestClassifier(TREES, class_weight=weight)
    sets = bootjack.ForestVariance(model, "ij", random_state=replication, n_jobs=1).fit(X, y).plausible_classes(new)
    holds = pd.Series([label in own for label, own in zip(truth, sets, strict=True)])
    return holds.groupby(truth.astype(str)).mean().to_dict() | {"size": sets.map(len).mean()}


def classes():
    settings = [(name, weight) for name in CLASSES for weight in (None, "balanced")]
    print_header("Problem", "class_weight", "Worst class", "Best class", "Classes in a set", keep="outcome_classes")
    for setting, table in simulated("classes", of_classes, settings, 20).items():
        covered = table.drop(columns="size").mean()
        print_row(*setting, f"{covered.min():.3f}", f"{covered.max():.3f}", f"{table['size'].mean():.2f}")


if __name__ == "__main__":
    wanted = sys.argv[1:] or ["numbers", "classes", "time"]
    if "classes" in wanted:
        classes()
    if {"numbers", "time"} & {*wanted}:
        best = numbers()
        if "time" in wanted:
            time_beside(best)
