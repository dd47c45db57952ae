"""Our own code is in the cache's key only as FIT_VERSION and RESAMPLES_VERSION. These tests keep the two honest.

If a number here moves, stored fits no longer equal new ones: raise the version, and list the new numbers under it.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import run_command

import bootjack
from bootjack.models.identity import FIT_VERSION, RESAMPLES_VERSION

MODELS = """
import random

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV


class Seeded(Ridge):
    def fit(self, X, y):
        return super().fit(X, y + self.random_state % 97 + np.random.random() + random.random())


def search():
    return GridSearchCV(Ridge(), {"alpha": np.geomspace(0.1, 100, 8)}, cv=3)
"""
NUMBERS, CLASSES = "--target y --drop label", "--target label --drop y"
EVALUATE, PREDICT = "evaluate --method bootstrap --resamples 3", "predict --holdout 0.2 --resamples 20 --out p.csv"
FITS = {
    "preparation": f"{EVALUATE} {NUMBERS} --model linear",
    "own-preparation": f"{EVALUATE} {NUMBERS} --model sklearn.linear_model:Ridge",
    "classes": f"{EVALUATE} {CLASSES} --model sklearn.naive_bayes:GaussianNB --weight w",
    "halves": f"evaluate --folds 3 {CLASSES} --model sklearn.naive_bayes:GaussianNB",
    "seeds": f"{EVALUATE} {NUMBERS} --model own:Seeded",
    "inner-validation": f"{EVALUATE} {NUMBERS} --model own:search --group g",
    "bagged-models": f"{PREDICT} {NUMBERS} --model sklearn.linear_model:Ridge --drop kind --drop gaps --group g",
    "trees": f"{PREDICT} {NUMBERS} --model random-forest --drop kind --drop gaps --param min_samples_leaf=8",
}
# By version: the fits, then any halves of the calibration.
KNOWN_FITS = {
    2: {
        "preparation": [-150.908371],
        "own-preparation": [-150.857345],
        "classes": [58.931394],
        "halves": [-14.297579],
        "seeds": [-90.210387],
        "inner-validation": [88.45159],
        "bagged-models": [2.955764, 70.819848],
        "trees": [-48.662048, -126.939046],
    }
}
KNOWN_RESAMPLES = {
    1: {
        "kfold --no-stratify": 180.755729,
        "repeated-kfold --no-stratify": 180.755729,
        "kfold": 98.414757,
        "kfold --group g": 87.080997,
        "extrapolated": 98.414757,
        "rolling --time g --gap 2": 55.791733,
        "subsample": -5.973872,
        "bootstrap": -141.284055,
        "jackknife": 350.573727,
        "conservative-z": -147.778591,
        "rolling": -244.402699,
    }
}


@pytest.fixture(autouse=True)
def table():
    generator = np.random.RandomState(0)  # NumPy never changes this stream
    table = pd.DataFrame(generator.normal(size=(120, 3)).round(3), columns=["a", "b", "gaps"])
    table["kind"], table["w"] = generator.choice(list("pqr"), 120), generator.randint(1, 4, 120)
    table["y"] = (table.a - table.b + (table.kind == "p") + 2 * generator.normal(size=120)).round(3)
    table["label"], table["g"] = np.where(table.y > 0, "high", "low"), generator.randint(0, 30, 120)
    table.assign(gaps=table.gaps.mask(table.gaps > 1)).to_csv("t.csv", index=False)
    Path("own.py").write_text(MODELS)


def mixed(numbers):
    """One number that moves if any of these does, or if their order does."""
    numbers = np.nan_to_num(np.concatenate([np.ravel(part) for part in numbers]).astype(float))
    return round(float(numbers @ np.sin(np.arange(1, len(numbers) + 1))), 6)


@pytest.mark.parametrize("name", FITS)
def test_fits_are_those_of_the_declared_version(cli, name):
    command, *options = FITS[name].split()
    assert cli(command, "t.csv", *options, "--jobs", 1).status == 0
    files = sorted(Path(".bootjack").glob("fits/*/*/*.parquet"))
    halves = [path for path in files if path.name.startswith("calibration")]
    found = [
        mixed(pd.read_parquet(path).select_dtypes("number") for path in paths)
        for paths in ([path for path in files if path not in halves], halves)
        if paths
    ]
    assert found == pytest.approx(KNOWN_FITS[FIT_VERSION][name], abs=1e-4)


@pytest.mark.parametrize("method", KNOWN_RESAMPLES[RESAMPLES_VERSION])
def test_resamples_are_those_of_the_declared_version(cli, method):
    roles = ["--time", "g"] if method == "rolling" else ["--group", "g"] if method == "jackknife" else []
    options = [*CLASSES.split(), "--model", "baseline", "--metric", "accuracy", "--method", *method.split(), *roles]
    assert cli("evaluate", "t.csv", *options, "--resamples", 10, "--jobs", 1).status == 0
    drawn = pd.read_parquet(".bootjack/resamples")
    found = mixed(drawn[["held_out", "repeated", "unused"]].to_numpy().ravel())
    assert found == pytest.approx(KNOWN_RESAMPLES[RESAMPLES_VERSION][method], abs=1e-4)


@pytest.mark.slow
def test_editing_a_comment_in_our_source_keeps_the_cache(cli, tmp_path):
    copy = shutil.copytree(Path(bootjack.__file__).parent, tmp_path / "edited" / "bootjack")
    for path in copy.rglob("*.py"):
        path.write_text(f"# A comment.\n{path.read_text()}")
    with (copy / "__init__.py").open("a") as file:
        file.write("open('edited/used', 'w').close()\n")
    for name in ("preparation", "trees"):
        command, *options = FITS[name].split()
        fitted, _, _ = cli(command, "t.csv", *options, "--json").counts
        assert run_command(command, "t.csv", *options, "--json", PYTHONPATH="edited").counts == (0, fitted, 0)
    assert Path("edited/used").exists()
