import pytest
from hypothesis import given
from hypothesis import strategies as st

from segue.documents import read_paths
from segue.documents.sentences import sentence_spans
from segue.index.corpus import gist
from segue.language.analysis import Analyzer
from segue.language.text import is_question, word_count, words


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Café, CAFE", ["cafe", "cafe"]),
        ("भारत की राजधानी।", ["भारत", "की", "राजधानी"]),
        ("Новый ёж", ["новый", "еж"]),
        ("Docker怎么安装", ["docker", "怎么", "么安", "安装"]),
        ("IRMAK \u0131rmak İzmir", ["irmak", "irmak", "izmir"]),
        ("ﾃﾞｰﾀ", ["デー", "ータ"]),
        ("설치는", ["설치", "치는"]),
    ],
)
def test_words_stay_whole_or_come_in_pairs(text, wanted):
    assert words(text) == wanted


@given(st.text())
def test_no_word_is_empty_or_holds_a_space(text):
    assert all(word.split() == [word] for word in words(text))


@pytest.mark.parametrize(
    ("languages", "one", "other"),
    [
        ("de", "Häuser", "Haus"),
        ("fr", "les billets annulés", "annuler un billet"),
        ("ru", "новые проекты", "нового проекта"),
        ("hi", "किताबें", "किताबों"),
        ("de en", "Zahlungen returned", "Zahlung returns"),
    ],
)
def test_forms_of_a_word_are_one_term(languages, one, other):
    terms = Analyzer.named(languages).terms
    assert set(terms(one)) == set(terms(other)) != set()


@pytest.mark.parametrize(
    ("language", "word", "sentence"),
    [
        ("zh", "盐", "加入少许盐和糖"),
        ("ja", "料金", "子供の料金は半額です"),
        ("ko", "설치", "패키지를 설치합니다"),
        ("th", "อากาศ", "วันนี้อากาศดี"),
    ],
)
def test_a_word_is_found_where_no_space_parts_it(language, word, sentence):
    terms = Analyzer((language,)).terms
    assert set() < set(terms(word)) <= set(terms(sentence))


def test_questions_end_in_many_ways():
    asking = ["Why? ", "多少钱\uff1f", "كم السعر؟", "Πόσο κάνει;", "返品できますか。", "能退货吗"]
    assert all(map(is_question, asking))
    assert not any(map(is_question, ["x = 1;", "返品できます。", "Why not.", ""]))


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Заказ придёт за три дня. Возврат возможен в течение месяца. Звоните нам.", 3),
        ("Das gilt z. B. für Kinder ab sechs Jahren. Jüngere fahren völlig kostenlos mit.", 2),
        ("Der Antrag ist bis zum 3. Oktober bei der Stadt zu stellen. Das ist nicht schwer.", 2),
        ("订单三天送达。一个月内可以退货。", 2),
    ],
)
def test_sentences_follow_the_language(text, count):
    assert len(sentence_spans(text)) == count


def test_chinese_is_cut_into_passages_of_the_usual_size(tmp_path):
    text = "".join(f"第{number}号规定说明了退货的条件和办法。" for number in range(800))
    (tmp_path / "rules.txt").write_text(text, "utf-8")
    passages = read_paths([tmp_path]).passages
    assert max(len(passage.text) for passage in passages) < 300
    assert "".join(passage.text for passage in passages) == text


def test_the_encoder_reads_the_end_of_a_long_message_without_spaces():
    read = gist("这是很长的背景说明。" * 100 + "可以退货吗")
    assert word_count(read) <= 100
    assert read.endswith("可以退货吗")
