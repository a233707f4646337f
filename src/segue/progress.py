"""Progress bars: on stderr, and only once the work has taken long enough to notice."""

import sys
from typing import NoReturn

from tqdm import tqdm


def progress(
    description: str, total: int, unit: str, done: int = 0, is_shown: bool = True
) -> "tqdm[NoReturn]":
    seconds_between_updates = 0.2 if sys.stderr.isatty() else 10
    return tqdm(
        desc=description,
        total=total,
        initial=done,
        disable=not is_shown,
        unit=f" {unit}",
        delay=2,
        leave=False,
        mininterval=seconds_between_updates,
    )
