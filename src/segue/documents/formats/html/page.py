"""Web pages, without what a site puts round each of them."""

import re
from collections.abc import Iterator

from bs4 import Tag

from segue.documents.content import Content
from segue.documents.formats import front_matter
from segue.documents.formats.html.elements import parse, read_markup, remove
from segue.documents.formats.html.visibility import title_tabs
from segue.documents.formats.questions import with_questions_as_headings
from segue.documents.parts import About, Heading, Part
from segue.errors import InputError
from segue.language.text import questions_in

_FURNITURE = (
    "nav, dialog, [role=navigation], [role=search], [role=dialog], [role=contentinfo], "
    ":is(span, i, a)[aria-hidden=true]"  # icons; a hidden panel is an answer that is folded away
)
_TEMPLATE_TAG = re.compile(  # of a site's source; in code it is meant to be seen
    r"(<(pre|code)\b(?:(?!<\2\b).)*?</\2>)"
    r"|\{%-? *comment *-?%\}.*?(?:\{%-? *endcomment *-?%\}|\Z)|\{%[^{}]*%\}|\{#\s[^{}]*#\}"
    r"|(?P<variable>\{\{[^{}]*\}\})",
    re.DOTALL,
)
_NOINDEX = re.compile(r"\b(?:noindex|none)\b(?<!:none)", re.IGNORECASE)
_REFRESH = re.compile(r"""\s*\d{1,2}\s*[;,]\s*(?:url\s*=\s*)?["']?([^"'\s]+)""", re.IGNORECASE)
_NAVIGATION_NAME = re.compile(r"nav|menu|sidebar|breadcrumb|\btoc\b|skip|pagination|share|header")
_NOTICE_NAME = re.compile(r"(?:site-|page-)?footer|cookie-?(?:banner|bar|consent|notice)")


def read_webpage(content: Content) -> Iterator[Part]:
    settings, text = front_matter.split_fenced_front_matter(content.text)
    page = parse(_TEMPLATE_TAG.sub(lambda tag: _shown(tag, is_source=bool(settings)), text))
    about = _about(page, front_matter.about(settings))
    title = " ".join(page.title.text.split()) if page.title else ""
    has_scripts = bool(page.script)
    mains = [main for main in page.select("main, [role=main]") if main.text.strip()]
    root = mains[0] if len(mains) == 1 else page
    title_tabs(root)  # first, since their labels look like a menu
    remove(root.select(_FURNITURE))
    remove(tag for tag in root.find_all(True) if _is_furniture(tag))
    parts = list(with_questions_as_headings(read_markup(root)))
    if has_scripts and not (parts or about.redirect):
        raise InputError("it has no text until its scripts run; print it to PDF in a browser")
    yield about
    has_title = any(isinstance(p, Heading) and p.level == 1 and p.text for p in parts)
    if title and parts and not has_title:
        yield Heading(1, title)
    yield from parts


def _shown(tag: re.Match[str], is_source: bool) -> str:
    """Only the site's build knows a variable. On a finished page, it is text about templates."""
    if tag["variable"]:
        return "…" if is_source else tag[0]
    return tag[1] or ""


def _about(page: Tag, stated: About) -> About:
    """Returns what its front matter states, and what its `meta` tags tell crawlers and browsers."""
    unpublished, redirect = stated.unpublished, stated.redirect
    for meta in page.find_all("meta"):
        name = str(meta.get("name") or meta.get("http-equiv")).lower()
        value = str(meta.get("content", ""))
        if name in ("robots", "segue") and _NOINDEX.search(value):
            unpublished = "it is marked noindex"
        elif name == "refresh" and not meta.find_parent("noscript"):
            redirect = target[1] if (target := _REFRESH.match(value)) else redirect
    return stated._replace(unpublished=unpublished, redirect=redirect)


def _is_furniture(tag: Tag) -> bool:
    if tag.name in ("html", "body"):
        return False
    names = " ".join([*tag.get_attribute_list("class"), *tag.get_attribute_list("id")]).lower()
    if tag.name in ("header", "footer") or tag.get("role") == "banner":
        return not (tag.find_parent(["article", "main", "section"]) or tag.h1)
    if tag.name == "button":  # unless it unfolds an answer
        is_heading = tag.find_parent(re.compile(r"^(?:h\d|dt)$")) or tag.has_attr("aria-controls")
        return not (is_heading or questions_in(tag.text) or tag.find_parent(["p", "li"]))
    if tag.name == "ul" and not tag.find_parent(["article", "main"]) and _is_menu(tag):
        return True
    # A name is only a hint: a restaurant's "menu" is its content.
    if tag.name == "aside" or _NAVIGATION_NAME.search(names):
        is_title = re.fullmatch(r"h\d", tag.name) or tag.h1 or questions_in(tag.text) == 1
        is_in_text = tag.find_parent(re.compile(r"^(?:h\d|p)$"))  # a heading may link to itself
        return not (is_title or is_in_text) and _linked_share(tag) > 0.6
    return any(map(_NOTICE_NAME.fullmatch, names.split()))


def _is_menu(items: Tag) -> bool:
    """Whether a list is only links, with no heading or sentence before it to make it content."""
    if len(items.find_all("a")) < 3 or _linked_share(items) <= 0.9:
        return False
    return not items.find_previous_sibling(re.compile(r"^(?:h\d|p)$"))


def _linked_share(tag: Tag) -> float:
    linked = [tag] if tag.name == "a" else tag.find_all("a", href=True)
    return sum(map(_characters, linked)) / max(_characters(tag), 1)


def _characters(tag: Tag) -> int:
    return sum(map(str.isalnum, tag.text))
