"""Lets long work, such as generating, stop once nobody is waiting for its result."""

from contextvars import ContextVar
from threading import Event

abandoned: ContextVar[Event | None] = ContextVar("abandoned", default=None)


def is_abandoned() -> bool:
    event = abandoned.get()
    return event is not None and event.is_set()
