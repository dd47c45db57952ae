"""The trees of bootjack predict, against the forest's own fit."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier, RandomForestRegressor


@pytest.fixture
def predict(cli):
    def run(train, new, *flags, variance="ij"):
        train.to_parquet("train.parquet")
        new.to_parquet("new.parquet")
        files = ["train.parquet", "--new", "new.parquet", "--out", "out.parquet"]
        output = cli("predict", *files, "--target", "y", "--variance", variance, "--jobs", 1, "--json", *flags)
        return pd.read_parquet("out.parquet") if output.status == 0 else output

    return run


def rare_class(rows=600):
    generator = np.random.default_rng(0)
    X = pd.DataFrame(generator.normal(size=(2 * rows, 3)), columns=[*"abc"])
    y = np.where(X.a + generator.logistic(size=2 * rows) > 3, "yes", "no")
    return X[:rows], y[:rows], X[rows:]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("forest", "weight", "grouped"),
    [
        (RandomForestClassifier, "balanced", False),
        (RandomForestClassifier, "balanced", True),
        (RandomForestClassifier, {"no": 1, "yes": 8}, False),
        (RandomForestClassifier, "balanced_subsample", False),
        (ExtraTreesClassifier, "balanced", False),
    ],
)
def test_classes_are_weighed_as_the_forest_weighs_them(predict, forest, weight, grouped):
    X, y, new = rare_class()
    flags = ["--model", f"sklearn.ensemble:{forest.__name__}", "--param", f"class_weight={weight}"]
    train = X.assign(y=y, g=np.arange(len(X)) // 3) if grouped else X.assign(y=y)
    ours = predict(train, new, *flags, *["--group", "g"] * grouped)
    own = forest(class_weight=weight, random_state=0).fit(X, y).predict_proba(new)[:, 1]
    assert ours.prediction.mean() == pytest.approx(own.mean(), rel=0.2 if grouped else 0.1)


@pytest.mark.parametrize("weight", ["balanced_subsample", "balanced"])
def test_only_balanced_subsample_balances_every_tree_exactly(predict, weight):
    X, y, new = rare_class(100)
    flags = ["--param", "min_samples_split=500", "--resamples", 10]
    predict(X.assign(y=y), new, *flags)  # its even draws must not be reused
    stumps = predict(X.assign(y=y), new, *flags, "--param", f"class_weight={weight}")
    assert stumps.prediction.to_numpy() == pytest.approx(0.5, abs=0.06)
    assert (stumps.variance.max() < 1e-20) == (weight == "balanced_subsample")


def shops():
    generator = np.random.default_rng(0)
    X = pd.DataFrame({"town": generator.choice([*"abcd"], 300), "up": generator.random(300)})
    X["shop"] = generator.choice([10, 3, 7, 1], 300)
    return X, X.town.isin([*"ac"]) * 5.5 + X.shop.isin([10, 3]) * 3


@pytest.mark.skipif(not hasattr(RandomForestRegressor(), "categorical_features"), reason="needs scikit-learn 1.10")
@pytest.mark.parametrize("columns", ["[town, shop]", "[0, 2]"])
def test_native_categories_stay_whole(predict, columns):
    X, y = shops()
    flags = ["--param", f"categorical_features={columns}", "--param", "max_depth=2", "--resamples", 5]
    # Neither one-hot columns nor ordered codes could be split so in two steps.
    np.testing.assert_allclose(predict(X.assign(y=y + 0.25), X, *flags).prediction, y + 0.25)


def test_a_constraint_follows_its_column_past_a_text_column(predict):
    X, y = shops()
    new = pd.DataFrame({"town": "a", "up": np.linspace(0, 1, 50), "shop": 3})
    table = X.assign(y=y + 4 * X.up + np.sin(40 * X.up))
    rising = predict(table, new, "--param", "monotonic_cst=[0, 1, 0]", "--resamples", 10).prediction
    assert rising.is_monotonic_increasing and rising.iloc[-1] > rising[0] + 1


def test_a_step_that_a_later_release_adds_is_not_skipped(predict, monkeypatch):
    X, y = shops()
    fit = RandomForestRegressor.fit
    monkeypatch.setattr(RandomForestRegressor, "fit", lambda self, X, y, **weights: fit(self, X, y + 100, **weights))
    assert predict(X.assign(y=y), X, "--resamples", 5).prediction.min() >= 100


def test_what_the_forest_refuses_is_refused(predict):
    X, y = shops()
    output = predict(X.assign(y=y - 1), X, "--param", "criterion=poisson")
    assert output.status == 2 and "negative" in output.stderr


@pytest.mark.slow
def test_a_leafs_share_is_of_the_half_in_calibration(predict):
    X, y = shops()
    table = X.assign(y=y + X.up)
    by_share, by_count = (
        predict(table, X, "--param", f"min_samples_leaf={size}", "--resamples", 5, variance="auto")
        for size in (0.15, 45)
    )
    pd.testing.assert_frame_equal(by_share, by_count)


@pytest.mark.slow
def test_a_class_that_is_never_out_of_bag_is_calibrated_on_folds(predict, cli):
    X, y, _ = rare_class(8000)
    flags = ["--param", "class_weight=balanced", "--param", "min_samples_leaf=40", "--resamples", 50]
    sets = predict(X[:2000].assign(y=y[:2000]), X[2000:], *flags).plausible_classes
    assert cli("show", "latest", "--json").json["fits"]["planned"] == 50 + 5 * 50
    holds = pd.Series([label in own for label, own in zip(y[2000:], sets, strict=True)]).groupby(y[2000:]).mean()
    assert (holds > 0.92).all() and sets.map(len).mean() < 1.9
