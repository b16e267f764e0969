"""SVM Decisions: the cut-off with what it catches and costs, and the rows that deserve a second look."""

from dataclasses import replace

import numpy as np

from kcsxl.columns import Floats
from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import COUNT, IF, IFERROR, INDEX, ISNUMBER, MATCH, MIN, SUMPRODUCT
from kcsxl.layout import look
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.model.heads import Head
from kcsxl.result.charts.interactive import trade_off
from kcsxl.result.findings import Findings
from kcsxl.result.refresh.entered_cells import EnteredCells
from kcsxl.result.sheets import gains
from kcsxl.result.sheets.model_block import BlockCells, put_cutoff
from kcsxl.result.task_views import ShownColumn, view_of
from kcsxl.training.calibration import cutoff_for_recall, cutoff_just_below
from kcsxl.training.metrics import ClassificationMetrics
from kcsxl.xlsx.page import Page

_LISTED = 20
_MOST_CANDIDATES = 300
_RECALLS = (0.5, 0.8, 0.9, 0.95)
_WIDTHS = (27, 14, 14, 14, 14, 60)
_TEXT_COLUMNS = 4
_CAUGHT, _MISSED, _FALSE_ALARMS = 9, 10, 11
_ASIDE = replace(look.PROSE, colour=look.GREY)


def write_decisions(
    page: Page, findings: Findings, block: BlockCells, workings: Workings, entered: EnteredCells
) -> None:
    head, held, top = findings.head, findings.held_out, 5
    if isinstance(held, ClassificationMetrics) and block.cutoff:
        title = _("Catching {label!q}", label=head.classes[head.decision.focus])
        look.open_page(page, title, _("Change the yellow cut-off. The counts, Results and Predict update at once."))
        top = _CutOff(page, head, held, workings).write(block.cutoff, entered)
        if held.gains[1][-1]:
            gains.write_gains(page, top, findings, held, workings, entered.top_n)
            top += gains.HEIGHT
    else:
        look.open_page(page, _("Rows to look at"), _("Results has every row, with a filter."))
    for column, width in enumerate(_WIDTHS, 1):
        page.width(column, width)
    bottom = _write_rows_to_review(page, top, findings)
    if top > 5:  # with the cut-off above the list, the sheet is taller than it is wide
        page.sheet.page_setup.orientation = "portrait"
    page.sheet.page_setup.fitToHeight = 1
    page.sheet.print_area = page.area(1, 1, bottom, len(_WIDTHS)).plain


