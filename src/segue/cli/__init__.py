"""The `segue` command. Each command imports what it needs, so that `--help` is instant."""

import logging
import sys

import click

from segue.cli.answering import ask, chat
from segue.cli.downloading import download
from segue.cli.evaluating import evaluate
from segue.cli.indexing import index, inspect
from segue.cli.output import WarningFormatter, fail
from segue.cli.scoring import score
from segue.cli.serving import serve
from segue.cli.training import train
from segue.errors import SegueError

INTERRUPTED = 130


@click.group(
    commands=[chat, ask, serve, index, inspect, train, evaluate, score, download],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="segue")
def segue() -> None:
    """Answers a conversation from your documents, following its topic."""


def main() -> None:
    for stream in (sys.stdin, sys.stdout):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    warnings = logging.StreamHandler()
    warnings.setFormatter(WarningFormatter())
    logging.getLogger("segue").addHandler(warnings)
    try:
        segue.main(standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        fail(" ".join(error.format_message().split()), error.exit_code)
    except click.Abort:
        sys.exit(INTERRUPTED)
    except SegueError as error:
        fail(str(error))
    except OSError as error:
        fail(f"{error.strerror}: {error.filename}." if error.filename else f"{error}.")
