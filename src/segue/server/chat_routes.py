"""The chat page, the widget, and what they read besides replies."""

import gzip
import html
from functools import cache, partial
from hashlib import sha256
from string import Template
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from segue.operating.settings import Chat
from segue.replying.overview import Overview
from segue.server.callers import Calling
from segue.server.failures import AsciiResponse
from segue.server.routes import FAILURES
from segue.server.widget import PAGE, language_among, languages_named, widget_script
from segue.types import Passage

MAX_REACH = 100
# Should a document's text ever reach the page as markup, it could still run and load nothing.
PAGE_POLICY = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
WIDGET_HEADERS = {
    "Cache-Control": "public, max-age=300",  # a change of settings soon reaches every visitor
    "Cross-Origin-Resource-Policy": "cross-origin",
    "Vary": "Accept-Encoding, Accept-Language",
}


class Excerpt(BaseModel):
    passages: list[Passage] = Field(description="In the document's order.")


def chat_routes(chat: Chat, *, has_keys: bool) -> APIRouter:
    router = APIRouter(responses=FAILURES, generate_unique_id_function=lambda route: route.name)
    page = Template((PAGE / "index.html").read_text("utf-8")).substitute(
        name=html.escape(chat.name)
    )
    # Anyone may read the script. A suggestion is shown only to an audience that gets its answer.
    settings = chat.model_dump(exclude={"suggestions"}) | {"has_keys": has_keys}

    @cache
    def widget(language: str) -> tuple[bytes, bytes, str]:
        script = widget_script(settings, language).encode()
        return script, gzip.compress(script), f'W/"{sha256(script).hexdigest()[:16]}"'

    @router.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def get_page() -> Response:
        return HTMLResponse(page, headers={"Content-Security-Policy": PAGE_POLICY})

    @router.head("/widget.js", include_in_schema=False)
    @router.get(
        "/widget.js", response_class=Response, responses={200: {"content": {"text/javascript": {}}}}
    )
    async def get_widget(request: Request, lang: str = "") -> Response:
        """The chat, for another site's pages. Its labels are in `lang`, or else the browser's."""
        accepted = f"{lang},{request.headers.get('accept-language', '')}"
        script, compressed, version = widget(language_among(accepted))
        body, headers = script, WIDGET_HEADERS | {"ETag": version}
        if request.headers.get("if-none-match") == version:
            return Response(status_code=304, headers=headers)
        if "gzip" in request.headers.get("accept-encoding", ""):
            body, headers = compressed, headers | {"Content-Encoding": "gzip"}
        return Response(body, headers=headers, media_type="text/javascript")

    @router.get("/v1/overview", response_model=Overview)
    async def get_overview(caller: Calling) -> Response:
        """The main topics, and a few questions that are answered, in the browser's language."""
        wanted = languages_named(caller.request.headers.get("accept-language", ""))
        overview = await caller.overview(next(iter(wanted), None))
        return AsciiResponse({"topics": overview.topics, "questions": overview.questions})

    @router.get("/v1/document", response_model=Excerpt)
    async def read_document(
        caller: Calling,
        file: Annotated[str, Query(description="A source's `file`.")],
        around: Annotated[str | None, Query(description="A source's `id`.")] = None,
        reach: Annotated[int, Query(ge=0, le=MAX_REACH)] = 50,
    ) -> Response:
        """A file's indexed text: one passage, or its first, and up to `reach` on either side."""
        if not (passages := await caller.run(partial(caller.assistant.read, file, around, reach))):
            raise HTTPException(404, "The index holds no such passage.")
        return AsciiResponse({"passages": [passage.to_dict() for passage in passages]})

    return router
