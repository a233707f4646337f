"""XQuAD: how often the right paragraph of 240 comes first, in each of twelve languages.

    python benchmarks/xquad.py --data DIR [--every N] [--haystack] [--documents LANGUAGE]

Prints Markdown. Haystack has the two pretrained models that `multilingual` starts from.
"""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from answers import assistant_over
from measuring import table
from systems import Haystack

from segue import Passage
from segue.index.multilingual import GRANITE
from segue.selection.reader import MMARCO

LANGUAGES = ("ar", "de", "el", "en", "es", "hi", "ro", "ru", "th", "tr", "vi", "zh")
HAYSTACK_DEPTH = 10  # its retrievers' default


def read(data: Path, language: str) -> tuple[list[Passage], list[tuple[str, str]]]:
    """The paragraphs without their English titles, and each question with its paragraph's id."""
    articles = json.loads((data / "xquad" / f"xquad.{language}.json").read_bytes())["data"]
    paragraphs = dict(enumerate(each for article in articles for each in article["paragraphs"]))
    passages = [Passage(str(n), each["context"]) for n, each in paragraphs.items()]
    return passages, [
        (q["question"], str(n)) for n, each in paragraphs.items() for q in each["qas"]
    ]


def searcher(passages: list[Passage], is_haystack: bool) -> Callable[[str], str]:
    if not is_haystack:
        bot = assistant_over(passages, "multilingual")
        return lambda text: bot.select([{"role": "user", "content": text}], k=1)[0].id
    system = Haystack(GRANITE.repository, MMARCO.repository, HAYSTACK_DEPTH)
    with TemporaryDirectory() as folder:
        system.build(passages, Path(folder))
        search = system.open_for_text(Path(folder), 1)
    return lambda text: search(text)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the sets")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="one question in N")
    parser.add_argument("--haystack", action="store_true")
    parser.add_argument("--documents", choices=LANGUAGES, help="search these, whatever is asked in")
    arguments = parser.parse_args()

    rows = {}
    for number, language in enumerate(LANGUAGES):
        best = searcher(
            read(arguments.data, arguments.documents or language)[0], arguments.haystack
        )
        # Each language starts at another question, so that the mean covers more of them.
        questions = read(arguments.data, language)[1][number % arguments.every :: arguments.every]
        rows[language] = mean(best(question) == gold for question, gold in questions)
    rows["mean"] = mean(rows.values())
    print(table(("Language", "First"), ((name, f"{share:.3f}") for name, share in rows.items())))


if __name__ == "__main__":
    main()
