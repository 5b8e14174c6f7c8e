"""Hands `segment`'s flat keyword settings to the model and the method that own them."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any, TypeVar

from neuronet import checks
from neuronet.errors import InputError

Part = TypeVar("Part")


def setting_names(kind: Any) -> list[str]:
    return [field.name for field in fields(kind)]


def take(kind: type[Part], settings: dict[str, Any], **defaults: Any) -> Part:
    """Build the dataclass `kind`, and remove from `settings` those that it used."""
    return kind(**defaults | {name: settings.pop(name) for name in setting_names(kind) if name in settings})


def refuse_unused(settings: Mapping[str, Any], job: str, owners: Mapping[str, Any]) -> None:
    for name in settings:
        takers = [owner for owner, kind in owners.items() if name in setting_names(kind)]
        if takers:
            raise InputError(f"{name} does not apply to {job}; it is a setting of {', '.join(takers)}")
        known = sorted({name for kind in owners.values() for name in setting_names(kind)})
        raise InputError(f"there is no setting {name!r}; the settings are {', '.join(known)}")


def listed(name: str, values: Any) -> tuple[Any, ...]:
    """One value or several, as a tuple."""
    several = isinstance(values, Iterable) and not isinstance(values, str)
    if not (items := tuple(values) if several else (values,)):
        raise InputError(f"{name} needs at least one value")
    return items


def odd_window(name: str, window: object) -> int:
    if (side := checks.whole(name, window, 1, 255)) % 2 == 0:
        raise InputError(f"{name} must be odd, so that it has a centre, not {side}")
    return side
