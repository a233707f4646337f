"""The arguments that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from segue.inputs import path_of

if TYPE_CHECKING:
    from segue.operating.settings import Settings

CONFIG = Path("segue.toml")

Command = Callable[..., None]
Decorator = Callable[[Command], Command]


class _Path(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(path_of(value), param, ctx)  # no shell expands "--out=~/model"


ANY_PATH, FOLDER = _Path(path_type=Path), _Path(path_type=Path, file_okay=False)
DATASETS = (
    "wow, multidoc2dial, doc2dial, dstc9, doqa, wow-articles, written, or a file of your dialogues."
)

model = click.option(
    "--model",
    metavar="NAME|DIR",
    help="'default' for English, 'multilingual', 'fast', or a folder that `segue train` wrote. "
    "Without it, the documents' language chooses.",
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


def _filter(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> object:
    wanted: dict[str, list[str]] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not (key.strip() and equals):
            raise click.BadParameter("give a key and a value, such as audience=staff.")
        wanted.setdefault(key.strip(), []).append(value.strip())
    return wanted or None


where = click.option(
    "--where",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_filter,
    help="Use only passages with this metadata. Repeat it to allow more values, or test more keys.",
)


def _read_config(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    """Makes the file's settings the options' defaults, so that flags and the environment win."""
    if path or CONFIG.is_file():
        from segue.documents.toml_files import read_toml
        from segue.operating.settings import Settings

        context.meta["config"] = settings = read_toml(path or CONFIG, Settings)
        context.default_map = settings.as_options()


config = click.option(
    "--config",
    metavar="FILE",
    type=ANY_PATH,
    envvar="SEGUE_CONFIG",
    is_eager=True,
    expose_value=False,
    callback=_read_config,
    help=f"The settings, if they are not in ./{CONFIG}.",
)


def current_config() -> "Settings":
    """Returns what the running command's settings file holds, or else the defaults."""
    from segue.operating.settings import Settings

    settings: Settings = click.get_current_context().meta.get("config") or Settings()
    return settings


def sources(command: Command) -> Command:
    """Adds PATH... and the options for reading it, and passes them on as one `Sources`."""

    @click.argument("paths", metavar="[PATH]...", nargs=-1)
    @config
    @click.option("--question-column", metavar="NAME", help="The header of a table's questions.")
    @click.option("--answer-column", metavar="NAME", help="The header of a table's answers.")
    @click.option(
        "--topic-column",
        metavar="NAME",
        multiple=True,
        help="The header of a table's topics. Repeat it for several levels.",
    )
    @click.option(
        "--exclude",
        metavar="GLOB",
        multiple=True,
        help="Files or subfolders to leave out, such as '*.png'. May be repeated.",
    )
    @click.option(
        "--include",
        metavar="GLOB",
        multiple=True,
        help="Files or subfolders to read although they are drafts, say. May be repeated.",
    )
    @click.option("--encoding", metavar="NAME", help="That of text files, such as cp1251.")
    @click.option("--base-url", metavar="URL", help="Where the folder is published, for links.")
    @click.option(
        "--built-with",
        metavar="NAME",
        help="The site generator, such as mkdocs, if its settings do not lie with the folder.",
    )
    @wraps(command)
    def with_sources(paths: tuple[str, ...], **others: Any) -> None:
        from segue.cli.sources import Sources
        from segue.documents.collection import ReadKeywords, ReadOptions

        reading = {name: others.pop(name) for name in ReadKeywords.__optional_keys__}
        given = Sources(paths, ReadOptions.of(**reading))
        if not paths or "config" in click.get_current_context().meta:  # else pydantic is spared
            given = given.with_settings(current_config(), is_indexing="out" in others)
        command(given, **others)

    return with_sources


def answering(command: Command) -> Command:
    """Adds the options of `Assistant`, and passes them on as one dictionary, `settings`."""

    @model
    @click.option(
        "--min-confidence",
        metavar="P",
        type=click.FloatRange(0, 1),
        help="Abstain below this confidence. Each model has its own default; 0 always answers.",
    )
    @click.option(
        "--generator",
        metavar="NAME|DIR|URL",
        help="Word replies with a Hugging Face chat model, or an OpenAI-compatible base URL.",
    )
    @click.option("--generator-model", metavar="NAME", help="The model to ask that URL for.")
    @click.option(
        "--corrections", metavar="FILE", help="Answers of your own, and synonyms, as TOML."
    )
    @click.option(
        "--refusal", metavar="TEXT", help="What to say where the documents hold no answer."
    )
    @where
    @encoder
    @wraps(command)
    def with_settings(*arguments: Any, **others: Any) -> None:
        from segue.assistant import Options

        names = Options.__optional_keys__
        settings = {name: value for name in names if (value := others.pop(name)) is not None}
        command(*arguments, settings=settings, **others)

    return with_settings
