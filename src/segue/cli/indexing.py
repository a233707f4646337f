"""`segue index`."""

import click

from segue.cli import options
from segue.cli.output import inert, print_json


@click.command()
@options.paths
@click.option("--out", metavar="FILE", required=True, help="The index, such as kb.segue.")
@options.encoder
@options.as_json
def index(paths: tuple[str, ...], out: str, encoder: str | None, as_json: bool) -> None:
    """Create an index, or bring it in line with the files."""
    from segue.documents import read_paths
    from segue.index.encoder import load_encoder
    from segue.index.store import open_store

    store = open_store(out, create=True)
    collection = read_paths(paths)
    embedded = store.write(collection.passages, load_encoder(encoder))
    files, passages = len(collection.files), len(collection.passages)
    if as_json:
        print_json(
            {
                "index": out,
                "files": files,
                "passages": passages,
                "embedded": embedded,
                "skipped": collection.skipped,
            }
        )
    else:
        click.echo(
            f"{inert(out)} holds {_count(passages, 'passage')} from {_count(files, 'file')}."
        )


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
