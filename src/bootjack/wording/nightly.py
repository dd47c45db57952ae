"""Nights in words."""

from bootjack.errors import listing
from bootjack.records import Check, Night
from bootjack.wording.text import Block, number


def night_sentence(night: Night) -> str:
    if night.reference is None:
        return f"{night.study}: no verdict, as the run is incomplete."
    moved = [
        f"{_name(night, check)} went from {number(check.reference_estimate)} to {number(check.estimate)}"
        for check in night.checks
        if check.metric_verdict == night.verdict
    ]
    openings = {
        "first": "this run is the reference for later nights",
        "steady": "steady against the reference",
        "better": f"better than the reference; {listing(moved)}",
        "worse": f"WORSE than the reference; {listing(moved)}",
        "lost": "not every metric can be judged",
        None: "no verdict",
    }
    lost = [
        f"{_name(night, check)} has LOST its {'value' if check.estimate is None else 'interval'}."
        for check in night.checks
        if check.metric_verdict == "lost"
    ]
    floors = [
        f"{_name(night, check)} is {number(check.estimate)}, PAST its floor of {check.floor:g}."
        if check.estimate is not None
        else f"{_name(night, check)} has no value, so its floor FAILS."
        for check in night.checks
        if check.past_floor
    ]
    return " ".join([f"{night.study}: {openings[night.verdict]}.", *lost, *floors])


def changes_sentence(night: Night) -> str:
    return f"Changed since the reference, run {night.reference}: {listing(night.changes) or 'nothing'}."


def check_rows(night: Night) -> list[list[str]]:
    rows = [
        [_name(night, c), number(c.reference_estimate), number(c.estimate), number(c.noise), c.metric_verdict or "-"]
        for c in night.checks
    ]
    return [["metric", "reference", "tonight", "noise (+/-)", "verdict"], *rows]


def night_blocks(night: Night) -> list[Block]:
    if night.reference is None or night.verdict == "first":
        return [night_sentence(night)]
    return [check_rows(night), f"{night_sentence(night)} {changes_sentence(night)}"]


def _name(night: Night, check: Check) -> str:
    return check.metric if len({c.model for c in night.checks}) == 1 else f"{check.metric} of {check.model}"
