"""SVM Model: the model block, and the names through which formulas read it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
from openpyxl.worksheet.datavalidation import DataValidation

from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression, Name
from kcsxl.formula.functions import COUNT, IF, IFERROR, ISBLANK
from kcsxl.layout import look
from kcsxl.layout.workings import Workings
from kcsxl.messages import _, paragraph
from kcsxl.model.block import FEATURE_ROWS, LIMITS, ModelBlock, to_block
from kcsxl.model.frozen import FrozenModel
from kcsxl.model.heads import Head, TwoClassesHead
from kcsxl.model.text import Text
from kcsxl.result import words
from kcsxl.result.names import suffix_of
from kcsxl.result.staleness import StaleChecks, fingerprint
from kcsxl.svm.kernels import GROWTH, LINEAR_TERM
from kcsxl.xlsx.page import Page

TOP = 6
_PRINTED_ROWS = 80
_CHECKED = {"if missing", "probability slopes", "probability offsets", "cut-off", LINEAR_TERM, GROWTH, *LIMITS}
_CHECKED |= {"band from", "low end", "high end", *FEATURE_ROWS}
"""The rows of numbers that formulas read by their addresses."""


@dataclass(frozen=True)
class BlockCells:
    """Where the parts of the model are."""

    page: Page
    block: ModelBlock
    workings: Workings
    words: list[Area]
    """For each feature, the words that may be typed, beside what they stand for."""
    model: FrozenModel
    top: int
    suffix: str
    """What its defined names end in."""
    other_rows: Area | None = None
    """Rows for formulas to measure against, in place of the stored ones."""
    cutoff: Area | None = None
    """The cut-off in use, if the model has probabilities. With two classes, the f that it comes to is below it."""

    @property
    def keys(self) -> list[str]:
        return self.block.keys

    def named(self, key: str) -> Expression:
        return self.other_rows if key == "rows" and self.other_rows else Name(f"svm_{key}{self.suffix}")

    def row(self, key: str, width: int = 1, left: int = 2) -> Area:
        """Return cells from a row of the block's header."""
        return self.page.area(self.top + self.keys.index(key), left, width=max(width, 1))

    def stored(self, left: int, width: int) -> Area:
        """Return columns of the stored rows."""
        if self.other_rows:
            return self.other_rows.part(columns=range(left - 2, left - 2 + width))
        return self.page.area(self.top + len(self.keys), left, len(self.model.rows), width)

    def levels(self, feature: int, count: int) -> Area:
        return self.page.area(self.top + self.keys.index("category 1"), 2 + feature, count)

    def terms(self, index: int) -> tuple[Area, Area] | None:
        """Return the terms and the weights of a feature, if it is a text's."""
        if not isinstance(feature := self.model.encoding.features[index], Text):
            return None
        terms, weights = self.row("term 1", left=2 + index - feature.part), self.row("weight 1", left=2 + index)
        more = len(feature.terms) - 1
        return replace(terms, bottom=terms.top + more), replace(weights, bottom=weights.top + more)

    def far_limits(self, feature: int) -> tuple[Area, Area]:
        return self.row(LIMITS[0], left=2 + feature), self.row(LIMITS[-1], left=2 + feature)


def privacy_line(model: FrozenModel) -> str:
    if model.kernel.is_linear:
        return _("A linear model is stored as w, one row for each direction. It holds no training row.")
    if model.holds_means:
        return _("Each stored row is a mean of five or more training rows. The model holds no training row.")
    return _(
        "The support vectors stored in the model are real rows of the training data. Share them as you would the data."
    )


def write_model(page: Page, model: FrozenModel) -> BlockCells:
    """Write the sheet of the first target's model."""
    block = to_block(model)
    look.open_page(page, _("The model"), privacy_line(model))
    equation = _("f(x) = Σ coefficient · K(x, row) + w0, with {K}.", K=words.equation(model.kernel))
    _write_note(page, 3, f"ln {equation}" if model.head.logarithmic else equation)
    scaling = [_("K sees each number as (value − centre) / scale. A category is stored as its number.")]
    if "bend" in block.keys:
        scaling.append(_("A skewed value is first taken as asinh(value / bend)."))
    _write_note(page, 4, paragraph(scaling))
    return _write_block(Workings(page, max(block.width, 7) + 2, hidden_width=10), model, block, TOP, "")


def _write_note(page: Page, row: int, text: str) -> None:
    """Write a line above the block, wrapped within the columns that are always printed."""
    look.paragraph(page, row, text, range(1, 8), 100, replace(look.PROSE, colour=look.GREY))


def write_other_models(page: Page, models: Sequence[FrozenModel]) -> list[BlockCells]:
    """Write the models of the further targets, one below another."""
    look.open_page(page, _("The models of the other targets"), privacy_line(models[0]))
    blocks = list(map(to_block, models))
    workings = Workings(page, max(7, *(block.width for block in blocks)) + 2, hidden_width=10)
    tops = accumulate((block.height + 2 for block in blocks), initial=TOP)
    return [
        _write_block(workings, model, block, top, suffix_of(index))
        for index, (model, block, top) in enumerate(zip(models, blocks, tops, strict=False), 1)
    ]


