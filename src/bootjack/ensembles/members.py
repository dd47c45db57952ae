"""A fitted scikit-learn forest or bagging ensemble, seen member by member."""

import copy
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sklearn
from sklearn import ensemble
from sklearn.base import clone, is_classifier
from sklearn.utils import check_array, get_tags
from sklearn.utils.validation import validate_data

from bootjack.ensembles.subsets import Subset, leaf_sizes
from bootjack.errors import InputError
from bootjack.models.parts import FORESTS, is_plain_ensemble
from bootjack.models.preparation import take_rows
from bootjack.statistics.jackknife_variance import BLOCK_CELLS

BAGGERS = (ensemble.BaggingClassifier, ensemble.BaggingRegressor)
# Below this many rows, a tree predicts in less time than threads take to hand over.
_ROWS_FOR_THREADS = 1000


@dataclass(frozen=True)
class Members:
    forest: Any
    direct: bool = False  # whether to call the members themselves, and not the forest's public methods
    threads: int = 1

    @classmethod
    def of(cls, forest: Any, sample: Any, threads: int = 1) -> Members:
        """Direct only for a forest that we know, whose first member predicts `sample` alike by both routes."""
        public, direct = cls(forest, False, threads), cls(forest, True, threads)
        if type(forest) not in FORESTS + BAGGERS or not is_plain_ensemble(forest):
            return public
        alike = np.array_equal(public.predict_one(0, sample), direct.predict_one(0, direct.checked(sample)))
        return direct if alike else public

    def __len__(self) -> int:
        return len(self.forest.estimators_)

    @property
    def of_trees(self) -> bool:
        return isinstance(self.forest, FORESTS)

    @property
    def classes(self) -> np.ndarray:
        """Empty for regression."""
        return getattr(self.forest, "classes_", np.array([]))

    def checked(self, X: Any) -> Any:
        """X as `predict` takes it. Checking once here spares each member doing so."""
        if not self.direct:
            return X
        if self.of_trees:
            gaps = "allow-nan" if get_tags(self.forest).input_tags.allow_nan else True
            array = check_array(X, accept_sparse="csr", dtype=np.float32, order="C", ensure_all_finite=gaps)
        else:
            array = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False)
        validate_data(self.forest, X, reset=False, skip_check_array=True)
        return array

    def part(self, start: int, stop: int) -> Any:
        """The forest, with only these of its members."""
        part = copy.copy(self.forest)
        for name in {"estimators_", "estimators_features_"} & vars(part).keys():
            setattr(part, name, getattr(part, name)[start:stop])
        part.n_estimators, part.n_jobs, part.verbose = len(part.estimators_), None, 0
        return part

    def counts(self, rows: int, most: int | None = None) -> Iterator[np.ndarray]:
        """How often each member, or each of the first few, really saw each row, whatever weights shaped the draws."""
        # The property draws every tree's rows at once; asking a few trees at a time bounds the memory.
        count = min(len(self), most or len(self))
        step = min(count, max(1, BLOCK_CELLS // rows)) if self.of_trees else len(self)
        for start in range(0, count, step):
            part = self.part(start, min(start + step, count) if self.of_trees else step)
            if len(samples := getattr(part, "estimators_samples_", [])) != part.n_estimators:
                name = type(part).__name__
                raise InputError(f"This {name} does not say which rows each member drew, as after a warm start.")
            for drawn in samples[:count]:
                if drawn.max() >= rows:
                    raise InputError(f"The forest was fitted on more than these {rows:,} rows; pass its training data.")
                yield np.bincount(drawn, minlength=rows)

    def predict(self, X: Any, wanted: np.ndarray | None = None, first: int = 0) -> np.ndarray:
        """(members, rows, outputs). A mask of members from `first` on, by rows, leaves the other cells 0."""
        count, threads = len(self if wanted is None else wanted), self.threads if self.of_trees else 1
        if wanted is None and self.direct and self.of_trees:
            return predictions_of_trees(self.forest.estimators_, X, len(self.classes), threads)
        result = np.zeros((count, X.shape[0], max(1, len(self.classes))))

        def fill(member: int) -> None:
            if wanted is None:
                result[member] = self.predict_one(member, X)
            elif len(rows := np.flatnonzero(wanted[member])):
                result[member, rows] = self.predict_one(first + member, take_rows(X, rows))

        _each_member(fill, count, X.shape[0], threads)
        return result

    def predict_one(self, member: int, X: Any) -> np.ndarray:
        estimator, classes = self.forest.estimators_[member], len(self.classes)
        if not self.direct:
            return outputs_of(self.part(member, member + 1), X, classes)
        if self.of_trees:
            return outputs_of(estimator, X, classes, check_input=False)
        return outputs_of(estimator, X[:, self.forest.estimators_features_[member]], classes)

    def fit_subset(self, subset: Subset, X: Any, y: np.ndarray, draws: int, arguments: dict[str, Any]) -> np.ndarray:
        """The held-out predictions of the forest, scaled down to a subset. Its members each drew `draws` rows."""
        if self.direct and self.of_trees and self.forest.class_weight is None and not arguments:
            return self._fit_trees(subset, X, y, draws)
        small = clone(self.forest)
        small.set_params(n_estimators=subset.members, random_state=subset.seed, oob_score=False, n_jobs=1, verbose=0)
        small.set_params(**leaf_sizes(small.get_params(), len(subset.rows), len(y)))
        if small.max_samples is not None:
            # As a count: a fraction would be taken of the sum of the weights, whose scale may be unknown.
            small.set_params(max_samples=max(1, round(draws * len(subset.rows) / len(y))))
        own = {name: np.asarray(v)[subset.rows] if np.shape(v)[:1] == y.shape else v for name, v in arguments.items()}
        small.fit(take_rows(X, subset.rows), y[subset.rows], **own)
        values = replace(self, forest=small, threads=1).predict(take_rows(X, subset.held_out))
        if is_classifier(small):
            return _with_every_class(values, np.searchsorted(self.classes, small.classes_), len(self.classes))
        return values

    def _fit_trees(self, subset: Subset, X: Any, y: np.ndarray, draws: int) -> np.ndarray:
        """Where rows are drawn evenly. A small forest would spend as long on checking itself as on its trees."""
        like, size, generator = self.forest.estimators_[0], len(subset.rows), np.random.RandomState(subset.seed)
        params = (own := like.get_params()) | leaf_sizes(own, size, len(y))
        seen, new, classes = take_rows(X, subset.rows), take_rows(X, subset.held_out), self.classes
        outcomes = np.searchsorted(classes, y[subset.rows]) if len(classes) else y[subset.rows]
        is_plain, values = type(seen) is np.ndarray and not np.isnan(seen).any(), []
        with sklearn.config_context(skip_parameter_validation=True):
            for seed in generator.randint(2**31 - 1, size=subset.members):
                # Seeded as the forest would seed them. A new generator for each would cost a tenth of a small tree.
                generator.seed(seed)
                counts = np.bincount(generator.randint(size, size=max(1, round(draws * size / len(y)))), minlength=size)
                generator.seed(seed)
                tree = type(like)(**params | {"random_state": generator})
                tree.fit(seen, outcomes, sample_weight=counts.astype(float), check_input=not is_plain)
                values.append(outputs_of(tree, new, len(classes), check_input=False))
        return np.array(values)


def outputs_of(model: Any, X: Any, classes: int, **options: Any) -> np.ndarray:
    """(rows, outputs): a number, or each class's probability. A member knows classes by their position."""
    if not classes:
        return model.predict(X, **options).reshape(-1, 1)
    if not hasattr(model, "predict_proba"):
        return np.eye(classes)[model.predict(X, **options)]
    return _with_every_class(model.predict_proba(X, **options), model.classes_, classes)


def predictions_of_trees(trees: list[Any], X: Any, classes: int, threads: int) -> np.ndarray:
    """(trees, rows, outputs), of a checked X."""
    # Rows that share a leaf go the same way in other trees too, so the processor guesses their branches better.
    order = np.argsort(trees[0].apply(X, check_input=False), kind="stable")
    ordered, back, result = take_rows(X, order), np.argsort(order), np.empty((len(trees), X.shape[0], classes or 1))

    def fill(tree: int) -> None:
        outputs_of(trees[tree], ordered, classes, check_input=False).take(back, axis=0, out=result[tree], mode="clip")

    _each_member(fill, len(trees), X.shape[0], threads)
    return result


def _each_member(step: Callable[[int], None], members: int, rows: int, threads: int) -> None:
    threads = threads if rows >= _ROWS_FOR_THREADS else 1
    on_threads(lambda share: list(map(step, range(share, members, threads))), range(threads), threads)


def on_threads[T, R](step: Callable[[T], R], items: Iterable[T], threads: int) -> list[R]:
    if threads == 1:
        return list(map(step, items))
    config = sklearn.get_config()  # local to a thread, so it has to be carried
    with ThreadPoolExecutor(threads, initializer=lambda: sklearn.set_config(**config)) as pool:
        return list(pool.map(step, items))


def _with_every_class(probabilities: np.ndarray, positions: np.ndarray, classes: int) -> np.ndarray:
    if len(positions) == classes:
        return probabilities
    complete = np.zeros((*probabilities.shape[:-1], classes))
    complete[..., positions] = probabilities
    return complete
