"""The named variances against ranger, a plain implementation and theory."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bootjack
from bootjack.statistics import jackknife_variance as module
from bootjack.statistics.variance_ratio import Ratio, combined_ratio

RANGER = Path(__file__).parent / "ranger"
METHODS = ["ij", "j", "ij-u", "j-u", "mean-u"]


@pytest.mark.parametrize(("method", "column"), [("ij-u", "se_ij_u"), ("j-u", "se_j_u")])
def test_standard_errors_equal_rangers(method, column):
    inbag, trees = (np.loadtxt(RANGER / f"{name}.csv", delimiter=",") for name in ("inbag", "tree_predictions"))
    expected = pd.read_csv(RANGER / "expected.csv")[column]
    np.testing.assert_allclose(np.sqrt(bootjack.jackknife_variance(inbag, trees, method)), expected, atol=1e-9, rtol=0)


def plain(inbag, t, method):
    (trees, n), c = inbag.shape, t - t.mean()
    v = np.mean(c**2)
    ij = sum(np.mean((inbag[:, i] - 1) * c) ** 2 for i in range(n))
    j = (n - 1) / n * sum(c[inbag[:, i] == 0].mean() ** 2 for i in range(n) if (inbag[:, i] == 0).any())
    ij_u, j_u = ij - n * inbag.var(axis=0).mean() * v / trees, j - (np.e - 1) * n * v / trees
    return {"ij": ij, "j": j, "ij-u": ij_u, "j-u": j_u, "mean-u": (ij_u + j_u) / 2}[method]


@pytest.mark.slow
@given(st.integers(0, 10**6), st.integers(3, 30), st.integers(8, 30), st.sampled_from(METHODS))
def test_both_routes_equal_the_formulas(seed, trees, n, method):
    generator = np.random.default_rng(seed)
    inbag, t = generator.multinomial(n, np.ones(n) / n, size=trees), generator.normal(1000, size=(trees, 3))
    expected = [plain(inbag, column, method) for column in t.T]
    np.testing.assert_allclose(bootjack.jackknife_variance(inbag, t, method, replace=True), expected, atol=1e-9)


def test_block_size_changes_nothing_and_negative_values_are_returned(monkeypatch):
    generator = np.random.default_rng(0)
    inbag, t = generator.multinomial(90, np.ones(90) / 90, size=20), generator.normal(size=(20, 50))
    whole = bootjack.jackknife_variance(inbag, t, "mean-u")
    monkeypatch.setattr(module, "BLOCK_CELLS", 70)
    np.testing.assert_allclose(bootjack.jackknife_variance(inbag, t, "mean-u"), whole, atol=1e-12)
    assert whole.min() < 0


@pytest.mark.parametrize("method", ["ij-u", "j-u", "mean-u"])
@pytest.mark.parametrize(("drawn", "replace"), [(40, True), (15, True), (10, False), (20, False)])
def test_bagged_means_have_the_variance_of_a_mean(method, drawn, replace):
    generator, n = np.random.default_rng(0), 40
    y = generator.normal(size=n)
    inbag = np.array([np.bincount(generator.choice(n, drawn, replace), minlength=n) for _ in range(20_000)])
    [variance] = bootjack.jackknife_variance(inbag, (inbag @ y / drawn)[:, None], method)
    assert variance == pytest.approx(y.var(ddof=1) / n, rel=0.06)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["ij-u", "j-u"])
def test_the_stated_noise_is_the_real_monte_carlo_error(method):
    generator, n, trees, ratio = np.random.default_rng(0), 100, 300, 0.2
    effect = generator.normal(size=n)
    effect = (effect - effect.mean()) / effect.std() * np.sqrt(ratio / n)
    estimates = []
    for _ in range(300):
        inbag = generator.multinomial(n, np.ones(n) / n, size=trees)
        t = inbag @ effect + generator.normal(scale=np.sqrt(1 - ratio), size=trees)
        estimates.append(bootjack.jackknife_variance(inbag, t[:, None], method)[0])
    form = module.VarianceForm(inbag, method, replace=True)
    assert form.noise(ratio) == pytest.approx(np.std(estimates) / ratio, rel=0.2)
    enough = generator.multinomial(n, np.ones(n) / n, size=form.members_needed(ratio))
    assert module.VarianceForm(enough, method, replace=True).noise(ratio) == pytest.approx(0.2, rel=0.03)


@pytest.mark.parametrize(
    ("inbag", "trees", "cause"),
    [
        (np.eye(3), np.ones((4, 2)), "members, training rows"),
        (np.ones((3, 5)), np.ones((3, 2)), "same rows"),
        (np.eye(3) / 2, np.ones((3, 2)), "whole numbers"),
        (np.eye(3), np.full((3, 2), np.nan), "missing"),
    ],
)
def test_bad_arrays_name_the_cause(inbag, trees, cause):
    with pytest.raises(bootjack.InputError, match=cause):
        bootjack.jackknife_variance(inbag, trees)


@given(st.floats(-5, 5), st.floats(0, 5))
def test_the_combined_ratio_is_positive_however_bad_its_estimates(value, error):
    assert combined_ratio(Ratio(value, error), None).value > 0
