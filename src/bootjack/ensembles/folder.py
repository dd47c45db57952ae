"""A saved ensemble: a folder of members and calibration, and a record that names each file by its checksum."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from packaging.version import Version
from pydantic import BaseModel

from bootjack import __version__
from bootjack.ensembles.description import Description
from bootjack.ensembles.ensemble import Ensemble
from bootjack.ensembles.error_shapes import ErrorShapes
from bootjack.ensembles.members import Members
from bootjack.ensembles.outcomes import OutcomeIntervals, Outcomes, PlausibleClasses
from bootjack.ensembles.own_members import OwnMembers
from bootjack.ensembles.packing import Packed, packed, packed_models, unpacked, unpacked_models
from bootjack.ensembles.training import WhenAsked
from bootjack.errors import InputError, one_line
from bootjack.models.coding import Coding
from bootjack.models.identity import library_versions
from bootjack.models.preparation import Preparation
from bootjack.statistics.conformal import Scores
from bootjack.statistics.jackknife_variance import VarianceForm
from bootjack.statistics.variance_ratio import Ratio
from bootjack.store.local import check_writable, output_file
from bootjack.workers.capacity import worker_count

FORMAT, RECORD = 1, "ensemble.json"
_FILE = re.compile(r"(?:members-\d+|calibration)-([0-9a-f]{32})(\.skops|\.ubj)")
_TREES_PER_FILE = 25


class Record(BaseModel, frozen=True):
    format: int = FORMAT
    libraries: dict[str, str]
    description: Description
    kind: Literal["forest", "members"]  # a scikit-learn ensemble in one file, or members that we fitted
    preparation: Preparation | None
    members: list[str]
    calibration: str
    checksum: str = ""  # of all the above

    def summed(self) -> Record:
        return self.model_copy(update={"checksum": _checksum(self.model_dump_json(exclude={"checksum"}).encode())})


def check_folder(folder: Path) -> None:
    """That an ensemble can be saved there, at the cost of nothing but an earlier one."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"An ensemble is saved as a folder, and {folder} is a file.")
    check_writable(folder / RECORD)
    names = [path.name for path in folder.glob("*")]
    if not any(map(_FILE.fullmatch, names)) and RECORD in names:
        raise InputError(f"{folder} has an {RECORD} that is not of a saved ensemble; choose another folder.")


def write_folder(
    folder: Path,
    description: Description,
    members: Iterable[Packed],
    preparation: Preparation | None,
    basis: VarianceForm | Ratio,
    outcomes: Outcomes,
    kind: Literal["forest", "members"] = "members",
) -> None:
    """An earlier ensemble there stays whole until the new record takes the place of its own."""

    def written(stem: str, file: Packed) -> str:
        with output_file(folder / (name := f"{stem}-{_checksum(file.content)}{file.suffix}")) as stream:
            stream.write(file.content)
        return name

    check_folder(folder)
    record = Record(
        libraries={"bootjack": __version__} | library_versions("scikit-learn", "xgboost", "skops", "numpy"),
        description=description,
        kind=kind,
        preparation=preparation,
        members=[written(f"members-{k:04}", file) for k, file in enumerate(members)],
        calibration=written("calibration", packed(_plain(basis, outcomes))),
    )
    try:
        text = Record.model_validate_json(record.model_dump_json()).summed().model_dump_json(indent=1)
    except ValueError as error:
        raise InputError(f"Its classes, categories or names are not text or numbers ({one_line(error)}).") from error
    with output_file(folder / RECORD) as stream:
        stream.write(text.encode())
    for path in folder.iterdir():
        if _FILE.fullmatch(path.name) and path.name not in {*record.members, record.calibration}:
            path.unlink(missing_ok=True)


def save(ensemble: Ensemble, folder: Path) -> None:
    own, members, outcomes = ensemble.description, ensemble.members, ensemble.outcomes()
    if isinstance(members, Members):
        file = packed({"steps": ensemble.steps, "forest": members.forest, "direct": members.direct})
        write_folder(folder, own, [file], None, ensemble.basis, outcomes, "forest")
        return
    step = _TREES_PER_FILE if own.of_trees else 1
    files = (packed_models(members.models[at : at + step]) for at in range(0, len(members), step))
    write_folder(folder, own, files, members.preparation, ensemble.basis, outcomes)


