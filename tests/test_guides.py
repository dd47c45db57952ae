"""The tutorial and the guides run as they are written, and print what they show."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

PAGES = [ROOT / "docs/tutorial.md", *sorted(ROOT.glob("docs/guides/*.md"))]
COMMAND = re.compile(r"(?ms)^[^\n]*<<'EOF'\n(.*?)^EOF$|^[^\n]+")


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_page_runs(cli, page):
    names, printed, steps = {}, [], re.findall(r"(?s)```(\w+)\n(.*?)```", page.read_text())
    assert steps
    for language, text in steps:
        if language == "python":
            exec(text, names)
        elif language == "text":
            for shown in text.splitlines():
                assert " ".join(shown.split()) in " ".join(printed)
        for found in COMMAND.finditer(text) if language == "sh" else []:
            if (line := found[0]).startswith("python"):
                exec(found[1], {})
            elif not line.startswith("bootjack"):
                subprocess.run(line, shell=True, check=True)
            elif not line.endswith("# until Ctrl-C"):
                output = cli(*shlex.split(line, comments=True)[1:])
                assert output.status == int(line.partition("# exits")[2] or 0), line + output.stderr
                printed = output.stdout.split()


def test_the_examples_replace_no_file(cli):
    Path("penguins.csv").write_text("mine")
    assert "Left penguins.csv" in cli("examples").stdout and Path("penguins.csv").read_text() == "mine"
    assert Path("studies/spam.yaml").read_bytes() == (ROOT / "data/studies/spam.yaml").read_bytes()


def test_every_link_between_pages_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = []
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []
