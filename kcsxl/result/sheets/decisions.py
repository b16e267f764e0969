"""SVM Decisions: the cut-off with what it catches and costs, and the rows that deserve a second look."""

from dataclasses import replace
from typing import Any

import numpy as np

from kcsxl.columns import Floats
from kcsxl.layout import look
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.result.charts.interactive import trade
from kcsxl.result.findings import Findings
from kcsxl.result.refresh.entered_cells import EnteredCells
from kcsxl.result.sheets.model_block import ModelCells, put_cutoff
from kcsxl.result.sheets.results import identifiers
from kcsxl.result.table_answers import reason_texts
from kcsxl.training.calibration import cutoff_for_recall, just_below
from kcsxl.training.metrics import ClassificationMetrics
from kcsxl.xlsx.page import Book, Formula, Page, literal

_LISTED = 20
_MOST_CANDIDATES = 300
_AIMS = (0.5, 0.8, 0.9, 0.95)
_WIDTHS = (27, 15, 15, 15, 15, 42)
_TEXT = range(1, 5)
_ASIDE = replace(look.PROSE, colour=look.GREY)


def write_decisions(
    book: Book, page: Page, findings: Findings, block: ModelCells, workings: Workings, entered_cells: EnteredCells
) -> None:
    fit = findings.fit
    held, top = fit.validation.held_out if fit.validation else None, 5
    if isinstance(held, ClassificationMetrics):
        title = _("Catching {label!q}", label=fit.classes[fit.decision.focus])
        look.open_page(page, title, _("Change the yellow cut-off. The counts, Results and Predict follow at once."))
        top = _CutOff(book, page, findings, held, block, workings).write(entered_cells)
    else:
        look.open_page(page, _("Rows to look at"), _("Results has every row, with a filter."))
    for column, width in enumerate(_WIDTHS, 1):
        page.width(column, width)
    bottom = _write_rows(page, top, findings)
    page.width(len(_WIDTHS) + 1, 18)
    page.sheet.page_setup.fitToHeight = 1
    page.sheet.print_area = page.area(1, 1, bottom, len(_WIDTHS) + 1).plain


