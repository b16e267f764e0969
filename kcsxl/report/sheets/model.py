"""SVM Model: the model block, and the names through which formulas read it."""

from dataclasses import dataclass, replace

import numpy as np

from kcsxl.kernels import Linear, RadialKernel
from kcsxl.messages import _
from kcsxl.model.block import Block, to_block
from kcsxl.model.fitted import Model
from kcsxl.report import look
from kcsxl.report.sheets.staleness import StaleChecks, fingerprint
from kcsxl.report.workings import Workings
from kcsxl.xlsx.address import Area
from kcsxl.xlsx.page import Book, Page

TOP = 6


@dataclass(frozen=True)
class ModelCells:
    """Where the parts of the model are."""

    page: Page
    block: Block
    workings: Workings
    words: list[Area]
    """For each feature, the words that may be typed, beside what they stand for."""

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
    page.put(3, 1, _("f(x) = Σ coefficient · K(x, row) + w0, with {K}.", K=model.kernel.equation), look.NOTE)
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
    page.sheet.print_area = page.area(1, 1, top + len(block.body) - 1, max(block.width, 7)).plain

    workings = Workings(page, max(block.width, 7) + 2, hidden=True)
    return ModelCells(page, block, workings, _write_words(workings, model))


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
        ("rows", cells.stored(2, count), model.rows),
        ("coef", cells.stored(2 + count, machines), model.coefficients),
        ("w0", cells.row("w0", machines, 2 + count), model.intercepts),
        ("centre", cells.row("centre", count), [feature.centre for feature in features]),
        ("scale", cells.row("scale", count), [feature.scale for feature in features]),
        ("", cells.row("if missing", count), [feature.fill or 0.0 for feature in features]),
        ("", cells.row("probability slopes", len(model.slopes)), model.slopes or 0.0),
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


def _write_words(workings: Workings, model: Model) -> list[Area]:
    lists = [feature.words for feature in model.encoding.features]
    first = workings.column(_("word"), [word for words in lists for word in words])
    workings.column(_("stands for"), [value for words in lists for value in words.values()])
    tops = np.cumsum([first.top, *map(len, lists)]).tolist()
    return [workings.page.area(top, first.left, len(words), 2) for top, words in zip(tops, lists, strict=False)]
