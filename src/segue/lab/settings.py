"""How every model's settings are checked and changed."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, TypeVar

import click

from segue.errors import InputError

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Settings = TypeVar("Settings", bound="DataclassInstance")


def check_settings(
    settings: Any,
    may_be_zero: Collection[str],
    shares: Collection[str],
    choices: Mapping[str, Collection[str]],
) -> None:
    for field in fields(settings):
        name, value = field.name, getattr(settings, field.name)
        if field.type not in (int, float):
            continue
        if not (0 < value < float("inf") or (value == 0 and name in may_be_zero)):
            bound = "0 or more" if name in may_be_zero else "more than 0"
            raise InputError(f"The setting {name} must be {bound}, not {value}.")
    if settings.dropout >= 1:
        raise InputError("The setting dropout must be less than 1.")
    for name, allowed in choices.items():
        if getattr(settings, name) not in allowed:
            raise InputError(f"The setting {name} must be one of {', '.join(allowed)}.")
    for name in shares:
        if getattr(settings, name) > 1:
            raise InputError(f"The setting {name} must be at most 1.")


def changed(settings: Settings, changes: Iterable[str]) -> Settings:
    """Each change is NAME=VALUE."""
    kinds = {field.name: field.type for field in fields(settings)}
    values: dict[str, Any] = {}
    for change in changes:
        name, _, value = change.partition("=")
        name = name.strip().replace("-", "_")
        if name not in kinds:
            raise InputError(f"There is no setting {name!r}: choose from {', '.join(kinds)}.")
        try:
            values[name] = click.types.convert_type(kinds[name]).convert(value.strip(), None, None)
        except click.BadParameter as error:
            raise InputError(f"The setting {name} cannot be used: {error.message}") from None
    return replace(settings, **values)
