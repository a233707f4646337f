"""The manual says what the product does."""

import re
from dataclasses import asdict
from pathlib import Path

import pytest

from segue.cli import segue as command_group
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


def test_every_command_and_option_is_documented():
    page = (ROOT / "docs" / "commands.md").read_text("utf-8")
    for name, command in command_group.commands.items():
        flags = [flag for option in command.params for flag in option.opts if flag[0] == "-"]
        assert [words for words in (f"segue {name}", *flags) if words not in page] == []


@pytest.mark.parametrize(("page", "model"), [("take.md", take), ("targ.md", targ)])
def test_the_table_of_settings_is_true(page, model):
    table = (ROOT / "docs" / page).read_text("utf-8").partition("| Setting |")[2].split("\n\n")[0]
    rows = [[cell.strip(" `") for cell in row.split("|")[1:]] for row in table.splitlines()[2:]]
    stated = {}
    for column, preset in enumerate(model.PRESETS.values(), 1):
        stated |= {row[0]: row[column].lower() for row in rows if row[column]}
        assert stated == {name: str(value).lower() for name, value in asdict(preset).items()}
