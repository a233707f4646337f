import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from segue import SegueError
from segue.documents.tables import DELIMITERS, read_csv, read_json_lines

CLEAN = 'question,answer\nWhere is the café?,"Upstairs, left"\nWhen?,At 9\n'


def pairs(passages):
    return [(passage.title, passage.text) for passage in passages]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("question,answer", " QUESTIONS , Answer text"),
        CLEAN.replace("\nWhen", "\n\n,\nquestion,answer\nWhen"),
        "Our FAQ,\n\n" + CLEAN,
        "sep=;\nid;A;Q;\n1;Upstairs, left;Where is the café?;\n2;At 9;When?;\n",
        '"Question"\t"Answer"\n"Where is the café?"\t"Upstairs, left"\nWhen?\tAt 9',
    ],
)
def test_a_csv_as_people_save_it(read, content):
    assert pairs(read("faq.CSV", content)) == [
        ("Where is the café?", "Upstairs, left"),
        ("When?", "At 9"),
    ]


def test_rows_are_cited_as_a_spreadsheet_numbers_them(read, caplog):
    text = 'Q,A,Category\nWhy?,"One.\nTwo.",Tea\n\nWho?,,Tea\nHow?,So.,Jam\n'
    assert [(p.row, p.topic) for p in read("faq.csv", text)] == [
        (2, ("faq", "Tea")),
        (5, ("faq", "Jam")),
    ]
    assert "row 4" in caplog.text


@pytest.mark.parametrize(("column", "warns"), [("Model", False), ("Gadget", True)])
def test_rows_that_nothing_tells_apart_are_pointed_out(read, caplog, column, warns):
    assert len(read("faq.csv", f"{column},Q,A\nPro,Price?,$9\nMini,Price?,$5\n")) == 2
    assert ("Rows 2 and 3" in caplog.text) == warns


def test_json_lines_keep_numbers_as_written(read):
    text = (
        '{"Question": "Price?", "Answer": 1.50}\n\n{"q": "Steps?", "a": ["One", "Two \\ud83d"]}\n'
    )
    assert pairs(read("faq.jsonl", text)) == [("Price?", "1.50"), ("Steps?", "One\nTwo ?")]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "name,price\nTea,2\n", "no header row"),
        ("a.csv", 'question,answer\nA?,B\nC?,"D\nE?,F\n', "line 3 has an unclosed"),
        ("a.csv", "question,answer\nWhere?,Upstairs, left\n", "row 2 has more cells"),
        ("a.jsonl", '{"answer": "A"}\n{oops\n', "line 2 is not JSON"),
        ("a.jsonl", "[" * 100_000, "line 1 is not JSON"),
        ("a.jsonl", '{"question": "Why?"}', "line 1 is not an object with"),
        ("a.jsonl", '{"answer": {"text": "A"}}', "line 1 has an object where text belongs"),
    ],
    ids=range(7),
)
def test_a_bad_table_names_its_file_and_cause(read, name, content, cause):
    with pytest.raises(SegueError, match=f"{name}: .*{cause}"):
        read(name, content)


cell = st.text('x,;|"\t\né ').map("<{}>".format)


@given(st.lists(st.tuples(cell, cell)), st.sampled_from(DELIMITERS))
def test_any_written_table_reads_back(rows, delimiter):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([("question", "answer"), *rows])
    lines = "\n".join(json.dumps({"question": q, "answer": a}) for q, a in rows)
    assert [entry[:2] for entry in read_csv(file.getvalue())] == rows
    assert [entry[:2] for entry in read_json_lines(lines)] == rows
