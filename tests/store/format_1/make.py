"""Writes project.tar.xz beside this file. Run it with the Python of an environment that has commit 7739287.

The archive is a user's folder: their table, model and study, their store, and what each command printed.
"""

import json
import os
import shutil
import sys
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from sklearn.linear_model import Ridge

import bootjack
from bootjack.cli.app import main

MODEL = """from pathlib import Path

from sklearn.linear_model import LogisticRegression


class Flaky(LogisticRegression):
    def fit(self, X, y):
        if Path("broken").exists() and self.random_state % 3 == 0:
            raise RuntimeError("out of luck")
        return super().fit(X, y)
"""
CLASSES = "table.csv --target label --drop amount --drop day"
NUMBERS = "table.csv --target amount --drop label --model linear"
COMMANDS = {
    "auto": f"evaluate {CLASSES} --model linear --resamples 10",
    "kfold": f"evaluate {CLASSES} --model linear --method kfold --folds 5",
    "bootstrap": f"evaluate {CLASSES} --model linear --method bootstrap --resamples 20",
    "subsample": f"evaluate {NUMBERS} --drop day --method subsample --resamples 10",
    "jackknife": f"evaluate {NUMBERS} --drop day --method jackknife",
    "conservative-z": f"evaluate {NUMBERS} --drop day --method conservative-z",
    "rolling": f"evaluate {NUMBERS} --time day",
    "compare": f"compare {CLASSES} --model linear --model baseline --method kfold --folds 5",
    "predict": f"predict {NUMBERS} --drop day --holdout 0.2 --resamples 20 --out predicted.csv",
    "incomplete": f"evaluate {CLASSES} --model flaky:Flaky --method subsample --resamples 10",
    "first-night": "nightly study.yaml",
    "second-night": "nightly study.yaml",
}


def worst_error(y_true, y_pred):
    return np.abs(y_true - y_pred).max()


def run(command):
    sys.argv = ["bootjack", *command.split(), "--json"]
    with tempfile.TemporaryFile() as output:
        os.dup2(output.fileno(), 1)
        with suppress(SystemExit):
            main()
        sys.stdout.flush()
        output.seek(0)
        return json.load(output)


def write_project():
    generator = np.random.default_rng(0)
    table = pd.DataFrame(generator.normal(size=(80, 2)).round(2), columns=["a", "b"]).assign(day=np.arange(80) // 2)
    table["amount"] = (2 * table.a - table.b + generator.normal(size=80)).round(2)
    table["label"] = np.where(table.amount + generator.normal(size=80) > 0, "high", "low")
    table.to_csv("table.csv", index=False)
    Path("flaky.py").write_text(MODEL)
    Path("study.yaml").write_text("data: table.csv\ntarget: amount\ndrop: [label, day]\nmodel: linear\nmethod: kfold\n")
    Path("broken").touch()
    printed = {name: run(command) for name, command in COMMANDS.items()}
    Path("broken").unlink()
    options = {"metrics": ["mae", worst_error], "resamples": 10, "store": ".bootjack"}
    bootjack.evaluate(Ridge(), table[["a", "b"]], table.amount, **options)
    printed["own-metric"] = run("show latest")
    Path("printed.json").write_text(json.dumps(printed, indent=1))


def without_paths(text):
    """Studies and tracebacks name folders. Nothing else is changed."""
    folders = {Path.cwd(): "/project", Path(bootjack.__file__).parent: "/bootjack", sys.prefix: "/venv"}
    for folder, name in (folders | {sys.base_prefix: "/python"}).items():
        text = text.replace(str(folder), name)
    return text


if __name__ == "__main__":
    archive = Path(__file__).resolve().with_name("project.tar.xz")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_project()
        shutil.rmtree("__pycache__", ignore_errors=True)
        for path in Path().rglob("*.json"):
            path.write_text(without_paths(path.read_text()))
        for path in Path().glob(".bootjack/runs/*/fits.parquet"):
            fits = pq.read_table(path)
            if any(tracebacks := fits["traceback"].to_pylist()):
                column = pa.array([text and without_paths(text) for text in tracebacks], fits["traceback"].type)
                at = fits.column_names.index("traceback")
                pq.write_table(fits.set_column(at, "traceback", column), path, write_page_checksum=True)
        with tarfile.open(archive, "w:xz") as tar:
            tar.add(".", filter=lambda member: member.replace(uid=0, gid=0, uname="", gname="", deep=False))
