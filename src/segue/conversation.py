"""A conversation: its messages, how a history is read and cleaned, and segue's fixed replies."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from segue.errors import InputError
from segue.language.locale import ENGLISH_LOCALE, LOCALES

MAX_MESSAGE_CHARACTERS = 50_000
IGNORED_ROLES = ("system", "developer", "tool", "function")

# segue's own replies, in every language, by which a history is recognised.
ABSTENTIONS = frozenset(locale.abstention for locale in LOCALES.values())
NOTHING_MORE = frozenset(locale.nothing_more for locale in LOCALES.values())
SMALL_TALK = tuple(text for locale in LOCALES.values() for text in locale.small_talk.values())
CLARIFICATION_OPENINGS = tuple(locale.clarification for locale in LOCALES.values())
OVERVIEW_OPENINGS = tuple(locale.overview for locale in LOCALES.values())
FIXED_REPLIES = ABSTENTIONS.union(NOTHING_MORE, SMALL_TALK)
ABSTENTION = ENGLISH_LOCALE.abstention

Role = Literal["user", "assistant"]
Messages = Sequence[Mapping[str, Any]]  # as OpenAI's chat API takes them


class Message(NamedTuple):
    role: Role
    text: str


def read_messages(messages: Messages) -> list[Message]:
    """The user's and the assistant's messages, of which the user's must be the last."""
    if isinstance(messages, str | bytes) or not isinstance(messages, Sequence):
        raise InputError('Messages must be a list such as [{"role": "user", "content": "..."}].')
    said = []
    for number, message in enumerate(messages, 1):
        if not isinstance(message, Mapping) or "role" not in message:
            raise InputError(f"Message {number} must be an object with a role and a content.")
        if (role := message["role"]) in ("user", "assistant"):
            said.append(Message(role, _text(message.get("content"), number)))
        elif role not in IGNORED_ROLES:
            raise InputError(
                f"Message {number} has the unknown role {role!r:.40}: "
                f"use 'user', 'assistant', 'system' or 'tool'."
            )
    while said and said[-1] == ("assistant", ""):  # a call to a tool, or a reply yet to be filled
        said.pop()
    if not said or said[-1].role != "user":
        raise InputError("The conversation must end with a message from the user.")
    if not said[-1].text:
        raise InputError("The message is empty.")
    if (length := len(said[-1].text)) > MAX_MESSAGE_CHARACTERS:
        raise InputError(
            f"The message has {length:,} characters, and the limit is {MAX_MESSAGE_CHARACTERS:,}."
        )
    # An earlier message is cut rather than refused, or it would end the conversation for good.
    return [Message(role, text[:MAX_MESSAGE_CHARACTERS]) for role, text in said if text]


def with_usual_refusal(messages: Sequence[Message], own: str | None) -> list[Message]:
    """The messages with `ABSTENTION` for each refusal in the owner's own words."""
    usual, words = Message("assistant", ABSTENTION), (own or ABSTENTION).split()
    return [usual if m.role == "assistant" and m.text.split() == words else m for m in messages]


def clean_history(
    messages: Sequence[Message], complete: Callable[[str, str, str], str]
) -> list[Message]:
    """The messages without small talk and segue's fixed replies, so the topic outlives them.

    A refused question stays, since the next one may lean on it.
    A question that needed clarifying becomes one message: `complete` makes it from the question,
    what segue asked back, and the user's answer.
    """
    kept: list[Message] = []
    pending = None  # an unclear question, and what was asked back
    for role, text in messages:
        is_clarification = text.startswith(CLARIFICATION_OPENINGS)
        if role == "user":
            kept.append(Message(role, complete(*pending, text) if pending else text))
        elif not (text in FIXED_REPLIES or is_clarification or text.startswith(OVERVIEW_OPENINGS)):
            kept.append(Message(role, text))
            pending = None
        elif text in ABSTENTIONS:
            pending = None
        elif kept and kept[-1].role == "user":
            question = kept.pop().text
            pending = (question, text) if is_clarification else pending
    return kept


def is_clarifying(messages: Sequence[Message]) -> bool:
    """Whether the last reply that was not small talk asked which thing is meant."""
    replies = (text for role, text in reversed(messages) if role == "assistant")
    small_talk = (*OVERVIEW_OPENINGS, *SMALL_TALK)
    last = next((text for text in replies if not text.startswith(small_talk)), "")
    return last.startswith(CLARIFICATION_OPENINGS)


def _text(content: object, number: int) -> str:
    if content is None:
        return ""
    if isinstance(content, str):
        return content.strip()
    if isinstance(content, list) and all(isinstance(part, Mapping) for part in content):
        texts = [part.get("text", "") for part in content]  # an image has none
        if all(isinstance(text, str) for text in texts):
            return "\n".join(texts).strip()
    raise InputError(f"The content of message {number} must be text, or a list of text parts.")
