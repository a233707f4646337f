"""Public dialogue sets, each read into passages and examples."""

from pathlib import Path

from segue.datasets import doqa, dstc9, multidoc2dial
from segue.datasets.example import Dataset, Example, Kind, Turn
from segue.errors import InputError, MissingPathError

__all__ = ["NAMES", "Dataset", "Example", "Kind", "Turn", "for_evaluation", "for_training"]

_LOADERS = {
    "dstc9": (dstc9.training, dstc9.evaluation),
    "multidoc2dial": (multidoc2dial.training, multidoc2dial.evaluation),
    "doqa": (doqa.training, doqa.evaluation),
}
NAMES = tuple(_LOADERS)


def for_training(name: str, data: Path) -> Dataset:
    return _load(name, data, evaluation=False)


def for_evaluation(name: str, data: Path) -> Dataset:
    return _load(name, data, evaluation=True)


def _load(name: str, data: Path, *, evaluation: bool) -> Dataset:
    """`data` is the set's own folder, or the folder that holds it."""
    if name not in _LOADERS:
        raise InputError(f"There is no data set {name!r}: choose from {', '.join(NAMES)}.")
    if not data.is_dir():
        raise MissingPathError(data)
    folder = data / name if (data / name).is_dir() else data
    try:
        return _LOADERS[name][evaluation](folder.resolve())
    except FileNotFoundError as error:
        raise InputError(f"The {name} data set needs {error.filename}, which is missing.") from None
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"The files in {folder} are not {name}'s ({error!r}).") from error
