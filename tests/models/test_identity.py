"""That the cache's key covers a model's code and all that the code reads, and no more."""

import importlib
import sys
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
import sklearn
from sklearn.base import BaseEstimator
from sklearn.datasets import make_regression
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import bootjack
from bootjack.models import dependencies

X, Y = make_regression(40, 3, noise=5, random_state=0)
JOBS = [1, pytest.param(2, marks=pytest.mark.slow)]


def stored(model, x=X, **options):
    return bootjack.evaluate(model, x, Y, method="repeated-kfold", resamples=3, store="store", **options)


MODEL = """
from sklearn.base import BaseEstimator, RegressorMixin
import numpy as np
from pkg import early

SHIFT = 1

class Mine(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        from . import late
        self.value_ = SHIFT + early.amount() + late.AMOUNT + 1000
        return self

    def predict(self, X):
        return np.full(len(X), self.value_)
"""


@pytest.fixture
def package():
    Path("pkg").mkdir()
    files = {"__init__": "", "model": MODEL, "early": "def amount():\n    return 10\n", "late": "AMOUNT = 100\n"}
    for name, text in files.items():
        Path(f"pkg/{name}.py").write_text(text)
    sys.path.insert(0, str(Path.cwd()))
    importlib.invalidate_caches()


def edit(name, old, new):
    path = Path(f"pkg/{name}.py")
    path.write_text(path.read_text().replace(old, new))


def forget_package():
    for name in [name for name in sys.modules if name.partition(".")[0] == "pkg"]:
        del sys.modules[name]


def value_and_fits(**options):
    result = stored("pkg.model:Mine", **options)
    return result.predictions.prediction.unique().tolist(), result.fits.fitted


@pytest.mark.parametrize("jobs", JOBS)
@pytest.mark.parametrize(
    ("name", "old", "new", "value"),
    [("model", "1000", "2000", 2111), ("early", "10", "20", 1121), ("late", "100", "200", 1211)],
)
def test_an_edited_line_counts_from_when_it_is_loaded(package, name, old, new, value, jobs):
    assert value_and_fits(n_jobs=jobs) == ([1111], 3)
    assert value_and_fits(n_jobs=jobs) == ([1111], 0)
    edit(name, old, new)
    assert value_and_fits(n_jobs=jobs) == ([1111], 3)
    forget_package()
    assert value_and_fits(n_jobs=jobs) == ([value], 3)


@pytest.mark.parametrize("jobs", JOBS)
def test_a_constant_set_from_outside_is_no_hit(package, jobs):
    value_and_fits(n_jobs=jobs)
    sys.modules["pkg.model"].SHIFT = 2
    assert value_and_fits(n_jobs=jobs) == ([1112], 3)


@pytest.mark.parametrize("jobs", JOBS)
def test_a_constant_set_on_a_module_that_the_fit_imports_counts(package, jobs):
    value_and_fits(n_jobs=jobs)
    sys.modules["pkg.late"].AMOUNT = 300
    assert value_and_fits(n_jobs=jobs) == ([1311], 3)


@pytest.mark.slow
def test_settings_read_at_import_count_and_a_lock_does_no_harm(package):
    edit("early", "def amount():\n    return 10", "\n".join([
        "import configparser, multiprocessing",
        "LOCK, SETTINGS = multiprocessing.Lock(), configparser.ConfigParser()",
        "SETTINGS.read('settings.ini')",
        "def amount():\n    with LOCK:\n        return SETTINGS.getint('a', 'amount')",
    ]))  # fmt: skip
    for amount, fitted in [(10, 3), (10, 0), (20, 3)]:
        Path("settings.ini").write_text(f"[a]\namount = {amount}\n")
        forget_package()
        assert value_and_fits(n_jobs=2) == ([1101 + amount], fitted)


def test_a_hook_set_from_a_script_is_no_hit(package):
    value_and_fits(n_jobs=1)
    for amount in (20, 30):
        sys.modules["pkg.early"].amount = eval(f"lambda: {amount}", {"__name__": "__main__"})
        assert value_and_fits(n_jobs=1) == ([1101 + amount], 3)


def test_a_factory_is_called_on_every_run(monkeypatch):
    Path("made.py").write_text(
        "import os\nfrom sklearn.linear_model import Ridge\ndef make():\n    return Ridge(float(os.environ['ALPHA']))\n"
    )
    fitted = []
    for alpha in ["1", "1", "2"]:
        monkeypatch.setenv("ALPHA", alpha)
        fitted.append(stored("made:make", n_jobs=1).fits.fitted)
    assert fitted == [3, 0, 3]


