"""Tells the text that a page hides from the text that it only folds away or puts in a tab."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from bs4 import Tag
from soupsieve import SelectorSyntaxError

from segue.language.text import is_question

TAB_TITLE = "data-tab-title"
UNSEEN_TAGS = {
    *("script", "style", "template", "noscript", "svg", "iframe", "select", "textarea"),
    *("head", "title", "video", "audio", "object", "rp", "del", "s", "strike"),
}
MAX_STYLE_RULES = 100  # that hide something, as each is matched against the whole page

_HIDING_STYLE = re.compile(
    r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)|mso-hide\s*:\s*all)",
    re.I,
)
_NOT_DISPLAYED = re.compile(r"display\s*:\s*none(?!\s*!important)", re.I)
_SHOWING_STYLE = re.compile(r"(?<![\w-])display\s*:\s*+(?!none)", re.I)
_STRIKING_STYLE = re.compile(r"text-decoration(?:-line)?\s*:[^;]*line-through", re.I)
_HIDING_CLASSES = {"hidden", "d-none", "is-hidden"}
_SHOWING_CLASS = re.compile(r"\bd-(?:sm|md|lg|x+l)-(?!none)|:(?:block|flex|grid|inline|table)")
_FOLD_NAME = re.compile(
    r"accordion|collaps|answer|faq|spoiler|expand|toggle|\btab(?:s|bed|pane|panel|content)?\b"
)
_POINTERS = ("aria-controls", "data-target", "data-bs-target", "href")
_FOR_EVERY_SCREEN = re.compile(r"@media\s+(?:only\s+)?(?:screen|all)\s*\{", re.I)
_AT_RULE_OR_COMMENT = re.compile(r"@[^{};@]*+\{(?:[^{}]++|\{[^{}]*+\})*+\}|/\*.*?(?:\*/|\Z)", re.S)


def hidden_elements(root: Tag) -> Iterator[Tag]:
    """Yields the elements whose text no reader gets to see, or sees struck out."""
    tags, styles = root.find_all(True), _sheet_styles(root)
    opened = {_target(tag) for tag in tags} - {""}
    for tag in tags:
        style = styles.get(id(tag), "")
        if tag.name in UNSEEN_TAGS or is_struck_out(tag.attrs, style):
            yield tag
        elif is_hidden(tag.attrs, style):
            is_folded = tag.get("id") in opened or _follows_its_question(tag)
            if not is_folded and tag.name not in ("html", "body"):  # until a script shows them
                yield tag


def is_struck_out(attributes: Mapping[str, Any], style: str = "") -> bool:
    return bool(_STRIKING_STYLE.search(f"{style};{attributes.get('style', '')}"))


def is_hidden(attributes: Mapping[str, Any], style: str = "") -> bool:
    """Whether an element is hidden, and does not call itself a tab or folded text."""
    classes = attributes.get("class", "")
    classes = classes if isinstance(classes, str) else " ".join(classes)
    style = f"{style};{attributes.get('style', '')}"
    by_class = _HIDING_CLASSES.intersection(classes.split()) and not _SHOWING_CLASS.search(classes)
    if not ("hidden" in attributes or by_class or _HIDING_STYLE.search(style)):
        return False
    return not (
        attributes.get("hidden") == "until-found"
        or attributes.get("role") in ("tabpanel", "region")
        or TAB_TITLE in attributes
        or _FOLD_NAME.search(classes.lower().replace("_", "-"))
    )


def title_tabs(root: Tag) -> None:
    """Moves the label of each tab to its panel's `TAB_TITLE`."""
    named = {str(tag["id"]): tag for tag in root.find_all(id=True)}
    tabs = root.select("[role=tab], [data-toggle=tab], [data-bs-toggle=tab]")
    pairs = [(tab, named[_target(tab)]) for tab in tabs if _target(tab) in named]
    # Otherwise a set's labels and panels are in the same order.
    for group, labels, panels in (
        (".tabbed-set", ".tabbed-labels > label", ".tabbed-content > .tabbed-block"),  # MkDocs
        (".sd-tab-set, .tab-set", "label", "div"),  # Sphinx
        (".tabs-container", "[role=tablist] > [role=tab]", "div > [role=tabpanel]"),  # Docusaurus
    ):
        for tab_set in root.select(group):
            found = (tab_set.select(f":scope > {kind}") for kind in (labels, panels))
            pairs += zip(*found, strict=False)
    for label, panel in pairs:
        panel[TAB_TITLE] = panel.get(TAB_TITLE) or " ".join(label.text.split())
        label.clear()


def _target(tag: Tag) -> str:
    """Returns the id of the element that a button or a link opens."""
    pointers = (str(tag[name]) for name in _POINTERS if name in tag.attrs)
    return next(pointers, "").removeprefix("#")


def _follows_its_question(tag: Tag) -> bool:
    before = tag.find_previous_sibling(True)
    if not before or tag.name in ("span", "tr", "td", "li"):
        return False
    if before.name in ("button", "dt", "label") or before.has_attr("onclick"):
        return True
    # If the question has an answer that shows, this is not it.
    after = tag.find_next_sibling(True)
    is_only_answer = not after or after.name == before.name != "p" or _asks(after)
    return _asks(before) and is_only_answer


def _asks(tag: Tag) -> bool:
    return is_question(tag.text)


def _sheet_styles(root: Tag) -> dict[int, str]:
    """Returns what the page's own style sheets declare to hide or strike, by each tag's `id()`."""
    page = [root, *root.parents][-1]
    sheets = (sheet.text for sheet in page.find_all("style") if sheet.get("media") != "print")
    css = _AT_RULE_OR_COMMENT.sub("", _FOR_EVERY_SCREEN.sub("", "".join(sheets)))
    halves = (rule.partition("{") for rule in css.split("}"))
    rules = [(selector.rpartition(";")[2].strip(), style) for selector, _, style in halves]
    hiding = [rule for rule in rules if _HIDING_STYLE.search(rule[1]) or is_struck_out({}, rule[1])]
    showing = [selector for selector, style in rules if _SHOWING_STYLE.search(style)]
    styles: dict[int, str] = defaultdict(str)
    for selector, declarations in hiding[:MAX_STYLE_RULES]:
        # An element's own style outweighs ".panel", and so does a rule for ".panel.open".
        narrower = ",".join(other for other in showing if other.startswith(f"{selector}."))
        shown = set(map(id, _selected(root, narrower))) if narrower else set()
        for tag in _selected(root, selector):
            is_shown = id(tag) in shown or _SHOWING_STYLE.search(str(tag.get("style", "")))
            kept = _NOT_DISPLAYED.sub("", declarations) if is_shown else declarations
            styles[id(tag)] += f"{kept};"
    return styles


def _selected(root: Tag, selector: str) -> list[Tag]:
    with suppress(SelectorSyntaxError, NotImplementedError):  # such as "::before"
        return root.select(selector)
    return []
