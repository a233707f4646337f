import io
import re
import zipfile
from itertools import groupby
from xml.etree import ElementTree

import docx

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def test_no_paragraph_of_a_real_document_is_lost(shared, sample):
    name = "Multiturn-ContosoBenefits.docx"
    passages = sample(name)
    sections = groupby(passages, lambda passage: passage.title)
    kept = "".join(title + "".join(p.text for p in section) for title, section in sections)
    kept = re.sub(r"\s", "", kept)
    body = ElementTree.fromstring(
        zipfile.ZipFile(shared / "files" / name).read("word/document.xml")
    )
    texts = ["".join(t.text for t in p.iter(f"{W}t")) for p in body.iter(f"{W}p")]
    assert [text for text in texts if re.sub(r"\s", "", text) not in kept] == []
    [dental] = [passage for passage in passages if passage.title == "Dental Coverage"]
    assert dental.topic[-2:] == ("Specific Benefit Plan Details", "Health")


def test_headings_lists_and_tables_are_read_and_page_headers_are_not(read):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Confidential"
    document.styles.add_style("Chapter", 1).base_style = document.styles["Heading 1"]
    document.add_heading("Hotel", 0)
    document.add_paragraph("Arrival", "Chapter")
    document.add_paragraph("Do this:")
    for step in ("Ring", "Wait"):
        document.add_paragraph(step, "List Number")
    document.add_paragraph().add_run("Rooms").bold = True
    table = document.add_table(3, 2)
    for cell, text in zip(
        table._cells, ["Room", "Rate", "Attic", "$40", "Suite", "$90"], strict=True
    ):
        cell.text = text
    assert [(p.topic, p.title, p.text) for p in read("hotel.docx", saved(document))] == [
        (("Hotel", "Arrival"), "Arrival", "Do this:\n\n1. Ring\n2. Wait"),
        (("Hotel", "Arrival"), "Rooms", "Room: Attic; Rate: $40\nRoom: Suite; Rate: $90"),
    ]


def test_questions_set_as_plain_paragraphs_are_titles(read):
    document = docx.Document()
    for text in ("Can I park?", "Yes.", "Is lunch free?", "No."):
        document.add_paragraph(text)
    passages = read("faq.docx", saved(document))
    assert [(p.title, p.text) for p in passages] == [
        ("Can I park?", "Yes."),
        ("Is lunch free?", "No."),
    ]
