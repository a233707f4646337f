"""What an admonition, a tab or any other component shows, in whichever dialect it is written."""

import re
from collections.abc import Mapping, Sequence

from segue.documents.formats.markup.workspace import ANCHOR, CODE, FOLD, FOLD_END, PARTS
from segue.language.text import is_question

ADMONITIONS = {
    *("abstract", "attention", "bug", "caution", "danger", "error", "example", "failure", "hint"),
    *("important", "info", "note", "question", "quote", "seealso", "success", "tip", "warning"),
}
# An argument gives the kind of these.
CALLOUTS = {"admonition", "alert", "aside", "banner", "callout", "notice"}
# The title of these may be an argument with no name.
FOLDS = {"accordion", "collapse", "collapsible", "details", "dropdown", "expand", "expander", "tab"}
# Their text is navigation, or is never shown.
UNSEEN = {"comment", "content-ref", "doccardlist", "for", "head", "mermaid", "todo"}
KIND_ARGUMENTS = ("type", "style", "kind", "variant", "color", "level", "status")
TITLE_ARGUMENTS = ("title", "label", "summary", "heading", "header", "tabname", "question", "pivot")

_BLOCK_START = re.compile(rf"[-*+] |\d+[.)] |[#>|{CODE}{PARTS}{FOLD}]|.*\n *[-|: ]+$", re.MULTILINE)


def component(name: str, named: Mapping[str, str], body: str, unnamed: Sequence[str] = ()) -> str:
    """Returns the Markdown for a component with these arguments round this text."""
    name = name.lower()
    if name in UNSEEN:
        return ""
    title = next(filter(None, map(named.get, TITLE_ARGUMENTS)), "")
    if name in FOLDS or name == "tabitem":
        return fold(
            title or " ".join(unnamed[:1]) or named.get("name") or named.get("value", ""), body
        )
    stated = [*(named.get(argument, "") for argument in KIND_ARGUMENTS), *unnamed[:1], name]
    kind = next((word for word in map(str.lower, stated) if word in ADMONITIONS), "")
    if kind or name in CALLOUTS:
        title = title or next((word for word in unnamed if word.lower() != kind), "")
        return admonition(kind or "note", body, title)
    return fold(title, body)


def heading(level: int, title: str, anchor: str = "") -> str:
    mark = f"{ANCHOR}{anchor}{ANCHOR}\n" if anchor else ""
    return f"\n\n{mark}{'#' * min(level, 6)} {title}\n\n"


def list_item(marker: str, text: str) -> str:
    return f"{marker} {text.strip()}".replace("\n", "\n" + " " * (len(marker) + 1))


def fold(title: str, body: str) -> str:
    """Returns the text under a subheading that ends where the text does."""
    if not (title := " ".join(title.split())) or not body.strip():
        return body
    return f"\n\n{FOLD}{title}\n\n{body}\n\n{FOLD_END}\n\n"


def admonition(kind: str, body: str, title: str = "") -> str:
    """Returns the text after its kind and title in bold. A title that asks is a subheading."""
    body, title = body.strip(), " ".join(title.replace("**", "").split())
    kind = kind.replace("seealso", "see also").capitalize()
    if is_question(title) and body:
        return fold(title, body)
    if not body:
        return f"\n\n**{kind or 'Note'}:** {title}\n\n" if title else ""
    if body.startswith("#"):  # the heading is its title
        heading, _, rest = body.partition("\n")
        return f"\n\n{heading}\n{admonition(kind, rest, title)}"
    if title and title.lower() != kind.lower():
        label = f"**{kind}: {title}**\n" if kind else f"**{title}**\n"
    else:
        is_labelled = re.match(rf"[*_]+{re.escape(kind)}\b", body, re.IGNORECASE)
        label = "" if is_labelled else f"**{kind}:** "
    if label and _BLOCK_START.match(body):
        label = f"{label.rstrip()}\n\n"
    return f"\n\n{label}{body}\n\n"