class _CutOff:
    """The part of the sheet that follows the cut-off, on held-out rows."""

    def __init__(self, page: Page, head: Head, held: ClassificationMetrics, workings: Workings) -> None:
        self.page, self.head, self.held, self.workings = page, head, held, workings
        self.to_catch = held.y == head.decision.focus
        probabilities = head.decision.probabilities(held.scores)[:, head.decision.focus]
        self.probabilities = np.where(held.answered, probabilities, -1.0)  # a row with no answer is never flagged
        self.wanted = held.weights[self.to_catch].sum()

    def write(self, in_use: Area, entered: EnteredCells) -> int:
        """Write it, and return the first free row."""
        page, head = self.page, self.head
        look.heading(page, 5, _("Cut-off"), _TEXT_COLUMNS)
        page.put(6, 1, _("Flag from a probability of"), replace(look.TEXT, bold=True))
        put_cutoff(page, 6, 2, head)
        if head.cutoff is None:
            rule = _("blank = the likeliest class") if head.decision.by_probability else _("blank = the highest score")
            page.put(6, 3, rule, look.ASIDE)
        else:
            page.put(6, 3, _("as fitted: {share:.2%}", share=head.cutoff), look.ASIDE)
        self._write_counts(in_use)
        if not self.to_catch[self.held.answered].any():
            return 14
        self._write_recalls(13)
        self._write_costs(19, entered)
        (caught, alarms), label = self._counts(self._candidates()), head.classes[head.decision.focus]
        here = self.held.catch.false_alarms, page.area(_FALSE_ALARMS, 2), page.area(_CAUGHT, 4)
        look.place(page, trade_off(self.workings, label, alarms, caught / self.wanted, *here), 5, 5, right=0.4)
        return 27

    def _write_counts(self, in_use: Area) -> None:
        page, held = self.page, self.held
        probabilities = self.workings.column(_("held-out probability"), self.probabilities)

        def flagged(rows: np.ndarray, without_cutoff: float) -> Expression:
            weights = self.workings.column(_("weight"), held.weights * rows)
            return IF(ISNUMBER(in_use), SUMPRODUCT((probabilities >= in_use) * weights), without_cutoff)

        caught, alarms = flagged(self.to_catch, held.catch.caught), flagged(~self.to_catch, held.catch.false_alarms)
        page.across(_CAUGHT - 1, 1, [_("On held-out rows"), _("Rows"), _("Out of"), _("Share")], look.HEADER)
        for row, name, key, formula, total in (
            (_CAUGHT, _("Caught"), "caught", caught, self.wanted),
            (_MISSED, _("Missed"), "missed", page.area(_MISSED, 3) - page.area(_CAUGHT, 2), self.wanted),
            (_FALSE_ALARMS, _("False alarms"), "false_alarms", alarms, held.weights[~self.to_catch].sum()),
        ):
            page.put(row, 1, name, look.TEXT)
            count, out_of = (
                page.put(row, 2, formula, replace(look.COUNT, bold=True)),
                page.put(row, 3, total, look.COUNT),
            )
            page.put(row, 4, IF(out_of > 0, count / out_of, 0), look.PERCENT)
            page.book.name(f"svm_{key}", count)

    def _write_recalls(self, top: int) -> None:
        """Write the cut-off that catches each of a few shares."""
        held, rows = self.held, self.held.answered
        scored = held.scores[rows], held.y[rows].astype(np.intp), held.weights[rows]
        cutoffs = np.array([cutoff_for_recall(held.decision, *scored, recall).cutoff for recall in _RECALLS])
        self.page.across(top, 1, [_("To catch"), _("Cut-off"), _("Caught"), _("False alarms")], look.HEADER)
        self.page.down(top + 1, 1, _RECALLS, replace(look.TEXT, number_format="0%"))
        self.page.down(top + 1, 2, cutoffs, look.CUTOFF)
        for column, counts in enumerate(self._counts(cutoffs), 3):
            self.page.down(top + 1, column, counts, look.COUNT)

    def _write_costs(self, top: int, entered: EnteredCells) -> None:
        page, workings = self.page, self.workings
        look.heading(page, top, _("Costs (optional)"), _TEXT_COLUMNS)
        page.down(top + 1, 1, [_("Cost of a miss"), _("Cost of a false alarm")], look.TEXT)
        prices = page.down(top + 1, 2, [entered.miss_cost, entered.alarm_cost], look.INPUT)
        miss, alarm = prices.row(0), prices.row(1)
        page.book.name("svm_cost_miss", miss)
        page.book.name("svm_cost_alarm", alarm)

        caught, alarm_counts = self._counts(candidates := self._candidates())
        cutoffs, misses, alarms = (
            workings.column(_("candidate"), values) for values in (candidates, self.wanted - caught, alarm_counts)
        )
        cost = IFERROR(misses.each_row * miss + alarms.each_row * alarm, 0)
        costs = workings.filled_down(_("cost"), cutoffs.height, cost)
        in_fractions = (entered.miss_cost or 0) % 1 or (entered.alarm_cost or 0) % 1
        money = replace(look.CELL, number_format="#,##0.##" if in_fractions else "#,##0")
        lines = (
            (_("Cheapest cut-off"), INDEX(cutoffs, MATCH(MIN(costs), costs, 0)), replace(look.CUTOFF, bold=True)),
            (_("Total cost at that cut-off"), MIN(costs), money),
            (
                _("Total cost at your cut-off"),
                page.area(_MISSED, 2) * miss + page.area(_FALSE_ALARMS, 2) * alarm,
                money,
            ),
        )
        for row, (name, formula, style) in enumerate(lines, top + 3):
            page.put(row, 1, name, look.TEXT)
            page.put(row, 2, IF(COUNT(miss, alarm).equals(2), formula, ""), style)
        page.book.name("svm_cheapest", cheapest := page.area(top + 3, 2))
        page.put(top + 3, 3, IF(cheapest.equals(""), "", _("To use it, type it into the cut-off.")), look.ASIDE)

    def _candidates(self) -> Floats:
        """Return cut-offs from 100% down, each just below a row to catch, and round enough to type."""
        own = np.unique(self.probabilities[self.to_catch & self.held.answered])
        own = own[np.unique(np.linspace(0, len(own) - 1, _MOST_CANDIDATES).astype(int))]
        return np.unique([1.0, *map(cutoff_just_below, own.tolist())])[::-1]

    def _counts(self, cutoffs: Floats) -> tuple[Floats, Floats]:
        """Return the rows caught, and the false alarms, at each cut-off."""
        flagged = self.probabilities >= cutoffs[:, None]
        return flagged @ (self.held.weights * self.to_catch), flagged @ (self.held.weights * ~self.to_catch)


def _write_rows_to_review(page: Page, top: int, findings: Findings) -> int:
    """Write the list, and return its last row."""
    table, review = findings.table, view_of(findings.head).rows_to_review(findings)
    look.heading(page, top, review.title, len(_WIDTHS))
    look.paragraph(page, top + 1, review.explanation, range(1, len(_WIDTHS) + 1), 120, _ASIDE)
    if not review.columns:
        page.book.name("svm_ranked_rows", page.area(top + 3, 1, 1, len(_WIDTHS)))
        return top + 1
    rows = np.argsort(-review.priority, kind="stable")[:_LISTED]
    rows = rows[~np.isnan(review.priority[rows])]
    first = table.structure.time or table.features[0]
    name, known_by = next(iter((table.identifying_cells() or {first.name: first.cells_with_dates_as_text()}).items()))
    columns = [ShownColumn(_("Row"), table.rows.tolist(), look.CENTRED), ShownColumn(name, known_by, look.CENTRED)]
    for number, (header, values, style) in enumerate([*columns, *review.columns], 1):
        look.header(page, top + 2, number, header, _WIDTHS[number - 1])
        page.down(top + 3, number, [values[row] for row in rows], style)
    look.header(page, top + 2, len(_WIDTHS), _("Main reason"), _WIDTHS[-1])
    page.down(top + 3, len(_WIDTHS), review.strongest_reasons(rows), replace(look.TEXT, indent=1))
    page.book.name("svm_ranked_rows", page.area(top + 3, 1, max(len(rows), 1), len(_WIDTHS)))
    return top + 2 + len(rows)
