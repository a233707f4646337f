"""The arguments that several commands share."""

from pathlib import Path

import click

ANY_PATH = click.Path(path_type=Path)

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
    metavar="DIR",
    type=ANY_PATH,
    required=True,
    help="A data set's folder, or the folder that holds the sets.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
