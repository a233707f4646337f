"""One address of a site to a document, or to the reason that it gives none."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple
from urllib.parse import urlsplit

from segue.documents.collection import ReadOptions
from segue.documents.content import Content
from segue.documents.decoding import check_encoding
from segue.documents.formats import FORMATS, MEDIA_TYPES, media_type_of
from segue.documents.limits import MAX_FILE_BYTES
from segue.documents.links import with_whole_addresses
from segue.documents.loaders.finding import EXCLUDED
from segue.documents.loaders.fingerprints import fingerprint_of
from segue.documents.loaders.patterns import Patterns
from segue.documents.loaders.website.client import Client, DownError, Response
from segue.documents.loaders.website.guides import MAX_REDIRECTS, Guides
from segue.documents.loaders.website.markup import LOGIN_WORDS, Markup, directives, read_markup
from segue.documents.reading import read_content
from segue.errors import InputError
from segue.language.text import word_count
from segue.types import Document

MAX_PAGE_BYTES = 10_000_000  # of HTML; a document such as a PDF may be as large as a file

HTML = "text/html"
# Other formats are read only if they are listed or named: a page's link to its source would
# double it.
ATTACHMENTS = (MEDIA_TYPES[".pdf"], MEDIA_TYPES[".docx"])
LOGIN = "it asks for a login"

_VAGUE_TYPES = ("", "text/plain", "application/octet-stream", "binary/octet-stream")
_NOT_A_PAGE = re.compile(
    r"\.(?:png|jpe?g|gif|svg|webp|avif|ico|css|m?js|woff2?|ttf|mp[34]|webm|mov|wav|ogg|zip|t?gz"
    r"|bz2|xz|7z|tar|exe|msi|dmg|pkg|deb|rpm|apk|iso|bin|whl|xml|rss|atom|ya?ml|py|sh)$",
    re.IGNORECASE,
)


class Miss(Enum):
    GONE = auto()
    LEFT_OUT = auto()  # on purpose
    BARRED = auto()  # a fault only if the page was open before
    FAILED = auto()
    DOWN = auto()


class Visit(NamedTuple):
    url: str  # where its redirects ended
    document: Document | None = None
    links: tuple[str, ...] = ()
    miss: Miss | None = None
    reason: str = ""  # for the miss, as a clause


class Pages:
    """`fetch` may run in many threads at once, and `read` in one."""

    def __init__(
        self, guides: Guides, client: Client, options: ReadOptions, known: Mapping[str, Document]
    ) -> None:
        self._guides, self._scope, self._client = guides, guides.scope, client
        self._options, self._known = options, known
        self.exclude, self.include = Patterns(options.exclude), Patterns(options.include)
        self.unmet_columns = set() if known else options.named_columns

    def fetch(self, url: str, is_listed: bool) -> Response | Visit:
        """Returns a response to read, or else why there is none."""

        def limit(head: Response) -> int:
            if not _is_wanted(media_type := _media_type(head), is_listed):
                return 0
            return MAX_PAGE_BYTES if media_type == HTML else MAX_FILE_BYTES

        for _ in range(MAX_REDIRECTS + 1):
            if self.exclude.match_names(self._names(url)):
                return Visit(url, miss=Miss.LEFT_OUT, reason=EXCLUDED)
            if not self._guides.allow(url):
                return Visit(url, miss=Miss.LEFT_OUT, reason="robots.txt forbids it")
            try:
                response = self._client.get(url, limit, self._conditions(url))
            except (DownError, InputError) as error:
                miss = Miss.DOWN if isinstance(error, DownError) else Miss.FAILED
                return Visit(url, miss=miss, reason=str(error))
            if not response.location:
                return self._without_content(response, is_listed) or response
            if not (target := self._scope.inside(response.location, url)):
                miss = Miss.LEFT_OUT if response.status in (301, 308) else Miss.BARRED
                elsewhere = response.location.partition("?")[0][:200]
                return Visit(url, miss=miss, reason=f"it redirects out of the site, to {elsewhere}")
            if target == url and response.location.startswith("https:") and url.startswith("http:"):
                return Visit(url, miss=Miss.FAILED, reason="it redirects to https, so name that")
            url = target
        return Visit(url, miss=Miss.FAILED, reason=f"it redirects more than {MAX_REDIRECTS} times")

    def read(self, response: Response) -> Visit:
        url, media_type = response.url, _media_type(response)
        encoding = self._options.encoding or _encoding(response)
        place = self._scope.place(url)
        content = Content(url, response.body, media_type, place, encoding, url=lambda _: url)
        told = directives(response.headers.get_list("x-robots-tag"))
        links: tuple[str, ...] = ()
        try:
            markup = read_markup(content.text, url) if media_type == HTML else Markup(url)
            links = () if told & {"nofollow", "none"} else self._inside(markup.links, markup.base)
            passages, gaps, about = read_content(content, self._options.columns, self.unmet_columns)
        except InputError as error:
            return Visit(url, links=links, miss=Miss.FAILED, reason=str(error))
        if markup.has_login_form and sum(word_count(p.text) for p in passages) < LOGIN_WORDS:
            return Visit(url, miss=Miss.BARRED, reason=LOGIN)
        if about.redirect:
            links = self._inside([about.redirect], markup.base)
            return Visit(url, None, links, Miss.LEFT_OUT, "it only redirects to another page")
        unpublished = "it is marked noindex" if told & {"noindex", "none"} else about.unpublished
        if unpublished and not self._is_included(url):
            return Visit(url, None, links, Miss.LEFT_OUT, unpublished)

        passages = [replace(p, text=with_whole_addresses(p.text, markup.base)) for p in passages]
        digest = hashlib.sha256(ascii((media_type, encoding)).encode() + response.body).hexdigest()
        canonical = markup.canonical and self._scope.inside(markup.canonical, markup.base)
        origin = {
            "digest": digest,
            "conditions": _conditions_from(response),
            "links": list(links),  # since the answer "not modified" does not repeat them
            "canonical": canonical,
        }
        return Visit(url, Document(self._fingerprint(url, digest), passages, gaps, origin), links)

    def _without_content(self, response: Response, is_listed: bool) -> Visit | None:
        url, status = response.url, response.status
        if status == 304 and url in self._known:
            return Visit(url, self._known[url], tuple(self._known[url].origin["links"]))
        if status == 200 and _is_wanted(_media_type(response), is_listed):
            return None
        if status == 200:
            return Visit(url, miss=Miss.LEFT_OUT, reason="it is not a page, a PDF or a Word file")
        misses = {404: Miss.GONE, 410: Miss.GONE, 401: Miss.BARRED, 403: Miss.BARRED}
        reason = LOGIN if status == 401 else f"the server answered {status}"
        return Visit(url, miss=misses.get(status, Miss.FAILED), reason=reason)

    def _conditions(self, url: str) -> Mapping[str, str]:
        """Returns the headers that ask for a page only if it has changed."""
        earlier = self._known.get(url)
        if earlier and earlier.fingerprint == self._fingerprint(url, earlier.origin.get("digest")):
            return dict(earlier.origin["conditions"])
        return {}

    def _fingerprint(self, url: str, digest: str | None) -> str:
        manner = self._scope.folder, self._options.columns, self._options.encoding
        return fingerprint_of([], (digest, *manner, self._is_included(url)))

    def _inside(self, links: Iterable[str], page: str) -> tuple[str, ...]:
        distinct = dict.fromkeys(link.partition("#")[0] for link in links)
        urls = filter(None, (self._scope.inside(link, page) for link in distinct))
        return tuple(dict.fromkeys(url for url in urls if is_attachment(url) or may_be_page(url)))

    def _is_included(self, url: str) -> bool:
        return self.include.match_names(self._names(url))

    def _names(self, url: str) -> list[str]:
        """Returns what a pattern may call the page, or a folder on the way to it."""
        steps, parts = self._scope.steps(url), urlsplit(url)
        paths = ["/".join(steps[:end]) for end in range(1, len(steps) + 1)]
        heads = ("", self._scope.folder, f"{parts.scheme}://{parts.netloc}{self._scope.folder}")
        return [url, *steps, *(head + path for head in heads for path in paths)]


def is_attachment(url: str) -> bool:
    return media_type_of(urlsplit(url).path) in ATTACHMENTS


def may_be_page(url: str) -> bool:
    """Whether an address is worth asking for, as far as its suffix tells."""
    path = urlsplit(url).path
    is_other_format = media_type_of(path) in FORMATS.keys() - {HTML} or _NOT_A_PAGE.search(path)
    return path.endswith("/") or not is_other_format


def _is_wanted(media_type: str, is_listed: bool) -> bool:
    return media_type in (FORMATS if is_listed else (HTML, *ATTACHMENTS))


def _media_type(response: Response) -> str:
    stated = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    by_suffix = media_type_of(urlsplit(response.url).path)
    if stated in _VAGUE_TYPES and by_suffix in FORMATS:
        return by_suffix
    return {"application/xhtml+xml": HTML, "text/x-markdown": "text/markdown"}.get(stated, stated)


def _encoding(response: Response) -> str | None:
    if not (name := response.charset) or name.lower() in ("iso-8859-1", "us-ascii"):
        return None  # servers say these by default, and of any text
    with suppress(InputError):
        check_encoding(name)
        return name
    return None


def _conditions_from(response: Response) -> dict[str, str]:
    etag, modified = response.headers.get("etag"), response.headers.get("last-modified")
    if modified == response.headers.get("date"):  # it may change again within that second
        modified = None
    conditions = {"If-None-Match": etag, "If-Modified-Since": modified}
    return {name: value for name, value in conditions.items() if value and value.isascii()}
