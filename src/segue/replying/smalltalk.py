"""Messages that are only courtesy. "Thanks! And how do I ..." is not one."""

import re

from segue.index.lexical import words

MAX_WORDS = 15

# The first kind that a message holds decides the reply: "hi, thanks, bye" is a farewell.
_KINDS = {
    r"(?:good ?)?bye|see (?:you|ya)(?: later| soon)?|good night"
    r"|have a (?:good|nice|great) (?:day|one)"
    r"|that (?:s|is|ll be|will be) (?:all|it|everything)(?: for (?:now|today))?": "Goodbye!",
    r"(?:many )?thanks|thank (?:you|u)|thx|ty|cheers|much appreciated|(?:i )?appreciate (?:it|that)"
    r"|that (?:helps|helped|(?:s|is|was) (?:very |really )?helpful)": "You're welcome.",
    r"who are you|what are you|what can you do|what can i ask(?: you)?|can you help(?: me)?": (
        "I answer questions from the documents that I was given, and say where I found each answer."
    ),
    r"hi|hello|hey|hiya|howdy|greetings|good (?:morning|afternoon|evening)"
    r"|how are you(?: doing)?(?: today)?|how s it going": "Hello! What would you like to know?",
    r"ok|okay|alright|all right|(?:that s |sounds )?(?:great|good|perfect|fine)|cool|nice|awesome"
    r"|excellent|got it|i see|understood|makes sense|never mind": (
        "Is there anything else that you would like to know?"
    ),
}
_FILLER = (
    r"there|again|so much|very much|a lot|a bunch|for (?:(?:all )?(?:the|your) (?:help|info|"
    r"information|answer|time)|that|helping)|and|no|oh|ah|wow|then|segue"
)
_COURTESY = re.compile(rf"(?:(?:{'|'.join([*_KINDS, _FILLER])}) )+")

REPLIES = frozenset(_KINDS.values())


def smalltalk_reply(text: str) -> str | None:
    said = words(text)
    spaced = " ".join(said) + " "
    if len(said) > MAX_WORDS or not _COURTESY.fullmatch(spaced):
        return None
    found = (reply for kind, reply in _KINDS.items() if re.search(rf"\b(?:{kind})\b", spaced))
    return next(found, None)
