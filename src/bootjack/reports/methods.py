"""A run's methods in one paragraph, for a paper."""

from collections.abc import Iterator, Mapping

from bootjack.errors import counted, listing
from bootjack.store.records import Manifest, RunManifest
from bootjack.store.runs import manifests_of
from bootjack.store.store import Store
from bootjack.studies.commands import command_named

_NAMED_LIBRARIES = ("Python", "scikit-learn", "xgboost", "lightgbm", "numpy", "pandas", "scipy")
_ROLES = frozendict(weight="Fits and metrics were weighted by", time="Rows were ordered by")


def methods_paragraph(store: Store, manifest: Manifest) -> str:
    summary, members = manifest.summary, manifests_of(store, manifest)
    lines = list(command_named(summary.command).methods_sentences(store, manifest, members))
    if summary.status == "incomplete":
        lines.append(f"Only {summary.fits.share} finished.")
    versions = {name: m.identity[name] for name in _NAMED_LIBRARIES for m in members.values() if name in m.identity}
    used = ", ".join(f"{name} {version}" for name, version in versions.items())
    if members:
        lines.append(f"We used bootjack {next(iter(members.values())).version} with seed {summary.seed} ({used}).")
    return " ".join(lines)


def opening_sentences(manifest: Manifest, members: Mapping[str, RunManifest], verb: str, scheme: str) -> Iterator[str]:
    """What was done, with which models, to which rows."""
    summary, study = manifest.summary, manifest.study
    models = [
        m.estimator if m.estimator.startswith(label) else f"{label} [{m.estimator}]" for label, m in members.items()
    ]
    data = f"{counted(summary.rows, 'row')} with {counted(len(summary.features), 'feature')}"
    yield f"We {verb} {listing(models, 50)} on {data}, predicting {summary.target} ({summary.outcome}), using {scheme}."
    yield from (note.message for note in summary.notes if note.code in ("missing-target", "never-held-out"))
    kept = [f"rows with the same {study.group}"] * bool(study.group)
    if summary.keeps_groups_whole and (kept := kept + ["duplicate rows"] * (study.duplicates == "together")):
        yield f"The {summary.groups:,} groups were of {' and of '.join(kept)}, which were never split."
    yield from (f"{_ROLES[role]} {column}." for role, column in study.roles().items() if role in _ROLES)
