"""The arguments that several commands share."""

from pathlib import Path

import click

ANY_PATH = click.Path(path_type=Path)
DATASETS = (
    "wow, multidoc2dial, doc2dial, dstc9, doqa, wow-articles, written, or a file of your dialogues."
)

paths = click.argument("paths", metavar="PATH...", nargs=-1, required=True)
model = click.option(
    "--model", metavar="NAME|DIR", help="'fast', or a folder that `segue train` wrote."
)
encoder = click.option(
    "--encoder",
    metavar="DIR",
    help="A folder with all-MiniLM-L6-v2 as ONNX, in place of the download.",
)
data = click.option(
    "--data",
    metavar="PATH",
    type=ANY_PATH,
    help="The set's folder, or one that holds the sets. For your own dialogues, their documents.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
