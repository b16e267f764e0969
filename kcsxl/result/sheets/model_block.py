"""SVM Model: the model block, and the names through which formulas read it."""

from dataclasses import dataclass, replace

import numpy as np
from openpyxl.worksheet.datavalidation import DataValidation

from kcsxl.formula.address import Area
from kcsxl.layout import look
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.model.block import LIMITS, Block, to_block
from kcsxl.model.frozen import OUTLIER_BELOW, Model
from kcsxl.result import words
from kcsxl.result.staleness import StaleChecks, fingerprint
from kcsxl.svm.kernels import Linear, RadialKernel
from kcsxl.xlsx.page import Book, Formula, Page

TOP = 6
_PRINTED_ROWS = 80
_CHECKED = {"if missing", "probability slopes", "probability offsets", "cut-off", "linear term", "growth", *LIMITS}
_CHECKED |= {"band from", "low end", "high end"}
"""The rows of numbers that formulas read by their addresses."""


@dataclass(frozen=True)
class ModelCells:
    """Where the parts of the model are."""

    page: Page
    block: Block
    workings: Workings
    words: list[Area]
    """For each feature, the words that may be typed, beside what they stand for."""
    cutoff: Area | None = None
    """The cut-off in use, if the model has probabilities. Below it is the f that it comes to with two classes."""
    threshold: float = 0.0

    @property
    def keys(self) -> list[str]:
        return [row[0] for row in self.block.head]

    def class_of(self, f: str) -> str:
        """For two classes, or outliers."""
        classes, threshold = self.row("classes", 2), self.cutoff.row(1) if self.cutoff else f"{self.threshold:G}"
        return f"IF({f}>{threshold},{classes.column(1)},{classes.column(0)})"

    def row(self, key: str, width: int = 1, left: int = 2) -> Area:
        return self.page.area(TOP + self.block.row_of(key), left, width=max(width, 1))

    def stored(self, left: int, width: int) -> Area:
        return self.page.area(TOP + len(self.block.head), left, len(self.block.body), width)

    def levels(self, feature: int, count: int) -> Area:
        return self.page.area(TOP + self.block.row_of("category 1"), 2 + feature, count)


def privacy_line(model: Model) -> str:
    if isinstance(model.kernel, Linear):
        return _("A linear model is stored as w, one row for each direction. It holds no training row.")
    return _(
        "The support vectors stored in the model are real rows of the training data. Share them as you would the data."
    )


def write_model(page: Page, model: Model) -> ModelCells:
    block, count = to_block(model), len(model.encoding.features)
    look.open_page(page, _("The model"), privacy_line(model))
    equation = _("f(x) = Σ coefficient · K(x, row) + w0, with {K}.", K=words.equation(model.kernel))
    page.put(3, 1, f"ln {equation}" if model.logarithmic else equation, look.NOTE)
    page.put(4, 1, _("K sees each number as (value − centre) / scale. A category is stored as its number."), look.NOTE)

    for offset, row in enumerate(block.head):
        captions = row[0] in ("column", "row")
        page.put(TOP + offset, 1, row[0], look.HEADER if captions else replace(look.SIDE, align="left"))
        page.across(TOP + offset, 2, row[1:], look.HEADER if captions else replace(look.CELL, align="right"))
    page.put(TOP, 3, block.head[0][2], replace(look.FAINT, align="fill"))  # the checksum is not for reading
    top = TOP + len(block.head)
    page.down(top, 1, range(1, len(block.body) + 1), look.SIDE)
    for index, values in enumerate(block.body.T):
        if index < count:
            page.down(top, 2 + index, values, look.CELL)
        elif len(model.intercepts) == 1:
            page.down(top, 2 + index, values, look.figures(values))
        else:
            # Most rows take no part in most contests, and a blank costs the file nothing.
            page.down(top, 2 + index, np.where(values, values, np.nan), look.figures(values, look.Style()))
    page.width(1, 19)
    for column, name in enumerate(block.head[block.row_of("column")][1:], 2):
        page.width(column, look.fitting_width([name], 15, 28))
    page.sheet.print_area = page.area(
        1, 1, min(top + len(block.body) - 1, _PRINTED_ROWS), min(max(block.width, 7), 12)
    ).plain

    workings = Workings(page, max(block.width, 7) + 2, hidden_width=10)
    cells = ModelCells(page, block, workings, _write_words(workings, model))
    if model.decision.slopes:
        return replace(cells, cutoff=_write_cutoff(cells, model))
    return replace(cells, threshold=OUTLIER_BELOW if model.task == "outliers" else 0.0)