class _CutOff:
    def __init__(
        self,
        book: Book,
        page: Page,
        findings: Findings,
        held: ClassificationMetrics,
        block: ModelCells,
        workings: Workings,
    ) -> None:
        self.book, self.page, self.fit, self.held, self.workings = book, page, findings.fit, held, workings
        assert held.chances is not None and block.cutoff
        self.focus, self.in_use = held.decision.focus, block.cutoff
        self.label, self.mine = held.classes[self.focus], held.y == self.focus
        # A row with no answer is never flagged.
        self.chances = np.where(held.answered, held.chances[:, self.focus], -1.0)
        self.wanted, self.others = held.weights[self.mine].sum(), held.weights[~self.mine].sum()

    def write(self, entered_cells: EnteredCells) -> int:
        """Returns the first free row."""
        page, catch = self.page, self.held.catch
        look.heading(page, 5, _("The cut-off"), len(_TEXT))
        page.put(6, 1, _("Flag from a probability of"), replace(look.TEXT, bold=True))
        self.book.name("svm_cutoff", put_cutoff(page, 6, 2, self.fit))
        fitted = (
            _("as fitted: the highest score wins")
            if self.fit.cutoff is None
            else _("as fitted: {share:.2%}", share=self.fit.cutoff)
        )
        page.put(6, 3, fitted, look.ASIDE)

        chances = self.workings.column(_("held-out probability"), self.chances)
        cells = []
        for rows, now in ((self.mine, catch.caught), (~self.mine, catch.false_alarms)):
            weights = self.workings.column(_("weight"), self.held.weights * rows)
            cells.append(
                Formula(f"IF(ISNUMBER({self.in_use}),SUMPRODUCT(({chances}>={self.in_use})*{weights}),{now:.15G})", now)
            )
        page.across(8, 1, [_("On held-out rows"), _("Rows"), _("Out of"), _("Share")], look.HEADER)
        missed = Formula("C10-B9", catch.missed)
        for row, name, key, count, total in (
            (9, _("Caught"), "caught", cells[0], self.wanted),
            (10, _("Missed"), "missed", missed, self.wanted),
            (11, _("False alarms"), "false_alarms", cells[1], self.others),
        ):
            page.put(row, 1, name, look.TEXT)
            self.book.name(f"svm_{key}", page.put(row, 2, count, replace(look.COUNT, bold=True)))
            page.put(row, 3, total, look.COUNT)
            page.put(
                row, 4, Formula(f"IF(C{row}>0,B{row}/C{row},0)", count.value / total if total else 0), look.PERCENT
            )
        if not self.mine[self.held.answered].any():
            return 14
        self._aims(13)
        self._costs(19, entered_cells)
        here = catch.false_alarms, page.area(11, 2), page.area(9, 4)
        caught, alarms = self._counts(self._candidates())
        look.place(page, trade(self.workings, self.label, alarms, caught / self.wanted, *here), 5, 5, right=0.4)
        return 27

    def _aims(self, top: int) -> None:
        held, rows = self.held, self.held.answered
        scored = held.scores[rows], held.y[rows].astype(np.intp), held.weights[rows]
        cutoffs = np.array([cutoff_for_recall(held.decision, *scored, aim).cutoff for aim in _AIMS])
        self.page.across(top, 1, [_("To catch"), _("Cut-off"), _("Caught"), _("False alarms")], look.HEADER)
        self.page.down(top + 1, 1, _AIMS, replace(look.TEXT, number_format="0%"))
        self.page.down(top + 1, 2, cutoffs, look.CUTOFF)
        for column, counts in enumerate(self._counts(cutoffs), 3):
            self.page.down(top + 1, column, counts, look.COUNT)

    def _costs(self, top: int, entered_cells: EnteredCells) -> None:
        page, workings, cutoffs = self.page, self.workings, self._candidates()
        look.heading(page, top, _("If you know the costs"), len(_TEXT))
        costs = []
        for row, name, key, value in (
            (top + 1, _("A miss costs"), "miss", entered_cells.miss_cost),
            (top + 2, _("A false alarm costs"), "alarm", entered_cells.alarm_cost),
        ):
            page.put(row, 1, name, look.TEXT)
            costs.append(page.put(row, 2, value, look.INPUT))
            self.book.name(f"svm_cost_{key}", costs[-1])

        caught, alarms = self._counts(cutoffs)
        areas = [workings.column(_("candidate"), values) for values in (cutoffs, self.wanted - caught, alarms)]
        miss, alarm, catch = entered_cells.miss_cost or 0.0, entered_cells.alarm_cost or 0.0, self.held.catch
        totals = (self.wanted - caught) * miss + alarms * alarm
        each = [
            Formula(f"IFERROR({areas[1].row(at).local}*{costs[0]}+{areas[2].row(at).local}*{costs[1]},0)", total)
            for at, total in enumerate(totals.tolist())
        ]
        column, known = (
            workings.column(_("cost"), each),
            None not in (entered_cells.miss_cost, entered_cells.alarm_cost),
        )
        money = replace(look.CELL, number_format="#,##0.##" if miss % 1 or alarm % 1 else "#,##0")
        for row, (name, text, value, style) in enumerate(
            (
                (
                    _("Cheapest cut-off"),
                    f"INDEX({areas[0]},MATCH(MIN({column}),{column},0))",
                    cutoffs[totals.argmin()],
                    replace(look.CUTOFF, bold=True),
                ),
                (_("Held-out cost there"), f"MIN({column})", totals.min(), money),
                (
                    _("and at your cut-off"),
                    f"B10*{costs[0].local}+B11*{costs[1].local}",
                    catch.missed * miss + catch.false_alarms * alarm,
                    money,
                ),
            ),
            top + 3,
        ):
            page.put(row, 1, name, look.TEXT)
            page.put(
                row,
                2,
                Formula(f'IF(COUNT({costs[0].local},{costs[1].local})=2,{text},"")', value if known else ""),
                style,
            )
        self.book.name("svm_cheapest", page.area(top + 3, 2))
        advice = _("To use it, type it into the cut-off.")
        page.put(top + 3, 3, Formula(f'IF(B{top + 3}="","",{literal(advice)})', advice if known else ""), look.ASIDE)

    def _candidates(self) -> Floats:
        """From 100% down, just below each row to catch, and round enough to type."""
        own = np.unique(self.chances[self.mine & self.held.answered])
        own = own[np.unique(np.linspace(0, len(own) - 1, _MOST_CANDIDATES).astype(int))]
        return np.unique([1.0, *map(just_below, own.tolist())])[::-1]

    def _counts(self, cutoffs: Floats) -> tuple[Floats, Floats]:
        flagged = self.chances >= cutoffs[:, None]
        return flagged @ (self.held.weights * self.mine), flagged @ (self.held.weights * ~self.mine)


