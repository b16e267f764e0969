"""The part of SVM What if that shows the training rows most like the case. They follow it as it is typed."""

from collections.abc import Sequence
from dataclasses import replace

from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import IF, IFERROR, INDEX, ISBLANK, LARGE, MATCH
from kcsxl.layout import look
from kcsxl.layout.number_styles import value_style
from kcsxl.messages import _
from kcsxl.model.similar import SIMILAR
from kcsxl.result.findings import Findings
from kcsxl.result.known_rows import FIRST_STORED
from kcsxl.result.scoring.stored_rows import StoredRows
from kcsxl.result.sheets.results import ResultCells
from kcsxl.svm.kernels import Dimensions, Measure


def write_similar_rows(top: int, findings: Findings, case: StoredRows, known: Area, results: ResultCells) -> int:
    """Write a column for each similar row, below the case. Return the last row that it takes."""
    page, workings, rows = case.page, case.workings, findings.known_rows
    against = StoredRows(
        workings, replace(case.block, other_rows=known.part(columns=range(FIRST_STORED, known.width))), case.x
    )
    own_values = page.down(known.top, workings.take(), rows.own_values, look.NOTE)
    remoteness = page.area(known.top, workings.take(), known.height)
    page.fill_array(
        remoteness, IF(case.is_ready, rows.remoteness_formula(_Measured(against, known), own_values), 0), look.NOTE
    )

    count, column = min(SIMILAR, known.height), workings.take()
    nth_nearest = [MATCH(LARGE(remoteness, known.height - rank), remoteness, 0) for rank in range(count)]
    places = [page.put(case.x.top + rank, column, formula, look.NOTE) for rank, formula in enumerate(nth_nearest)]
    is_ready = page.put(case.x.top, workings.take(), case.is_ready, look.NOTE)
    page.across(top, 1, [_("Similar rows"), *range(1, count + 1)], look.HEADER)

    def line(row: int, name: str, cells: Area, at: Sequence[Expression], style: look.Style) -> Area:
        found = [IF(is_ready, IFERROR(IF(ISBLANK(INDEX(cells, one)), "", INDEX(cells, one)), ""), "") for one in at]
        page.put(row, 1, name, look.TEXT)
        return page.across(row, 2, found, replace(style, align="center"))

    numbers = line(top + 1, _("Row"), known.column(0), places, look.CELL)
    page.book.name("svm_whatif_similar", numbers)
    on_results = [MATCH(numbers.column(rank), results.rows, 0) for rank in range(count)]
    lines: list[tuple[str, Area, Sequence[Expression], look.Style]] = [
        (name, known.column(1), places, look.CELL) for name in findings.table.identifiers[:1]
    ]
    for shown, cells in results.columns:
        is_target = any(shown.name == each.model.target for each in findings.each)
        style = value_style(shown, replace(look.CELL, bold=True, fill=look.SHADE) if is_target else look.CELL)
        lines.append((shown.name, cells, on_results, style))
    for row, parts in enumerate(lines, top + 2):
        line(row, *parts)
    return top + 1 + len(lines)


class _Measured:
    """The `KernelCells` of the case against the known rows. Each measure is worked out once, in a column of its own."""

    def __init__(self, case: StoredRows, known: Area) -> None:
        self.case, self.known, self.columns = case, known, dict[tuple[Measure, Dimensions], Area]()

    def parameter(self, name: str) -> Expression:
        return self.case.parameter(name)

    def measure(self, measure: Measure, dimensions: Dimensions) -> Expression:
        case, key = self.case, (measure, dimensions)
        if key not in self.columns:
            cells = case.page.area(self.known.top, case.workings.take(), self.known.height)
            self.columns[key] = case.page.fill_array(cells, IF(case.is_ready, case.measure(*key), 0), look.NOTE)
        return 0 + self.columns[key]  # not every program applies a function to each cell of a bare range
