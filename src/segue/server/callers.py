"""The one way from a route to the documents: `caller: Calling` gives what its key may see."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, NamedTuple
from uuid import uuid4

from fastapi import Depends, Request, Security
from fastapi.security import HTTPBearer

from segue.assistant import Assistant
from segue.conversation import Messages, read_messages
from segue.index.filters import Where
from segue.language.locale import LOCALES
from segue.operating.log import Log
from segue.operating.settings import Settings
from segue.replying.overview import Overview
from segue.server.audiences import KEY_VARIABLE, Audience
from segue.server.monitoring import Metrics
from segue.server.workers import Result, Workers
from segue.types import Reply

# Only describes the key. `Guard` checks it, before any body is read.
KEY = Security(HTTPBearer(scheme_name="key", description=KEY_VARIABLE, auto_error=False))


class Service(NamedTuple):
    """What all requests share. It is `app.state.service`."""

    assistant: Assistant  # sees every audience's documents
    workers: Workers
    metrics: Metrics
    settings: Settings
    log: Log | None


class Replied(NamedTuple):
    id: str  # what a vote names
    reply: Reply


@dataclass(frozen=True)
class Caller:
    request: Request

    @property
    def audience(self) -> Audience:
        audience: Audience = self.request.state.audience
        return audience

    @property
    def assistant(self) -> Assistant:
        """It sees only the audience's passages. Call it through `run`."""
        return self._service.assistant.within(self.audience.where)

    @property
    def settings(self) -> Settings:
        return self._service.settings

    async def run(self, work: Callable[[], Result]) -> Result:
        """Returns what `work` does, once a thread is free for it."""
        return await self._service.workers.run(work, self.request)

    async def reply(
        self, messages: Messages, where: Where | None = None, *, prefix: str = "chatcmpl-"
    ) -> Replied:
        """Returns the reply to a conversation, under an id that starts with `prefix`."""
        said = read_messages(messages)  # a mistake need not wait in the queue
        reply = await self.run(partial(self.assistant.reply, messages, where=where))
        for locale in LOCALES.values():
            if reply.text.startswith(locale.overview) and self.settings.chat.suggestions:
                reply = (await self.overview(locale.language, where)).as_reply(locale)
        self._service.metrics.replies.labels(reply.action).inc()
        reply_id = f"{prefix}{uuid4().hex}"
        if log := self._service.log:
            log.add_turn(reply_id, self.audience.name, said, reply)
        return Replied(reply_id, reply)

    async def overview(self, language: str | None, where: Where | None = None) -> Overview:
        suggestions = self.settings.chat.suggestions
        find = partial(self.assistant.overview, suggestions, where=where, language=language)
        return await self.run(find)

    def vote(self, reply_id: str, helpful: bool, comment: str | None) -> None:
        self._service.metrics.votes.labels(str(helpful).lower()).inc()
        if log := self._service.log:
            log.add_vote(reply_id, helpful, comment)

    @property
    def _service(self) -> Service:
        service: Service = self.request.app.state.service
        return service


async def _caller(request: Request, _: Annotated[object, KEY]) -> Caller:
    return Caller(request)


Calling = Annotated[Caller, Depends(_caller)]
