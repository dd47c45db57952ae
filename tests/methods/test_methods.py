"""Each method against a plain implementation, theory and simulation."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_classification, make_regression
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut, cross_val_predict

import bootjack

X, Y = make_classification(120, 5, flip_y=0.15, random_state=0)
XR, YR = make_regression(120, 4, noise=30, random_state=0)


class Nearest(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.x_, self.y_, self.classes_ = X[:, 0], y, np.unique(y)
        return self

    def predict(self, X):
        return self.y_[np.abs(X - self.x_).argmin(axis=1)]


def codes(result):
    return [note.code for note in result.notes]


def test_bootstrap_averages_within_each_row_first():
    names = ["accuracy", "f1", "log_loss", "roc_auc"]
    result = bootjack.evaluate(LogisticRegression(), X, Y, method="bootstrap", resamples=6, metrics=names)
    held = result.predictions.assign(truth=lambda table: Y[table.row])
    weight = 1 / held.groupby("row").row.transform("size")
    by_resample = [sk.roc_auc_score(part.truth, part.probability_1) for _, part in held.groupby("resample")]
    assert result.metrics.estimate.to_dict() == pytest.approx(
        {
            "accuracy": (held.prediction == held.truth).groupby(held.row).mean().mean(),
            "f1": sk.f1_score(held.truth, held.prediction, sample_weight=weight),
            "log_loss": sk.log_loss(held.truth, held.probability_1, sample_weight=weight),
            "roc_auc": np.mean(by_resample),
        },
        abs=1e-9,
    )
    assert result.metrics.loc["roc_auc", "resample_sd"] == pytest.approx(np.std(by_resample, ddof=1))
    assert held.row.nunique() < len(Y)
    assert "never-held-out" in codes(result)


def test_bootstrap_combines_the_parts_of_rmse_and_r2_last():
    result = bootjack.evaluate(LinearRegression(), XR, YR, method="bootstrap", resamples=30)
    held = result.predictions
    per_row = ((held.prediction - YR[held.row]) ** 2).groupby(held.row).mean()
    assert result.metrics.estimate["rmse"] == pytest.approx(np.sqrt(per_row.mean()))
    assert result.metrics.estimate["r2"] == pytest.approx(1 - per_row.mean() / YR[per_row.index].var())


def test_jackknife_of_least_squares_is_the_press_statistic():
    design = np.column_stack([np.ones(len(YR)), XR])
    hat = design @ np.linalg.pinv(design)
    press = (YR - hat @ YR) / (1 - np.diag(hat))
    metrics = bootjack.evaluate(LinearRegression(), XR, YR, method="jackknife").metrics
    assert metrics.estimate["rmse"] == pytest.approx(np.sqrt(np.mean(press**2)))
    assert metrics.estimate["mae"] == pytest.approx(np.abs(press).mean())
    assert metrics.resample_mean["rmse"] == pytest.approx(metrics.estimate["mae"])  # which is why it pools


def test_jackknife_pools_before_scoring():
    x = np.arange(20.0)[:, None]
    line = bootjack.evaluate(LinearRegression(), x, 2 * x[:, 0] + 1, method="jackknife", metrics="r2")
    apart = bootjack.evaluate("linear", x + 50 * (x > 9), x[:, 0] > 9, method="jackknife", metrics="f1")
    assert (line.metrics.estimate["r2"], apart.metrics.estimate["f1"]) == pytest.approx((1, 1))


def test_jackknife_leaves_out_whole_groups_and_pools_a_users_metric():
    groups = np.arange(120) % 7
    result = bootjack.evaluate(
        LinearRegression(), XR, YR, method="jackknife", groups=groups, metrics=[sk.median_absolute_error]
    )
    pooled = cross_val_predict(LinearRegression(), XR, YR, groups=groups, cv=LeaveOneGroupOut())
    assert result.fits.planned == 7
    assert result.metrics.estimate["median_absolute_error"] == pytest.approx(sk.median_absolute_error(YR, pooled))


@pytest.mark.slow
def test_jackknife_withholds_auc_and_names_another_method():
    result = bootjack.evaluate("baseline", X, Y, method="jackknife", metrics=["roc_auc", "accuracy"])
    assert np.isnan(result.metrics.estimate["roc_auc"])
    assert "use auto" in result.notes[0].message
    assert "roc_auc" not in bootjack.evaluate("baseline", X, Y, method="jackknife").metrics.index
    with pytest.raises(bootjack.InputError, match="use auto"):
        bootjack.evaluate("baseline", X, Y, method="jackknife", metrics="roc_auc")


def test_kfold_with_a_fold_for_each_row_is_the_jackknife():
    result = bootjack.evaluate(LinearRegression(), XR[:30], YR[:30], method="kfold", folds=30)
    pooled = cross_val_predict(LinearRegression(), XR[:30], YR[:30], cv=LeaveOneOut())
    assert result.metrics.estimate["r2"] == pytest.approx(sk.r2_score(YR[:30], pooled))


def test_an_undefined_score_is_counted_and_other_metrics_go_on():
    y = np.arange(120) < 3
    result = bootjack.evaluate("linear", X, y, method="kfold", folds=5, metrics=["roc_auc", "accuracy"])
    without_event = sum(not y[result.split(k)[1]].any() for k in range(5))
    assert result.metrics.undefined.to_dict() == {"roc_auc": without_event, "accuracy": 0}
    assert result.metrics.resample_mean["roc_auc"] == pytest.approx(result.scores.roc_auc.dropna().mean())
    assert "undefined-score" in codes(result)


@pytest.mark.parametrize(("groups", "ratio"), [(None, 20 / 180), (np.arange(200) // 2, 10 / 90)])
def test_subsample_gives_the_corrected_t_interval(groups, ratio):
    XR, YR = make_regression(200, 4, noise=30, random_state=0)
    result = bootjack.evaluate(LinearRegression(), XR, YR, method="subsample", metrics="mae", level=0.9, groups=groups)
    scores = []
    for train, test in map(result.split, range(25)):
        scores.append(np.abs(LinearRegression().fit(XR[train], YR[train]).predict(XR[test]) - YR[test]).mean())
    scale = np.std(scores, ddof=1) * np.sqrt(1 / 25 + ratio)
    assert tuple(result.metrics.loc["mae", ["lower", "upper"]]) == pytest.approx(
        stats.t.interval(0.9, 24, np.mean(scores), scale)
    )


@pytest.mark.slow
def test_the_interval_covers_where_walds_alone_does_not():
    """On noise, a nearest neighbour's losses come in pairs, and its true accuracy is a half."""
    generator, covered = np.random.default_rng(0), []
    for seed in range(200):
        x, y = generator.random((60, 1)), generator.integers(2, size=60)
        result = bootjack.evaluate(Nearest(), x, y, metrics="accuracy", seed=seed, level=0.8, n_jobs=1)
        lower, estimate, upper = result.metrics.loc["accuracy", ["lower", "estimate", "upper"]]
        wald = stats.norm.ppf(0.9) * np.sqrt((result.influence.accuracy**2).sum())
        covered.append([lower <= 0.5 <= upper, abs(estimate - 0.5) <= wald])
    ours, unwidened = np.mean(covered, axis=0)
    assert unwidened < 0.73 < 0.76 < ours < 0.92


