"""SVM Predict: empty rows in which plain formulas answer for whatever is typed."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from openpyxl.worksheet.datavalidation import DataValidation

from kcsxl.cells.kinds import MISSING_TEXT, is_number
from kcsxl.columns import label_key, label_text
from kcsxl.messages import quoted
from kcsxl.model.encoding import Feature
from kcsxl.model.fitted import NO_DATA, Model
from kcsxl.report import look
from kcsxl.report.sheets.formulas import RowFormulas, Rows
from kcsxl.report.sheets.model import ModelCells
from kcsxl.report.sheets.results import column_style
from kcsxl.report.sheets.staleness import show_status
from kcsxl.xlsx.address import Area
from kcsxl.xlsx.page import Book, Formula, Page

HEADER = 4
PREDICTED, NOTE = "Predicted", "Your note"


@dataclass(frozen=True)
class Typed:
    """What a user typed into an earlier Predict sheet, by the header of its column."""

    columns: dict[str, list[Any]] = field(default_factory=dict)

    @property
    def height(self) -> int:
        return max(map(len, self.columns.values()), default=0)

    def lacking(self, features: list[str]) -> list[str]:
        """The features for which no case has a value, if there are cases."""
        known = set(map(label_key, self.columns))
        return [name for name in features if self.height and label_key(name) not in known]


def write_predict(book: Book, page: Page, model: Model, block: ModelCells, typed: Typed, day_shift: int) -> None:
    features, many = model.encoding.features, len(model.classes) > 2
    gaps = any(feature.fill is not None or MISSING_TEXT in feature.levels for feature in features)
    unknown = f" Type {MISSING_TEXT} for a value that is not known." if gaps else ""
    look.open_page(page, "Predict", f"Type a case into the yellow cells of a row.{unknown}", len(features) > 3)
    height = max(100 if len(model.intercepts) < 50 else 25, typed.height + 10)

    # A column that the model no longer uses stays, beside the notes, so that nothing typed is lost.
    earlier = {label_key(name): cells + [None] * (height - len(cells)) for name, cells in typed.columns.items()}
    columns = [earlier.pop(label_key(feature.name), [None] * height) for feature in features]
    leftover = {name: earlier[label_key(name)] for name in typed.columns if label_key(name) in earlier}
    notes = {NOTE: [None] * height} | {n: cells for n, cells in leftover.items() if cells.count(None) < height}

    inputs = page.area(HEADER + 1, 1, height, len(features))
    for index, (feature, cells) in enumerate(zip(features, columns, strict=True)):
        area = page.down(HEADER + 1, 1 + index, cells, column_style(feature.kind, look.INPUT))
        if feature.levels:
            _offer(page, area, block.levels(index, len(feature.levels)))
    values = [[cell.value if isinstance(cell, Formula) else cell for cell in cells] for cells in columns]
    stored = np.array(
        [[_stored(f, cell, day_shift) for cell in cells] for f, cells in zip(features, values, strict=True)]
    ).T
    rows = Rows(inputs, HEADER, list(zip(*values, strict=True)), stored, model.answer_stored(stored))

    names = [*model.encoding.names, PREDICTED, *["f(x)"] * (not many)]
    verdict_column, f_column = len(features) + 1, len(features) + 2
    formulas = RowFormulas(page, model, block, rows, len(names) + len(notes) + 4)
    typical = model.intercepts + np.abs(model.coefficients).max() if model.task == "regress" else [1.0]
    f_style = look.figures(typical)
    verdict_style = replace(f_style if model.task == "regress" else look.CENTRED, bold=True)
    book.name("svm_predict_class", page.down(HEADER + 1, verdict_column, formulas.verdict(f_column), verdict_style))
    if not many:
        book.name("svm_predict_f", page.down(HEADER + 1, f_column, formulas.f(), f_style))
    if model.slopes:
        names.append("Probability" if many else f"Probability of {quoted(label_text(model.classes[1]), 20)}")
        chances = page.down(HEADER + 1, len(names), formulas.probability(f_column, verdict_column), look.PERCENT)
        book.name("svm_predict_probability", chances)

    book.name("svm_predict_in", inputs)
    if working := formulas.working_columns:
        book.name("svm_predict_workings", page.area(HEADER + 1, working[0], height, len(working)), hidden=True)
    book.name("svm_predict_notes", page.area(HEADER + 1, len(names) + 1, height, len(notes)), hidden=True)
    for name, cells in notes.items():
        names.append(name)
        page.down(HEADER + 1, len(names), cells, look.INPUT)
    page.down(HEADER + 1, len(names) + 1, formulas.hint(), replace(look.NOTE, italic=True))

    widths = [look.fitting_width([feature.name[:20], *feature.levels], 12) for feature in features]
    widths += [look.fitting_width([*model.classes, NO_DATA], 18), *[14.0] * (len(names) - len(widths) - 1 - len(notes))]
    look.header_row(page, HEADER, names, widths + [24.0] * len(notes))
    page.width(len(names) + 1, 20)
    page.sheet.print_area = page.area(1, 1, HEADER + max(typed.height, 25), len(names) + 1).plain
    show_status(page, 3, max(len(names), 6))


def _offer(page: Page, cells: Area, choices: Area) -> None:
    validation = DataValidation(type="list", formula1=str(choices), allow_blank=True)
    validation.add(cells.plain)
    page.sheet.add_data_validation(validation)


def _stored(feature: Feature, cell: Any, day_shift: int) -> float:
    """What the sheet's formulas make of a typed cell, which is stricter than reading a file."""
    text = "" if cell is None else " ".join(filter(None, label_text(cell).split(" "))).casefold()
    if feature.kind == "category":
        return next((code for code, level in enumerate(feature.levels, 1) if level.casefold() == text), np.nan)
    if is_number(cell):
        return cell + day_shift * (feature.kind == "date")
    return feature.fill if feature.fill is not None and text in (MISSING_TEXT.casefold(), "?") else np.nan
