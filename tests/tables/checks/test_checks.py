"""The checks before any fit: repeated subjects, copies of rows, leaks, rare classes and limits."""

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from sklearn.neighbors import KNeighborsClassifier

import bootjack
from bootjack.statistics.likeness import within_groups


def plan(cli, table, *flags, target="y"):
    table.to_csv("t.csv", index=False)
    return cli("evaluate", "t.csv", "--target", target, "--model", "baseline", "--dry-run", "--json", *flags)


def subjects(seed=0, count=40, each=6):
    """Features tell the subject, and say nothing else of the outcome."""
    generator = np.random.default_rng(seed)
    who = generator.permutation(np.repeat(np.arange(count), each))
    X = generator.normal(size=(count, 4))[who] + generator.normal(scale=0.3, size=(len(who), 4))
    return pd.DataFrame(X).add_prefix("x").assign(y=generator.permutation(count)[who] % 2), who


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("patient_id", int),
        ("Subject", "{}".format),
        ("who", "S{:02}".format),
        ("g", int),
        ("name", lambda n: "ab"[n % 2] + "z" * n),
    ],
)
def test_repeated_subjects_are_asked_about(cli, name, label):
    table, who = subjects()
    table[name] = [label(n) for n in who]
    for flags in ([], ["--drop", name]):
        asked = plan(cli, table, *flags)
        assert (asked.status, f"--group {name}, or --no-group" in asked.stderr) == (2, True)
    assert (plan(cli, table, "--group", name).json["groups"], plan(cli, table, "--no-group").json["groups"]) == (
        40,
        None,
    )


@pytest.mark.parametrize("seed", range(5))
def test_measurements_categories_and_unrelated_ids_are_not_asked_about(cli, seed):
    generator = np.random.default_rng(seed)
    age, state, kind = (
        generator.integers(20, 60, 600),
        generator.integers(50, size=600),
        generator.integers(6, size=600),
    )
    noise = generator.normal(size=(3, 600))
    table = pd.DataFrame({"age": age, "a": age + noise[0], "b": age**2 + 50 * noise[1], "c": kind * 5 + noise[2]})
    table = table.assign(kind=[f"k{k}" for k in kind], state=["s" * (1 + s) for s in state], y=age + kind + state / 9)
    assert plan(cli, table.assign(user_id=generator.integers(100, size=600))).status == 0


def test_python_asks_too():
    table, who = subjects()
    X = table.drop(columns="y").assign(subject=who)
    with pytest.raises(bootjack.InputError, match="groups=False"):
        bootjack.evaluate("baseline", X, table.y)
    assert bootjack.evaluate("baseline", X, table.y, groups=False).to_dict()["features"] == list(X)


def test_the_intraclass_correlation_is_the_share_of_variance_between_groups():
    generator = np.random.default_rng(0)
    groups = np.unique(generator.integers(3000, size=12000), return_inverse=True)[1]
    values = generator.normal(size=(3000, 1))[groups] * [0, 1, 2] + generator.normal(size=(12000, 3))
    assert within_groups(values, groups).share == pytest.approx([0, 0.5, 0.8], abs=0.02)


