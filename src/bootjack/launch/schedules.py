"""When a study runs. Prefect's scheduler is the judge of what `cron` may say."""

import asyncio

lazy from prefect.schedules import Cron, Schedule
lazy from prefect.server.schemas.schedules import CronSchedule
lazy from tzlocal import get_localzone_name

from bootjack.errors import InputError
from bootjack.jobs.nightly.study import NightlyStudy, read_nightly_study


def schedule_of(study: NightlyStudy) -> Schedule:
    check_cron(study)
    return Cron(study.rules.cron, timezone=study.rules.timezone or get_localzone_name() or "UTC", slug="nightly")


def study_schedule(study: str) -> dict[str, str]:
    """A step for prefect.yaml."""
    schedule = schedule_of(found := read_nightly_study(study))
    return {"file": str(found.file), "cron": str(schedule.cron), "timezone": str(schedule.timezone)}


def check_cron(study: NightlyStudy) -> None:
    if "cron" not in study.rules.model_fields_set:  # the default is not worth importing Prefect for
        return
    try:
        asyncio.run(CronSchedule(cron=study.rules.cron).get_dates(1))  # a valid 31 February has none
    except ValueError:
        raise InputError(
            f"Prefect cannot schedule the 'cron' of {study.file.name}, {study.rules.cron!r}; "
            "write minute, hour, day, month and weekday, for a date that exists."
        ) from None
