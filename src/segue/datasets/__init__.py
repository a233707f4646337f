"""Dialogue sets, each read into passages and examples."""

from pathlib import Path

from segue.datasets import doqa, dstc9, multidoc2dial, wow, written
from segue.datasets.example import Dataset, Example, Kind, Turn
from segue.errors import InputError, MissingPathError

__all__ = ["NAMES", "Dataset", "Example", "Kind", "Turn", "for_evaluation", "for_training"]

# Each set's folder, and its module.
_PUBLIC = {
    "dstc9": ("dstc9", dstc9),
    "multidoc2dial": ("multidoc2dial", multidoc2dial),
    "doqa": ("doqa", doqa),
    "wow-articles": ("wow", wow),
}
NAMES = (*_PUBLIC, "written")


def for_training(name: str, data: Path) -> list[Dataset]:
    """One for each corpus of the set."""
    return written.training() if name == "written" else [_load(name, data, evaluation=False)]


def for_evaluation(name: str, data: Path) -> Dataset:
    return written.evaluation() if name == "written" else _load(name, data, evaluation=True)


def _load(name: str, data: Path, *, evaluation: bool) -> Dataset:
    """`data` is the set's own folder, or the folder that holds it."""
    if name not in _PUBLIC:
        raise InputError(f"There is no data set {name!r}: choose from {', '.join(NAMES)}.")
    if not data.is_dir():
        raise MissingPathError(data)
    own_folder, module = _PUBLIC[name]
    folder = (data / own_folder if (data / own_folder).is_dir() else data).resolve()
    try:
        dataset: Dataset = module.evaluation(folder) if evaluation else module.training(folder)
    except FileNotFoundError as error:
        raise InputError(f"The {name} data set needs {error.filename}, which is missing.") from None
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"The files in {folder} are not {name}'s ({error!r}).") from error
    return dataset
