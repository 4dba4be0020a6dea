"""Flags that follow from the fields of a `Settings` class."""

import argparse
from collections.abc import Collection, Mapping
from dataclasses import fields
from typing import Any

from hpttp_ros.settings import Chosen, Settings


def add_settings(parser: argparse.ArgumentParser, kind: type[Settings], only: Collection[str] = ()) -> None:
    """Add `--some-name` for each field `some_name`, or for those in `only`."""
    group = parser.add_argument_group("settings")
    for declared in fields(kind):
        if only and declared.name not in only:
            continue
        default, description = declared.default, declared.metadata["description"]
        parsing: dict[str, Any] = {"type": type(default), "choices": declared.metadata["choices"] or None}
        group.add_argument(
            f"--{declared.name.replace('_', '-')}",
            default=argparse.SUPPRESS,  # so that a flag left out does not override a file
            help=(description if default == "" else f"{description} (default: {default})").replace("%", "%%"),
            **({"action": argparse.BooleanOptionalAction} if isinstance(default, bool) else parsing),
        )


def settings_from(args: argparse.Namespace, kind: type[Chosen], base: Mapping[str, Any] | None = None) -> Chosen:
    """The flags that were given, over the values in `base`, over the defaults."""
    given = {declared.name: getattr(args, declared.name) for declared in fields(kind) if declared.name in args}
    return kind.of({**(base or {}), **given})
