"""Messages in OpenAI's shape, checked and reduced to what was said."""

from collections.abc import Mapping, Sequence
from typing import Any

from segue.errors import InputError
from segue.types import Message

MAX_MESSAGE_CHARACTERS = 50_000
IGNORED_ROLES = ("system", "developer", "tool", "function")

Messages = Sequence[Mapping[str, Any]]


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
