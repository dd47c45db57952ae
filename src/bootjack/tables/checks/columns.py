"""Choosing the feature columns of a study's table."""

import re

import numpy as np
import pandas as pd
from pandas.api import types

from bootjack.errors import InputError, listing
from bootjack.notes import Note
from bootjack.options import option
from bootjack.studies.study import BaseStudy
from bootjack.tables.cells import LOOKS_LIKE_A_NUMBER
from bootjack.tables.checks.features import is_free_text, refuse_only_free_text

_SUBJECTS = "subject|subj|patient|participant|person|user|customer|client|speaker|animal|respondent|student|donor"
_ID_NAME = re.compile(
    rf"(^| )(id|uuid|guid|mrn)$|^id |^({_SUBJECTS})( ?(id|no|nr|num|number|code|name))?$"
    r"|^(pt|pat|u?subj|[psucer])(id|no)$"
)
_COUNTER_NAME = re.compile(
    r"(^| )(key|no|nr|row)$|^(index|column 1|unnamed \d+)$"
    r"|^((row|sample|record|case|serial|order|account|invoice|ticket|line|obs) )?(num|number)$"
)
_REMARK_NAME = re.compile(r"(^| )(comments?|notes?|remarks?|description)$")
# In fewer rows, a real feature can look like an identifier by chance.
_ROWS_TO_JUDGE = 20


def choose_features(table: pd.DataFrame, study: BaseStudy, screen: bool) -> tuple[list[str], list[Note]]:
    """The feature columns. `screen` leaves out identifiers; a model that picks its own columns gets them all."""
    features, constant, notes = [], [], []
    taken = {study.target, *study.roles().values(), *study.drop}
    for name, column in table.items():
        if name in taken:
            continue
        if name in study.keep or _is_plainly_measured(column):
            features.append(name)
        elif screen and _is_constant(column):
            constant.append(repr(name))
        elif (reason := identifies_rows(column)) and screen:
            notes.append(
                Note(code="id-column", message=f"Left out {name!r}, which {reason}; {option('keep')} uses it anyway.")
            )
        else:
            if reason:
                message = (
                    f"The Pipeline gets {name!r}, which {reason}; name it in {option('drop')} unless that is meant."
                )
                notes.append(Note(code="id-column-kept", message=message))
            if screen:
                notes += stray_text_notes(
                    column, f"mend it, or name it in {option('drop')}, or in {option('keep')} for categories"
                )
            features.append(name)
    if constant:
        notes.append(
            Note(code="constant-column", message=f"Left out what is the same in every row: {listing(constant)}.")
        )
    if not features:
        refuse_only_free_text(table[[name for name in table if name not in taken and is_free_text(table[name])]])
        reasons = "".join(f" {note.message}" for note in notes[:1])
        raise InputError(f"No column is left to use as a feature.{reasons}")
    return features, notes


def is_named_as_id(name: object) -> bool:
    return _ID_NAME.search(_words(name)) is not None


def is_named_as_subject(name: object) -> bool:
    return re.match(_SUBJECTS, _words(name)) is not None and is_named_as_id(name)


def whole_numbers(values: pd.Series) -> np.ndarray | None:
    """The values, which have no gaps, if they are all whole numbers."""
    if values.dtype.kind not in "iuf":
        return None
    numbers = values.to_numpy(dtype=float)
    is_whole = all(np.isfinite(part).all() and not (part % 1).any() for part in (numbers[:50], numbers))
    return numbers if is_whole else None


def stray_text_notes(column: pd.Series, advice: str) -> list[Note]:
    """A column of numbers is refused for holding other text. One that may be codes, or a scale, gets a note."""
    values = column.dropna()
    if values.empty or not types.is_string_dtype(values) or isinstance(values.dtype, pd.CategoricalDtype):
        return []
    counts = values.value_counts()
    spelt = counts.index.to_series()
    looks, is_plain = spelt.str.fullmatch(LOOKS_LIKE_A_NUMBER), pd.to_numeric(spelt, errors="coerce").notna()
    share = max(counts[looks].sum() / len(values), looks.mean())
    strays = counts[~is_plain]
    is_scale = len(counts) <= 10 and len(values) > 50 and strays.sum() > max(1, 0.01 * len(values))  # as 1, 2, 3, 4+
    if share >= 0.85 and len(strays) and not is_scale:
        stray = str(counts.index[~looks][0] if not looks.all() else strays.index[0])
        if re.fullmatch(r"[+-]?[\d.,]*,[\d.,]*", stray):
            advice = f"pass {option('decimal', 'point')} or {option('decimal', 'comma')}, or else {advice}"
        raise InputError(f"Column {column.name!r} holds numbers, but {stray!r} is not plainly one; {advice}.")
    if share < 0.5:
        return []
    cause = f"holds {strays.index[0]!r} among its numbers" if len(strays) else "holds numbers stored as text"
    return [Note(code="numbers-as-categories", message=f"{column.name!r} {cause}, so its values are categories.")]


def _words(name: object) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)))).lower()


def _is_plainly_measured(column: pd.Series) -> bool:
    """Most columns of a wide table are settled by their first cells."""
    return column.dtype == float and len({cell for cell in column.to_numpy()[:20].tolist() if cell % 1 > 0}) > 1


def _is_constant(column: pd.Series) -> bool:
    if len(column) < _ROWS_TO_JUDGE or not pd.api.types.is_scalar(column.iloc[0]):
        return False
    try:
        return all(part.nunique(dropna=False) == 1 for part in (column.iloc[:50], column))
    except TypeError:  # lists, which are refused later
        return False


def _numbers_rows(numbers: np.ndarray, distinct: int, name: str) -> bool:
    is_named, is_unique = _COUNTER_NAME.search(name) is not None, distinct >= 0.95 * len(numbers)
    if not is_unique:
        return is_named and distinct >= _ROWS_TO_JUDGE and (np.diff(numbers) == 1).mean() > 0.9  # it starts again
    if re.search(r"year|yr", name):
        return False
    # Rows that were left out leave gaps in a counter. Shuffled, a short one is known only by where it starts.
    is_in_order = abs(np.sign(np.diff(numbers)).mean()) > 0.95
    is_dense = np.ptp(numbers) < (5 if is_in_order else 1.5) * distinct
    return is_named or bool(is_dense and (is_in_order or distinct >= 100 or numbers.min() <= 1))


def identifies_rows(column: pd.Series) -> str | None:
    values = column.dropna()
    if len(values) < _ROWS_TO_JUDGE:
        return None
    numbers, is_text = whole_numbers(values), types.is_string_dtype(values)
    if numbers is None and not is_text:
        return None
    distinct = values.nunique()
    if numbers is not None and _numbers_rows(numbers, distinct, _words(column.name)):
        return "numbers the rows"
    if is_named_as_id(column.name) and distinct >= max(10, 0.1 * len(values)):
        return "is named as an ID"
    if is_text:
        some = values.iloc[:: max(1, len(values) // 2000)].astype("str")
        if is_free_text(values) and some.str.fullmatch(LOOKS_LIKE_A_NUMBER).mean() < 0.85:
            return "is text that differs in most rows"
        if _REMARK_NAME.search(_words(column.name)) and some.str.count(" ").mean() >= 2:
            return "is free text"
    return None
