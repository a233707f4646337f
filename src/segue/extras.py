"""The libraries that a plain install leaves out."""

from importlib.util import find_spec

from segue.errors import SegueError


def has(*modules: str) -> bool:
    return all(map(find_spec, modules))


def require(purpose: str, *modules: str, extra: str = "all") -> None:
    if missing := [module for module in modules if not has(module)]:
        raise SegueError(f"{purpose} needs {missing[0]}: install segue with its [{extra}] extra.")
