"""Reading back the rows and the settings that have been typed into a formula workbook."""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from kcsxl.columns import label_key, label_text
from kcsxl.errors import InputError
from kcsxl.formula.address import MAX_ROWS, Area
from kcsxl.messages import Message
from kcsxl.options import Options
from kcsxl.reading.cells.kinds import is_blank, is_number
from kcsxl.reading.regions.finder import Region, region_under
from kcsxl.reading.sources.grid import Grid
from kcsxl.reading.sources.source import Source
from kcsxl.template.names import KINDS, MARKER, NOT_KNOWN, TERMS, VERSION, header_name, normalised
from kcsxl.terms import recognised
from kcsxl.xlsx.package import Package


@dataclass
class Template:
    """A formula workbook that has been opened for reading."""

    source: Source
    package: Package

    @staticmethod
    def within(source: Source) -> "Template | None":
        """Return the formula workbook that a source is, or None if it is anything else."""
        version = source.package.constant(MARKER) if source.package else None
        if not (version and source.package):
            return None
        if int(version) > VERSION:
            raise InputError("{file} was written by a later kcsxl.", "Upgrade kcsxl to read it.", file=source.label)
        return Template(source, source.package)

    def area(self, name: str) -> Area:
        area = self.package.area(name)
        if area is None:
            remedy = Message("Copy its rows into a new workbook.")
            raise InputError(
                "The cells named {name} were deleted from {file}.", remedy, name=name, file=self.source.label
            )
        return area

    def cells(self, name: str) -> list[Any]:
        area = self.area(name)
        return self.source.grid(area.sheet).values(area).ravel().tolist()

    def setting(self, name: str) -> Any:
        return recognised(self.cells(f"svm_{name}")[0], TERMS.get(name, ()))

    @cached_property
    def headers(self) -> list[Area]:
        """The headers on Data, wherever they have been moved to. The last is the label's."""
        defined = {name.name for name in self.package.names}
        return list(map(self.area, itertools.takewhile(defined.__contains__, map(header_name, itertools.count(1)))))

    @cached_property
    def kinds(self) -> dict[int, str]:
        """The kind of each column that is learned from, "number" or "category", by its number on the sheet."""
        grid, kinds = self.source.grid(self.headers[0].sheet), {}
        settings = [normalised(recognised(cell, KINDS)) for cell in self.cells("svm_kinds")]
        for header, setting in zip(self.headers, settings, strict=False):
            cells = grid.cells[np.ix_(*grid.within(replace(header, top=header.top + 1, bottom=MAX_ROWS)))].ravel()
            if setting != "ignore" and not all(map(is_blank, cells)):
                kinds[header.left] = setting if setting in ("number", "category") else _kind_of(cells)
        return kinds

    @cached_property
    def region(self) -> Region:
        """The columns that are learned from and then the label, on their own. A half-typed row has no label here."""
        label = self.headers[-1]
        whole = self.source.grid(label.sheet)
        rows, columns = whole.rows[whole.rows >= label.top], np.array([*self.kinds, label.left])
        cells = whole.values(Area(label.top, 1, int(rows.max(initial=label.top)), int(columns.max())))[:, columns - 1]
        kept = np.flatnonzero([index == 0 or not all(map(is_blank, row)) for index, row in enumerate(cells)])
        if len(kept) < 3 or not self.kinds:
            remedy = Message("Type them into sheet {sheet!q}.", sheet=label.sheet)
            raise InputError("{where} has fewer than two rows of data.", remedy, where=self.source.label)
        for row in kept[1:]:
            if any(map(is_blank, cells[row])):
                cells[row, -1] = ""
        grid = Grid(whole.file, whole.sheet, cells[kept], kept + label.top, columns, headed=True)
        return region_under(grid, np.arange(1), np.arange(1, len(kept)), np.arange(len(columns)))


def _kind_of(cells: np.ndarray) -> str:
    """Return the kind that the workings give a column that is left to them: "number" if a third are numbers."""
    numbers = sum(not isinstance(cell, str | bool) for cell in cells)
    texts = sum(isinstance(cell, str | bool) and normalised(cell) not in ("", NOT_KNOWN) for cell in cells)
    return "number" if numbers and 2 * numbers >= texts else "category"


def table_of_template(source: Source, given: Options, in_place: bool = False) -> tuple[Source, Options]:
    """Return a formula workbook's table as a source of its own, and the options with those for reading it added.

    The workbook thus stands for its table, as a CSV file does. Any other source is returned as it is.
    """
    workbook = Template.within(source)
    if workbook is None:
        return source, given
    if in_place:
        remedy = Message("Leave out {--in-place}, to write the result to a new file.")
        raise InputError("{file} has a model of its own, so no result can be added to it.", remedy, file=source.label)
    region = workbook.region
    kinds = dict(zip(region.names, workbook.kinds.values(), strict=False))
    categories, numbers = (tuple(name for name in kinds if kinds[name] == kind) for kind in ("category", "number"))
    given = given.over(Options(categories=categories or None, numbers=numbers or None))
    if not given.target and given.task != "outliers":
        given = replace(given, target=region.names[-1])
        found = {label_key(cell) for cell in region.values(region.columns[-1]) if not is_blank(cell)}
        positive, negative = workbook.setting("positive"), workbook.setting("negative")
        if given.positive is None and given.task != "regress" and found == {label_key(positive), label_key(negative)}:
            given = replace(given, positive=positive if is_number(positive) else label_text(positive))
    return Source(source.label, [region.grid.sheet], lambda sheet: region.grid, source.path), given
