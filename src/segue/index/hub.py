"""Pretrained models, fetched once from their publishers and read without PyTorch."""

import errno
import json
import logging
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from segue.errors import PretrainedError

DISK_IS_FULL = (errno.ENOSPC, errno.EDQUOT)
MATRIX_LEVELS = 63  # seven bits, or processors without VNNI would overflow
SCALES = ".scales"  # ends the name of a quantised matrix's scales


class Published(NamedTuple):
    repository: str  # on the Hugging Face hub
    revision: str  # the weights that segue's own were trained on

    @property
    def name(self) -> str:
        return self.repository.rpartition("/")[2]

    def fetch(self, file: str, what: str, otherwise: str) -> Path:
        """Returns the file in the hub's cache. The other two arguments are for error messages."""
        from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

        cached = try_to_load_from_cache(self.repository, file, revision=self.revision)
        if isinstance(cached, str):
            return Path(cached)
        # The hub warns of each retry; a failure is better told once, below.
        hub_log = logging.getLogger("huggingface_hub")
        level = hub_log.level
        hub_log.setLevel(logging.ERROR)
        try:
            return Path(hf_hub_download(self.repository, file, revision=self.revision))
        except Exception as error:  # it passes on its HTTP client's errors, which vary by release
            if isinstance(error, OSError) and (error.filename or error.errno in DISK_IS_FULL):
                raise PretrainedError(
                    f"Could not save {what} in {constants.HF_HUB_CACHE} ({error.strerror}): "
                    f"set HF_HOME to a folder that you can write to."
                ) from error
            raise PretrainedError(
                f"Could not download {what}: connect to the internet once, or {otherwise}."
            ) from error
        finally:
            hub_log.setLevel(level)


class Weights:
    """A safetensors file, mapped into memory: of a large vocabulary, only words in use are read.

    The safetensors library would copy a whole tensor, and cannot give NumPy one in bfloat16.
    """

    def __init__(self, path: Path) -> None:
        whole = np.asarray(np.memmap(path, np.uint8, "r"))
        end = 8 + int.from_bytes(whole[:8].tobytes(), "little")
        self._header, self._data = json.loads(whole[8:end].tobytes()), whole[end:]

    def names(self) -> set[str]:
        return set(self._header) - {"__metadata__"}

    def rows(self, name: str, rows: NDArray[np.int64] | slice = slice(None)) -> NDArray[np.float32]:
        entry = self._header[name]
        stored_as = {"F32": "<f4", "BF16": "<u2"}[entry["dtype"]]
        values = self._data[slice(*entry["data_offsets"])].view(stored_as).reshape(entry["shape"])
        if entry["dtype"] == "BF16":  # the upper half of a float32
            return (values[rows].astype(np.uint32) << 16).view(np.float32)
        return np.array(values[rows], np.float32)


def quantised(matrix: np.ndarray, levels: int = MATRIX_LEVELS) -> tuple[np.ndarray, np.ndarray]:
    """Whole numbers, and each row's scale."""
    scales = (np.abs(matrix).max(axis=1).clip(1e-8) / levels).astype(np.float32)
    return np.round(matrix / scales[:, None]).astype(np.int8), scales
