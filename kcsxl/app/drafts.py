"""What the user has chosen so far, and the work that they ask for with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from kcsxl.app.files import OpenedFile
from kcsxl.options import COLUMNS, MODEL, OPTIONS, READING

CHECKED_CELLS = ("lambdas", "w0", "f")
"""The arguments of `check` that say where a sheet's own solution is."""
_AFTER_READING = ("aim", "vary", "horizon", "focus", "catch", "cutoff")


@dataclass(frozen=True)
class Draft:
    file: OpenedFile
    options: Mapping[str, str] = field(default_factory=dict)
    """Values as they would be typed. Empty text sets aside a value that an earlier result has stored."""
    previous: int | None = None
    """The number of the draft that this one was changed from."""

    def changed(self, changes: Mapping[str, str | None], previous: int) -> "Draft":
        """Return the draft with other values. None takes an option away."""
        options = {name: value for name, value in {**self.options, **changes}.items() if value is not None}
        return replace(self, options=options, previous=previous)

    @property
    def options_for_preview(self) -> dict[str, str]:
        """The options without the job, so that the columns look the same whichever job is chosen."""
        options = {name: value for name, value in self.options.items() if name in OPTIONS}
        if options.get("task") == "outliers" and options.get("target"):
            options |= {"task": "", "nu": "", "outliers_by": ""}
        return {name: value for name, value in options.items() if name not in _AFTER_READING}


@dataclass(frozen=True)
class Order:
    """A command to run on a draft. For `predict`, the draft has the new rows."""

    command: Literal["fit", "predict", "check"]
    draft: Draft
    model: Path | None = None
    model_page: str = ""
    """The address of the page that is about that model."""
    force: bool = False
    on_a_copy: bool = False
    """Whether the result is to be downloaded although the file came by its path, as from a read-only folder."""

    @property
    def is_downloaded(self) -> bool:
        return self.draft.file.is_copy or self.on_a_copy

    @property
    def options(self) -> dict[str, str]:
        """Those of the draft's options that the command takes."""
        groups = {"predict": [READING], "check": [MODEL, COLUMNS, READING]}.get(self.command)
        taken = [name for name, option in OPTIONS.items() if groups is None or option.group in groups]
        taken += CHECKED_CELLS if self.command == "check" else ()
        return {name: self.draft.options[name] for name in taken if name in self.draft.options}


def answers_beside(new_rows: Path) -> Path:
    return new_rows.with_name(f"{new_rows.stem}.answers.xlsx")
