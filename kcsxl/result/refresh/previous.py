"""The result that a workbook already holds: its sheets, its model, its settings and the cases entered into it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from kcsxl.columns import Indices, label_text
from kcsxl.errors import InputError, LockedError
from kcsxl.formula.address import Area, address
from kcsxl.messages import Message
from kcsxl.model import block
from kcsxl.model.frozen import FrozenModel
from kcsxl.model.heads import classes_head
from kcsxl.options import Options
from kcsxl.reading.cells.kinds import is_blank, is_number
from kcsxl.reading.sources.source import Source, open_source
from kcsxl.result import setting_cells
from kcsxl.result.names import our_sheets
from kcsxl.result.record import Record
from kcsxl.result.refresh import migrations
from kcsxl.result.refresh.entered_cases import EnteredCases, PredictLayout
from kcsxl.result.refresh.entered_cells import typed_cutoff
from kcsxl.result.refresh.role_edits import with_column_edits
from kcsxl.xlsx import scan
from kcsxl.xlsx.package import Package


@dataclass
class PreviousResult:
    source: Source
    package: Package
    titles: dict[str, str]

    @staticmethod
    def within(source: Source) -> "PreviousResult | None":
        if not source.package or not (titles := our_sheets(source.package)):
            return None
        previous = PreviousResult(source, source.package, titles)
        if previous.format > block.VERSION:
            raise block.newer_format(source.label, previous.format)
        return previous

    @staticmethod
    def at(path: Path) -> "PreviousResult | None":
        try:
            source = open_source(path)
        except LockedError:
            raise
        except InputError:
            return None
        return PreviousResult.within(source)

    @property
    def format(self) -> int:
        return int(self.package.constant("svm_format") or 1)

    @property
    def area(self) -> Area | None:
        """The table, wherever it has been moved to."""
        return self.package.area("svm_source")

    @cached_property
    def record(self) -> Record:
        if (cells := self.source.named("svm_record")) is not None:
            return Record.from_rows(self._migrated(cells.tolist()))
        return migrations.record_from_sheets(self.source, self._setting_rows)

    @cached_property
    def settings(self) -> Options:
        """What the Setting column asks for, with any changes that were made on the Columns sheet."""
        return with_column_edits(self.source, self._setting_cells, self.record.asked, self.record.used)

    @cached_property
    def _setting_cells(self) -> Options:
        """What the Setting cells ask for or, if the Summary is gone, what they asked for at the last fit."""
        if not self._setting_rows:
            return self.record.asked
        typed = setting_cells.from_cells({row[0]: row[1] for row in self._setting_rows})
        return migrations.columns_by_name(self.package, self._setting_rows, typed) if self.format == 1 else typed

    @cached_property
    def entries(self) -> EnteredCases:
        if "predict" not in self.titles:
            return EnteredCases()
        cells = self.cells("predict")
        if self.format == 1:
            layout, cells = migrations.predict_layout(self.package, cells)
        else:
            layout = PredictLayout.named_in(self.package)
        return EnteredCases.read(cells, layout, self.source.grid(self.titles["predict"]), self.package)

    def cells(self, role: str) -> list[scan.Cell]:
        sheet = self.package.sheet(self.titles[role])
        assert sheet
        return list(scan.cells(scan.sheet_xml(self.package, sheet.part), scan.shared_strings(self.package)))

    @cached_property
    def _setting_rows(self) -> list[list]:
        cells = self.source.named("svm_settings") if "summary" in self.titles else None
        rows = [] if cells is None or cells.shape[1] < 3 else cells.tolist()
        return self._migrated([[label_text(row[0]).strip(), *row[1:]] for row in rows if not is_blank(row[0])])

    def _migrated(self, option_rows: list[list]) -> list[list]:
        return migrations.with_target_scale(option_rows) if self.format == 2 else option_rows


@contextmanager
def placing_errors(source: Source, given: Options) -> Iterator[None]:
    """Report an error in an option that was not `given` as an error in its Setting cell."""
    try:
        yield
    except InputError as error:
        area, cells = source.package and source.package.area("svm_settings"), source.named("svm_settings")
        names = [] if cells is None else cells[:, 0].tolist()
        if not area or error.option not in names or error.option in given.given():
            raise
        raise InputError(
            "Sheet {sheet!q}, {cell}: {cause}",
            "Correct that cell, or clear it.",
            sheet=area.sheet,
            cell=address(area.top + names.index(error.option), area.left + 1),
            cause=error.message.cause(lambda option, value: f"{option} {value}".strip()),
            option=error.option,
        ) from None


def read_model(source: Source, trusting: bool = False) -> FrozenModel:
    """Return a workbook's model. One that was edited is refused, unless the caller is `trusting`."""
    cells = source.named("svm_model")
    if cells is None or source.package is None:
        raise InputError("{file} holds no kcsxl model.", "Give a workbook that kcsxl fit wrote.", file=source.label)
    where = Message("The model in {file}", file=source.label)
    model = block.from_block(cells.tolist(), where, trusting)
    if not trusting and cells[0, 1] == 1 and migrations.model_was_edited(source, source.package):
        raise block.edited_model(where)
    if model.head.has_probabilities and (cutoff := typed_cutoff(source, model.head.cutoff)) is not None:
        return replace(model, head=classes_head(model.head.classes, replace(model.head.decision, cutoff=cutoff)))
    return model


def source_order(source: Source) -> Indices:
    """Return the rows of Results in the order of the table, since they may have been sorted."""
    area = source.package.area("svm_lambda") if source.package else None
    numbers = source.grid(area.sheet).values(replace(area, left=1, right=1))[:, 0].tolist() if area else []
    return np.argsort([number if is_number(number) else 0 for number in numbers], kind="stable")
