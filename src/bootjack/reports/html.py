"""The templates, in which every value is escaped."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from bootjack.records import Summary
from bootjack.wording.account import failure_lines, result_blocks, run_sentence
from bootjack.wording.answer import answer_sentence
from bootjack.wording.setup import setup_lines
from bootjack.wording.text import printable

_TEMPLATES = Environment(
    loader=PackageLoader("bootjack.reports", ""),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: printable(value) if type(value) is str and not value.isprintable() else value,
)


def render(template: str, summary: Summary, **more: Any) -> str:
    answer = answer_sentence(summary)
    return _TEMPLATES.get_template(template).render(
        summary=summary,
        answer=answer,
        setup=" ".join(setup_lines(summary)),
        blocks=[block for block in result_blocks(summary) if block != answer],
        failures=failure_lines(summary),
        ending=run_sentence(summary),
        **more,
    )
