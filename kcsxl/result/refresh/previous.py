"""The result that a workbook already holds: its sheets, its model, its settings and the cases entered into it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from kcsxl.columns import Indices, label_key, label_text
from kcsxl.errors import InputError, LockedError
from kcsxl.formula.address import Area, address
from kcsxl.messages import Message
from kcsxl.model import block
from kcsxl.model.frozen import FrozenModel
from kcsxl.model.heads import classes_head
from kcsxl.options import AUTO, Options
from kcsxl.reading.cells.kinds import is_blank, is_number
from kcsxl.reading.sources.source import Source, open_source
from kcsxl.result import setting_cells
from kcsxl.result.names import our_sheets, suffixes_in
from kcsxl.result.record import WORKED_ON, Record, with_columns_renamed
from kcsxl.result.refresh import migrations
from kcsxl.result.refresh.entered_cases import EnteredCases, PredictLayout
from kcsxl.result.refresh.entered_cells import EnteredCells, typed_cutoff
from kcsxl.result.refresh.role_edits import ColumnRow, column_rows, with_column_edits
from kcsxl.result.refresh.shown_rows import ShownRows, header_row
from kcsxl.xlsx import scan
from kcsxl.xlsx.package import Package


@dataclass
class PreviousResult:
    source: Source
    package: Package
    titles: dict[str, str]
    renames: dict[str, str] = field(default_factory=dict)
    """The new header of each column that has been renamed in the table. All that is read here has the new names."""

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

    def with_columns_renamed(self, renames: dict[str, str]) -> "PreviousResult":
        return replace(self, renames=renames) if renames else self

    @property
    def format(self) -> int:
        return int(self.package.constant("svm_format") or 1)

    @property
    def language(self) -> str | None:
        """The language that it was written in, unless its record of that is gone or cannot be read."""
        try:
            return self.record.used.lang
        except InputError:
            return None

    @property
    def area(self) -> Area | None:
        """The table, wherever it has been moved to."""
        return self.package.area("svm_source")

    @property
    def was_worked_on(self) -> bool:
        """Whether a person has saved this result, or one that it grew from."""
        return self.package.origin is None or WORKED_ON in self.record.facts or self.entries.height > 0

    @property
    def can_be_continued(self) -> bool:
        """Whether a fit of newer data carries on with this result. One that nobody has worked on is simply replaced."""
        return self.package.constant("svm_source") is not None and self.was_worked_on

    def own_sheets(self, source: Source) -> list[str]:
        """Return the sheets that the user added to this result, as against those of the `source` that it came from."""
        used = self.record.used
        came_with_it = self.record.source_sheets or (used.sheet, used.test_sheet, used.score_sheet)
        others = [*self.titles.values(), *came_with_it, *source.sheets, self.area and self.area.sheet]
        folded = {title.casefold() for title in others if isinstance(title, str)}
        return [sheet.name for sheet in self.package.sheets if sheet.name.casefold() not in folded]

    @cached_property
    def record(self) -> Record:
        return self._record_as_written.renamed(self.renames) if self.renames else self._record_as_written

    def record_for(self, target: str | None) -> Record:
        """Return the record of one of the targets, or else that of the first."""
        return next((record for record in self._other_records if record.used.target == target), self.record)

    @cached_property
    def _other_records(self) -> list[Record]:
        tables = [self.source.named(f"svm_record{suffix}") for suffix in suffixes_in(self.package)[1:]]
        return [Record.from_rows(cells.tolist()).renamed(self.renames) for cells in tables if cells is not None]

    @cached_property
    def _record_as_written(self) -> Record:
        if (cells := self.source.named("svm_record")) is not None:
            record = Record.from_rows(self._migrated(cells.tolist()))
        else:
            record = migrations.record_from_sheets(self.source, self._setting_rows)
        return record if record.columns else migrations.with_columns(record, self.source)

    @cached_property
    def settings(self) -> Options:
        """What the Setting column asks for, with any changes that were made on the Columns sheet."""
        settings = with_column_edits(self._column_rows, self._setting_cells, self._record_as_written.asked)
        return with_columns_renamed(settings, self.renames) if self.renames else settings

    @property
    def new_features(self) -> list[str]:
        """The columns that the user has made features on the Columns sheet."""
        edited = (row.name for row in self._column_rows if row.role == "feature" != row.written_role)
        return [self.renames.get(name, name) for name in edited]

    @cached_property
    def _column_rows(self) -> list[ColumnRow]:
        return list(column_rows(self.source))

    @cached_property
    def _setting_cells(self) -> Options:
        """What the Setting cells ask for or, if the Summary is gone, what they asked for at the last fit."""
        if not self._setting_rows:
            return self._record_as_written.asked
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
        entries = EnteredCases.read(cells, layout, self.source.grid(self.titles["predict"]), self.package)
        return entries.renamed(self.renames)

    @cached_property
    def entered_cells(self) -> EnteredCells:
        return EnteredCells.read(self.source, self.renames)

    @cached_property
    def shown_rows(self) -> ShownRows | None:
        """The table on Results, or None if that sheet or its headers are gone."""
        if "results" not in self.titles:
            return None
        grid, record = self.source.grid(self.titles["results"]), self._record_as_written
        if (written := self.source.named("svm_results_headers")) is not None:
            headers, workings = list(map(label_text, written[:, 0].tolist())), set[int]()
            header = header_row(grid, headers)
        else:
            header, workings = header_row(grid, [*record.columns, "f(x)"]), self.hidden_columns("results")
            headers = migrations.results_headers(grid, header, record) if header else []
        return ShownRows.read(grid, header, headers, workings, self.renames) if header else None

    def hidden_columns(self, role: str) -> set[int]:
        sheet = self.package.sheet(self.titles[role])
        assert sheet
        return scan.hidden_columns(scan.sheet_xml(self.package, sheet.part))

    def cells(self, role: str) -> list[scan.Cell]:
        sheet = self.package.sheet(self.titles[role])
        assert sheet
        return list(scan.cells(scan.sheet_xml(self.package, sheet.part), scan.shared_strings(self.package)))

    @cached_property
    def _setting_rows(self) -> list[list]:
        cells = self.source.named("svm_settings") if "summary" in self.titles else None
        rows = [] if cells is None or cells.shape[1] < 3 else cells.tolist()
        rows = [[label_text(row[0]).strip(), *row[1:]] for row in rows if not is_blank(row[0])]
        if self.format >= 3:  # earlier formats translated no value, so there such a word is the user's own
            rows = [[name, *(setting_cells.untranslated(name, cell) for cell in cells)] for name, *cells in rows]
        return self._migrated(rows)

    def _migrated(self, option_rows: list[list]) -> list[list]:
        return migrations.with_target_scale(option_rows) if self.format == 2 else option_rows


@contextmanager
def placing_errors(source: Source, given: Options) -> Iterator[None]:
    """Report an error in an option that was not `given` as an error in its Setting cell, if that asks for it."""
    try:
        yield
    except InputError as error:
        area, cells = source.package and source.package.area("svm_settings"), source.named("svm_settings")
        names = [] if cells is None else cells[:, 0].tolist()
        if not area or cells is None or error.option not in names or error.option in given.given():
            raise
        setting = setting_cells.untranslated(error.option, cells[names.index(error.option), 1])
        if label_key(setting) in ("", AUTO) and error.option != "kernel":
            raise
        raise InputError(
            "Sheet {sheet!q}, {cell}: {cause}",
            "Correct that cell, or clear it.",
            sheet=area.sheet,
            cell=address(area.top + names.index(error.option), area.left + 1),
            cause=error.message.cause(lambda option, value: f"{option} {value}".strip()),
            option=error.option,
        ) from None


def read_model(source: Source, trusting: bool = False, suffix: str = "") -> FrozenModel:
    """Return a workbook's model, or with a `suffix` that of a further target.

    One that was edited is refused, unless the caller is `trusting`.
    """
    cells = source.named(f"svm_model{suffix}")
    if cells is None or source.package is None:
        raise InputError("{file} holds no kcsxl model.", "Give a workbook that kcsxl fit wrote.", file=source.label)
    where = Message("The model in {file}", file=source.label)
    model = block.from_block(cells.tolist(), where, trusting)
    if not trusting and cells[0, 1] == 1 and migrations.model_was_edited(source, source.package):
        raise block.edited_model(where)
    has_a_cell = model.head.has_probabilities and not suffix
    if has_a_cell and (cutoff := typed_cutoff(source, model.head.cutoff)) is not None:
        head = classes_head(model.head.classes, replace(model.head.decision, cutoff=cutoff))
        return replace(model, head=head.with_new_members(model.head.new_members))
    return model


def source_order(source: Source) -> Indices:
    """Return the rows of Results in the order of the table, since they may have been sorted."""
    area = source.package.area("svm_lambda") if source.package else None
    numbers = source.grid(area.sheet).values(replace(area, left=1, right=1))[:, 0].tolist() if area else []
    return np.argsort([number if is_number(number) else 0 for number in numbers], kind="stable")