def _write_block(workings: Workings, model: FrozenModel, block: ModelBlock, top: int, suffix: str) -> BlockCells:
    """Write a block. Its numbers have no format, by which "Set precision as displayed" would round them."""
    page, count = workings.page, len(model.encoding.features)
    listed = [at for at, key in enumerate(block.keys) if key.startswith(("term ", "weight "))]
    for column, cells_down in enumerate(zip(*(block.header[at] for at in listed), strict=True), 1):
        page.down(top + listed[0], column, cells_down, replace(look.SIDE, align="left") if column == 1 else None)
    for at in sorted(set(range(len(block.header))) - set(listed)):
        row = block.header[at]
        captions = row[0] in ("column", "row")
        page.put(top + at, 1, row[0], look.HEADER if captions else replace(look.SIDE, align="left"))
        page.across(top + at, 2, row[1:], look.HEADER if captions else replace(look.CELL, align="right"))
    page.put(top, 3, block.header[0][2], replace(look.FAINT, align="fill"))  # the checksum is not for reading

    first = top + len(block.header)
    page.down(first, 1, range(1, len(model.rows) + 1), look.SIDE)
    for column, values in enumerate(model.rows.T, 2):
        page.down(first, column, values, look.CELL)
    if model.head.has_one_machine:
        page.down(first, 2 + count, model.coefficients[:, 0], look.CELL)
    else:  # most rows take no part in most contests, and a blank costs the file nothing
        for column, sparse in enumerate(model.nonzero_coefficients.by_column(), 2 + count):
            page.down(first, column, sparse)
    page.width(1, 22)
    for column in range(2, 8):
        page.width(column, 15)
    for column, name in enumerate(block.header[block.keys.index("column")][1:], 2):
        page.width(column, look.fitting_width([name], 15, 28))
    last_printed = min(top + block.height - 1, _PRINTED_ROWS)
    page.sheet.print_area = page.area(1, 1, last_printed, min(max(block.width, 7), 12)).plain

    cells = BlockCells(page, block, workings, _write_words(workings, model), model, top, suffix)
    return replace(cells, cutoff=_write_cutoff(cells, model.head)) if model.head.has_probabilities else cells


def name_model(cells: BlockCells, checks: StaleChecks) -> None:
    """Define the names of the model's parts, and add the checks that notice an edit to any of them."""
    model, block = cells.model, cells.block
    features, classes = model.encoding.features, model.head.classes
    count, machines, parameters = len(features), len(model.intercepts), model.kernel.base.parameters

    def define(name: str, area: Area) -> None:
        cells.page.book.name(f"svm_{name}{cells.suffix}", area)

    define("model", cells.page.area(cells.top, 1, block.height, block.width))
    define("classes", cells.row("classes", len(classes)))
    define("kind", cells.row("kind", count))
    if radial := model.kernel.radial:
        parameters = parameters | {"reach": radial.reach}
    for key, *numbers in block.header:
        if key in _CHECKED:
            checks.fit.append(fingerprint(cells.row(key, len(numbers)), [cell or 0.0 for cell in numbers] or 0.0))
    for name, area, values in (
        ("rows", cells.stored(2, count), model.rows),
        ("coef", cells.stored(2 + count, machines), model.nonzero_coefficients),
        ("w0", cells.row("w0", machines, 2 + count), model.intercepts),
        ("centre", cells.row("centre", count), [feature.centre for feature in features]),
        ("scale", cells.row("scale", count), [feature.scale for feature in features]),
        *((key, cells.row(key), value) for key, value in parameters.items()),
    ):
        checks.fit.append(fingerprint(area, values))
        define(name, area)
    for index, label in enumerate(classes):
        checks.fit.append(checks.against_a_copy(cells.row("classes", left=2 + index), [label]))
    for index, feature in enumerate(features):
        if isinstance(feature, Text) and (terms := cells.terms(index)):
            checks.fit.append(fingerprint(terms[1], feature.weights))
        if feature.levels:
            checks.fit.append(checks.against_a_copy(cells.levels(index, len(feature.levels)), feature.levels))


def put_cutoff(page: Page, row: int, column: int, head: Head) -> None:
    """Write the yellow cell of the cut-off. With many classes it may be empty, and then no class is favoured."""
    cell = page.put(row, column, head.cutoff, replace(look.INPUT, number_format=look.CUTOFF.number_format, bold=True))
    rule = DataValidation("decimal", "0", "1", allow_blank=True, sqref=cell.plain, showErrorMessage=True)
    rule.error = _("Type a probability between 0% and 100%.")
    page.sheet.add_data_validation(rule)
    page.book.name("svm_cutoff", cell)


def _write_cutoff(cells: BlockCells, head: Head) -> Area:
    """Write the cut-off in use. It is the fitted one for a further target, or if the yellow cell is empty or gone."""
    typed, fitted, page = Name("svm_cutoff"), cells.row("cut-off"), cells.page
    is_usable = IFERROR(COUNT(typed) * (typed >= 0) * (typed <= 1), 0)
    as_fitted = IF(ISBLANK(fitted), "", fitted)
    in_use = cells.workings.formulas(
        _("cut-off in use"), [as_fitted if cells.suffix else IF(is_usable, typed, as_fitted)]
    )
    if isinstance(head, TwoClassesHead):
        page.put(in_use.top + 1, in_use.left, head.boundary_formula(cells, in_use))
    return in_use


def _write_words(workings: Workings, model: FrozenModel) -> list[Area]:
    lists = [feature.words for feature in model.encoding.features]
    first = workings.column(_("word"), [word for known in lists for word in known])
    workings.column(_("stands for"), [value for known in lists for value in known.values()])
    tops = np.cumsum([first.top, *map(len, lists)]).tolist()
    return [workings.page.area(top, first.left, len(known), 2) for top, known in zip(tops, lists, strict=False)]