def test_the_variance_of_repeated_folds_follows_its_definition():
    result = bootjack.evaluate(LinearRegression(), XR, YR, method="repeated-kfold", metrics="mae")
    held = result.predictions.assign(loss=lambda table: np.abs(table.prediction - YR[table.row]))
    wald = held.groupby("row").loss.mean().var() / 120
    of_sets = (held.loss - held.groupby("row").loss.transform("mean")).groupby(held["resample"]).sum() / 360
    one_repeat = 3 * (of_sets**2).sum() * 3 / 2
    assert result.metrics.standard_error.mae**2 == pytest.approx(min(1.3 * wald + 2 * one_repeat, 2.2 * wald))


@pytest.mark.parametrize("method", ["auto", "subsample"])
def test_a_class_average_is_not_flattered_by_splits_that_lack_the_rare_class(method):
    y = np.r_[np.zeros(100), np.ones(97), [2, 2, 2]].astype(int)
    x = np.minimum(y, 1)[:, None]  # tells the two common classes apart, and never the rare one
    result = bootjack.evaluate("linear", x, y, method=method, metrics="balanced_accuracy")
    assert result.metrics.estimate["balanced_accuracy"] == pytest.approx(2 / 3)
    assert result.metrics.resample_mean["balanced_accuracy"] > 0.8


def test_groups_remove_the_optimism_of_repeated_subjects():
    generator = np.random.default_rng(0)
    subjects = np.repeat(np.arange(60), 4)
    x = generator.normal(size=(60, 5))[subjects] + generator.normal(scale=0.01, size=(240, 5))
    y = generator.integers(2, size=60)[subjects]
    options = {"method": "kfold", "metrics": "accuracy", "params": {"n_estimators": 10}}
    assert bootjack.evaluate("extra-trees", x, y, **options).metrics.estimate.item() > 0.95
    assert bootjack.evaluate("extra-trees", x, y, groups=subjects, **options).metrics.estimate.item() < 0.7


def test_groups_of_unequal_size_weigh_each_row_equally():
    groups = np.r_[np.arange(100), np.repeat(np.arange(100, 105), 100)]
    y = (groups >= 100) * 1.0  # predicting 0 is right for the small groups and off by 1 for the large
    model = DummyRegressor(strategy="constant", constant=0)
    metrics = bootjack.evaluate(
        model, y[:, None], y, groups=groups, method="subsample", metrics="mae", resamples=200
    ).metrics
    assert metrics.estimate["mae"] == pytest.approx(5 / 6, abs=0.04)
    assert metrics.resample_mean["mae"] < 0.5
    assert metrics.lower["mae"] < 5 / 6 < metrics.upper["mae"]


@pytest.mark.slow
def test_a_users_metric_is_told_the_positive_class():
    scores = bootjack.evaluate("linear", X, Y, positive=0, metrics=[sk.recall_score, "recall"]).scores
    np.testing.assert_allclose(scores.recall_score, scores.recall)


def test_a_users_metric_gets_labels_or_scores_by_its_arguments_name():
    def missed(y_true, y_pred):
        return np.mean((y_true == "sick") & (y_pred == "well"))

    def fussy(y_true, y_score):
        if len(y_true) < 50 and y_true[0]:
            raise ValueError("no")
        return 1

    y = np.where(Y, "sick", "well")
    metrics = [missed, fussy, sk.average_precision_score, "average_precision"]
    result = bootjack.evaluate("linear", X, y, positive="sick", metrics=metrics)
    first = result.predictions.query("resample == 0")
    assert result.scores.missed[0] == missed(y[first.row], first.prediction.to_numpy())
    np.testing.assert_allclose(result.scores.average_precision_score, result.scores.average_precision)
    assert 0 < result.metrics.undefined["fussy"] < 30
    assert any("ValueError: no" in note.message for note in result.notes)