def _write_rows(page: Page, top: int, findings: Findings) -> int:
    """Returns the last row."""
    fit, table, figure = findings.fit, findings.table, findings.held_out
    if fit.task == "outliers":
        title, about = _("The most unusual rows"), _("The lowest f(x) first. Below 0 is an outlier.")
        f = np.where(np.isnan(findings.stored).any(axis=1), np.nan, findings.answers.f[:, 0])
        doubt, headers, values = -f, [_("Predicted"), "f(x)", None], [findings.verdicts, f, [None] * len(f)]
        if len(
            far := np.flatnonzero(~findings.answers.covered)
        ):  # they all have f = w0, so how far off they are decides
            doubt[far] += [1e-6 * findings.reasons[row][0].effect if findings.reasons[row] else 0.0 for row in far]
        styles = [look.CENTRED, look.figures(f), look.CELL]
    elif fit.task == "regress":
        title, about = _("The largest misses"), _("Each row's answer here is from a model that had not seen it.")
        doubt, headers = np.abs(figure[:, 0] - fit.y), [fit.target, _("Held-out answer"), _("Error")]
        values, styles = [fit.y, figure[:, 0], figure[:, 0] - fit.y], [look.figures(fit.y)] * 3
    else:
        title = _("Labels most likely to be wrong")
        about = _("A model that had not seen these rows was surest that they belong to another class.")
        own = np.take_along_axis(figure, np.nan_to_num(fit.y).astype(np.intp)[:, None], 1)[:, 0]
        likeliest = np.nan_to_num(figure).argmax(axis=1)
        doubt, headers = (
            np.where(likeliest != fit.y, -own, np.nan),
            [fit.target, _("Likelier"), _("Chance that the label is right")],
        )
        values = [[fit.classes[int(y)] if y == y else None for y in fit.y], [fit.classes[i] for i in likeliest], own]
        styles = [look.CENTRED, look.CENTRED, look.PERCENT]

    look.heading(page, top, title, len(_WIDTHS))
    look.paragraph(page, top + 1, about, range(1, len(_WIDTHS) + 1), 120, _ASIDE)
    rows = [row for row in np.argsort(-doubt, kind="stable")[:_LISTED].tolist() if doubt[row] == doubt[row]]
    known_by = identifiers(table) or {
        column.name: column.cells_with_dates_as_text() for column in (table.structure.time or table.features[0],)
    }
    name, cells = next(iter(known_by.items()))
    columns: list[tuple[Any, Any, look.Style]] = [
        (_("Row"), table.rows.tolist(), look.CENTRED),
        (name, cells, look.CENTRED),
    ]
    columns += zip(headers, values, styles, strict=True)
    why, classes = [findings.reasons[row] for row in rows], findings.answers.classes[rows]
    if fit.task == "classify":
        classes = likeliest[rows]
        unseen = findings.reasons_unseen(np.array(rows, np.intp), classes)
        why = [[reason for reason in found if reason.effect > 0] for found in unseen]
    reasons = reason_texts(fit, why, classes)[0]
    for number, (header, shown, style) in enumerate(columns, 1):
        look.header(page, top + 2, number, header, _WIDTHS[number - 1])
        page.down(top + 3, number, [shown[row] for row in rows], style)
    look.header(page, top + 2, len(_WIDTHS), _("Strongest reason"), _WIDTHS[-1])
    page.down(top + 3, len(_WIDTHS), reasons, replace(look.TEXT, indent=1))
    return top + 2 + len(rows)
