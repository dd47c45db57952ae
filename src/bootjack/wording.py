"""Numbers, tables and paragraphs as plain text."""

import math
import shutil
import textwrap
from collections.abc import Sequence
from typing import Any

from bootjack.errors import counted

type Block = str | Sequence[Sequence[str]]  # a paragraph, or a table with its header first


def as_text(block: Block) -> str:
    return paragraphs([block]) if isinstance(block, str) else table(block)


def table(rows: Sequence[Sequence[str]]) -> str:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ("   ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) for row in cells)
    return "\n".join(f"  {line}".rstrip() for line in lines)


def printable(text: str) -> str:
    """Control characters in a user's text are shown, not obeyed."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def number(value: float | None, resolution: float = math.inf) -> str:
    """Four significant digits, or more if that is too coarse to show a difference of `resolution`."""
    if value is None:
        return "-"
    if value == 0:
        return "0"
    if not 1e-4 <= abs(value) < 1e12:
        return f"{value:.3e}"
    return f"{value:,.{max(decimals(value, 4), decimals(resolution, 2))}f}"


def figure(value: float | None, row: Any) -> str:
    """To the digits that the interval supports. `row` is anything with a lower and an upper end."""
    if value is None or row.lower is None or row.upper is None or not 1e-6 < row.upper - row.lower < 1e12:
        return number(value, math.inf if row.lower is None or row.upper is None else row.upper - row.lower)
    # The first digit of the half-width; and the second too, if the first is 1 or 2.
    places = -math.floor(math.log10((row.upper - row.lower) / 2 / 3))
    # An end that is rounded onto 0, or a share's onto 1, would tell another story.
    marks = (0, 1) if row.upper <= 1 else (0,)
    while places < 12 and any(end not in marks and round(end, places) in marks for end in (row.lower, row.upper)):
        places += 1
    return f"{round(value, places) + 0.0:,.{max(0, places)}f}"


def estimate_text(row: Any) -> str:
    return figure(row.estimate, row)


def interval_text(row: Any) -> str:
    return "-" if row.lower is None or row.upper is None else f"{figure(row.lower, row)} to {figure(row.upper, row)}"


def decimals(value: float, significant: int) -> int:
    if value == 0 or math.isinf(value):
        return 0
    return min(12, max(0, significant - 1 - math.floor(math.log10(abs(float(f"{value:.{significant}g}"))))))


def rounded_up(count: int) -> int:
    step = 10 ** max(0, len(str(count)) - 2)
    return math.ceil(count / step) * step


def paragraphs(lines: list[str], hang: str = "") -> str:
    width = min(100, shutil.get_terminal_size((100, 24)).columns)
    return "\n".join(
        textwrap.fill(printable(line), width, subsequent_indent=hang, break_on_hyphens=False, break_long_words=False)
        for line in lines
    )


def duration(seconds: float) -> str:
    if seconds < 1:
        return "under a second"
    size, unit = next(
        pair for pair in [(3600, "hour"), (60, "minute"), (1, "second")] if seconds >= 2 * pair[0] or pair[0] == 1
    )
    return f"about {counted(round(seconds / size), unit)}"
