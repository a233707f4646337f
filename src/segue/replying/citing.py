"""Where a passage is, in one line."""

from segue.types import Passage, Source


def citation(source: Source | Passage) -> str:
    """Such as "faq.csv, row 3 · Kettles › How do I descale it?"."""
    place = [source.file or source.id]
    place += [f"page {source.page}"] if source.page else []
    place += [f"row {source.row}"] if source.row else []
    headings = " › ".join(filter(None, dict.fromkeys([*source.topic, source.title])))
    return " ".join(" · ".join(filter(None, [", ".join(place), headings])).split())
