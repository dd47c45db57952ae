"""The user's own splits, against cross_validate."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import model_selection as ms
from sklearn.datasets import make_classification, make_regression
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.metrics import roc_auc_score
from xgboost import XGBClassifier

import bootjack
from bootjack.resampling.resample import Split

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
X, Y = make_classification(240, 6, flip_y=0.2, random_state=0)
CENTRES = np.array(list("abcd"))[np.arange(240) % 4]
PEOPLE = np.arange(240) // 4
SPLITTERS = [
    (4, None),
    (ms.KFold(3, shuffle=True, random_state=1), None),
    (ms.RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=1), None),
    (ms.ShuffleSplit(4, test_size=0.2, train_size=0.5, random_state=1), None),
    (ms.StratifiedShuffleSplit(1, test_size=0.3, random_state=1), None),
    (ms.TimeSeriesSplit(3, gap=5, max_train_size=90), None),
    (ms.PredefinedSplit(np.arange(240) % 4 - 1), None),
    (ms.GroupKFold(3), PEOPLE),
    (ms.StratifiedGroupKFold(3), PEOPLE),
    (ms.GroupShuffleSplit(3, test_size=0.4, random_state=1), PEOPLE),
    (ms.LeaveOneGroupOut(), CENTRES),
    (ms.LeavePGroupsOut(2), CENTRES),
    (bootjack.Bootstrap(3), None),
    ([(np.arange(239, 99, -1), np.arange(99, -1, -2))], None),
]


def codes(result):
    return [note.code for note in result.notes]


@pytest.mark.parametrize(("cv", "groups"), SPLITTERS, ids=lambda own: type(own).__name__)
@pytest.mark.parametrize(
    "model",
    [
        SGDClassifier("log_loss", shuffle=False, learning_rate="constant", eta0=0.05),
        XGBClassifier(n_estimators=4, subsample=0.5),
    ],
    ids=["one that hangs on the order of its rows", "one that hangs on its default seed"],
)
def test_scores_equal_cross_validates(model, cv, groups):
    names = ["accuracy", "roc_auc", "neg_log_loss"]
    theirs = ms.cross_validate(model, X, Y, cv=cv, groups=groups, scoring=names, return_indices=True)
    result = bootjack.evaluate(model, X, Y, cv=cv, groups=groups, scoring=names, n_jobs=1)
    for name in names:
        assert result.scores[name].tolist() == pytest.approx(theirs[f"test_{name}"], abs=1e-9)
    assert [side.tolist() for side in result.split(0)] == [
        theirs["indices"][side][0].tolist() for side in ("train", "test")
    ]
    assert result.metrics.lower.notna().all() == (groups is not CENTRES)


@given(st.lists(st.integers(0, 9), min_size=1), st.permutations(range(10, 16)))
def test_a_split_gives_back_its_rows_in_their_order(train, test):
    assert [side.tolist() for side in Split.of(np.array(train), np.array(test), 20).split()] == [train, test]


@pytest.mark.parametrize("how", [{"cv": ms.LeaveOneGroupOut()}, {"method": "jackknife"}])
def test_leaving_out_a_centre_gives_each_ones_score_and_the_pooled_one(how):
    table = pd.DataFrame(X).add_prefix("x").assign(y=Y, centre=CENTRES)
    result = bootjack.evaluate(LogisticRegression(), table, "y", groups="centre", metrics="roc_auc", **how)
    said = ms.cross_val_predict(
        LogisticRegression(), X, Y, groups=CENTRES, cv=ms.LeaveOneGroupOut(), method="predict_proba"
    )
    each = {centre: roc_auc_score(Y[own], said[own, 1]) for centre in "abcd" for own in [centre == CENTRES]}
    pairs = [np.bincount(Y[centre == CENTRES]).prod() for centre in "abcd"]
    assert result.subgroups.set_index("value").estimate.to_dict() == pytest.approx(each)
    assert result.metrics.estimate.item() == pytest.approx(np.average([*each.values()], weights=pairs))
    alone = bootjack.score_predictions(said[CENTRES == "a", 1], Y[CENTRES == "a"], metrics="roc_auc")
    assert result.subgroups.standard_error[0] == pytest.approx(alone.metrics.standard_error.item())
    assert "too-few-units" in codes(result)


def test_splits_that_part_groups_or_copies_are_kept_and_get_no_interval():
    twice = np.tile(np.arange(120), 2)
    for x, y, groups in [(X, Y, np.arange(240) % 60), (X[twice], Y[twice], None)]:
        result = bootjack.evaluate(LogisticRegression(), x, y, groups=groups, cv=ms.KFold(4), metrics="accuracy")
        assert result.scores.accuracy.tolist() == pytest.approx(
            ms.cross_val_score(LogisticRegression(), x, y, cv=ms.KFold(4))
        )
        assert (codes(result), result.metrics.lower.isna().all()) == (["splits-leak", "no-interval"], True)


def test_copies_within_centres_and_a_stray_one_between_them_change_nothing():
    rows = np.r_[np.arange(240), np.arange(40), 0]
    centres = np.append(CENTRES[rows[:-1]], "b")
    result = bootjack.evaluate("linear", X[rows], Y[rows], groups=centres, cv=ms.LeaveOneGroupOut(), metrics="roc_auc")
    assert (codes(result), len(result.subgroups), result.metrics.estimate.notna().all()) == (["too-few-units"], 4, True)


def test_folds_that_differ_beyond_chance_widen_the_interval():
    x, y = make_regression(600, 3, noise=1, random_state=0)
    site = np.arange(600) % 5
    y += np.array([0, 0, 0, 0, 8])[site]
    result = bootjack.evaluate(Ridge(), x, y, cv=site, metrics="mae")
    assert result.metrics.standard_error.item() == pytest.approx(result.scores.mae.sem())


def test_a_forecasts_baseline_knows_only_the_past():
    y, cv = np.arange(200.0), ms.TimeSeriesSplit(3)
    result = bootjack.evaluate(Ridge(), y[:, None], y, cv=cv, metrics="mae")
    errors = np.concatenate([y[test] - y[train].mean() for train, test in cv.split(y)])
    assert result.metrics.baseline.item() == pytest.approx(errors.mean())


def test_every_model_of_a_comparison_gets_the_same_splits():
    for cv in (ms.KFold(3, shuffle=True), ms.KFold(3).split(X)):
        a, b, _ = bootjack.compare({"a": "linear", "b": "linear"}, X, Y, cv=cv).evaluations.values()
        assert a.scores.equals(b.scores)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": [(np.arange(100), np.arange(90, 120))]}, "trains on 10 rows that it tests"),
        ({"cv": [(np.arange(100), [])]}, "no rows to test"),
        ({"cv": [(np.arange(100), [200, 200])]}, "more than once"),
        ({"cv": [(np.arange(100), [999])]}, "out of bounds"),
        ({"cv": [0, 1, 0]}, "list of .train, test."),
        ({"cv": iter([])}, "no splits"),
        ({"cv": ms.LeavePOut(3)}, "limit"),
        ({"cv": ms.GroupKFold()}, "groups"),
        ({"cv": 3, "method": "bootstrap"}, "no room for the keyword method"),
        ({"cv": 3, "times": np.arange(240)}, "no earlier than"),
        ({"cv": ms.LeaveOneOut(), "metrics": "roc_auc"}, "one row give no roc_auc"),
    ],
)
def test_bad_splits_name_their_cause(options, message):
    with pytest.raises(bootjack.InputError, match=message):
        bootjack.evaluate("linear", X, Y, **options)


@pytest.mark.parametrize("cv", ["fold", "own:splitter", "sklearn.model_selection:KFold", "5"])
def test_a_study_takes_splits_and_its_rerun_keeps_them(cli, cv):
    pd.DataFrame(X).add_prefix("x").assign(y=Y, fold=np.arange(240) // 48).to_csv("t.csv", index=False)
    Path("own.py").write_text("from sklearn.model_selection import KFold\nsplitter = KFold(5)")
    study = ["t.csv", "--target", "y", "--model", "sklearn.linear_model:LogisticRegression", "--cv", cv, "--json"]
    first = cli("evaluate", *study, *["--drop", "fold"] * (cv != "fold")).json
    expected = ms.cross_val_score(LogisticRegression(), X, Y, cv=5 if cv == "5" else ms.KFold(5))
    assert first["metrics"]["accuracy"]["estimate"] == pytest.approx(expected.mean())
    assert (len(first["features"]), len(first["subgroups"])) == (6, 15 * (cv == "fold"))
    Path("own.py").write_text("from sklearn.model_selection import KFold\nsplitter = KFold(2)")
    again = cli("rerun", "latest", "--json")
    assert (again.counts, again.json["metrics"]) == ((0, 5, 0), first["metrics"])
