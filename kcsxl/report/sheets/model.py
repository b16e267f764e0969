"""SVM Model: the model block, and the names through which formulas read it."""

from dataclasses import dataclass, replace

import numpy as np

from kcsxl.kernels import Linear, RadialKernel
from kcsxl.model.block import to_block
from kcsxl.model.fitted import Model
from kcsxl.report import look
from kcsxl.report.sheets.staleness import Watch
from kcsxl.xlsx.address import Area
from kcsxl.xlsx.page import Book, Page

TOP = 6


@dataclass(frozen=True)
class ModelCells:
    classes: Area
    slopes: Area
    centres: Area
    scales: Area
    fills: Area
    rows: Area
    parameters: dict[str, str]
    right: int

    @property
    def ones(self) -> Area:
        """Any column with a cell for each feature: ROW(it)^0 is a column of ones."""
        return Area(1, 1, self.rows.width, 1, self.rows.sheet)

    def levels(self, feature: int, count: int) -> Area:
        first = self.fills.column(feature)
        return replace(first, top=first.top + 1, bottom=first.top + count)


def privacy_line(model: Model) -> str:
    if isinstance(model.kernel, Linear):
        return "A linear model is stored as w, one row for each direction. It holds no training row."
    return (
        "The support vectors stored in the model are real rows of the training data. Share them as you would the data."
    )


def write_model(book: Book, page: Page, model: Model, watch: Watch) -> ModelCells:
    block = to_block(model)
    count, machines = len(model.encoding.features), len(model.intercepts)
    look.open_page(page, "The model", privacy_line(model))
    page.put(3, 1, f"f(x) = Σ coefficient · K(x, row) + w0, with {model.kernel.equation}.", look.NOTE)
    page.put(4, 1, "K sees each number as (value − centre) / scale. A category is stored as its number.", look.NOTE)

    for offset, row in enumerate(block.head):
        captions = row[0] in ("column", "row")
        page.put(TOP + offset, 1, row[0], look.HEADER if captions else replace(look.SIDE, align="left"))
        page.across(TOP + offset, 2, row[1:], look.HEADER if captions else replace(look.CELL, align="right"))
    top = TOP + len(block.head)
    page.down(top, 1, range(1, len(block.body) + 1), look.SIDE)
    for index, values in enumerate(block.body.T):
        if index < count:
            page.down(top, 2 + index, values, look.CELL)
        elif machines == 1:
            page.down(top, 2 + index, values, look.figures(values))
        else:
            # Most rows take no part in most contests, and a blank costs the file nothing.
            page.down(top, 2 + index, np.where(values, values, np.nan), look.figures(values, look.Style()))
    page.width(1, 19)
    for column, name in enumerate(block.head[block.row_of("column")][1:], 2):
        page.width(column, look.fitting_width([name], 15, 28))
    page.sheet.print_area = page.area(1, 1, top + len(block.body) - 1, max(block.width, 7)).plain

    def cells(key: str, width: int = 1, left: int = 2) -> Area:
        return page.area(TOP + block.row_of(key), left, width=max(width, 1))

    rows, coefficients = (
        page.area(top, 2, len(block.body), count),
        page.area(top, 2 + count, len(block.body), machines),
    )
    book.name("svm_model", page.area(TOP, 1, len(block.head) + len(block.body), block.width))
    book.name("svm_classes", cells("classes", len(model.classes)))
    book.name("svm_kind", cells("kind", count))
    features = model.encoding.features
    for name, area, values in (
        ("svm_rows", rows, model.rows),
        ("svm_coef", coefficients, model.coefficients),
        ("svm_w0", cells("w0", machines, 2 + count), model.intercepts),
        ("svm_centre", cells("centre", count), [feature.centre for feature in features]),
        ("svm_scale", cells("scale", count), [feature.scale for feature in features]),
        *((f"svm_{key}", cells(key), [value]) for key, value in model.kernel.parameters.items()),
        *([("svm_reach", cells("reach"), [model.kernel.reach])] if isinstance(model.kernel, RadialKernel) else []),
    ):
        book.name(name, area)
        watch.numbers(area, np.array(values).reshape(area.height, area.width), source=False)
    watch.numbers(cells("if missing", count), np.array([[feature.fill or 0.0 for feature in features]]), source=False)
    watch.numbers(cells("probability slopes", len(model.slopes)), np.array([model.slopes or [0.0]]), source=False)
    if model.classes:
        watch.cells(cells("classes", len(model.classes)), [list(model.classes)], source=False)
    for index, feature in enumerate(features):
        if feature.levels:
            levels = page.area(TOP + block.row_of("category 1"), 2 + index, len(feature.levels))
            watch.cells(levels, [[level] for level in feature.levels], source=False)

    return ModelCells(
        classes=cells("classes", len(model.classes)),
        slopes=cells("probability slopes", len(model.slopes)),
        centres=cells("centre", count),
        scales=cells("scale", count),
        fills=cells("if missing", count),
        rows=rows,
        parameters={name: str(cells(name)) for name in model.kernel.parameters},
        right=max(block.width, 7),
    )
