"""The footer that cites a reply's sources, for clients that show nothing but its text."""

import re

from segue.replying.citing import citation
from segue.types import Reply

_START = re.compile(r"Sources:\s*\[1\]")  # whatever a client has done to the white space
_MARKUP = re.compile(r"[\\`*<>\[\]]|(?<![^\W_])_")


def with_footer(reply: Reply) -> str:
    if reply.action != "answer" or not reply.sources:
        return reply.text
    # Front ends render Markdown. Escaping also keeps a name from looking like a footer's start.
    names = (_MARKUP.sub(r"\\\g<0>", citation(source)) for source in reply.sources)
    lines = (f"[{number}] {name}" for number, name in enumerate(names, 1))
    return "\n".join([reply.text, "", "Sources:", *lines])


def without_footer(text: str) -> str:
    """Cuts at the last footer, since a quoted document may list sources of its own."""
    starts = [found.start() for found in _START.finditer(text)]
    return text[: starts[-1]].rstrip() if starts else text