def test_copies_of_rows_stay_on_one_side():
    generator = np.random.default_rng(0)
    rows = np.resize(np.arange(150), 300)
    X, y = generator.normal(size=(150, 4))[rows], generator.integers(2, size=150)[rows]
    honest, leaky = (bootjack.evaluate(KNeighborsClassifier(1), X, y, duplicates=how) for how in ("auto", "apart"))
    assert honest.metrics.estimate.accuracy < 0.62 < 0.9 < leaky.metrics.estimate.accuracy
    assert "duplicate-rows" in [note.code for note in honest.notes]
    train, test = bootjack.evaluate("baseline", X, y, groups=np.arange(300) // 2).split(0)
    assert not set(rows[train]) & set(rows[test])


@pytest.mark.parametrize("seed", range(4))
def test_rows_that_agree_by_chance_are_not_copies(cli, seed):
    generator = np.random.default_rng(seed)
    latent = generator.normal(size=(800, 1))
    answers = (2 * latent + generator.normal(size=(800, 3 + 3 * seed))).round().clip(-2, 2)
    table = pd.DataFrame(answers).add_prefix("q").assign(y=latent)
    assert table.drop(columns="y").duplicated().sum() > 8
    assert plan(cli, table).json["groups"] is None


def test_copies_stay_together_in_a_rerun_and_in_a_holdout(cli):
    generator = np.random.default_rng(0)
    table = pd.DataFrame(generator.normal(size=(100, 4)), columns=[*"abc", "y"])
    pd.concat([table, table]).to_csv("t.csv", index=False)
    first = cli(
        "predict", "t.csv", "--target", "y", "--holdout", 0.3, "--resamples", 30, "--out", "p.csv", "--json"
    ).json
    assert (pd.read_csv("p.csv").row % 100).value_counts().eq(2).all()
    again = cli("rerun", "latest", "--json").json
    assert (again["groups"], again["fits"]["fitted"], again["metrics"]) == (70, 0, first["metrics"])


@pytest.mark.parametrize(
    "leak",
    [lambda y: y * 3.5 + np.linspace(0, 1, len(y)), lambda y: y.map({0: "no", 1: "yes"}), lambda y: y.where(y == 1)],
)
def test_a_column_that_gives_the_target_away_is_flagged(cli, leak):
    table = subjects(each=1, count=200)[0]
    assert "target-leak" not in plan(cli, table.assign(strong=table.y * 2 + table.x0)).codes
    [note] = [note for note in plan(cli, table.assign(z=leak(table.y))).json["notes"] if note["code"] == "target-leak"]
    assert note["message"].startswith("'z' gives")


def test_rare_classes_are_named(cli):
    table = subjects(each=1, count=200)[0]
    assert "rare-class" not in plan(cli, table).codes
    assert "2 (3)" in plan(cli, table.assign(y=[2] * 3 + table.y[3:].tolist())).json["notes"][-1]["message"]


def test_the_spam_table_has_copies_and_the_penguins_none(cli):
    spam = cli("evaluate", ROOT / "data/spambase.csv", "--target", "type", "--model", "baseline", "--dry-run", "--json")
    penguins = cli("evaluate", ROOT / "data/penguins.csv", "--target", "species", "--dry-run", "--json")
    assert (spam.codes, penguins.codes) == (["duplicate-rows"], [])


def test_what_is_past_a_limit_is_refused():
    x = np.arange(100_000.0)
    with pytest.raises(bootjack.InputError, match=r"100,000 fits, or about 28 hours.*auto"):
        bootjack.evaluate("linear", x[:, None], x, method="jackknife")
    for shape, what in [((30_000_000, 1), "rows"), ((5, 200_000), "columns"), ((1_000_000, 2000), "cells")]:
        with pytest.raises(bootjack.InputError, match=f"{what}, and the limit"):
            bootjack.evaluate("linear", np.broadcast_to(0.0, shape), x)
    with pytest.raises(bootjack.InputError, match="limit is 1,000"):
        bootjack.evaluate("linear", x[:, None], x % 2000, task="classification")


@pytest.mark.parametrize("times", [1, 3])
def test_a_stacked_or_oversampled_survey_has_copies(cli, times):
    generator = np.random.default_rng(0)
    table = pd.DataFrame(generator.integers(5, size=(600, 6))).add_prefix("q").assign(y=generator.random(600) < 0.3)
    assert plan(cli, table).json["groups"] is None
    extra = table[table.y].sample(240, replace=True, random_state=0) if times == 1 else pd.concat([table] * 2)
    assert "duplicate-rows" in plan(cli, pd.concat([table, extra])).codes


def test_a_few_steady_features_give_subjects_away_but_a_few_seasons_are_not_subjects(cli):
    table, who = subjects(count=60, each=8)
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(480, 12))).add_prefix("z")
    assert plan(cli, table.join(noise).assign(mouse=who)).status == 2
    assert plan(cli, noise.assign(season_id=who % 4, y=who % 4 + noise.z0)).status == 0
