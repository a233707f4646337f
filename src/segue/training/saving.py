"""A trained model takes the place of the one that its folder held, whatever that one's kind."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from segue.errors import InputError
from segue.models.folder import DECODER, ENCODER
from segue.replying import intents
from segue.selection.folder import CONFIG, WEIGHTS, kind_of
from segue.selection.reranked import RERANKER, TOKENIZER
from segue.training.run import Run, log_of

# Only what the earlier model wrote is deleted, since the folder may hold the user's files too.
# A default's first stage stays: it is a whole model, which the user may have trained there.
WRITTEN = {
    "fast": (WEIGHTS, log_of("selector")),
    "default": (RERANKER, TOKENIZER, intents.WEIGHTS, log_of("reranker")),
    "take": (WEIGHTS, ENCODER, DECODER, log_of("selector"), log_of("decoder")),
    "targ": (WEIGHTS, ENCODER, DECODER, log_of("model")),
}


@contextmanager
def saving(out: Path, *runs: Run) -> Iterator[None]:
    """The block writes the model that these runs trained, and its config last."""
    earlier: set[str] = set()
    with suppress(InputError):  # there is no model yet
        earlier.update(WRITTEN.get(kind_of(out), ()))
    (out / CONFIG).unlink(missing_ok=True)  # a half-written folder must not pass for a model
    for name in earlier - {log_of(run.part) for run in runs}:
        if (path := out / name).is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    yield
    for run in runs:
        run.finish()
