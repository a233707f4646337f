import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoModelForSequenceClassification

from segue import Assistant, Passage, SegueError
from segue.conversation import Message
from segue.index.corpus import LoadedCorpus
from segue.index.multilingual import GRANITE, MultilingualEncoder, load_multilingual
from segue.lab.selectors.encoder_graph import write_encoder
from segue.lab.selectors.reader.export import export, restore
from segue.lab.selectors.reader.pretrained import from_cross_encoder
from segue.language.locale import LOCALES
from segue.loading import load_model
from segue.selection.context import read_context
from segue.selection.multilingual import is_all_english
from segue.selection.reader import MMARCO

FACTS = {
    "fr": {
        "Tarifs pour les enfants": "Les enfants de moins de douze ans paient la moitié du prix.",
        "Animaux": "Les chiens sont admis à bord, à condition d'être tenus en laisse.",
        "Vélos": "Le transport d'un vélo coûte sept euros, et doit être réservé la veille.",
        "Remboursement": "Un billet peut être remboursé jusqu'à deux heures avant le départ.",
    },
    "en": {
        "Fares for children": "Children under the age of twelve pay half of the price.",
        "Animals": "Dogs are allowed on board, as long as they are kept on a lead.",
        "Bicycles": "Taking a bicycle costs seven euros, and must be booked the day before.",
    },
}


def pages(language):
    facts = FACTS[language].items()
    return [Passage(f"{language}/{n}", text, title) for n, (title, text) in enumerate(facts)]


@pytest.fixture(scope="module")
def french():
    return Assistant.from_passages(pages("fr"))


@pytest.fixture
def folder(tmp_path):
    text = "".join(f"# {title}\n\n{text}\n\n" for title, text in FACTS["fr"].items())
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "bateau.md").write_text(text, "utf-8")
    return tmp_path / "docs"


def test_the_encoder_gives_the_published_models_vectors(tmp_path):
    texts = [*FACTS["fr"].values(), "料金はいくらですか", "word " * 150]
    write_encoder(tmp_path / "graph.onnx", texts)
    encoder = MultilingualEncoder(tmp_path / "graph.onnx")
    published = AutoModel.from_pretrained(GRANITE.repository, dtype=torch.float32)
    with torch.no_grad():
        first = [published(torch.tensor([encoder._tokens(text)]))[0][0, 0] for text in texts]
    wanted = torch.nn.functional.normalize(torch.stack(first))
    got = torch.from_numpy(encoder.embed(texts))
    assert torch.cosine_similarity(got, wanted - wanted.mean(0)).min() > 0.97


def test_the_shipped_encoder_is_the_one_that_indexes_were_built_with():
    vector = load_multilingual().embed_one("Which encoder wrote this index?")
    assert vector[:4] == pytest.approx([0.044, -0.023, -0.032, -0.095], abs=0.015)


def test_the_reader_starts_as_the_published_reranker_and_survives_export(tmp_path):
    network, tokenizer = from_cross_encoder(MMARCO.repository)
    ids = tokenizer.encode("Les chiens sont-ils admis ?", FACTS["fr"]["Animaux"]).ids
    pair = [np.array([ids, [0] * len(ids), [0] * len(ids)], np.int32)]
    published = AutoModelForSequenceClassification.from_pretrained(MMARCO.repository)
    wanted = published(torch.tensor([ids])).logits.item()
    assert network.read(pair)[0][0, 0].item() == pytest.approx(wanted, abs=1e-3)
    export(network, tmp_path / "reader.onnx")
    assert (tmp_path / "reader.onnx").stat().st_size < 25e6
    assert restore(tmp_path / "reader.onnx").read(pair)[0][0, 0].item() == pytest.approx(
        wanted, abs=0.5
    )


def test_a_conversation_in_french(french, converse):
    questions = ["Bonjour", "Combien coûte le transport d'un vélo ?", "Et mon chien peut venir ?"]
    questions += ["Qui a gagné la finale d'échecs ?", "Merci beaucoup !"]
    hello, bicycle, dog, chess, thanks = converse(french, *questions)
    assert (bicycle.text, dog.text) == (FACTS["fr"]["Vélos"], FACTS["fr"]["Animaux"])
    assert hello.text == LOCALES["fr"].small_talk["greeting"]
    assert (chess.action, chess.text) == ("abstain", LOCALES["fr"].abstention)
    assert thanks.text == LOCALES["fr"].small_talk["thanks"]


THANKS = {
    "en": "Thanks so much!",
    "de": "Vielen herzlichen Dank!",
    "fr": "Merci infiniment !",
    "es": "¡Muchísimas gracias!",
    "pt": "Muito obrigado mesmo!",
    "it": "Grazie davvero!",
    "nl": "Heel erg bedankt!",
    "ru": "Огромное вам спасибо!",
    "ja": "本当にありがとうございます",
    "ko": "대단히 감사합니다",
    "zh": "真的非常谢谢您",
}


@pytest.mark.parametrize(("language", "text"), THANKS.items())
def test_thanks_are_answered_in_their_language(french, converse, language, text):
    assert converse(french, text)[0].text == LOCALES[language].small_talk["thanks"]


