"""A night whose labels have not come. It has no runs: only its columns and predictions can be checked."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from bootjack.errors import counted
from bootjack.pipeline.job import Job
from bootjack.store.records import Manifest, Setup, Summary
from bootjack.store.runs import new_run_id
from bootjack.store.store import Store
from bootjack.studies.study import BaseStudy
from bootjack.wording import Block


class UnlabelledSummary(Summary, frozen=True):
    command: str = "nightly"

    def scheme(self) -> str:
        return f"no row has its {self.target} yet"

    def answer(self) -> str:
        return f"{self.model} cannot be scored, as {self.scheme()}."

    def blocks(self) -> list[Block]:
        return []

    def member_runs(self) -> dict[str, str]:
        return {}


class UnlabelledManifest(Manifest, frozen=True):
    summary: UnlabelledSummary


def unlabelled_job(store: Store, study: BaseStudy, reference: Manifest, rows: int, notes: list[Any]) -> Job:
    created, setup = datetime.now(UTC), reference.summary.model_dump(include=set(Setup.model_fields))
    setup |= {"rows": rows, "groups": None, "resamples": 0}
    summary = UnlabelledSummary(**setup, run=new_run_id(created), status="complete", notes=notes)
    shared = BaseStudy(**{key: getattr(study, key) for key in BaseStudy.model_fields})
    return Job(store=store, manifest=UnlabelledManifest(created=created, study=shared, summary=summary))


def methods_sentences(store: Store, manifest: Manifest, members: Mapping[str, Any]) -> Iterator[str]:
    yield f"We compared the columns of {counted(manifest.summary.rows, 'row')} with those of the reference run."
    yield "Numbers were compared by Kuiper's test and shares by Fisher's exact test, with Bonferroni's correction."
