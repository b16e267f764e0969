"""The sheets of the live workbook, whose formulas are the worksheet functions.

A plain formula in a file does not spill, so each function is array-entered over cells with room to grow.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kcsxl.cells.kinds import is_number
from kcsxl.columns import label_text
from kcsxl.learning.fit import Fit
from kcsxl.reading.table import Table
from kcsxl.report import look
from kcsxl.report.charts import MARKERS, Axis, Plot
from kcsxl.report.results_sheet import column_style
from kcsxl.report.workings import Workings
from kcsxl.xlsx.address import Area, address
from kcsxl.xlsx.page import NOT_AVAILABLE, Book, Formula, Page
from kcsxl.xlsx.styles import Style

START, CONFIGURATION = "Start", "xlwings.conf"
STEPS = (
    "In a terminal, run: xlwings addin install",
    "In Excel, under File > Options > Trust Center > Trust Center Settings > Macro Settings, tick "
    '"Trust access to the VBA project object model".',
    "Open this workbook and enable its macros.",
    'On the xlwings tab click "Import Functions", then press Ctrl+Alt+F9 and save.',
)
WINDOWS_ONLY = (
    "xlwings has worksheet functions on Windows only. Elsewhere, kcsxl fit --watch refits each time you save."
)

_HEADER = 4
Range = list[list[Any]]


@dataclass(frozen=True)
class Live:
    """A fit, and what each function returns for it."""

    fit: Fit
    table: Table
    settings: Range
    block: Range
    lambdas: Range
    f: Range
    predictions: Range
    boundary: Range
    boundary_room: int
    interpreter: str


def training_ranges(table: Table) -> tuple[Range, Range | None]:
    """x and t as the Data sheet holds them: a header, the rows, and empty rows to grow into."""
    spare = [None] * max(len(table.rows), 200 - len(table.rows))
    x = [[column.name, *column.cells(), *spare] for column in table.features]
    t = [[cell] for cell in (table.target.name, *table.target.cells(), *spare)] if table.target else None
    return [list(row) for row in zip(*x, strict=True)], t


def live_book(live: Live) -> Book:
    book = Book()
    start, data, model, chart = (book.page(title) for title in (START, "Data", "Model", "Chart data"))
    _write_start(start)
    x, t, f, options = _write_data(book, data, live)
    look.open_page(
        model,
        "The model",
        "KCS_FIT returns this block, which the other functions read. #N/A marks spare room.",
    )
    height, width = (
        len(live.block) + x.height - len(live.table.rows) + 20 + len(live.table.rows) - len(live.fit.rows),
        len(live.block[0]),
    )
    block = model.area(_HEADER, 1, height, width + (len(live.fit.classes) * 2 + 1) * (live.fit.task == "classify"))
    _array(model, block, f"KCS_FIT({'kcs_x,kcs_t' if t else 'kcs_x,0'},kcs_options)", live.block, Style())
    model.highlight(block, f"ISNA({block.row(0).column(0).plain})", replace(look.FAINT, colour="FFFFFF"))
    for column in range(1, block.right + 1):
        model.width(column, 18)
    model.sheet.print_area = model.area(1, 1, len(live.block) + _HEADER, max(width, 6)).plain
    book.name("kcs_model", block)

    chart.sheet.sheet_state = "hidden"
    data.sheet.add_chart(_chart(chart, live, x, t, f), address(_HEADER, options.right + 2))
    data.width(options.right + 2, 104)
    data.sheet.print_area = data.area(1, 1, max(len(live.table.rows) + 10, 34), options.right + 2).plain

    configuration = book.page(CONFIGURATION)
    for row, setting in enumerate((("Interpreter_Win", live.interpreter), ("UDF Modules", "kcsxl.udf")), 1):
        configuration.across(row, 1, setting)
    configuration.width(1, 18)
    configuration.width(2, 60)
    return book


def _write_start(page: Page) -> None:
    look.open_page(
        page,
        "A model that refits as you add rows",
        "Add a row on the Data sheet: λ, w0, f(x) and the chart follow.",
        False,
    )
    page.width(1, 4)
    page.width(2, 90)
    page.put(4, 1, "Once, before the first use", look.STEP)
    for number, step in enumerate(STEPS, 1):
        page.put(4 + number, 1, f"{number}.", look.PROSE)
        look.paragraph(page, 4 + number, step, range(2, 3), 90)
    page.put(
        6 + len(STEPS),
        1,
        "Until then the sheets show the values stored when they were written, or #NAME?.",
        look.NOTE,
    )
    look.paragraph(page, 7 + len(STEPS), WINDOWS_ONLY, range(1, 3), 95, replace(look.PROSE, colour=look.GREY))


def _write_data(book: Book, page: Page, live: Live) -> tuple[Area, Area | None, Area, Area]:
    table, fit = live.table, live.fit
    look.open_page(
        page,
        "Data",
        "Type new rows into the yellow cells. A row without a label is scored but not trained on.",
    )
    x_cells, t_cells = training_ranges(table)
    columns = [*zip(*x_cells, strict=True), *(zip(*t_cells, strict=True) if t_cells else ())]
    for number, (cells, column) in enumerate(zip(columns, table.typed_columns, strict=True), 1):
        page.down(_HEADER, number, cells, column_style(column.kind, look.INPUT))
    x = page.area(_HEADER, 1, len(x_cells), len(table.features))
    t = page.area(_HEADER, x.right + 1, x.height) if t_cells else None
    book.name("kcs_x", x)
    if t:
        book.name("kcs_t", t)

    # The functions return a blank for the header row, so their captions stand one row higher.
    left, training = len(columns) + 1, f"kcs_x,{'kcs_t' if t else 0},kcs_options"
    scores = [f"f: {label_text(label)}" for label in fit.classes] if len(fit.classes) > 2 else ["f(x)"]
    f = page.area(_HEADER, left + 1, x.height, len(scores))
    f_style = look.figures([cell for row in live.f for cell in row if is_number(cell)])
    _array(
        page,
        page.area(_HEADER, left, x.height),
        f"KCS_LAMBDAS({training})",
        live.lambdas,
        look.figures(fit.lambdas),
    )
    _array(page, f, "KCS_F(kcs_model,kcs_x)", live.f, f_style)
    verdict_style = f_style if fit.task == "regress" else look.CENTRED
    _array(
        page,
        page.area(_HEADER, f.right + 1, x.height),
        "KCS_PREDICT(kcs_model,kcs_x)",
        live.predictions,
        verdict_style,
    )
    page.across(_HEADER - 1, 1, [None] * len(columns) + ["λ", *scores, "Predicted"], look.HEADER)
    page.across(_HEADER, 1, [cells[0] for cells in columns], look.HEADER)
    for column in range(1, f.right + 5):
        page.width(column, 3 if column == f.right + 2 else 15)
    page.sheet.freeze_panes = address(_HEADER + 1, 1)

    options = page.area(_HEADER + 1, f.right + 3, len(live.settings) + 3, 2)
    page.across(_HEADER, options.left, ["Option", "Value"], look.HEADER)
    for row, setting in enumerate([*live.settings, *[[None, None]] * 3], options.top):
        page.across(row, options.left, setting, replace(look.INPUT, align="left"))
    book.name("kcs_options", options)
    w0 = page.area(options.bottom + 2, options.right)
    page.put(w0.top, options.left, "w0" if len(fit.intercepts) == 1 else "First w0", look.SIDE)
    _array(page, w0, f"KCS_W0({training})", [[float(fit.intercepts[0])]], look.figures(fit.intercepts))
    return x, t, f, options


def _array(page: Page, area: Area, text: str, values: Range, style: Style) -> None:
    """An array formula, whose cells beyond the values are #N/A as Excel makes them."""
    for offset in range(area.width):
        cells = [row[offset] if offset < len(row) else NOT_AVAILABLE for row in values]
        cells += [NOT_AVAILABLE] * (area.height - len(cells))
        page.down(area.top, area.left + offset, cells, style)
    first_row = replace(look.HEADER, wrap=False) if area.top == _HEADER and values[0][0] == "" else style
    page.across(area.top, area.left + 1, values[0][1 : area.width], first_row)
    page.put(area.top, area.left, Formula(text, values[0][0], area), first_row)


