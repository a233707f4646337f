"""The network that tells questions from small talk, on model-written phrases and real questions."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import torch
from safetensors.torch import save
from torch import nn

from segue.index.encoder import DIMENSIONS, MINILM, Encoder
from segue.lab.datasets import Dataset, LabelledDataset, written
from segue.lab.selectors.augmentation import FRAGMENTS
from segue.language.locale import LOCALES
from segue.language.text import QUESTION_MARKS, word_count
from segue.replying.intents import COURTESIES, INTENTS, WEIGHTS, logits

HIDDEN, STEPS, BATCH_SIZE = 96, 3000, 256
MOST_QUESTIONS = 4000
ANY_SMALL_TALK = "small talk"  # as conversations label it, without saying which kind
SMALL_TALK_REPEATS = 3
SHORT_WORDS = 7
QUESTION_WORDS = range(4, 16)  # a shorter turn of a data set may itself be small talk


def train_intents(datasets: Sequence[Dataset], out: Path, encoder: Encoder, rng: Random) -> None:
    torch.manual_seed(rng.getrandbits(32))
    texts, intents = zip(*_labelled(datasets, rng, encoder.name != MINILM.name), strict=True)
    vectors = torch.from_numpy(encoder.embed(texts))
    allowed = {intent: [intent == each for each in INTENTS] for intent in INTENTS}
    allowed[ANY_SMALL_TALK] = [each in COURTESIES for each in INTENTS]
    labels = torch.tensor([allowed[intent] for intent in intents])  # (texts, intents)
    layers = {"hidden": nn.Linear(DIMENSIONS, HIDDEN), "out": nn.Linear(HIDDEN, len(INTENTS))}
    weights = dict(nn.ModuleDict(layers).named_parameters())
    optimizer = torch.optim.AdamW(weights.values(), 5e-3, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, STEPS)
    for rows in torch.randint(len(labels), (STEPS, BATCH_SIZE)):
        noisy = vectors[rows] + 0.02 * torch.randn(BATCH_SIZE, DIMENSIONS)  # for other wordings
        optimizer.zero_grad()
        chances = logits(weights, noisy).log_softmax(1).masked_fill(~labels[rows], -torch.inf)
        (-chances.logsumexp(1).mean()).backward()
        optimizer.step()
        schedule.step()
    (out / WEIGHTS).write_bytes(save({name: w.detach() for name, w in weights.items()}))


def _labelled(
    datasets: Sequence[Dataset], rng: Random, is_multilingual: bool
) -> Iterator[tuple[str, str]]:
    """Each phrase alone, phrases strung together, and small talk around a question."""
    listed = json.loads((written.FOLDER / "intents.json").read_bytes())
    phrases = [(text, intent) for intent, texts in listed.items() for text in texts]
    if is_multilingual:
        others = json.loads((written.FOLDER / "intents-multilingual.json").read_bytes())
        for each in (others, *(locale.courtesies for locale in LOCALES.values())):
            phrases += [(t.rstrip(QUESTION_MARKS), i) for i, texts in each.items() for t in texts]
    small_talk = [p for p in phrases if p[1] not in ("question", "more", "identity")]
    turns = sorted({e.turns[-1].text for d in datasets for e in d.examples})
    asked = [text for text in turns if word_count(text) in QUESTION_WORDS]
    titles = sorted({p.title for d in datasets for p in d.passages if 0 < word_count(p.title) < 4})

    def typed(*parts: str) -> str:
        joint, end = rng.choice([", ", "! ", ". ", " "]), rng.choice(["", "", "!", ".", "?"])
        return joint.join(parts) + end * parts[-1][-1].isalnum()

    for text, intent in phrases:
        spellings = (
            (text, text[0].upper() + text[1:]) if is_multilingual else (text,)
        )  # it is cased
        yield from ((each + end, intent) for each in spellings for end in ("", "!", ".", "?"))
    for dataset in datasets:
        if isinstance(dataset, LabelledDataset):  # its every turn asks something, however briefly
            turns = [e.turns[-1].text for e in dataset.examples + dataset.near_misses]
            yield from ((t, "question") for t in turns if word_count(t) <= SHORT_WORDS)
            yield from ((t, ANY_SMALL_TALK) for t in dataset.small_talk * SMALL_TALK_REPEATS)
    for question in rng.sample(asked, min(len(asked), MOST_QUESTIONS)):
        pair = [rng.choice(small_talk), rng.choice([rng.choice(small_talk), rng.choice(phrases)])]
        yield typed(*(text for text, _ in pair)), min((i for _, i in pair), key=INTENTS.index)
        fragment = rng.choice(titles or question.split())
        short = rng.choice([*FRAGMENTS, "tell me more about {}", "help with {}"]).format(fragment)
        for text in (question, short):
            courtesy = rng.choice(small_talk)[0]
            parts = rng.choice([[text], [courtesy, text], [courtesy, text], [text, courtesy]])
            yield typed(*parts), "question"
