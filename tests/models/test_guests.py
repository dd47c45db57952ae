"""Fit parameters, columns by name, and LightGBM."""

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import sklearn
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

import bootjack
from bootjack.models.lightgbm import SPELLINGS

X, Y = make_classification(300, 4, flip_y=0.2, random_state=0)
W, CV = np.random.default_rng(0).exponential(size=300), KFold(3, shuffle=True, random_state=0)
TABLE = pd.DataFrame(X).add_prefix("x").assign(kind=np.array([*"abcdefg"])[(np.arange(300) % 4 + 3 * Y) % 7])
TYPED = TABLE.astype({"kind": "category"})


def ours(model, x=X, **options):
    result = bootjack.evaluate(model, x, Y, cv=CV, metrics="neg_log_loss", **{"n_jobs": 1} | options)
    return result.scores.neg_log_loss.tolist()


def theirs(model, x=X, **options):
    return pytest.approx(cross_val_score(model, x, Y, cv=CV, scoring="neg_log_loss", **options), abs=1e-9)


@pytest.mark.parametrize("keyword", ["params", "fit_params"])
@pytest.mark.parametrize(
    ("model", "params"),
    [
        (LogisticRegression(), {"sample_weight": W}),
        (make_pipeline(StandardScaler(), LogisticRegression()), {"logisticregression__sample_weight": list(W)}),
        (
            GridSearchCV(LogisticRegression(), {"fit_intercept": [True, False]}, cv=2),
            {"sample_weight": pd.Series(W)[::-1]},
        ),
        (XGBClassifier(n_estimators=3), {"base_margin": W - 1, "verbose": False}),
        (XGBClassifier(early_stopping_rounds=2), {"eval_set": [(X[:50] + 1, Y[:50])], "verbose": False}),
        (LGBMClassifier(n_estimators=3, verbose=-1), {"init_score": W - 1, "categorical_feature": []}),
    ],
)
def test_fit_parameters_are_sliced_as_in_scikit_learn(model, params, keyword):
    assert ours(model, **{keyword: params}) == theirs(model, params=params)


def test_routed_fit_parameters_reach_their_step():
    with sklearn.config_context(enable_metadata_routing=True):
        model = make_pipeline(
            StandardScaler().set_fit_request(sample_weight="w"),
            LogisticRegression().set_fit_request(sample_weight=False),
        )
        scorer = sklearn.metrics.get_scorer("neg_log_loss").set_score_request(sample_weight=False)
        expected = cross_val_score(model, X, Y, cv=CV, scoring=scorer, params={"w": W})
        assert ours(model, params={"w": W}) == pytest.approx(expected, abs=1e-9)


def test_fit_parameters_are_part_of_the_caches_key():
    def fitted(weights):
        return bootjack.evaluate("linear", X, Y, cv=CV, store="s", fit_params={"sample_weight": weights}).fits.fitted

    assert [fitted(W), fitted(W.copy()), fitted(W + 1)] == [3, 0, 3]


def test_stopping_early_by_rows_that_are_scored_is_told_of():
    watched = {"eval_set": [(X[:70], Y[:70])], "verbose": False}
    [note] = bootjack.evaluate(XGBClassifier(early_stopping_rounds=2), X, Y, cv=CV, fit_params=watched).notes
    assert (note.code, "70 rows" in note.message) == ("validation-leak", True)


