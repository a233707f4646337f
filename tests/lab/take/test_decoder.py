from dataclasses import replace

import pytest
import torch

from segue.conversation import Message
from segue.lab.take.decoder import Decoder, Prompt
from segue.lab.take.settings import PRESETS


def said(*texts):
    roles = ["assistant", "user"] * len(texts)
    return tuple(map(Message, roles[-len(texts) :], texts))


PROMPTS = [
    Prompt(("Dogs stay free.",), said("Hello", "Hi there", "Can my dog come?")),
    Prompt(("The car park has ten spaces.", "It is locked at night."), said("Parking?")),
]
REPLIES = ["Yes, for free.", "We have ten spaces behind the house."]


@pytest.fixture
def decoder(tiny):
    return Decoder(tiny).eval()


def test_each_part_is_opened_and_typed_by_its_segment_token(decoder):
    prompt = Prompt(("one", "two <response>"), said("old " * 600, "older " * 600 + "new"))
    inputs = decoder._inputs([prompt], [decoder._tokens("yes", 5)])
    [ids], [types] = inputs["input_ids"], inputs["token_type_ids"]
    text = decoder.tokenizer.decode(ids)
    assert text.startswith("<knowledge> one<knowledge> two <response><context> older older")
    assert text.endswith(" new\n<response> yes")
    kinds, counts = types.unique_consecutive(return_counts=True)
    assert decoder.tokenizer.decode(kinds) == "<knowledge><context><response>"
    assert counts.tolist()[1:] == [1 + 127, 2]
    assert (ids == kinds[-1]).sum() == 1  # what the document says stays text


def test_the_loss_is_on_each_token_of_the_reply_and_its_end(decoder):
    reply = [*decoder._tokens(REPLIES[0], 50), decoder.tokenizer.eos_token_id]
    logits = decoder.gpt(**decoder._inputs(PROMPTS[:1], [reply])).logits[0, -len(reply) - 1 : -1]
    wanted = torch.nn.functional.cross_entropy(logits[:, :50257], torch.tensor(reply))
    torch.testing.assert_close(decoder(PROMPTS[:1], REPLIES[:1])[0], wanted)


def test_the_segment_tokens_do_not_unsettle_a_pretrained_decoder():
    assert Decoder(PRESETS["small"]).eval()(PROMPTS, REPLIES).max() < 6  # a blind guess has 10.8


def test_it_learns_two_replies_and_batched_equals_single(decoder):
    optimizer = torch.optim.Adam(decoder.parameters(), 5e-3, betas=(0.9, 0.9))
    for _ in range(120):
        optimizer.zero_grad()
        decoder(PROMPTS, REPLIES).mean().backward()
        optimizer.step()
    assert [name for name, p in decoder.named_parameters() if not p.grad.any()] == []
    assert decoder.generate(PROMPTS) == [decoder.generate([p])[0] for p in PROMPTS] == REPLIES
    singles = [decoder([p], [reply]) for p, reply in zip(PROMPTS, REPLIES[::-1], strict=True)]
    torch.testing.assert_close(
        decoder(PROMPTS, REPLIES[::-1]), torch.cat(singles), atol=1e-4, rtol=0
    )


@pytest.mark.parametrize(
    ("has_speakers", "context"),
    [(True, "<user> Hello\n<system> Hi there\n<user> Can"), (False, " Hello\n Hi there\n Can")],
)
def test_each_message_may_open_with_its_speaker(tiny, has_speakers, context):
    decoder = Decoder(replace(tiny, decoder_speakers=has_speakers))
    [ids] = decoder._inputs(PROMPTS[:1], [[]])["input_ids"]
    assert f"<context>{context}" in decoder.tokenizer.decode(ids)
