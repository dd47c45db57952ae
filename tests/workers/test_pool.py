"""Where attempts run, and what they leave of the process."""

import random
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cloudpickle
import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from threadpoolctl import threadpool_info, threadpool_limits
from xgboost import XGBRegressor

import bootjack
from bootjack.models.trained import Trained
from bootjack.workers.attempt import attempt
from bootjack.workers.pool import Placement, Pool
from bootjack.workers.processes import pack

Y = np.arange(20.0)


def run(job, count=1, **changes):
    plain = {"jobs": 1, "timeout": None, "dask": None, "isolate": False, "suits_threads": False, "data_bytes": 0}
    placement = Placement(**plain | {"own_modules": {}, "libraries": [], "code_version": ""} | changes)
    outcomes = {}
    with Pool(job, count, placement) as pool:
        pool.map(range(count), lambda k: (k, k), outcomes.__setitem__)
    return [outcomes[k] for k in range(count)]


def state():
    limits = {library["filepath"]: library["num_threads"] for library in threadpool_info()}
    generators = random.getstate(), np.random.get_state()[1].tolist()
    return list(warnings.filters), warnings.showwarning, limits, generators


class Noisy(DummyRegressor):
    def fit(self, X, y):
        time.sleep(0.002)  # lets another thread seed or draw
        return super().fit(X, y + np.random.random() + random.random())


def noisy_error(seed):
    result = bootjack.evaluate(Noisy(), Y[:, None], Y, method="bootstrap", resamples=10, seed=seed, n_jobs=1)
    return result.metrics.estimate.iloc[0]


@pytest.mark.slow
def test_overlapping_calls_give_the_numbers_that_they_give_alone():
    alone, before = [noisy_error(seed) for seed in range(3)], state()
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(noisy_error, range(3))) == alone
    assert state() == before


def test_a_call_that_checks_its_input_while_anothers_fits_end_leaves_the_warning_filters_alone():
    fitting, checking = threading.Event(), threading.Event()

    class Waiting(DummyRegressor):
        def fit(self, X, y):
            fitting.set()
            assert checking.wait(30)
            return super().fit(X, y)

    def metric(y_true, y_pred):
        with warnings.catch_warnings():  # as pandas and scikit-learn do
            checking.set()
            earlier.result()
        return 0.0

    noisy_error(0)  # imports may add filters
    before, quick = state(), {"method": "kfold", "folds": 2, "n_jobs": 1}
    with ThreadPoolExecutor(1) as threads:
        earlier = threads.submit(bootjack.evaluate, Waiting(), Y[:, None], Y, **quick)
        assert fitting.wait(30)
        bootjack.evaluate(DummyRegressor(), Y[:, None], Y, metrics=metric, **quick)
    assert state() == before


@pytest.mark.slow
def test_xgboost_with_a_loss_that_draws_gives_the_same_numbers_here_as_in_processes():
    def loss(truth, predicted):
        return predicted - truth + np.random.random() + random.random(), np.ones(len(truth))

    def error(**placement):
        model = XGBRegressor(n_estimators=3, objective=loss)
        return bootjack.evaluate(model, Y[:, None], Y, method="kfold", folds=4, **placement).metrics.estimate.iloc[0]

    assert error(n_jobs=1) == error(n_jobs=2) == error(n_jobs=2, timeout=60)


def test_a_pool_stays_contained_when_an_earlier_one_ends_and_the_last_restores_the_process():
    first_began, second_began = threading.Event(), threading.Event()

    def first(*_):
        first_began.set()
        assert second_began.wait(30)

    def second(*_):
        second_began.set()
        earlier.result()
        warnings.warn("late", stacklevel=1)
        return {library["num_threads"] for library in threadpool_info()}

    with threadpool_limits(2), ThreadPoolExecutor(1) as threads:
        before = state()
        earlier = threads.submit(run, first, suits_threads=True)
        assert first_began.wait(30)
        [outcome] = run(second, suits_threads=True)
        assert (outcome.value, outcome.warnings) == ({1}, ["UserWarning: late"])
        assert state() == before