def test_an_installed_package_rebuilt_under_the_same_version_is_no_hit(package, monkeypatch):
    monkeypatch.setattr(dependencies, "_is_installed", lambda place: True)
    value_and_fits(n_jobs=1)
    assert value_and_fits(n_jobs=1) == ([1111], 0)
    edit("late", "100", "200")
    forget_package()
    assert value_and_fits(n_jobs=1) == ([1211], 3)


def test_a_new_library_version_or_setting_is_no_hit(monkeypatch):
    stored(Ridge())
    with sklearn.config_context(transform_output="pandas"):
        assert stored(Ridge()).fits.fitted == 3
    monkeypatch.setattr(sklearn, "__version__", "99")
    assert stored(Ridge()).fits.fitted == 3


def test_lambdas_and_local_classes_are_fitted_again_and_say_so():
    class Local(Ridge, BaseEstimator):
        pass

    for model in [make_pipeline(FunctionTransformer(lambda x: x * 2), Ridge()), Local()]:
        stored(model, n_jobs=1)
        again = stored(model, n_jobs=1)
        assert again.fits.fitted == 3
        assert "not-cached" in [note.code for note in again.notes]
    for fitted in (3, 0):
        assert stored(make_pipeline(FunctionTransformer(np.tanh), Ridge())).fits.fitted == fitted


def write_model(top, expression, before="pass"):
    """A model that predicts `expression`, from the setting `late.AMOUNT`."""
    text = MODEL.replace("from pkg import early", top).replace("from . import late", before)
    Path("pkg/model.py").write_text(text.replace("SHIFT + early.amount() + late.AMOUNT + 1000", expression))


@pytest.mark.parametrize(
    ("top", "expression"),
    [
        ("lazy from pkg import late", "late.AMOUNT"),
        ("lazy import pkg.late", "pkg.late.AMOUNT"),
        ("lazy import pkg.late as settings", "settings.AMOUNT"),
        ("from pkg import late\nNAME = 'amount'", "getattr(late, NAME.upper())"),
        ("from pkg import late", "vars(late)['amount'.upper()]"),
        ("from pkg import late\ndef read(settings):\n    return settings.AMOUNT", "read(late)"),
        ("from pkg import late\nSETTINGS = {'now': late}", "SETTINGS['now'].AMOUNT"),
        ("from pkg import late\nclass Box:\n    settings = late", "Box.settings.AMOUNT"),
        ("import numpy\nfrom pkg import late\n@numpy.errstate()\ndef read():\n    return late.AMOUNT", "read()"),
    ],
)
def test_a_setting_counts_however_it_is_reached(package, top, expression):
    write_model(top, expression)
    assert value_and_fits(n_jobs=1) == ([100], 3)
    assert value_and_fits(n_jobs=1) == ([100], 0)
    forget_package()
    assert value_and_fits(n_jobs=1) == ([100], 0)
    sys.modules["pkg.late"].AMOUNT = 300
    assert value_and_fits(n_jobs=1) == ([300], 3)


@pytest.mark.slow
def test_workers_see_a_lazily_imported_setting_as_it_is_in_memory(package):
    write_model("lazy import pkg.late", "pkg.late.AMOUNT")
    importlib.import_module("pkg.late").AMOUNT = 300
    assert value_and_fits(n_jobs=2) == ([300], 3)


@pytest.mark.slow
@pytest.mark.parametrize(("top", "before"), [("from pkg import late", "pass"), ("", "from pkg import late")])
def test_lazy_imports_that_no_fit_uses_are_never_made_and_hinder_no_worker(package, top, before):
    Path("pkg/plots.py").write_text("open('imported', 'w').close()\n")
    edit("late", "AMOUNT", "lazy import not_installed\nlazy from pkg import plots\nshow = lambda: plots\nAMOUNT")
    write_model(top, "late.AMOUNT", before)
    assert value_and_fits(timeout=60) == ([100], 3)
    assert not Path("imported").exists()


@pytest.mark.parametrize(
    ("top", "before"),
    [
        ("lazy from pkg import late", "eval('1')"),
        ("lazy import absent\nfrom pkg import late", "try: absent.go()\n        except ImportError: pass"),
    ],
)
def test_a_lazy_import_that_only_the_fit_can_make_keeps_the_fit_here(package, top, before):
    write_model(top, "late.AMOUNT", before)
    assert value_and_fits(n_jobs=2) == ([100], 3)


