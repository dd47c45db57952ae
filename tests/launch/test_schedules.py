from pathlib import Path

import pytest

from bootjack.jobs.nightly.study import read_nightly_study
from bootjack.launch.schedules import schedule_of

pytestmark = pytest.mark.slow


def write(cron):
    Path("s.yaml").write_text(f"data: make_regression\nmodel: linear\nnightly: {{cron: '{cron}'}}")


@pytest.mark.parametrize("cron", ["0 2 * * SAT-SUN", "0 2 * * L5", "@daily", "0 2 29 2 *"])
def test_what_prefect_can_schedule_is_accepted(cron):
    write(cron)
    assert schedule_of(read_nightly_study("s.yaml")).cron == cron


@pytest.mark.parametrize("name", ["serve", "nightly"])
@pytest.mark.parametrize("cron", ["0 2 * * 5L", "0 2 31 2 *", "H 2 * * *", ""])
def test_what_it_cannot_is_refused_before_anything_starts(cli, name, cron, monkeypatch):
    monkeypatch.setenv("BOOTJACK_STORE", "store")  # serve sets it
    write(cron)
    refused = cli(name, "s.yaml")
    assert (refused.status, refused.stdout, refused.stderr.count("\n")) == (2, "", 1)
    assert repr(cron) in refused.stderr