def test_a_fit_may_itself_evaluate_a_model():
    [outcome] = run(lambda *_: (noisy_error(0), np.random.random()))
    assert outcome.value == (noisy_error(0), np.random.RandomState(0).random())


def test_overlapping_calls_each_send_their_modules_by_value():
    Path("mine.py").write_text("def job(item, seed):\n    return 'from memory'\n")
    sys.path.insert(0, str(Path.cwd()))
    job = __import__("mine").job

    class Pause:
        def __init__(self, seconds):
            self.seconds = seconds

        def __reduce__(self):
            time.sleep(self.seconds)
            return int, ()

    with ThreadPoolExecutor(2) as threads:
        packed = list(threads.map(lambda seconds: pack((Pause(seconds), job), {"mine": False}), [0.05, 0.1]))
    assert [b"from memory" in one for one in packed] == [True, True]
    assert not cloudpickle.list_registry_pickle_by_value()


def unpicklable():
    lock = threading.Lock()
    return lambda item, seed: lock.locked() or item


def unloadable():
    class Trap:
        def __reduce__(self):
            return int, ("not a number",)

    trap = Trap()
    return lambda item, seed: trap and item


UNSENDABLE = [(unpicklable, "_thread.lock"), pytest.param(unloadable, "not a number", marks=pytest.mark.slow)]


@pytest.mark.parametrize(("job", "cause"), UNSENDABLE)
@pytest.mark.parametrize(("promise", "named"), [({"timeout": 5}, "a timeout"), ({"isolate": True}, "a night")])
def test_a_job_that_cannot_be_sent_is_refused_where_a_process_is_relied_on(job, cause, promise, named):
    with pytest.raises(bootjack.InputError, match=f"{cause}.*{named}.*have its fit create"):
        run(job(), **promise)


@pytest.mark.parametrize(("job", "cause"), UNSENDABLE)
def test_own_code_that_cannot_be_sent_runs_here_and_says_so(job, cause):
    outcomes = run(job(), 2, jobs=2, own_modules={"mine": False})
    assert [(outcome.value, cause in outcome.warnings[0]) for outcome in outcomes] == [(0, True), (1, True)]


@pytest.mark.parametrize(("job", "_"), UNSENDABLE)
def test_a_job_that_would_move_only_for_speed_stays(job, _, monkeypatch):
    monkeypatch.setattr("bootjack.workers.pool._WORTH_STARTING", -1)
    assert [(outcome.value, outcome.warnings) for outcome in run(job(), 2, jobs=2)] == [(0, []), (1, [])]


def test_errors_are_of_one_type_by_their_class_and_place_whatever_they_say():
    def job(item, seed):
        if item == "elsewhere":
            raise ValueError("a")
        raise item

    items = [ValueError("a"), ValueError("b"), TypeError("a"), "elsewhere"]
    first, *others = [attempt(job, item, 0, alone=False).error_type for item in items]
    assert [other == first for other in others] == [True, False, False]


@pytest.mark.parametrize("is_class", [False, True])
def test_a_linear_model_on_a_large_table_gives_the_same_on_threads(is_class, monkeypatch):
    X = np.random.default_rng(0).normal(size=(25_000, 41))
    X, y = X[:, 1:], X[:, 0] + X[:, 1] > 0 if is_class else X[:, 0] + X[:, 1]
    seen, features = set(), Trained.features
    monkeypatch.setattr(Trained, "features", lambda *given: seen.add(threading.get_ident()) or features(*given))
    side_by_side = bootjack.evaluate("linear", X, y, n_jobs=2).scores
    assert len(seen) == 2
    assert side_by_side.equals(bootjack.evaluate("linear", X, y, n_jobs=1).scores)
