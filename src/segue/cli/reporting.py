"""`segue report`."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from segue.cli import options
from segue.cli.output import brief, inert, print_json
from segue.errors import InputError

if TYPE_CHECKING:
    from segue.operating.report import Report

SHOWN, SHOWN_DAYS, BAR_WIDTH = 10, 14, 20

Item = TypeVar("Item")


def _file(name: str, purpose: str) -> "options.Decorator":
    return click.option(name, metavar="FILE", type=options.ANY_PATH, help=purpose)


@click.command()
@click.argument("log", metavar="[FILE|URL]", required=False)
@options.config
@click.option(
    "--documents",
    metavar="PATH",
    multiple=True,
    help="The files, folders or index that were served, to find the pages that were never cited.",
)
@click.option("--days", metavar="N", type=click.IntRange(1), help="Only the last so many days.")
@click.option("--audience", metavar="NAME", help="Only what this audience asked.")
@_file("--html", "Write the report as one web page, with plots.")
@_file("--csv", "Write the unanswered and the voted down as a table.")
@_file("--draft", "Write them as a draft of corrections, to a new file.")
@_file("--conversations", "Write them as conversations for `segue test`, to a new file.")
@options.encoder
@options.as_json
def report(
    log: str | None,
    documents: tuple[str, ...],
    days: int | None,
    audience: str | None,
    html: Path | None,
    csv: Path | None,
    draft: Path | None,
    conversations: Path | None,
    encoder: str | None,
    as_json: bool,
) -> None:
    """Report on what people asked, from the log that `segue serve --log` keeps."""
    from segue.index.choice import EncoderChoice
    from segue.operating import exports
    from segue.operating.log import DAY, read_log
    from segue.operating.log_stores import log_store_at
    from segue.operating.report import Report
    from segue.types import Passage

    if not log:
        raise click.UsageError("Name the log, or set `log` under [server] in segue.toml.")
    for path in (draft, conversations):
        if path and path.exists():
            raise InputError(f"{path} exists, and may hold your edits: name a new file.")
    since = time.time() - days * DAY if days else 0
    logged = [
        (entry, vote)
        for entry, vote in read_log(log_store_at(log))
        if entry.at >= since and audience in (None, entry.audience)
    ]
    asked = [Passage("", entry.question) for entry, _ in logged]
    made = Report.of(
        logged, EncoderChoice(None, encoder).for_passages(asked).embed, _pages(documents)
    )
    if as_json:
        print_json(made.to_dict())
    else:
        _show(made)
    for path, export in (
        (html, exports.as_html),
        (csv, exports.as_csv),
        (draft, exports.as_draft),
        (conversations, exports.as_conversations),
    ):
        if path:
            path.write_text(export(made), "utf-8", newline="")
            click.echo(f"Wrote {inert(str(path))}.", err=True)


def _pages(documents: tuple[str, ...]) -> set[str] | None:
    from segue.cli.sources import Sources
    from segue.documents import ReadOptions

    config = options.current_config()
    if not (documents or config.index or config.sources):
        return None
    sources = Sources(documents, ReadOptions()).with_settings(config)
    return {passage.file or passage.id for passage in sources.collection().passages}


def _show(made: "Report") -> None:
    if not made.questions:
        click.echo("The log holds no such questions yet.")
        return
    click.echo(
        f"Answered {made.answered:,} of {made.questions:,} ({made.answered / made.questions:.0%}). "
        f"Votes: {made.votes_up:,} up, {made.votes_down:,} down."
    )
    click.secho("\nAnswered each day", bold=True)
    for day, questions, answered in [day for day in made.days if day.questions][-SHOWN_DAYS:]:
        bar = "#" * round(BAR_WIDTH * answered / questions)
        click.echo(f"  {day}  {bar:<{BAR_WIDTH}} {answered / questions:4.0%} of {questions:,}")
    for gap in _section("Unanswered", made.unanswered):
        notes = [("after", question) for question in gap.earlier[-1:]]
        notes += [("also", wording) for wording in gap.wordings[1:3]]
        notes += [("nearest", gap.nearest.citation)] if gap.nearest else []
        _row(gap.count, gap.question, notes)
    for answer in _section("Voted down", made.voted_down):
        notes = [("after", question) for question in answer.earlier[-1:]]
        notes += [("answer", answer.reply), *(("from", place.citation) for place in answer.cited)]
        _row(answer.count, answer.question, notes + [("comment", c) for c in answer.comments[:3]])
    for page, count in _section("Most cited", list(made.most_cited.items())):
        _row(count, page)
    for page in _section("Never cited", made.never_cited or []):
        _row(0, page)
    if made.never_cited is None:
        click.echo("\nName the documents with --documents to see which pages were never cited.")


def _section(title: str, items: Sequence[Item]) -> Sequence[Item]:
    """Prints the title of a list, and returns the items to show under it."""
    if items:
        part = f" ({SHOWN} of {len(items):,})" if len(items) > SHOWN else ""
        click.secho(f"\n{title}{part}", bold=True)
    return items[:SHOWN]


def _row(count: int, text: str, notes: Sequence[tuple[str, str]] = ()) -> None:
    click.echo(f"{count:>6,}  {brief(text)}")
    for label, note in notes:
        click.secho(f"{'':8}{label}: {brief(note)}", dim=True)