def _chart(page: Page, live: Live, x: Area, t: Area | None, f: Area) -> Any:
    """A chart takes text for zero but passes over #N/A, so it is fed through columns that swap the two."""
    fit, workings = live.fit, Workings(page, 4)
    features, (x_cells, t_cells) = fit.encoding.features, training_ranges(live.table)
    planar = bool(live.boundary) and len(features) == 2
    rows = range(1, x.height)

    def fed(tests: list[str], cells: list[Any], values: list[Any]) -> tuple[Area, list[float]]:
        formulas = [
            Formula(f"IF({test},{cell},NA())", value if is_number(value) else NOT_AVAILABLE)
            for test, cell, value in zip(tests, cells, values, strict=True)
        ]
        return workings.column("for the chart", formulas), [value if is_number(value) else np.nan for value in values]

    across = [(x.row(row).column(0), x_cells[row][0]) if live.boundary else (row, row) for row in rows]
    source = [
        (x.row(row).column(1), x_cells[row][1]) if planar else (f.row(row).column(0), live.f[row][0]) for row in rows
    ]
    if fit.task == "regress" and t and t_cells and live.boundary:
        source = [(t.row(row), t_cells[row][0]) for row in rows]
    titles = features[0].name if live.boundary else "Row", features[1].name if planar else "f(x)"
    plot = Plot(workings, "Refits as rows are added", *map(Axis, titles))

    classified = t is not None and t_cells is not None and fit.task == "classify"
    for index, label in reversed(list(enumerate(fit.classes[:10]))) if classified else [(1, "Rows")]:
        name = workings.column("class", [label])
        tests, shown = [], []
        for row, (_, left), (cell, value) in zip(rows, across, source, strict=True):
            tests.append(f"AND(ISNUMBER({cell}){f',{t.row(row)}={name}' if classified and t else ''})")
            shown.append(is_number(value) and is_number(left) and (not classified or t_cells[row][0] == label))  # type: ignore[index]
        coordinates = [
            fed(
                tests,
                [cell for cell, _ in axis],
                [value if on else None for (_, value), on in zip(axis, shown, strict=True)],
            )
            for axis in (across, source)
        ]
        position = abs(1 - index) if len(fit.classes) <= 2 else index
        plot.linked_dots(label_text(label), *coordinates, look.PALETTE[position], 7, MARKERS[position % len(MARKERS)])

    if live.boundary:
        area = page.area(2, 1, live.boundary_room, 2)
        _array(page, area, "KCS_BOUNDARY(kcs_model)", live.boundary, Style())
        spare = [None] * (area.height - len(live.boundary))
        coordinates = []
        for axis in range(2):
            cells = [area.row(row).column(axis).plain for row in range(area.height)]
            coordinates.append(
                fed(
                    [f"ISNUMBER({cell})" for cell in cells],
                    cells,
                    [row[axis] for row in live.boundary] + spare,
                )
            )
        plot.linked_dots("Boundary f(x) = 0" if planar else "f(x)", *coordinates, look.INK, 2, "circle")
    return plot.chart
