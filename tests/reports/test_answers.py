"""What a reader decides from: the leading metric, the digits, the bands, and where a row is in its file."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot
from scipy.stats import binomtest, norm
from sklearn.datasets import make_classification
from sklearn.metrics import average_precision_score

import bootjack
from bootjack.jobs.evaluate import Study
from bootjack.pipeline.inputs import read_source
from bootjack.reports.markdown import markdown_text
from bootjack.statistics.ranking import roc_band
from bootjack.wording import estimate_text, interval_text

X, Y = make_classification(500, 5, weights=[0.92], random_state=0)


@pytest.mark.parametrize(
    ("y", "options", "first"),
    [
        (Y, {}, "average_precision"),
        (1 - Y, {}, "roc_auc"),
        (Y, {"method": "subsample"}, "roc_auc"),
        (Y, {"metrics": "accuracy"}, "accuracy"),
    ],
)
def test_the_answer_suits_a_rare_class_and_stands_beside_no_skill(y, options, first):
    result = bootjack.evaluate("linear", X, y, **options)
    answer = result._repr_html_().partition("</strong>")[0]
    assert f"with {first} " in answer
    assert float(answer.rpartition("no skill gets ")[2].rstrip(".")) == pytest.approx(
        result.metrics.baseline[first], abs=0.005
    )


@pytest.mark.parametrize(
    ("values", "text"),
    [
        ((0.89937, 0.8439, 0.9367), "0.90, 0.84 to 0.94"),
        ((0.94551, 0.9331, 0.9572), "0.946, 0.933 to 0.957"),
        ((84717.3, 80123.0, 89444.0), "85,000, 80,000 to 89,000"),
        ((0.96, 0.88, 0.9971), "0.960, 0.880 to 0.997"),
        ((0.041, 0.0004, 0.082), "0.0410, 0.0004 to 0.0820"),
        ((0.5, None, None), "0.5000, -"),
    ],
)
def test_figures_have_the_digits_that_their_interval_supports(values, text):
    row = SimpleNamespace(**dict(zip(["estimate", "lower", "upper"], values, strict=True)))
    assert f"{estimate_text(row)}, {interval_text(row)}" == text


def test_the_roc_band_holds_the_true_curve():
    generator, at, held = np.random.default_rng(0), np.array([0.1, 0.3]), []
    truth, is_positive = norm.cdf(1 + norm.ppf(at)), np.arange(200) % 2 == 0
    for _ in range(40):
        scores = generator.normal(size=200) + is_positive
        # Each row is there twice, as under two repeats, and must not count twice.
        lower, upper = roc_band(
            *np.tile([is_positive], 2), np.tile(scores, 2), np.ones(400), np.tile(np.arange(200), 2), at, 0.95
        )
        held.append((lower <= truth) & (truth <= upper))
    assert 0.88 < np.mean(held) < 1


def test_the_curves_are_those_of_the_predictions():
    said = np.where(
        Y == 1, np.random.default_rng(0).choice([0.35, 0.85], 500), np.random.default_rng(1).choice([0.01, 0.35], 500)
    )
    result = bootjack.score_predictions(said, Y)
    recall, precision = result.plot("precision-recall").axes[0].lines[0].get_data()
    assert np.diff(recall) @ precision[1:] == pytest.approx(average_precision_score(Y, said))
    corners = result.plot("calibration").axes[0].collections[0].get_paths()[0].vertices
    wilson = binomtest(Y[said == 0.35].sum(), (said == 0.35).sum()).proportion_ci(method="wilson")
    assert sorted({*corners[np.isclose(corners[:, 0], 0.35), 1]}) == pytest.approx(list(wilson))
    pyplot.close("all")


@given(
    st.lists(st.sampled_from(["row", "row", "unlabelled", "", ",,", "  ", "broken", "spaced"]), max_size=12),
    st.booleans(),
    st.sampled_from(["\n", "\r\n"]),
)
def test_each_row_knows_its_line_in_the_file(tmp_path_factory, kinds, titled, ending):
    forms = {"row": "{},word,1", "unlabelled": "{},word,", "broken": '{},"two\nparts",0', "spaced": '{},"a\n\n\nb",0'}
    text = "A title\n\n" * titled + "line,text,y\n"
    for kind in ["row"] * 20 + kinds + ["row"]:
        text += forms.get(kind, kind).format(text.count("\n") + 1) + "\n"
    (file := tmp_path_factory.getbasetemp() / "lines.csv").write_text(text, newline=ending)
    source = read_source(Study(data=str(file), target="y"))
    assert source.lines.line.tolist() == source.table.line.tolist()


def test_the_report_gives_rows_by_their_place_in_the_source(cli):
    table = pd.DataFrame({"x": np.linspace(0, 1, 40) ** 2}).assign(y=lambda own: 2 * own.x)
    table.loc[3, "y"], table.loc[30, "y"] = np.nan, 99
    table.to_excel("t.xlsx", index=False, startrow=2)
    table.to_parquet("t.parquet")
    Path("parts").mkdir()
    for name, part in [("a", table[:25]), ("b", table[25:])]:
        part.to_csv(f"parts/{name}.csv", index=False)
    for data, place in {"t.xlsx": "line 34", "t.parquet": "row 31", "parts": "b.csv line 7"}.items():
        output = cli("evaluate", data, "--target", "y", "--model", "linear", "--cv", 3, "--json")
        assert output.json["influential_rows"][0]["place"] == place
    assert ">b.csv line 7</td>" in Path(cli("report", "latest").stdout.strip()).read_text()


def test_a_report_that_cannot_be_written_is_refused_before_any_fit(cli, study):
    output = cli(*study, "--report", "penguins.csv/r.html")
    assert (output.status, "Cannot write to" in output.stderr, Path("calls").exists()) == (2, True, False)


def test_text_starts_no_markdown():
    assert not {*"<>[]*_`|\n\\!"} & {*markdown_text("![a](b) <i>*c*</i> `d` | _e_\n# f")}
