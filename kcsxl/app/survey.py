"""All that the pages show of a file before any fit. It keeps the preview's findings, but not its rows."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kcsxl.api.preview import Preview, preview
from kcsxl.app.controls import worded
from kcsxl.app.excerpt import Excerpt, excerpt_of
from kcsxl.app.histograms import Histogram, histograms
from kcsxl.app.problems import Problem, problem_of
from kcsxl.columns import label_text
from kcsxl.errors import KcsxlError
from kcsxl.options import Options, as_setting, listed
from kcsxl.reading.column_lookup import Headings
from kcsxl.reading.regions.finder import Region
from kcsxl.reading.roles.task_choice import apparent_task
from kcsxl.reading.sources.source import Source, open_source
from kcsxl.reading.table import Table
from kcsxl.reading.training_table import find_table
from kcsxl.result.names import our_sheets
from kcsxl.result.refresh.role_edits import kinds_for
from kcsxl.terms import in_english
from kcsxl.training.labels import MAX_CLASSES, distinct_labels


class ShownColumn(NamedTuple):
    name: str
    letter: str
    kind: str | None
    kinds: tuple[str, ...]
    """The kinds that it may be given."""
    role: str
    reason: str
    is_feature: bool
    """Whether the model may learn from it, as it may from a group or a time too."""
    histogram: Histogram


@dataclass(frozen=True)
class Survey:
    """What could be learned of a file. The more that is wrong with it, the more of this is empty."""

    options: Options = field(default_factory=Options)
    """The options in force, with any that an earlier result has stored."""
    problem: Problem | None = None
    sheets: list[str] = field(default_factory=list)
    """The user's own sheets."""
    holds_a_model: bool = False
    sheet: str | None = None
    excerpt: Excerpt | None = None
    cells: str = ""
    row_count: int = 0
    columns: list[ShownColumn] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    """The labels of the first target, if it holds classes."""
    notes: list[str] = field(default_factory=list)
    continues_a_result: bool = False

    @property
    def targets(self) -> list[str]:
        """The columns to predict, with the first target first."""
        return list(self.options.all_targets) or [column.name for column in self.columns if column.role == "target"]

    @property
    def headings(self) -> Headings:
        return Headings("", [column.name for column in self.columns], [column.letter for column in self.columns])

    @property
    def typed_options(self) -> dict[str, str]:
        return as_typed(self.options)

    @property
    def nothing(self) -> str | None:
        """The value with which a draft takes an option away. One that a result has stored must be set aside."""
        return "" if self.continues_a_result or self.holds_a_model else None


def as_typed(options: Options) -> dict[str, str]:
    """Return options as they would be typed."""
    given = options.given().items()
    return {name: listed(value) if isinstance(value, tuple) else label_text(as_setting(value)) for name, value in given}


def survey(path: Path, options: Mapping[str, str]) -> Survey:
    """Return the survey of a file. Whatever goes wrong becomes its `problem`."""
    try:
        return _of_preview(preview(path, **options))
    except Exception as error:
        found = Survey(problem=problem_of(error, options))
        if isinstance(error, KcsxlError):
            with suppress(KcsxlError):
                found = replace(found, options=Options.parse(options))
                source = open_source(path, found.options.encoding)
                found = _with_sheets(found, source)
                found = _with_cells_at_fault(found, source, error)
        return found


def _of_preview(result: Preview) -> Survey:
    table, region = result.table, result.table.region
    shapes, features = histograms(table), {column.name for column in table.features}
    columns = [
        ShownColumn(
            name, letter, kind, kinds_for(kind or ""), in_english(role), worded(reason), name in features, shapes[name]
        )
        for (name, kind, role, reason), letter in zip(result.columns, region.letters, strict=True)
    ]
    found = Survey(
        result.options,
        problem_of(result.question, {}) if result.question else None,
        sheet=region.grid.sheet,
        excerpt=excerpt_of(region.grid, region, None),
        cells=region.area.plain,
        row_count=len(region.rows),
        columns=columns,
        classes=_classes(table),
        notes=list(map(worded, table.notes)),
        continues_a_result=result.continues_a_result,
    )
    return _with_sheets(found, result.source)


def _classes(table: Table) -> list[str]:
    if not table.target or (table.options.task or table.structure.task or apparent_task(table.target)) != "classify":
        return []
    labelled = table.target.take(~np.isnan(table.target.values))
    return list(map(label_text, distinct_labels(labelled)[0][:MAX_CLASSES]))


def _with_sheets(found: Survey, source: Source) -> Survey:
    ours = our_sheets(source.package).values()
    return replace(
        found, sheets=[sheet for sheet in source.sheets if sheet and sheet not in ours], holds_a_model=bool(ours)
    )


def _with_cells_at_fault(found: Survey, source: Source, error: KcsxlError) -> Survey:
    """Return the survey with an excerpt of the table that an error is about, or else of the likeliest sheet."""
    region: Region | None = None
    with suppress(KcsxlError):
        region = find_table(source, found.options, our_sheets(source.package).values())
    grid = region.grid if region else source.grid(found.options.sheet or next(iter(found.sheets), None))
    cells, count = (region.area.plain, len(region.rows)) if region else ("", 0)
    return replace(
        found, sheet=grid.sheet, excerpt=excerpt_of(grid, region, error.message), cells=cells, row_count=count
    )
