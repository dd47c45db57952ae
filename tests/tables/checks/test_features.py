"""Features that would give a model of plain numbers nothing, or junk."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import bootjack

Y = np.arange(60) % 2
REVIEWS = [f"{'great' if good else 'awful'} film number {n}" for n, good in enumerate(Y)]


@pytest.mark.parametrize(
    "flags", [[], ["--keep", "review"], ["--keep", "review", "--model", "sklearn.linear_model:LogisticRegression"]]
)
def test_a_table_of_free_text_alone_asks_for_a_text_pipeline(cli, flags):
    pd.DataFrame({"id": range(60), "review": REVIEWS, "y": Y}).to_csv("t.csv", index=False)
    output = cli("evaluate", "t.csv", "--target", "y", *flags)
    assert (output.status, "free text ('review')" in output.stderr, "Pipeline" in output.stderr) == (2, True, True)


def test_a_text_pipeline_gets_the_text_that_a_named_model_is_refused():
    with pytest.raises(bootjack.InputError, match="text Pipeline"):
        bootjack.evaluate("linear", REVIEWS, Y)
    model = make_pipeline(TfidfVectorizer(), LogisticRegression())
    assert bootjack.evaluate(model, REVIEWS, Y, method="kfold", n_jobs=1).metrics.estimate.accuracy == 1


@pytest.mark.parametrize("cell", [1e300, -1e39])
@pytest.mark.parametrize(("file", "name"), [("t.csv", "x"), ("t.csv", "y"), ("new.csv", "x")])
def test_a_number_past_float32_is_refused(cli, file, name, cell):
    for path in ("t.csv", "new.csv"):
        table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)), columns=["x", "y"])
        table.loc[3, name] = cell if path == file else 1
        table.to_csv(path, index=False)
    output = cli("predict", "t.csv", "--target", "y", "--new", "new.csv", "--out", "p.csv")
    assert (output.status, f"{name!r} holds {cell:g}" in output.stderr, Path("p.csv").exists()) == (2, True, False)


def test_a_pipeline_may_take_the_logarithm_of_huge_numbers():
    X = 10.0 ** (100 + 100 * Y + np.linspace(0, 1, 60))[:, None]
    with pytest.raises(bootjack.InputError, match="the limit is"):
        bootjack.evaluate(LogisticRegression(), sparse.csr_array(X), Y)
    model = make_pipeline(FunctionTransformer(np.log), LogisticRegression())
    assert bootjack.evaluate(model, X, Y, method="kfold", n_jobs=1).metrics.estimate.accuracy == 1
