"""Leaves out lists that only lead to other pages: they would match questions and answer none."""

import re
from collections.abc import Iterator, Sequence
from typing import TypeGuard

from segue.documents.links import LINK, is_only_links, unlinked
from segue.documents.parts import FOLD_LEVEL, Block, Entry, Heading, Part
from segue.language.text import word_count

INDEX_PAGES = {"index", "readme", "summary", "sidebar", "navbar", "toc", "sitemap", "contents"}
# A page is a menu if this share of its text is lists of links.
INDEX_SHARE, MENU_SHARE = 0.5, 0.8
MENU_LINKS = 8  # a shorter list may be an answer, such as the towns that have a branch
LABEL_WORDS = 5  # a longer lead-in is a sentence, which the links complete

_MENU_HEADING = re.compile(
    r"(?:table of )?contents|(?:in|on) this (?:section|page|article|guide|chapter)|see also"
    r"|related(?: \w+)?|next(?: steps?)?|what.s next|further reading|quick links|navigation",
    re.IGNORECASE,
)
_OWN_PAGE = re.compile(
    r"(?![a-z]+:|//)(?:[^#?]*/)?[^#?./]*(?:\.(?:mdx?|html?|rst|adoc))?(?:[#?].*)?"
)


def without_navigation(parts: Sequence[Part], name: str) -> Iterator[Part]:
    """Yields the parts of the page called `name`, less its menus and their labels."""
    lists = {at: part.text for at, part in enumerate(parts) if _leads_within_the_site(part)}
    is_menu_page = bool(lists) and _is_menu_page("".join(lists.values()), parts, name)
    left_out, heading = set(), ""
    for at, part in enumerate(parts):
        if isinstance(part, Heading):
            heading = part.text.rstrip(":?")
        elif at in lists:
            before = parts[max(at - 1, 0)]
            is_contents = all(link["address"][:1] == "#" for link in LINK.finditer(lists[at]))
            is_menu = is_contents or _MENU_HEADING.fullmatch(heading)
            if is_menu_page or (is_menu and _lead_in_words(before) <= LABEL_WORDS):
                is_labelled = _is_label(before, parts[at + 1 : at + 2])
                left_out |= {at - 1, at} if is_labelled else {at}
    return (part for at, part in enumerate(parts) if at not in left_out)


def _leads_within_the_site(part: Part) -> TypeGuard[Block]:
    if not isinstance(part, Block) or part.kind != "lines":
        return False
    links = list(LINK.finditer(part.text))
    has_words = bool(re.search(r"[^\W\d]", LINK.sub("", part.text)))
    is_bare = is_only_links(part.text) or (bool(links) and not has_words)
    return is_bare and all(_OWN_PAGE.fullmatch(link["address"]) for link in links)


def _is_menu_page(listed: str, parts: Sequence[Part], name: str) -> bool:
    everything = "".join(part.text for part in parts if isinstance(part, Block | Entry))
    share = len(unlinked(listed)) / len(unlinked(everything))
    if name.lower() in INDEX_PAGES:
        return share > INDEX_SHARE
    return share > MENU_SHARE and len(LINK.findall(listed)) >= MENU_LINKS


def _lead_in_words(part: Part) -> int:
    """Returns the length of a text that ends in a colon, and 0 for any other part."""
    text = part.text.rstrip("*_ \n") if isinstance(part, Block) else ""
    return word_count(text) if text.endswith(":") else 0


def _is_label(part: Part, after_menu: Sequence[Part]) -> bool:
    """Whether the part before a menu says nothing without it."""
    if isinstance(part, Heading) and part.level != FOLD_LEVEL:
        return all(isinstance(h, Heading) and h.level <= part.level for h in after_menu)
    return 0 < _lead_in_words(part) <= LABEL_WORDS
