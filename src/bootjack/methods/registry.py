"""The methods by name, and the one that `auto` stands for."""

from bootjack.errors import InputError
from bootjack.methods.bootstrap import OutOfBag
from bootjack.methods.conservative_z import ConservativeZ
from bootjack.methods.extrapolated import Extrapolated
from bootjack.methods.jackknife import Jackknife
from bootjack.methods.kfold import KFold
from bootjack.methods.method import Method
from bootjack.methods.optimism import Optimism
from bootjack.methods.repeated_kfold import RepeatedKFold
from bootjack.methods.rolling import Rolling
from bootjack.methods.subsample import Subsample
from bootjack.options import option

METHODS: frozendict[str, type[Method]] = frozendict(
    {
        method.name: method
        for method in (
            OutOfBag,
            ConservativeZ,
            Extrapolated,
            Jackknife,
            KFold,
            Optimism,
            RepeatedKFold,
            Rolling,
            Subsample,
        )
    }
)


def method_named(name: str, has_time: bool) -> type[Method]:
    method = (Rolling if has_time else Extrapolated) if name == "auto" else METHODS[name]
    if has_time and not method.needs_time:
        raise InputError(f"{name} would train on the future; with a time column, use the method {Rolling.name}.")
    if method.needs_time and not has_time:
        raise InputError(f"{name} needs the column that orders the rows; name it with {option('time')}.")
    return method


def defaults_of(key: str) -> str:
    return ", ".join(f"{method.default} for {name}" for name, method in METHODS.items() if method.option == key)
