"""What the benchmarks of time and memory share. Linux only, for its account of a process."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from time import perf_counter
from typing import TypeVar

Messages = list[dict[str, str]]
Result = TypeVar("Result")

_PLACEHOLDER = {"role": "user", "content": "Go on."}


def timed(work: Callable[..., Result], *arguments: object) -> tuple[float, Result]:
    start = perf_counter()
    result = work(*arguments)
    return perf_counter() - start, result


def live_turn(answer: Callable[[Messages], Result], messages: Messages) -> tuple[float, Result]:
    """The earlier messages have been seen, and the newest two have not."""
    if earlier := messages[:-2]:
        answer(earlier if earlier[-1]["role"] == "user" else [*earlier, _PLACEHOLDER])
    return timed(answer, messages)


def peak_megabytes() -> float:
    """Unlike getrusage, this does not count the parent of the process."""
    return int(_field("/proc/self/status", "VmHWM").split()[0]) / 1024


def processor() -> str:
    flags = _field("/proc/cpuinfo", "flags").split()
    vectors = [name for name in ("avx2", "avx512f", "avx512_vnni") if name in flags]
    return f"{_field('/proc/cpuinfo', 'model name')} ({', '.join(vectors)})"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _field(path: str, name: str) -> str:
    found = re.search(rf"^{name}\s*:\s*(.*)", Path(path).read_text(), re.MULTILINE)
    return found[1] if found else "unknown"