def name_model(book: Book, cells: ModelCells, model: Model, checks: StaleChecks) -> None:
    features, block = model.encoding.features, cells.block
    count, machines = len(features), len(model.intercepts)
    book.name("svm_model", cells.page.area(TOP, 1, len(block.head) + len(block.body), block.width))
    book.name("svm_classes", cells.row("classes", len(model.classes)))
    book.name("svm_kind", cells.row("kind", count))
    parameters = model.kernel.parameters
    if isinstance(model.kernel, RadialKernel):
        parameters = parameters | {"reach": model.kernel.reach}
    for name, area, values in (
        *(
            ("", cells.row(row[0], len(row) - 1), [cell or 0.0 for cell in row[1:]] or 0.0)
            for row in block.head
            if row[0] in _CHECKED
        ),
        ("rows", cells.stored(2, count), model.rows),
        ("coef", cells.stored(2 + count, machines), model.coefficients),
        ("w0", cells.row("w0", machines, 2 + count), model.intercepts),
        ("centre", cells.row("centre", count), [feature.centre for feature in features]),
        ("scale", cells.row("scale", count), [feature.scale for feature in features]),
        *((key, cells.row(key), value) for key, value in parameters.items()),
    ):
        checks.fit.append(fingerprint(area, values))
        if name:
            book.name(f"svm_{name}", area)
    for index, label in enumerate(model.classes):
        checks.fit.append(checks.copy(cells.row("classes", left=2 + index), [label]))
    for index, feature in enumerate(features):
        if feature.levels:
            checks.fit.append(checks.copy(cells.levels(index, len(feature.levels)), feature.levels))


def put_cutoff(page: Page, row: int, column: int, model: Model) -> Area:
    """The yellow cell. With many classes it may be empty, and then the highest score wins."""
    cell = page.put(row, column, model.cutoff, replace(look.INPUT, number_format=look.CUTOFF.number_format, bold=True))
    rule = DataValidation("decimal", "0", "1", allow_blank=True, sqref=cell.plain, showErrorMessage=True)
    rule.error = _("Type a probability between 0% and 100%.")
    page.sheet.add_data_validation(rule)
    return cell


def _write_cutoff(cells: ModelCells, model: Model) -> Area:
    """The yellow cell's, or else the fitted one: that cell may have been cleared, or its sheet deleted."""
    decision, fitted = model.decision, cells.row("cut-off")
    own = cells.page.area(2, cells.workings.columns.stop).local
    text = (
        f'IF(IFERROR(COUNT(svm_cutoff)*(svm_cutoff>=0)*(svm_cutoff<=1),0),svm_cutoff,IF(ISBLANK({fitted}),"",{fitted}))'
    )
    formulas = [Formula(text, "" if model.cutoff is None else model.cutoff)]
    if model.binary:
        slopes, offsets = cells.row("probability slopes", 2), cells.row("probability offsets", 2)
        odds = f"{'' if decision.focus else '-'}LN(MAX({own},1E-15)/MAX(1-{own},1E-15))"
        threshold = f"ROUND(({odds}-{offsets.column(1)}+{offsets.column(0)})/2/{slopes.column(1)},11)"
        formulas.append(Formula(f"IF(ISNUMBER({own}),{threshold},0)", round(decision.threshold, 11)))
    return cells.workings.column(_("cut-off in use"), formulas).row(0)


def _write_words(workings: Workings, model: Model) -> list[Area]:
    lists = [feature.words for feature in model.encoding.features]
    first = workings.column(_("word"), [word for known in lists for word in known])
    workings.column(_("stands for"), [value for known in lists for value in known.values()])
    tops = np.cumsum([first.top, *map(len, lists)]).tolist()
    return [workings.page.area(top, first.left, len(known), 2) for top, known in zip(tops, lists, strict=False)]
