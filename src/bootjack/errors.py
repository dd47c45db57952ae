"""The errors that users see, and the wording they share."""

import difflib
import os
import re
import traceback
from collections.abc import Iterable

# XGBoost adds the time and memory addresses, which would make every occurrence of an error look different.
_VARYING = re.compile(r"\[\d\d:\d\d:\d\d\] (WARNING: )?(\S+:\d+: )?|Stack trace:.*", re.DOTALL)
_CREDENTIALS = re.compile(r"(?<=://)[^\s/@:]*:\S*(?=@)|(?<=password=)[^\s;&]+|(?<=pwd=)[^\s;&]+", re.IGNORECASE)
_SECRET_NAME = re.compile(r"SECRET|PASSWORD|_TOKEN$|API_KEY|ACCESS_KEY|AUTH_STRING")


class InputError(ValueError):
    """The data or the options cannot be used. The message is one sentence that names the cause."""


class FitError(RuntimeError):
    """No resample could be fitted."""


class IncompleteRunWarning(UserWarning):
    """Some resamples failed, so the numbers rest on the others."""


class NegativeVarianceWarning(UserWarning):
    """A named method's variance came out negative, so that row has no standard error."""


def unknown(kind: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one or the choices."""
    choices = [str(choice) for choice in known]
    by_lower_case = {choice.lower(): choice for choice in choices}
    near = difflib.get_close_matches(str(name).lower(), by_lower_case, n=1, cutoff=0.7)
    if near:
        return InputError(f"Unknown {kind} {name!r}; did you mean {by_lower_case[near[0]]!r}?")
    return InputError(f"Unknown {kind} {name!r}; choose from {listing(choices, 16)}.")


def listing(items: Iterable[object], limit: int = 8) -> str:
    names = [str(item) for item in items]
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def redacted(text: str) -> str:
    """Another program's words, less the passwords in addresses and the secrets of the environment."""
    for name, value in list(os.environ.items()):
        if len(value) >= 8 and _SECRET_NAME.search(name):
            text = text.replace(value, "***")
    return _CREDENTIALS.sub("***", text)


def safe_cause(error: BaseException) -> BaseException | None:
    """What to raise `from`: a log prints the whole chain, so an error that holds a secret is left out of it."""
    told = "".join(traceback.format_exception(error))
    return error if redacted(told) == told else None


def one_line(error: BaseException, limit: int = 400) -> str:
    """Another program's error as `Type: message`, short enough to quote."""
    message = " ".join(_VARYING.sub("", redacted(str(error))).split())
    if len(message) > limit:
        # Nested fits put the root cause last, so both ends are kept.
        message = f"{message[: limit // 2]} [...] {message[-limit // 2 :]}"
    return f"{type(error).__name__}: {message}" if message else type(error).__name__
