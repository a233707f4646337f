"""Joins the chat's modules, style and settings into the one script that a site loads."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

PAGE = Path(__file__).with_name("page")
MODULES = (
    "labels",
    "dom",
    "api",
    "saved",
    "markdown",
    "sources",
    "replies",
    "key",
    "chat",
    "mount",
)
LANGUAGES = ("en", *sorted(path.stem for path in (PAGE / "labels").glob("*.json")))

# One scope holds them all: a module could not be loaded from another origin with a plain tag.
_LINKS = re.compile(r"^import .*\n|^export |^//# sourceMappingURL.*", re.MULTILINE)
_COMMENTS_AND_INDENTS = re.compile(r"^ *(?://.*|/\*.*\*/)\n|^ +", re.MULTILINE)


def languages_named(accepted: str) -> list[str]:
    """The languages of a list such as "de-CH, fr;q=0.8". Browsers put the best first."""
    return re.findall(r"(?:^|,)\s*([a-z]+)", accepted.lower())


def language_among(accepted: str) -> str:
    """The first of such a list that the chat has labels for."""
    return next((language for language in languages_named(accepted) if language in LANGUAGES), "en")


def widget_script(settings: Mapping[str, object], language: str = "en") -> str:
    labels = {} if language == "en" else json.loads((PAGE / f"labels/{language}.json").read_bytes())

    def text_of(path: str) -> str:
        return _LINKS.sub("", (PAGE / path).read_text("utf-8"))

    def own(name: str) -> str:
        return _COMMENTS_AND_INDENTS.sub("", text_of(f"widget/{name}"))

    return "\n".join(
        [
            "// segue's chat. It holds marked, whose licence is at page/vendor/marked.LICENSE.",
            "(() => {",
            '"use strict";',
            "const marked = ((module, exports) => {",  # so that it sets no global of the site's
            text_of("vendor/marked.umd.js"),
            "return module.exports; })({}, {});",
            f"const SETTINGS = {json.dumps(settings)};",
            f"const LANGUAGE = {json.dumps(language)}, LABELS = {json.dumps(labels)};",
            f"const STYLE = {json.dumps(own('style.css'))};",
            *(own(f"{name}.js") for name in MODULES),
            "})();",
        ]
    )
