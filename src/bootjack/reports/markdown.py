"""A run's account in Markdown, for the Prefect UI. The user's text stays text."""

import re
from collections.abc import Sequence

from bootjack.reports.account import answer_sentence, failure_lines, result_blocks, run_sentence
from bootjack.store.records import Summary
from bootjack.wording import Block, printable

# As references to characters, these can start no markup, link or tag in any dialect.
_MARKS = re.compile(r"[\\`*_\[\]<>&|~!#$@]|(?<=:)/|(?<=www)\.|^[-+=]|(?<=^\d)[.)] ", re.IGNORECASE)


def markdown_text(text: str) -> str:
    return _MARKS.sub(lambda found: "".join(f"&#{ord(mark)};" for mark in found[0]), printable(text))


def markdown_report(summary: Summary, link: str | None, tables: Sequence[tuple[str, Block]] = ()) -> str:
    """`tables` are more of them, each with its title."""
    answer, files = answer_sentence(summary), summary.sources() | summary.files()
    remarks = [*failure_lines(summary), *(note.message for note in summary.notes)]
    parts = [
        f"### {markdown_text(answer)}",
        f"[Open the report]({link}). It asks for the same user name and password as this page." if link else "",
        "\n".join(f"- {what}: {markdown_text(file)}" for what, file in files.items() if file),
        markdown_text(" ".join(summary.setup_lines())),
        *(_block(block) for block in result_blocks(summary) if block != answer),
        "\n".join(["#### Notes\n", *(f"- {markdown_text(line)}" for line in remarks)]) * bool(remarks),
        *(_code(group.traceback) for group in summary.errors[:3] if group.traceback),
        *(f"#### {markdown_text(title)}\n\n{_block(rows)}" for title, rows in tables),
        markdown_text(run_sentence(summary)),
    ]
    return "\n\n".join(filter(None, parts))


def _code(text: str) -> str:
    """Indented, it has no fence for the text to close."""
    return "Traceback:\n\n" + "\n".join(f"    {printable(line)}" for line in text.splitlines())


def _block(block: Block) -> str:
    if isinstance(block, str):
        return markdown_text(block)
    header, *rows = (f"| {' | '.join(map(markdown_text, row))} |" for row in block)
    return "\n".join([header, "|---" * len(block[0]) + "|", *rows])
