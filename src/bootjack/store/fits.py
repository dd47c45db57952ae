"""Held-out predictions: one Parquet file for each fit."""

import json
import re
import secrets

import numpy as np
import pyarrow as pa

from bootjack.digest import digest
from bootjack.store.checksum import verify_checksum, with_checksum
from bootjack.store.store import Store
from bootjack.targets.predictions import Predictions

GENERATION = r"\d{6}(?:-[0-9a-f]{8})?"
_FIRST_GENERATION = "000000"


def fits_folder(store: Store, key: str, fresh: bool) -> str:
    """Where the fits of one model on one table belong.

    `fresh` starts an empty generation, which later runs then use. Old fits are never overwritten, so an
    interrupted refresh cannot leave a mixture, and earlier runs keep their predictions.
    """
    generations = (name for name in store.files.names(f"fits/{key}") if re.fullmatch(GENERATION, name))
    latest = max(generations, default=_FIRST_GENERATION)
    if fresh:
        latest = f"{int(latest[:6]) + 1:06d}-{secrets.token_hex(4)}"
    return f"fits/{key}/{latest}"


def fit_name(k: int, fingerprint: str, seed: int) -> str:
    return f"{k:05d}-{digest(fingerprint, seed)}.parquet"


class StoredFits:
    def __init__(self, store: Store, folder: str, classes: np.ndarray) -> None:
        self._store, self._folder, self._classes = store, folder, classes
        self._labels = pa.array(classes) if len(classes) else None
        self._probability_columns = [f"probability_{label}" for label in classes]
        self._decision_columns = [f"decision_{label}" for label in classes]

    def write(self, name: str, k: int, held: Predictions) -> None:
        columns = {
            "resample": np.full(len(held.rows), k, dtype=np.int32),
            "row": held.rows.astype(np.int32),
            "prediction": held.predicted if self._labels is None else self._labels.take(held.predicted),
        }
        if held.probabilities is not None:
            columns.update(zip(self._probability_columns, held.probabilities.T, strict=True))
        if held.decision is not None and held.decision.ndim == 1:
            columns["decision"] = held.decision
        elif held.decision is not None:
            columns.update(zip(self._decision_columns, held.decision.T, strict=True))
        about = {"name": name, "remarks": held.remarks, "is_single": held.is_single}
        table = with_checksum(pa.table(columns), {"bootjack": json.dumps(about)})
        self._store.write_table(f"{self._folder}/{name}", table, use_dictionary=["resample"], write_statistics=False)

    def read(self, name: str) -> Predictions:
        path = f"{self._folder}/{name}"
        with self._store.checking(path):
            table = self._store.read_table(path)
            verify_checksum(table)
            about = json.loads(table.schema.metadata[b"bootjack"])
            if about["name"] != name:
                raise ValueError("the file is not the fit that its name promises")
            columns = {name: table[name].to_numpy() for name in table.column_names}
        predicted = columns["prediction"]
        probabilities = [columns[name] for name in self._probability_columns if name in columns]
        decisions = [columns[name] for name in self._decision_columns if name in columns]
        return Predictions(
            rows=columns["row"],
            predicted=predicted if self._labels is None else np.searchsorted(self._classes, predicted),
            probabilities=np.column_stack(probabilities) if probabilities else None,
            decision=np.column_stack(decisions) if decisions else columns.get("decision"),
            remarks=about["remarks"],
            is_single=about.get("is_single", False),
        )
