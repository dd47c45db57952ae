"""Telling someone of an alarm or a failed night. The address is read when needed, and never stored or logged."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, NamedTuple

lazy import apprise

from bootjack.errors import InputError, one_line, redacted
from bootjack.jobs.nightly.study import Address, read_rules
from bootjack.pipeline.job import Job
from bootjack.store.store import Store
from bootjack.wording import printable

_SECONDS = 60


class Surroundings(NamedTuple):
    log: Any
    read_secret: Callable[[str], str] | None = None


surroundings = ContextVar("surroundings", default=Surroundings(logging.getLogger("bootjack")))  # noqa: B039


class Notice(NamedTuple):
    kind: str  # alarm or failed
    body: str
    once_for: str | None  # what a Retry has in common with the first try


def notify(job: Job) -> Job:
    """On a quiet night it checks the address, so that a fault in that is not first met with an alarm."""
    summary, notice = job.summary, None
    if (night := summary.night) is None or night.rules.notify is None:
        return job
    if not summary.is_sound:
        kind, told = ("alarm", summary.alarms()) if summary.status == "complete" else ("failed", [summary.shortfall()])
        notice = Notice(kind, f"{' '.join(told)} See run {summary.run} in {job.store.location}.", night.id)
    job = job.with_summary(notes=[note for note in summary.notes if note.code != "notice-not-sent"])
    fault = _tell(night.study, night.rules.notify, job.store.location, notice)
    return (job if fault is None else job.with_note("notice-not-sent", fault)).saved()


@contextmanager
def failure_told(file: str, store: str | None, attempt: str | None = None) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        tell_failure(file, store, str(error) if isinstance(error, InputError) else one_line(error), attempt)
        raise


def tell_failure(file: str, store: str | None, cause: str, attempt: str | None) -> None:
    """Only the `nightly` block of the study need be sound."""
    with suppress(InputError):
        name, rules, own_store = read_rules(file)
        if rules.notify is not None:
            _tell(name, rules.notify, store or own_store, Notice("failed", f"The night failed. {cause}", attempt))


def _tell(study: str, address: Address, location: str | None, notice: Notice | None) -> str | None:
    """Returns what went wrong, which it has logged. A store that cannot be reached does not stop a notice."""
    name = notice and notice.once_for and f"{notice.once_for}-{notice.kind}"
    with suppress(InputError, OSError):
        if name and name in Store(location).files.names(f"notices/{study}"):
            return None
    if (fault := _send(study, address, notice)) is not None:
        message = f"{'No notice can be' if notice is None else 'The notice was not'} sent: {fault}."
        surroundings.get().log.error("%s", message)
        return message
    with suppress(InputError, OSError):
        if name:
            Store(location).write_text(f"notices/{study}/{name}", "")
    return None


def _send(study: str, address: Address, notice: Notice | None) -> str | None:
    """Apprise's log and errors quote the address, so none of their words is passed on."""
    log, read_secret = logging.getLogger(apprise.LOGGER_NAME), surroundings.get().read_secret
    was_disabled, log.disabled = log.disabled, True
    try:
        urls = os.environ.get(address.env) if address.env else read_secret and read_secret(str(address.secret))
        if not urls:
            return f"{address} is not set"
        if not (services := apprise.Apprise()).add(urls):
            return f"{address} holds no address that Apprise knows"
        if notice is None:
            return None
        title, body = f"bootjack: {study}: {notice.kind}", printable(redacted(notice.body))
        result = services.notify(body, title, apprise.NotifyType.FAILURE, apprise.NotifyFormat.TEXT, timeout=_SECONDS)
        failed = [service.name for service in result if not service]
        return None if result and not failed else f"{', '.join(failed) or 'the service'}, in {address}, did not take it"
    except Exception as error:
        return f"{address} could not be used ({type(error).__name__})"
    finally:
        log.disabled = was_disabled
