"""Dialogue sets, each read into passages and examples."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from segue.errors import InputError, MissingPathError, SegueError
from segue.inputs import path_of
from segue.lab.datasets import (
    conversations,
    dialogue_file,
    doc2dial,
    doqa,
    dstc9,
    multidoc2dial,
    questions,
    wow,
    wow_articles,
    written,
)
from segue.lab.datasets.example import Dataset, Example, Kind, LabelledDataset, Turn

__all__ = [
    "NAMES",
    "Dataset",
    "Example",
    "Kind",
    "LabelledDataset",
    "Turn",
    "chosen_split",
    "for_evaluation",
    "for_training",
    "is_file",
    "own_folder",
]

# Each set's folder, and its module: `training(folder)`, `evaluation(folder, split)` and `SPLITS`.
_PUBLIC = {
    "dstc9": ("dstc9", dstc9),
    "multidoc2dial": ("multidoc2dial", multidoc2dial),
    "doc2dial": ("doc2dial", doc2dial),
    "doqa": ("doqa", doqa),
    "wow": ("wow", wow),
    "wow-articles": ("wow", wow_articles),
}
NAMES = (*_PUBLIC, "written")
TRAINING_ONLY = ("conversations", "multilingual", "questions")


def for_training(name: str, data: Path | None) -> Sequence[Dataset]:
    """Returns a `Dataset` for each corpus of the set. `name` may be a file of dialogues."""
    if name == "written":
        return written.training()
    if name in ("conversations", "multilingual"):
        folder, in_english = Path("conversations"), name == "conversations"
        return conversations.training(folder, _needed(name, data), in_english=in_english)
    if name == "questions":
        return questions.training(_needed(name, data) / name)
    if is_file(name):
        return [_own_file(path_of(name), data)]
    with own_folder(name, data) as folder:
        return [_PUBLIC[name][1].training(folder)]


def for_evaluation(name: str, data: Path | None, split: str | None = None) -> Dataset:
    if name == "written":
        chosen_split(name, split, ("test",))
        return written.evaluation()
    if is_file(name):
        chosen_split(name, split, ("all",))
        return _own_file(path_of(name), data)
    with own_folder(name, data) as folder:
        module = _PUBLIC[name][1]
        dataset: Dataset = module.evaluation(folder, chosen_split(name, split, module.SPLITS))
        return dataset


def _own_file(path: Path, documents: Path | None) -> Dataset:
    if conversations.has_turns(path):
        return conversations.read(path, _needed(path.name, documents))
    return dialogue_file.read(path, documents)


def _needed(name: str, data: Path | None) -> Path:
    if data is None:
        raise InputError(f"The {name} data set needs --data, the folder that holds its files.")
    if not data.exists():
        raise MissingPathError(data)
    return data


def is_file(name: str) -> bool:
    """Returns whether the name is meant as a file. One with a suffix is, even if it is missing."""
    return name not in (*NAMES, *TRAINING_ONLY) and (
        bool(Path(name).suffix) or Path(name).is_file()
    )


def chosen_split(name: str, split: str | None, splits: tuple[str, ...]) -> str:
    if split not in (None, *splits):
        raise InputError(f"{name} has no split {split!r}: choose from {', '.join(splits)}.")
    return split or splits[0]


@contextmanager
def own_folder(name: str, data: Path | None) -> Iterator[Path]:
    """Yields the set's folder, `data` or one inside it, and explains any failure to read it."""
    if name not in _PUBLIC:
        raise InputError(
            f"There is no data set {name!r}: choose from {', '.join(NAMES)}, "
            "or name a file of dialogues."
        )
    if not (data := _needed(name, data)).is_dir():
        raise MissingPathError(data)
    own = data / _PUBLIC[name][0]
    folder = (own if own.is_dir() else data).resolve()
    try:
        yield folder
    except SegueError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"The {name} data set needs {error.filename}, which is missing.") from None
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"The files in {folder} are not {name}'s ({error!r}).") from error