def read_record(folder: Path) -> Record:
    if not (path := folder / RECORD).is_file():
        raise InputError(
            f"{folder} is not a saved ensemble: it has no {RECORD}."
            if folder.exists()
            else f"There is no folder {folder}."
        )
    with _reading(path):
        if (found := json.loads(text := path.read_bytes())["format"]) != FORMAT:
            raise InputError(f"The ensemble in {folder} has format {found}; upgrade bootjack to read it.")
        if (record := Record.model_validate_json(text)) != record.summed():
            raise ValueError("it fails its checksum")
    # scikit-learn promises nothing of a model from another release, not even an error.
    then, now = record.libraries["scikit-learn"], version("scikit-learn")
    if Version(then).release[:2] != Version(now).release[:2]:
        raise InputError(
            f"The ensemble in {folder} was saved with scikit-learn {then}, which {now} cannot be trusted to read; "
            "install that version, or fit and save it again."
        )
    return record


def load(folder: str | os.PathLike[str], n_jobs: int = -1) -> Ensemble:
    """An ensemble that `ForestVariance.save` or `bootjack predict --save` has kept. Nothing is fitted or unpickled.

    It has ForestVariance's methods for new rows, and `score` takes it.
    """
    return ensemble_of(path := Path(folder).expanduser(), read_record(path), n_jobs)


def ensemble_of(folder: Path, record: Record, jobs: int) -> Ensemble:
    own, threads = record.description, worker_count(jobs)

    def read(name: str, unpack: Any) -> Any:
        with _reading(path := folder / name):
            if (found := _FILE.fullmatch(name)) is None or _checksum(content := path.read_bytes()) != found[1]:
                raise ValueError("it fails its checksum")
        try:
            return unpack(Packed(found[2], content))
        except Exception as error:
            libraries = ", ".join(f"{library} {number}" for library, number in record.libraries.items())
            raise InputError(
                f"The libraries here cannot read {path} ({one_line(error, 200)}); it was saved with {libraries}."
            ) from error

    basis, outcomes = read(record.calibration, lambda file: _restored(unpacked(file), own.method))
    if record.kind == "forest":
        whole = read(record.members[0], unpacked)
        return Ensemble(
            own, whole["steps"], Members(whole["forest"], whole["direct"], threads), basis, WhenAsked(outcomes)
        )
    models = [model for name in record.members for model in read(name, unpacked_models)]
    return Ensemble(
        own, [], OwnMembers(models, record.preparation, len(own.labels), threads), basis, WhenAsked(outcomes)
    )


def _plain(basis: VarianceForm | Ratio, outcomes: Outcomes) -> dict[str, Any]:
    """With none of our own classes, so that the format does not follow their names."""
    plain: dict[str, Any] = {"ratio": [*basis]} if isinstance(basis, Ratio) else {"inbag": [basis.inbag, basis.replace]}
    if isinstance(outcomes, PlausibleClasses):
        return plain | {"classes": [[*own] for own in outcomes.scores]}
    shapes = outcomes.shapes
    coding = shapes.coding and shapes.coding.model_dump_json()
    return plain | {
        "shapes": [coding, shapes.columns, shapes.centre, shapes.unit, shapes.trees, shapes.leaves],
        "intervals": [outcomes.least, [*outcomes.scores], [*outcomes.limits]],
    }


def _restored(plain: dict[str, Any], method: str) -> tuple[VarianceForm | Ratio, Outcomes]:
    basis = Ratio(*plain["ratio"]) if "ratio" in plain else VarianceForm(plain["inbag"][0], method, plain["inbag"][1])
    if "classes" in plain:
        return basis, PlausibleClasses([Scores(*own) for own in plain["classes"]])
    (coding, *rest), (least, scores, (lowest, highest)) = plain["shapes"], plain["intervals"]
    shapes = ErrorShapes(coding and Coding.model_validate_json(coding), *rest)
    return basis, OutcomeIntervals(shapes, least, Scores(*scores), (lowest, highest))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except PermissionError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}).") from error
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path} is missing or damaged; copy the folder again, or save the ensemble again.") from error


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
