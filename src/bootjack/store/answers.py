"""Answering a study that was asked before by copying its run, without importing the libraries that fit.

Importing them takes most of a cached run's time. This applies only where all that a run depends on can be seen
without them: named models, built-in metrics, and a local file or a generator.
"""

import hashlib
import json
import platform
from datetime import UTC, datetime
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from bootjack.digest import digest
from bootjack.locations import is_remote
from bootjack.records import ComparisonManifest, FitCounts, Manifest, PredictionSummary, Summary
from bootjack.store.ledger import read_ledger, write_ledger
from bootjack.store.runs import AnyManifest, manifests_of, new_run_id, read_manifest, run_path, write_manifest
from bootjack.store.store import DamagedError, Store
from bootjack.study import AnyStudy, ComparisonStudy, Generator
lazy from bootjack.store.export import export

_LIBRARIES = {
    "numpy": "numpy",
    "pandas": "pandas",
    "pyarrow": "pyarrow",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "xgboost": "xgboost",
}


def question_of(study: AnyStudy) -> str | None:
    """A name for all that the answer depends on; None if that cannot be known here."""
    models = [spec.model for spec in study.models.values()] if isinstance(study, ComparisonStudy) else [study.model]
    if study.report or is_remote(study.store or "") or ":" in "".join([*models, *study.metrics]):
        return None
    try:
        sources = [_content(source) for source in (study.data, getattr(study, "new", None)) if source is not None]
        libraries = [
            (metadata.version(name), getattr(find_spec(module), "origin", None)) for module, name in _LIBRARIES.items()
        ]
        code = [path.read_bytes() for path in sorted(Path(__file__).parent.parent.rglob("*.py"))]
    except OSError, ValueError, metadata.PackageNotFoundError:
        return None
    settings = repr(study.model_dump(exclude={"refresh"}))
    return digest(type(study).__name__, settings, sources, libraries, platform.python_version(), code)


def remember(store: Store, question: str, manifest: AnyManifest) -> None:
    if manifest.summary.status == "complete":
        answer = {"run": manifest.summary.run, "state": _state(store, manifest)}
        store.write_text(f"answers/{question}.json", json.dumps(answer))


def recall(store: Store, question: str) -> Summary | None:
    """A new run like the earlier one, unless a file of that has since been touched, refreshed or pruned."""
    try:
        answer = json.loads(store.read_text(f"answers/{question}.json"))
        store.hold()
        manifest = read_manifest(store, answer["run"])
        if _state(store, manifest) != answer["state"]:
            return None
    except DamagedError, ValueError, OSError:
        return None
    if isinstance(manifest, ComparisonManifest):
        manifest.summary.runs = {model: _copied(store, own).run for model, own in manifests_of(store, manifest).items()}
    return _copied(store, manifest)


def _content(source: str | Generator) -> Any:
    if isinstance(source, Generator):
        if source.params.get("random_state", 0) is None:
            raise ValueError("it makes another table each time")
        return None
    with Path(source).open("rb") as file:  # a loader, a folder or an address fails to open
        return hashlib.file_digest(file, "sha256").digest()


def _state(store: Store, manifest: AnyManifest) -> str:
    root = Path(str(store.location))
    files, generations = sorted((root / "runs" / manifest.summary.run).glob("*.parquet")), []
    for own in manifests_of(store, manifest).values():
        files += sorted((root / "runs" / own.summary.run).glob("*.parquet"))
        files += [root / path for path in (own.snapshot, own.new_snapshot, own.resamples) if path]
        files += [root / own.fits / entry.file for entry in read_ledger(store, own.summary.run) if entry.finished]
        generations += store.files.names(own.fits.rpartition("/")[0])
    stamps = [(found.st_size, found.st_mtime_ns) for found in map(Path.stat, files)]
    return digest(stamps, manifest.model_dump_json(fallback=repr), generations)


def _copied(store: Store, manifest: AnyManifest) -> Summary:
    summary, earlier = manifest.summary, manifest.summary.run
    manifest.created = datetime.now(UTC)
    manifest.study = manifest.study.model_copy(update={"refresh": False})
    summary.run = new_run_id(manifest.created)
    summary.fits = FitCounts(planned=summary.fits.planned, cached=summary.fits.planned)
    for name in store.files.names(f"runs/{earlier}"):
        if name.endswith(".parquet") and name != "fits.parquet":
            with store.files.open(run_path(earlier, name)) as file, store.create(run_path(summary.run, name)) as copy:
                file.download(copy)
    if isinstance(manifest, Manifest):
        entries = read_ledger(store, earlier)
        for entry in entries:
            entry.status, entry.seconds = "cached" if entry.finished else entry.status, None
        write_ledger(store, summary.run, entries)
    if isinstance(summary, PredictionSummary):
        path = run_path(summary.run, "predictions.parquet")
        summary.table = f"{store.location}/{path}"
        if summary.out is not None:
            export(store, path, Path(summary.out))
    write_manifest(store, manifest)
    return summary