@pytest.mark.parametrize(
    "question",
    ["How much is it to take a bike?", "Was kostet die Fahrradmitnahme?", "带自行车要多少钱"],
)
def test_a_question_finds_its_answer_in_another_language(french, converse, question):
    assert converse(french, question)[0].text == FACTS["fr"]["Vélos"]


def test_of_the_same_page_in_two_languages_the_questions_wins(converse):
    bot = Assistant.from_passages(pages("fr") + pages("en"))
    asked = {
        "Can I bring my dog on board?": "en/1",
        "Puis-je emmener mon chien à bord ?": "fr/1",
        "Until when can a ticket be refunded?": "fr/3",  # which has no translation
    }
    for question, wanted in asked.items():
        [reply] = converse(bot, question)
        assert [source.id for source in reply.sources] == [wanted]
    [overview] = converse(bot, "Quelles questions puis-je poser ?")
    assert overview.text.startswith(LOCALES["fr"].overview)
    assert "Vélos" in overview.text
    assert "Bicycles" not in overview.text
    assert set(bot.overview(language="en").topics) == set(FACTS["en"])
    assert bot.overview(language="xx") is bot.overview(language="yy") is bot.overview()


def test_a_doubtful_change_of_language_is_not_for_the_english_reader():
    corpus = LoadedCorpus.of(pages("en"), load_multilingual())
    said = ["Can I bring my dog on board?"] * 3 + ["Comment changer mon mot de passe ?"]
    context = read_context(corpus, [Message("user", text) for text in said])
    assert not is_all_english(context, np.arange(3))


@pytest.mark.parametrize(
    ("languages", "question", "is_for_english"),
    [
        (["en"], "Can I bring my dog on board?", True),
        (["en"], "Puis-je emmener mon chien à bord ?", False),
        (["fr"], "Can I bring my dog on board?", False),
        (["en", "fr"], "Can I bring my dog on board?", False),  # one page has no translation
    ],
)
def test_the_english_reader_takes_the_turns_that_are_all_in_english(
    converse, languages, question, is_for_english
):
    encoder, model = load_multilingual(), load_model("multilingual")
    corpus = LoadedCorpus.of([page for each in languages for page in pages(each)], encoder)
    [reply] = converse(Assistant(corpus, model._replace(encoder=encoder)), question)
    assert reply.sources[0].title in ("Animals", "Animaux")
    assert model.selector.english.cache_info().currsize == is_for_english


def test_a_refusal_in_the_owners_words_holds_for_every_language(converse):
    bot = Assistant.from_passages(pages("fr"), refusal="Appelez-nous.")
    assert converse(bot, "Wer hat das Schachfinale gewonnen?")[0].text == "Appelez-nous."


def test_an_index_file_changes_its_encoder_only_when_asked(folder, tmp_path, caplog):
    out = tmp_path / "kb.segue"
    Assistant.index(folder, out, model="default", exclude=["secret.md"])
    assert Assistant.index(folder, out).embedded == 0
    assert "--model multilingual" in caplog.text
    with pytest.raises(SegueError, match="built with the encoder all-MiniLM"):
        Assistant.open(out, model="multilingual")
    (folder / "secret.md").write_text("Le code de la porte est 1234.")
    summary = Assistant.index(folder, out, model="multilingual")
    assert (summary.files, summary.embedded > 0) == (1, True)
    assert Assistant.open(out, model="multilingual").topics()


def test_the_command_follows_documents_that_change_their_language(segue, folder):
    french = (folder / "bateau.md").read_text("utf-8")
    (folder / "bateau.md").write_text(FACTS["en"]["Animals"])
    assert "on a lead" in segue("ask", folder, "-q", "Are dogs allowed?").stdout
    (folder / "bateau.md").write_text(french, "utf-8")
    assert "Je vous en prie" in segue("ask", folder, "-q", "Merci beaucoup !").stdout


@pytest.mark.parametrize(
    ("corrected", "reworded", "opposite"),
    [
        ("Comment ouvrir la porte ?", "comment on ouvre la porte", "Comment fermer la porte ?"),
        ("Comment activer ma carte ?", "comment activer la carte", "Comment désactiver ma carte ?"),
        ("Un billet pour deux jours ?", "billet pour deux jours", "Un billet pour trois jours ?"),
        ("Wie öffne ich die Tür?", "wie öffne ich eine Tür", "Wie schließe ich die Tür?"),
        ("Как включить свет?", "как мне включить свет", "Как выключить свет?"),
        ("怎么上传文件", "怎么上传文件呢", "怎么下载文件"),
    ],
)
def test_a_correction_does_not_answer_the_opposite_question(
    tmp_path, converse, corrected, reworded, opposite
):
    file = tmp_path / "corrections.toml"
    file.write_text(f'[[corrections]]\nquestion = "{corrected}"\nanswer = "42"\n', "utf-8")
    bot = Assistant.from_passages(
        [Passage("a", f"{corrected} {opposite} " * 3)], model="multilingual", corrections=file
    )
    assert [converse(bot, each)[0].text == "42" for each in (reworded, opposite)] == [True, False]