@pytest.mark.parametrize(
    "top",
    [
        "def box():\n    pass",
        "class Box:\n    def __getstate__(self):\n        return {}\nbox = Box()",
        "class Kind(type):\n    pass\nclass box(metaclass=Kind):\n    pass",
    ],
)
def test_an_attribute_that_pickle_leaves_out_counts(package, top):
    write_model(top, "box.amount")
    module = importlib.import_module("pkg.model")
    for amount, fitted in [(1, 3), (1, 0), (2, 3)]:
        getattr(module, "Kind", module.box).amount = amount
        assert value_and_fits(n_jobs=1) == ([amount], fitted)


@pytest.mark.parametrize(
    ("top", "before", "cause"),
    [
        ("import sys", "sys.path.insert(0, 'lib'); from extra import AMOUNT", "sys.path"),
        ("from sys import path as places", "places.insert(0, 'lib'); from extra import AMOUNT", "sys.path"),
        ("import site", "site.addsitedir('lib'); from extra import AMOUNT", "addsitedir"),
        ("from importlib import import_module as load", "AMOUNT = load('lib.extra').AMOUNT", "import_module"),
        ("", "AMOUNT = eval(open('lib/extra.py').read()[9:])", "eval"),
    ],
)
def test_code_that_is_found_only_while_fitting_is_fitted_again(package, top, before, cause):
    write_model(top, "AMOUNT", before)
    Path("lib").mkdir()
    path = list(sys.path)
    for amount in (1, 20):
        Path("lib/extra.py").write_text(f"AMOUNT = {amount}")
        result = stored("pkg.model:Mine", n_jobs=1)
        assert (result.predictions.prediction.unique().tolist(), result.fits.fitted) == ([amount], 3)
        assert [cause in note.message for note in result.notes if note.code == "not-cached"] == [True]
        sys.path[:] = path
        for name in ("extra", "lib.extra", "lib"):
            sys.modules.pop(name, None)


def test_a_fit_that_moves_the_path_gets_the_module_that_it_asks_for(package):
    write_model("import sys", "AMOUNT", "sys.path.insert(0, 'lib'); from extra import AMOUNT")
    Path("lib").mkdir()
    Path("lib/extra.py").write_text("AMOUNT = 1")
    Path("extra.py").write_text("AMOUNT = 2")
    assert value_and_fits(n_jobs=1) == ([1], 3)
    del sys.modules["extra"]


def test_lambdas_in_a_module_are_told_apart(package):
    write_model("steps = [lambda: 1, lambda: 2]\nsteps.append(steps[0])", "steps[-1]()")
    assert value_and_fits(n_jobs=1) == ([1], 3)
    steps = sys.modules["pkg.model"].steps
    steps[-1] = steps[1]
    assert value_and_fits(n_jobs=1) == ([2], 3)


def test_a_constant_set_on_an_installed_package_counts(package, monkeypatch):
    monkeypatch.setattr(dependencies, "_is_installed", lambda place: True)
    value_and_fits(n_jobs=1)
    sys.modules["pkg.model"].SHIFT = 2
    assert value_and_fits(n_jobs=1) == ([1112], 3)


def test_a_replaced_method_of_a_library_counts(monkeypatch):
    stored(Ridge(), n_jobs=1)
    for amount in (1, 2):
        monkeypatch.setattr(Ridge, "predict", lambda self, X, amount=amount: np.full(len(X), amount))
        assert stored(Ridge(), n_jobs=1).predictions.prediction.unique().tolist() == [amount]


CELL = """
import dataclasses, enum, functools, logging, os, typing
import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

log, SCALE = logging.getLogger("cell"), 2

class Kind(enum.Enum):
    PLAIN = 1

class Pair(typing.NamedTuple):
    low: int = 0

@dataclasses.dataclass(frozen=True)
class Settings:
    power: int = 1

@functools.cache
def offset():
    return Kind.PLAIN.value + Pair().low + Settings().power

class Scaled(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None, sample_weight=None):
        try:
            import not_installed
        except ImportError:
            log.debug(os.path.curdir)
        self.result = getattr(X, "shape", None)
        return self

    @functools.cached_property
    def scale(self):
        return SCALE

    def transform(self, X):
        return np.asarray(X) * self.scale + offset()

model = make_pipeline(Scaled(), Ridge())
"""


def test_a_notebooks_class_is_reused_until_what_it_reads_changes(monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", notebook := ModuleType("__main__"))

    def fitted(cell):
        exec(cell, vars(notebook))
        notebook.result = stored(notebook.model, n_jobs=1)
        return notebook.result.fits.fitted

    assert [fitted(cell) for cell in (CELL, "", f"# A comment\n{CELL}")] == [3, 0, 0]
    assert [fitted(cell) for cell in ("SCALE = 3", CELL.replace("+ offset", "- offset"), CELL)] == [3, 3, 0]
