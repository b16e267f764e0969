"""What a user entered on a Predict sheet: reading it, and finding its places on the next one."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from kcsxl.columns import label_key, label_text
from kcsxl.formula.address import MAX_ROWS, Area, address
from kcsxl.formula.lexer import moved
from kcsxl.reading.sources.grid import Grid
from kcsxl.result.names import ANSWERS, HEADER, answer_columns
from kcsxl.xlsx import stored_formulas
from kcsxl.xlsx.blocks import UserFormula
from kcsxl.xlsx.package import Package
from kcsxl.xlsx.scan import Cell


class PredictLayout(NamedTuple):
    """The header row of a Predict sheet, and the columns that kcsxl fills."""

    header: int
    answers: dict[str, int]
    workings: range
    identifier: int | None = None

    @staticmethod
    def named_in(package: Package) -> "PredictLayout":
        """Return the layout that a workbook's defined names give.

        These names are for whole rows and columns, so they follow any that the user inserts or deletes.
        """
        header, workings = package.area("svm_predict_header"), package.area("svm_predict_workings")
        keys = answer_columns(sum(name.name.startswith("svm_predict_column_class") for name in package.names) or 1)
        answers = {key: area.left for key in keys if (area := package.area(f"svm_predict_column_{key}"))}
        columns = range(workings.left, workings.right + 1) if workings else range(0)
        identifier = package.area("svm_predict_column_id")
        return PredictLayout(
            header.top if header else HEADER - 1, answers, columns, identifier.left if identifier else None
        )


class EnteredColumn(NamedTuple):
    header: str
    cells: dict[int, Any]
    """The entries by row, counting from 0 below the header."""
    dated: bool = False


class CarriedFormula(NamedTuple):
    cell: str
    before: str
    after: str


@dataclass(frozen=True)
class EnteredCases:
    """The values and formulas that a user entered on Predict, by column."""

    columns: dict[int, EnteredColumn] = field(default_factory=dict)
    layout: PredictLayout = field(default=PredictLayout(HEADER, ANSWERS, range(0)))
    sheet: str = ""
    day_shift: int = 0
    blank: dict[int, str] = field(default_factory=dict)
    """The headers of our columns in which nothing was entered."""
    carried: list[CarriedFormula] = field(default_factory=list)
    """After `arranged`, what became of each formula."""

    @staticmethod
    def read(cells: list[Cell], layout: PredictLayout, grid: Grid, package: Package) -> "EnteredCases":
        headers, found = {}, defaultdict[int, dict[int, Any]](dict)
        for cell in stored_formulas.expand_shared(iter(cells)):
            if cell.column in layout.answers.values() or cell.column in layout.workings:
                continue
            if cell.row == layout.header:
                headers[cell.column] = label_text("" if cell.value is None else cell.value)
            elif cell.row > layout.header:
                found[cell.column][cell.row - layout.header - 1] = entry_in(cell)
        provided = [area for part in ("in", "notes", "id") if (area := package.area(f"svm_predict_{part}"))]
        columns, blank = {}, {}
        for number in sorted(headers.keys() | found.keys()):
            if not found[number] and any(area.left <= number <= area.right for area in provided):
                blank[number] = headers[number]
                continue
            shown = grid.cells[:, grid.within(Area(1, number, MAX_ROWS, number))[1]].flat
            dated = any(hasattr(cell, "year") for cell in shown)
            columns[number] = EnteredColumn(headers.get(number, ""), found[number], dated)
        return EnteredCases(columns, layout, grid.sheet or "", package.day_shift, blank)

    @property
    def height(self) -> int:
        return max((max(column.cells, default=-1) + 1 for column in self.columns.values()), default=0)

    def renamed(self, renames: Mapping[str, str]) -> "EnteredCases":
        """Return the cases with these columns under their new names."""
        names = {label_key(old): new for old, new in renames.items()}

        def name(header: str) -> str:
            return names.get(label_key(header), header)

        columns = {at: column._replace(header=name(column.header)) for at, column in self.columns.items()}
        return replace(self, columns=columns, blank={at: name(header) for at, header in self.blank.items()})

    def lacking(self, features: list[str]) -> list[str]:
        """Return the features that are new to the cases."""
        known = {label_key(header) for header in (*self.blank.values(), *(c.header for c in self.columns.values()))}
        return [name for name in features if self.height and label_key(name) not in known]

    def arranged(self, features: list[str], day_shift: int, targets: int) -> "EnteredCases":
        """Return the cases as the new sheet will have them. A column that is no input stays put, if there is room."""
        answers = answer_columns(targets)
        identifier = len(answers) + 1
        inputs = {label_key(name): number for number, name in enumerate(features, identifier + 1)}
        places = {old: answers[key] for key, old in self.layout.answers.items() if key in answers}
        free = identifier + 1 + len(features)
        for old, header in sorted((self.blank | {at: column.header for at, column in self.columns.items()}).items()):
            if old == self.layout.identifier:
                places[old] = identifier
            elif label_key(header) in inputs:
                places[old] = inputs.pop(label_key(header))
            elif old in self.columns:
                places[old] = max(old, free)
                free = places[old] + 1
        top, carried = self.layout.header, []

        def follow(cell: Any, row: int, column: int) -> Any:
            if isinstance(cell, UserFormula):
                text = moved(
                    cell.text, self.sheet, lambda at: places.get(at, at), lambda at: at - (top - HEADER) * (at >= top)
                )
                carried.append(CarriedFormula(address(top + 1 + row, column), cell.text, text))
                return replace(cell, text=text)
            return cell + self.day_shift - day_shift if self.columns[column].dated and type(cell) is float else cell

        columns = {
            places[old]: column._replace(cells={row: follow(cell, row, old) for row, cell in column.cells.items()})
            for old, column in self.columns.items()
        }
        return EnteredCases(columns, sheet=self.sheet, day_shift=day_shift, carried=carried)


def entry_in(cell: Cell) -> Any:
    """Return what was entered in a cell: its value, or the user's formula.

    LibreOffice saves TRUE as a formula. Of one that fills several cells, the values are kept.
    """
    if not cell.formula or cell.formula in ("TRUE()", "FALSE()") or cell.filled.height * cell.filled.width > 1:
        return cell.value
    return UserFormula(cell.formula, cell.value, cell.is_array)
