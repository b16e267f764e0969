"""Settled options, each of which knows who chose it. `Options` is what was asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from kcsxl.options import OPTIONS, Options


class Origin(Enum):
    USER = auto()
    """The user gave it."""
    DETECTED = auto()
    """It was read off the table, as a target or a time is."""
    LEARNED = auto()
    """It was chosen by how well it did on the rows."""
    DEFAULT = auto()
    """Nobody chose it."""


class Setting(NamedTuple):
    value: Any
    origin: Origin


@dataclass(frozen=True)
class Settings:
    by_name: Mapping[str, Setting] = field(default_factory=dict)

    @staticmethod
    def of(values: Mapping[str, Any], origin: Origin) -> "Settings":
        """Return settings that have one origin. A value of None is no setting."""
        return Settings({name: Setting(value, origin) for name, value in values.items() if value is not None})

    def __or__(self, later: "Settings") -> "Settings":
        return Settings({**self.by_name, **later.by_name})

    def without(self, name: str) -> "Settings":
        return Settings({other: setting for other, setting in self.by_name.items() if other != name})

    @property
    def values(self) -> Options:
        return Options(**{name: setting.value for name, setting in self.by_name.items()})

    def origin(self, name: str) -> Origin | None:
        """Return who chose a setting, or None if there is no such setting."""
        return self.by_name[name].origin if name in self.by_name else None

    def is_users(self, name: str) -> bool:
        return self.origin(name) is Origin.USER

    def names(self, origin: Origin) -> list[str]:
        """Return the settings that have this origin, in the order of the options."""
        return [name for name in OPTIONS if self.origin(name) is origin]