def test_columns_can_be_named_and_are_then_no_features():
    table = TABLE.assign(y=Y, w=W, who=np.arange(300) // 3)
    named = bootjack.evaluate("linear", table, "Y", weights="w", groups="who")
    given = bootjack.evaluate("linear", TABLE, Y, weights=W, groups=table.who.to_numpy())
    assert named.metrics.equals(given.metrics) and named.to_dict()["features"] == list(TABLE)
    fitted = LogisticRegression().fit(X, Y)
    assert bootjack.score(fitted, table.drop(columns=["kind", "who"]), "y", weights="w").metrics.equals(
        bootjack.score(fitted, X, Y, weights=W).metrics
    )
    for x, message in [(table, "did you mean 'who'"), (X, "X has no names")]:
        with pytest.raises(bootjack.InputError, match=message):
            bootjack.evaluate("linear", x, Y, groups="whoo")


def test_lightgbms_names_and_aliases_are_its_own():
    known = lightgbm.basic._ConfigAliases._get_all_param_aliases()
    assert {own[0]: set(own) for own in SPELLINGS.values()}.items() <= {
        name: set(own) for name, own in known.items()
    }.items()


def test_lightgbm_takes_a_parameter_by_any_alias_and_refuses_a_typo(capfd):
    plain = LGBMClassifier(n_estimators=5, learning_rate=0.5, min_child_samples=3, max_bin=7, verbose=-1)
    assert ours("lightgbm", params={"nrounds": 5, "eta": 0.5, "min_data": 3, "max_bins": 7}) == theirs(plain)
    assert capfd.readouterr().out == ""
    with pytest.raises(bootjack.InputError, match="did you mean 'lambda_l2'"):
        ours(LGBMClassifier(), params={"lambda_l3": 1})


def test_lightgbm_gets_one_thread_and_keeps_a_seed_of_its_own():
    class Watched(LGBMRegressor):
        def fit(self, X, y):
            seen.append(super().fit(X, y).booster_.params)
            return self

    seen = []
    for given in ({"random_seed": 7, "nthreads": 8}, {}):
        bootjack.evaluate(Watched(n_estimators=1, **given), X, W, method="kfold", folds=2, n_jobs=1)
    seeds = [own.get("random_seed") or own["random_state"] for own in seen]
    assert ({own["num_threads"] for own in seen}, seeds[:2], len(set(seeds))) == ({1}, [7, 7], 3)


@pytest.mark.parametrize(
    "table", [TYPED, TABLE, TYPED.rename(columns={"x0": 'a "b": [c]'})], ids=["typed", "text", "odd names"]
)
def test_lightgbm_takes_categories_as_its_own(table):
    model = LGBMClassifier(n_estimators=5, min_data_per_group=5, monotone_constraints=[1, 0, 0, 0, 0], verbose=-1)
    expected = theirs(model, TYPED)
    assert ours(model, table) == expected
    assert ours("lightgbm", table, params=model.get_params()) == expected


@pytest.mark.parametrize(
    "how",
    [
        {"params": {"early_stopping_rounds": 3}},
        {"fit_params": {"callbacks": [lightgbm.early_stopping(3, verbose=False)]}},
    ],
)
def test_lightgbm_stops_early_on_rows_set_aside(how):
    model = LGBMClassifier(n_estimators=300, learning_rate=0.3, min_child_samples=2)
    for x, own in [(TYPED, model), (X, make_pipeline(StandardScaler(), model))]:
        prefix = "lgbmclassifier__" * (x is X)
        given = {key: {prefix + name: value for name, value in values.items()} for key, values in how.items()}
        assert (
            np.mean(ours(own, x, weights=W, **given))
            > -0.7
            > np.mean(ours(clone(own).set_params(**{f"{prefix}n_estimators": 60}), X))
        )


def test_a_saved_lightgbm_model_scores_a_file_with_text(cli):
    names = {"x0": "first column"}
    joblib.dump(model := LGBMClassifier(n_estimators=5, verbose=-1).fit(TYPED.rename(columns=names), Y), "m.joblib")
    TABLE.rename(columns=names).assign(y=Y)[TABLE.kind != "a"].to_csv("t.csv", index=False)
    found = cli("score", "t.csv", "--target", "y", "--model", "m.joblib", "--json").json["metrics"]["log_loss"][
        "estimate"
    ]
    kept = TABLE.kind != "a"
    assert found == pytest.approx(sklearn.metrics.log_loss(Y[kept], model.predict_proba(TYPED[kept])))


def test_imblearn_models_equal_their_own_fits():
    pytest.importorskip("imblearn")
    from imblearn.ensemble import BalancedRandomForestClassifier, RUSBoostClassifier
    from imblearn.over_sampling import SMOTE, SMOTENC
    from imblearn.pipeline import make_pipeline

    trees = LGBMClassifier(n_estimators=5, verbose=-1)
    for x, model in [
        (X, make_pipeline(StandardScaler(), SMOTE(sampling_strategy={1: 200}, random_state=0), LogisticRegression())),
        (TYPED, make_pipeline(SMOTENC("auto", sampling_strategy={1: 200}, random_state=0), trees)),
        (X, BalancedRandomForestClassifier(5, n_jobs=2, random_state=0)),
        (X, RUSBoostClassifier(n_estimators=3, random_state=0)),
    ]:
        assert ours(model, x) == theirs(model, x)
    unseeded = make_pipeline(SMOTE(sampling_strategy={1: 200}), LGBMClassifier(early_stopping_round=2))
    assert ours(unseeded, params={"smote__k_neighbors": 3}) == ours(
        unseeded, params={"smote__k_neighbors": 3}, n_jobs=2
    )
    assert np.mean(ours(unseeded, TABLE)) > -0.7
