"""A run's answer in one sentence, and its methods in one paragraph."""

from collections.abc import Container, Mapping, Sequence

from bootjack.errors import counted, listing
from bootjack.records import ComparisonSummary, Manifest, PredictionSummary, Summary
from bootjack.resampling.schemes import default_folds
from bootjack.wording.evaluation import interval_text
from bootjack.wording.nightly import night_sentence
from bootjack.wording.setup import scheme_text
from bootjack.wording.text import number

_INTERVALS = {
    **dict.fromkeys(
        ["repeated-kfold", "kfold", "jackknife"],
        "Estimates pool the held-out predictions, and their standard errors come from each {unit}'s influence, "
        "inflated for the overlap between training sets",
    ),
    "bootstrap": "Estimates average each row's out-of-bag losses, with the standard error of Efron and Tibshirani "
    "(1997) corrected for Monte Carlo error",
    "subsample": "Estimates average the splits' scores, with the corrected t interval of Nadeau and Bengio (2003)",
    "conservative-z": "Estimates average the scores, with the conservative z interval of Nadeau and Bengio (2003)",
    "rolling": "Estimates pool the periods' predictions, and have no interval",
}
_VARIANCES = {
    "auto": "the variance between members, scaled by a ratio that was estimated from the training rows",
    "ij": "the infinitesimal jackknife",
    "ij-u": "the bias-corrected infinitesimal jackknife",
    "j": "the jackknife after bootstrap",
    "j-u": "the bias-corrected jackknife after bootstrap",
    "mean-u": "the mean of the bias-corrected jackknife and infinitesimal jackknife",
}
_NAMED_LIBRARIES = ("Python", "scikit-learn", "xgboost", "numpy", "pandas", "scipy")


def answer_sentence(summary: Summary) -> str:
    sentence = _answer(summary)
    if summary.status == "incomplete" and summary.fits.finished:
        return f"Incomplete ({summary.fits.finished:,} of {counted(summary.fits.planned, 'fit')}): {sentence}"
    return sentence


def _answer(summary: Summary) -> str:
    if not summary.fits.finished:
        return summary.shortfall()
    if summary.night is not None and summary.night.verdict not in (None, "first"):
        return night_sentence(summary.night)
    if isinstance(summary, ComparisonSummary):
        return f"{str(summary.verdict).removesuffix('.')}{_gap(summary)}."
    if isinstance(summary, PredictionSummary):
        typical = f"with a typical standard error of {number(summary.variance.median_se)}"
        scale = " in the fitted mean" if summary.task == "regression" else " in the probability"
        return (
            f"{summary.model} predicted {summary.target} for {counted(summary.new_rows, 'new row')}, {typical}{scale}."
        )
    for name, metric in summary.metrics.items():
        if metric.estimate is not None:
            score = f"{name} {number(metric.estimate)}"
            ends = (
                "no interval can be given"
                if metric.lower is None
                else f"{summary.level * 100:g}% interval {interval_text(metric)}"
            )
            return f"On new data, {summary.model} predicts {summary.target} with {score} ({ends})."
    return f"No metric has a value for {summary.model} on this table."


def methods_paragraph(
    summary: Summary, members: Mapping[str, Manifest], averaged: Sequence[str], named: Container[str]
) -> str:
    """`members` are the runs of its models, `averaged` the unpooled metrics, and `named` the built-in models."""
    study, level = next(iter(members.values())).study, f"{summary.level * 100:g}%"
    models = listing((_model_text(label, member) for label, member in members.items()), 50)
    verb = {"evaluate": "evaluated", "compare": "compared", "predict": "fitted"}[summary.command]
    outcome = "a numeric outcome" if summary.classes is None else f"{len(summary.classes)} classes"
    outcome += "" if summary.positive is None else f"; positive class {summary.positive}"
    data = f"{counted(summary.rows, 'row')} with {counted(len(summary.features), 'feature')}"
    lines = [f"We {verb} {models} on {data}, predicting {summary.target} ({outcome}), using {_scheme(summary)}."]
    lines += [note.message for note in summary.notes if note.code in ("missing-target", "never-held-out")]
    kept = [f"rows with the same {study.group}"] * bool(study.group) + ["duplicate rows"] * (
        study.duplicates == "together"
    )
    if kept:
        lines.append(f"The {summary.groups:,} groups were of {' and of '.join(kept)}, which were never split.")
    for role, sentence in [("weight", "Fits and metrics were weighted by {}."), ("time", "Rows were ordered by {}.")]:
        if role in study.roles():
            lines.append(sentence.replace("{}", study.roles()[role]))
    if isinstance(summary, PredictionSummary):
        source = "" if summary.method == "auto" else " (Wager, Hastie and Efron, 2014)"
        lines.append(f"The variance of each prediction is {_VARIANCES[summary.method]}{source}.")
        if summary.task == "regression":
            lines.append(f"{level} intervals for outcomes are jackknife+-after-bootstrap (Kim, Xu and Barber, 2020).")
    else:
        lines.append("The model and its preprocessing were refitted in every resample.")
        if any(member.study.model in named for member in members.values()):
            lines.append("Any text features were one-hot encoded.")
        if any(member.study.model == "linear" for member in members.values()):
            lines.append("For the linear model, missing numbers took the median and numbers were standardised.")
        lines.append(_INTERVALS[summary.method].format(unit="group" if summary.groups else "row") + ".")
        if averaged and summary.method in ("repeated-kfold", "kfold", "bootstrap"):
            lines.append(f"For {listing(averaged)}, the estimate and its interval come from the test sets' scores.")
        if resampled := dict.fromkeys(name for member in members.values() for name in member.resampled_metrics):
            lines.append(f"For {listing(resampled)}, the standard error is from resampling the held-out predictions.")
        if summary.interval_for:
            lines.append(f"The {level} intervals are for {summary.interval_for}.")
    if isinstance(summary, ComparisonSummary):
        lines.append("Differences are paired, with a Bonferroni adjustment over the pairs of models for each metric.")
    if summary.status == "incomplete":
        lines.append(f"Only {summary.fits.finished:,} of {counted(summary.fits.planned, 'fit')} finished.")
    versions = {name: m.identity[name] for name in _NAMED_LIBRARIES for m in members.values() if name in m.identity}
    used = ", ".join(f"{name} {version}" for name, version in versions.items())
    lines.append(f"We used bootjack {next(iter(members.values())).version} with seed {summary.seed} ({used}).")
    return " ".join(filter(None, lines))


def _scheme(summary: Summary) -> str:
    if summary.method != "repeated-kfold":
        return scheme_text(summary)
    folds = default_folds(summary.groups or summary.rows)
    repeats, rest = divmod(summary.resamples, folds)
    extents = [f"run {counted(repeats, 'time')}"] * bool(repeats) + [f"{counted(rest, 'fold')} of one run"] * bool(rest)
    return f"{folds}-fold cross-validation over the {'group' if summary.groups else 'row'}s ({', plus '.join(extents)})"


def _gap(summary: ComparisonSummary) -> str:
    """The difference between two models; among more, no one number is the answer."""
    if not summary.differences or len(summary.models) > 3 or (row := summary.differences[0]).lower is None:
        return ""
    return f" ({row.a} - {row.b}: {number(row.estimate)}, {summary.level * 100:g}% interval {interval_text(row)})"


def _model_text(label: str, member: Manifest) -> str:
    return member.estimator if member.estimator.startswith(label) else f"{label} [{member.estimator}]"
