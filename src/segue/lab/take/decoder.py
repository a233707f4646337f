"""TAKE's decoder (section 2.5): GPT-2 words a reply from the knowledge and the dialogue."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import AutoModelForCausalLM

from segue.conversation import Message
from segue.errors import InputError
from segue.lab.pretrained import (
    CHARACTERS_PER_TOKEN,
    load_pretrained,
    mean_losses,
    padded,
    token_ids,
)
from segue.lab.take.settings import Settings

SEGMENTS = ("<knowledge>", "<context>", "<response>")
SPEAKERS = {"user": "<user>", "assistant": "<system>"}


class Prompt(NamedTuple):
    knowledge: tuple[str, ...]  # the best first
    context: tuple[Message, ...]  # oldest first


def passage_count(shift: float, top_two: str = "inherited") -> int:
    """Returns how many passages the decoder gets. Two help on inherited turns (section 3.5)."""
    return 2 if top_two == "all" or (top_two == "inherited" and shift <= 0.5) else 1


class Decoder(nn.Module):
    def __init__(self, settings: Settings, folder: str | None = None) -> None:
        """`folder` is a decoder to load in place of the pretrained one."""
        super().__init__()
        self.settings = settings
        self.gpt: Any
        self.gpt, self.tokenizer = load_pretrained(folder or settings.decoder, AutoModelForCausalLM)
        if self.gpt.config.model_type != "gpt2":  # others have no segment embeddings
            raise InputError(f"The decoder {settings.decoder} is not of the GPT-2 family.")
        added = [*SEGMENTS, *(SPEAKERS.values() if settings.decoder_speakers else ())]
        if self.tokenizer.add_tokens(added, special_tokens=True):
            self.gpt.resize_token_embeddings(len(self.tokenizer), mean_resizing=False)
            # A segment's embedding is added to each of its tokens, and must not disturb them yet.
            nn.init.zeros_(self.gpt.get_input_embeddings().weight[-len(added) :])
        vocabulary = self.tokenizer.get_vocab()
        self._added = {name: vocabulary[name] for name in added}
        self._segments = [vocabulary[name] for name in SEGMENTS]
        self._end: int = self.tokenizer.eos_token_id

    def forward(self, prompts: Sequence[Prompt], replies: Sequence[str]) -> Tensor:
        """Eq. 14: each reply's mean loss over its tokens."""
        most = self.settings.decoder_reply_tokens
        targets = [[*self._tokens(reply, most), self._end] for reply in replies]
        inputs = self._inputs(prompts, [target[:-1] for target in targets])
        labels = padded(targets, -1, left=True).to(self.gpt.device)  # (B, reply)
        # Padding is on the left, so the replies end together and only they need logits.
        logits = self.gpt(**inputs, logits_to_keep=labels.shape[1], use_cache=False).logits
        # The segment tokens are never said. Their logits start at 0, far above every word's.
        return mean_losses(logits[..., : min(self._segments)], labels)

    @torch.no_grad()
    def generate(self, prompts: Sequence[Prompt]) -> list[str]:
        """Returns a reply for each prompt, by greedy decoding."""
        inputs = self._inputs(prompts, [[] for _ in prompts])
        del inputs["position_ids"]  # `generate` keeps its own
        tokens = self.gpt.generate(
            **inputs,
            do_sample=False,
            min_new_tokens=1,
            max_new_tokens=self.settings.decoder_reply_tokens,
            eos_token_id=self._end,
            pad_token_id=self._end,
            suppress_tokens=list(self._added.values()),
        )
        replies = tokens[:, inputs["input_ids"].shape[1] :]
        texts = self.tokenizer.batch_decode(replies, skip_special_tokens=True)
        return [" ".join(text.split()) for text in texts]

    def save(self, folder: Path) -> None:
        self.gpt.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def _inputs(self, prompts: Sequence[Prompt], replies: list[list[int]]) -> dict[str, Tensor]:
        """Returns GPT-2's inputs. Each part opens with its segment's token, also its token type."""
        ids, types = [], []
        for prompt, reply in zip(prompts, replies, strict=True):
            parts = [*self._parts(prompt), (self._segments[-1], reply)]
            ids.append([token for segment, tokens in parts for token in (segment, *tokens)])
            types.append([segment for segment, tokens in parts for _ in (segment, *tokens)])
        present = padded([[1] * len(row) for row in ids], left=True)
        inputs = {
            "input_ids": padded(ids, left=True),
            "token_type_ids": padded(types, left=True),
            "attention_mask": present,
            "position_ids": (present.cumsum(1) - 1).clamp(min=0),
        }
        return {name: tensor.to(self.gpt.device) for name, tensor in inputs.items()}

    def _parts(self, prompt: Prompt) -> list[tuple[int, list[int]]]:
        knowledge, context, _ = self._segments
        most = self.settings.decoder_context_tokens
        said: list[int] = []
        for role, text in reversed(prompt.context):
            if len(said) < most:
                end = text[-most * CHARACTERS_PER_TOKEN :]
                speaker = [self._added[SPEAKERS[role]]] if self.settings.decoder_speakers else []
                said = [*speaker, *self._tokens(f"{end}\n", sys.maxsize), *said]
        known = [
            self._tokens(text, self.settings.decoder_knowledge_tokens) for text in prompt.knowledge
        ]
        return [*((knowledge, tokens) for tokens in known), (context, said[-most:])]

    def _tokens(self, text: str, most: int) -> list[int]:
        # GPT-2 has other tokens for a word with no space before it, and copies those less well.
        return token_ids(self.tokenizer, f" {text.lstrip()}", most)
