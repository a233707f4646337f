"""`segue index` and `segue inspect`."""

import sys
from collections import Counter
from dataclasses import asdict
from textwrap import indent
from typing import TYPE_CHECKING

import click

from segue.cli import options
from segue.cli.output import cited, inert, print_json

if TYPE_CHECKING:
    from segue.cli.sources import Sources
    from segue.documents import ReadOptions
    from segue.index.building import Summary
    from segue.index.filters import Where

INCOMPLETE = 3  # as an exit status
TROUBLES = ("skipped", "kept", "gaps", "copies", "left_out")


@click.command()
@options.sources
@click.option(
    "--out",
    metavar="FILE|URL",
    required=True,
    help="The index: a file such as kb.segue, or postgresql://USER@HOST/DATABASE.",
)
@click.option(
    "--forget",
    is_flag=True,
    help="Drop the options that the index remembers from earlier runs, such as --exclude.",
)
@options.model
@options.encoder
@options.as_json
def index(
    sources: "Sources",
    out: str,
    forget: bool,
    model: str | None,
    encoder: str | None,
    as_json: bool,
) -> None:
    """Create an index, or bring it in line with the files and websites.

    Exits with 3 if the index was written but some file could not be read in full.
    """
    from segue.index.building import update_index
    from segue.index.store import store_at
    from segue.loading import encoder_choice

    store, choose = store_at(out), encoder_choice(model, encoder).for_index
    summary = update_index(store, sources.paths, sources.options, choose, forget=forget)
    if as_json:
        print_json(asdict(summary))
    else:
        click.echo(f"{inert(summary.index)} holds {_sentences(summary)}")
        for line in _left_out(summary.left_out):
            click.echo(inert(line))
    if summary.skipped or summary.gaps:
        sys.exit(INCOMPLETE)


@click.command()
@options.sources
@click.option("--find", metavar="TEXT", help="Only the passages that hold this text.")
@options.where
@options.as_json
def inspect(sources: "Sources", find: str | None, where: "Where | None", as_json: bool) -> None:
    """Show the passages of files, folders, websites or an index, and what was left out."""
    from segue.index.building import Summary
    from segue.index.filters import filter_of, permits
    from segue.index.search import indexed_text
    from segue.language.text import words

    store, conditions = sources.index, filter_of(where)
    collection = sources.collection()
    passages = [p for p in collection.passages if permits(conditions, p.metadata)]
    if len(wanted := " ".join(words(find or ""))) > 1:
        passages = [p for p in passages if wanted in " ".join(words(indexed_text(p)))]
    else:  # one letter, or a sign such as "€", is no word
        passages = [p for p in passages if (find or "") in indexed_text(p)]
    summary = Summary.of(collection)
    if as_json:
        troubles = {name: getattr(summary, name) for name in TROUBLES}
        print_json({"passages": [passage.to_dict() for passage in passages], **troubles})
        return
    for passage in passages:
        click.secho(cited(passage), fg="cyan")
        click.echo(indent(inert(passage.text), "    ") + "\n")
    notes = [f"Left out {name}: {reason}." for name, reason in summary.left_out.items()]
    for copy, original in summary.copies.items():
        notes += [f"{copy} says the same as {original}, which is cited in its place."]
    if store:  # reading files has given these as warnings
        notes += _stored_notes(summary, collection.options)
    for note in notes:
        click.echo(inert(note))
    found = f"Found in {len(passages):,} of " if find or where else ""
    click.echo(f"{found}{_sentences(summary)}")


def _stored_notes(summary: "Summary", remembered: "ReadOptions | None") -> list[str]:
    notes = [f"Left out part of {name}: {'; '.join(gaps)}." for name, gaps in summary.gaps.items()]
    for name, reason in summary.skipped.items():
        kept = f"The passages of {name} are from an earlier version"
        notes += [f"{kept if name in summary.kept else f'Skipped {name}'}: {reason}."]
    if remembered and (flags := remembered.as_flags()):
        notes += [f"The index remembers {flags}."]
    return notes


def _left_out(reasons: dict[str, str]) -> list[str]:
    """Returns a line for each reason to leave out whole paths, and for each part of a file."""
    from segue.documents.collection import PART_OF

    whole = Counter(reason for name, reason in reasons.items() if not name.startswith(PART_OF))
    lines = [f"Left out {_count(count, 'path')}: {why}." for why, count in whole.most_common()]
    return lines + [f"Left out {n}: {why}." for n, why in reasons.items() if n.startswith(PART_OF)]


def _sentences(summary: "Summary") -> str:
    sentences = [f"{_count(summary.passages, 'passage')} from {_count(summary.files, 'file')}."]
    if summary.skipped:
        sentences += [f"{_count(len(summary.skipped), 'file')} could not be read."]
    if summary.gaps:
        sentences += [f"{_count(len(summary.gaps), 'file')} could be read only in part."]
    return " ".join(sentences)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
