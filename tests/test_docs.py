"""The manual says what the product does."""

import re
import runpy
from dataclasses import asdict
from pathlib import Path

import pytest

from segue.models.take import settings as take
from segue.models.targ import settings as targ

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_examples_run(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert blocks(page, "python")
    for example in blocks(page, "python"):
        exec(example, {})


def test_the_transcript_is_real(segue, monkeypatch):
    monkeypatch.chdir(ROOT)
    [transcript] = blocks("README.md", "text")
    questions = "\n".join(re.findall(r"^> (.*)", transcript, re.MULTILINE))
    assert segue("chat", "examples/handbook", stdin=questions).stdout == transcript + "\n"


def test_the_commands_page_is_what_help_says():
    written = runpy.run_path(ROOT / "docs" / "write_commands.py")["page"]()
    assert (ROOT / "docs" / "commands.md").read_text("utf-8") == written


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


@pytest.mark.parametrize(("page", "model"), [("take.md", take), ("targ.md", targ)])
def test_the_table_of_settings_is_true(page, model):
    table = (ROOT / "docs" / page).read_text("utf-8").partition("| Setting |")[2].split("\n\n")[0]
    rows = [[cell.strip(" `") for cell in row.split("|")[1:]] for row in table.splitlines()[2:]]
    stated = {}
    for column, preset in enumerate(model.PRESETS.values(), 1):
        stated |= {row[0]: row[column].lower() for row in rows if row[column]}
        assert stated == {name: str(value).lower() for name, value in asdict(preset).items()}
