import json
import re
import subprocess
import sys
from dataclasses import fields

import pytest

from segue.documents import read_paths
from segue.index.multilingual import languages_in
from segue.language.identification import language_of_user, languages_of
from segue.language.locale import ENGLISH_LOCALE, LOCALES
from segue.replying.clarifying import completed, question_about
from segue.server.widget import LANGUAGES, PAGE


@pytest.mark.parametrize(
    ("name", "languages"), [("anki", ("en",)), ("evcc-de", ("de",)), ("howtocook-zh", ("zh",))]
)
def test_the_language_of_real_documents(data, name, languages):
    assert languages_in(read_paths([data / "documents" / name / "docs"]).passages) == languages


def test_short_texts_tell_together_and_codes_tell_nothing():
    french = ["Ouvert le lundi.", "Prix : 12 euros.", "Les chiens sont admis.", "Fermé en août."]
    assert languages_of(french) == ("fr",)
    assert languages_of(["E-1410", "12 kg", "v2.1", "Kettle Pro"]) == ("en",)


def test_english_users_load_nothing_for_other_languages(handbook):
    program = f"""
import sys, segue
from segue.index.multilingual import load_multilingual
segue.Assistant.from_files({str(handbook)!r}).reply([{{"role": "user", "content": "Hi"}}])
assert "py3langid" not in sys.modules and not load_multilingual.cache_info().currsize"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@pytest.mark.parametrize(
    ("messages", "documents", "wanted"),
    [
        (["Merci beaucoup !"], ["nl"], "fr"),
        (["Hallo"], ["nl"], "nl"),
        (["Hallo"], ["de"], "de"),
        (["Wie lange dauert die Lieferung?", "ok"], ["en"], "de"),
        (["Wie lange dauert die Lieferung?", "Can you tell me about the warranty?"], ["de"], "en"),
        (
            [
                *["How do I share this with a friend?"] * 3,
                "Où puis-je trouver les fichiers partagés ?",
            ],
            ["en"],
            "fr",
        ),
        (["E-1410"], ["it"], "it"),
    ],
)
def test_the_users_language(messages, documents, wanted):
    assert language_of_user(messages, documents) == wanted


@pytest.mark.parametrize("locale", LOCALES.values(), ids=LOCALES)
def test_a_locale_is_complete_and_its_choices_are_understood(locale):
    assert list(locale.small_talk) == list(ENGLISH_LOCALE.small_talk)
    assert all(getattr(locale, field.name) for field in fields(locale))
    asked = question_about(["Kettle Mini", "Kettle Pro"], locale)
    second = {
        "de": "die zweite",
        "fr": "la deuxième",
        "ru": "второй",
        "zh": "第二个",
        "ja": "2番目",
    }
    for answer in (second.get(locale.language, "2"), "Kettle Pro"):
        assert completed("Q", asked, answer) == "Q Kettle Pro"


def test_the_chat_has_every_label_in_every_language():
    code = "".join(path.read_text("utf-8") for path in (PAGE / "widget").glob("*.js"))
    used = {*re.findall(r'tr\(\s*"([^"]+)"', code), "Contact us"}
    assert set(LANGUAGES) == set(LOCALES)
    for path in (PAGE / "labels").glob("*.json"):
        assert set(json.loads(path.read_bytes())) == used


@pytest.mark.parametrize(
    ("language", "answer", "chosen"),
    [
        ("zh", "最后一个", "C"),
        ("ja", "二つ目です", "B"),
        ("ko", "마지막", "C"),
        ("ko", "2번", "B"),
        ("ru", "второго", "B"),
        ("nl", "nummer 2", "B"),
        ("en", "first aid", None),
        ("zh", "第一次使用需要注意什么", None),
    ],
)
def test_a_choice_may_be_named_by_its_place(language, answer, chosen):
    asked = question_about(["X", "B", "C"], LOCALES[language])
    assert completed("Q", asked, answer) == (f"Q {chosen}" if chosen else answer)


def test_words_that_english_shares_do_not_make_a_text_english():
    german = "Wenn der Drucker nicht geht, melden Sie sich bitte bei der IT im zweiten Stock."
    dutch = "Stuur voor een nieuwe fiets een bericht naar info@fiets.be, dan bellen wij u terug."
    assert [languages_of([text]) for text in (german, dutch)] == [("de",), ("nl",)]
