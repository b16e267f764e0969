"""SVM Results: every source row with its answer, λ and reasons, which come before the features and so never move."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from kcsxl.columns import Column, label_text
from kcsxl.formula.address import Area, address
from kcsxl.layout import look
from kcsxl.messages import _
from kcsxl.model.frozen import NO_DATA, OUTLIER_CLASSES
from kcsxl.model.reasons import STRONGEST
from kcsxl.reading.cells.kinds import MISSING_TEXT, cell_number, is_error_cell
from kcsxl.reading.cells.numbers import parse_plain_number
from kcsxl.reading.table import Table
from kcsxl.result import words
from kcsxl.result.findings import Findings
from kcsxl.result.names import HEADER
from kcsxl.result.scoring.stored_rows import filled_down
from kcsxl.result.scoring.typed_rows import RowFormulas
from kcsxl.result.sheets.model_block import ModelCells
from kcsxl.result.staleness import StaleChecks, fingerprint, if_present, labels_fingerprint
from kcsxl.result.table_answers import reason_texts
from kcsxl.xlsx.page import Book, Formula, Page, literal

ROW, IDENTIFIER, TARGET, PREDICTED, MARK, F, LAMBDA, LOW, HIGH, HELD_OUT, FIRST_REASON = range(1, 12)
FIRST_FEATURE = FIRST_REASON + STRONGEST
LIVE_ROWS = 2000
LIVE_WORK = 10_000_000
"""Rows × stored rows × (features + machines), thrice with a linear term. Past this, recalculating would be slow."""
FOLLOWING_ROWS = 100_000
"""Up to here, where f(x) is a value, the class still follows the cut-off."""

SNAPSHOT_CELLS = 5_000_000


class ResultCells(NamedTuple):
    rows: Area
    features: Area | None


def snapshot(column: Column, day_shift: int, missing: str | None = MISSING_TEXT) -> Any:
    """A column as a sheet shows it."""
    if column.kind == "date":
        column = replace(column, values=column.values - day_shift)
    if column.kind != "category" and not np.isnan(column.values).any():
        return column.values
    return [missing if cell is None else cell for cell in column.cells()]


def identifiers(table: Table) -> dict[str, list[Any]]:
    """The cells of the columns that say which row it is, though they are no features."""
    return {name: [_identifier(cell) for cell in table.raw(name)] for name in table.identifiers}


def following_cutoff(block: ModelCells, verdicts: list[Any], classes: tuple[Any, ...], f: Area) -> list[Any]:
    """Answers as values, but for each of two classes, which is read off its f(x) by the cut-off."""
    if not block.cutoff or len(classes) != 2 or len(verdicts) > FOLLOWING_ROWS:
        return verdicts
    texts = filled_down(lambda row: block.class_of(address(row, f.left)), range(f.top, f.bottom + 1))
    return [Formula(text, v) if v in classes else v for text, v in zip(texts, verdicts, strict=True)]


class ResultsSheet:
    def __init__(self, book: Book, page: Page, findings: Findings, block: ModelCells, checks: StaleChecks) -> None:
        self.book, self.page, self.findings, self.fit, self.block, self.checks = (
            book,
            page,
            findings,
            findings.fit,
            block,
            checks,
        )
        self.count, self.watched = len(findings.table.rows), list[Formula]()

    def write(self) -> ResultCells:
        page, fit, table = self.page, self.fit, self.findings.table
        work = self.count * (fit.rows.size + fit.coefficients.size) * (3 if fit.kernel.linear_term else 1)
        live = self.count <= LIVE_ROWS and work <= LIVE_WORK
        shaded = 2 * fit.support_count <= self.count or not (fit.validation or fit.task == "outliers")
        about = [_("Shaded rows are support vectors.")] if shaded else []
        about.append(
            _("The answers are live formulas.") if live else _("With this many rows f(x) is a value; Predict is live.")
        )
        about.append(_("A reason gives a column, its value, and what that adds to the answer."))
        look.open_page(page, _("Results for each row"), " ".join(about))
        for number in range(1, FIRST_FEATURE):
            look.unused(page, HEADER, number)

        # The checks weigh each cell by its row's number, so the rows may be sorted.
        self.keys = self._add(ROW, _("Row"), table.rows, look.CENTRED), table.rows.astype(float)
        features = table.features if self.count * len(table.features) <= SNAPSHOT_CELLS else []
        cells = [snapshot(column, self.checks.day_shift) for column in features]
        for number, (column, values) in enumerate(zip(features, cells, strict=True), FIRST_FEATURE):
            samples = [look.DATE_FORMAT] if column.kind == "date" else column.levels
            self._add(number, column.name, values, look.column_style(column.kind), samples)
        inputs, last = (
            page.area(HEADER + 1, FIRST_FEATURE, self.count, len(features)),
            FIRST_FEATURE + len(features) - 1,
        )
        for index, (name, shown) in enumerate(identifiers(table).items()):
            last += bool(index)
            self._add(last if index else IDENTIFIER, name, shown, look.CENTRED, shown[:200])

        lambdas = np.where(fit.trained_on, fit.lambdas, np.nan)
        name = "Σλ" if len(fit.classes) > 2 else "λ − λ*" if fit.task == "regress" else "λ"
        weights = self._add(LAMBDA, name, lambdas, look.figures(lambdas))
        self.book.name("svm_lambda", weights)
        self.watched.append(fingerprint(weights, lambdas, self.keys))
        self._answers(
            RowFormulas(page, fit, self.block, inputs, cells, last + 3, self.checks.day_shift) if live else None
        )
        self._held_out()
        reasons = reason_texts(fit, self.findings.reasons, self.findings.answers.classes)
        for rank, texts in enumerate(reasons[: len(table.features)]):
            samples = [text for text in texts[:300] if text]
            self._add(
                FIRST_REASON + rank, _("Reason {rank}", rank=rank + 1), texts, replace(look.TEXT, indent=1), samples, 44
            )

        self.checks.fit += [if_present(self.keys[0], condition) for condition in self.watched]
        body = page.area(HEADER + 1, 1, self.count, last)
        if shaded:
            page.highlight(body, f"${weights.row(0).plain}<>0", look.MARKED)
        look.keep_in_view(page, HEADER, columns=2)
        look.filtered(page, replace(body, top=HEADER))
        page.sheet.print_area = replace(body, top=1, right=last if len(features) <= 10 else FIRST_FEATURE - 1).plain
        return ResultCells(self.keys[0], inputs if features else None)

    def _add(self, number: int, name: str, values: Any, style: look.Style, samples: Any = (), most: float = 34) -> Area:
        """There is room beside the header for the filter's button."""
        look.header(self.page, HEADER, number, name, look.fitting_width([f"{name[:16]}   ", *samples], most=most))
        return self.page.down(HEADER + 1, number, values, style)

    def _answers(self, formulas: RowFormulas | None) -> None:
        findings, fit, page, f = self.findings, self.fit, self.page, self.findings.answers.f[:, 0].copy()
        f[list(findings.answers.obstacles)] = np.nan
        verdicts, style = findings.verdicts, look.figures(f) if fit.task == "regress" else look.CENTRED
        if formulas:
            scoring = formulas.scoring
            usable = np.flatnonzero(~np.isnan(scoring.stored).any(axis=0)).tolist()
            self.watched += [fingerprint(scoring.x.column(at), scoring.stored[:, at], self.keys) for at in usable]
        if len(fit.classes) <= 2:
            cells = self._add(F, "f(x)", formulas.scoring.f() if formulas else f, look.figures(f))
            self.book.name("svm_f", cells)
            verdicts = following_cutoff(self.block, verdicts, fit.classes, cells)
        verdicts = formulas.verdict(F) if formulas else verdicts
        answers = self._add(PREDICTED, _("Predicted"), verdicts, style, [*fit.classes, NO_DATA])
        self.book.name("svm_class", answers)
        if fit.intervals:
            ends: Any = np.where(findings.answers.answered, fit.intervals.ends(f, findings.stored), np.nan)
            names = _("90% range, from"), _("90% range, to")
            for number, name, values in zip(
                (LOW, HIGH), names, formulas.range_ends(F, PREDICTED) if formulas else ends, strict=True
            ):
                self._add(number, name, values, style)
        if not (target := findings.table.target):
            page.highlight(answers, f"{answers.row(0).plain}={literal(OUTLIER_CLASSES[0])}", look.ALARM)
            return

        truths = snapshot(target, self.checks.day_shift, None)
        labels = self._add(
            TARGET, target.name, truths, look.column_style("category" if fit.classes else target.kind), fit.classes
        )
        live = any(isinstance(verdict, Formula) for verdict in verdicts[:100])
        marks = self._add(MARK, _("Right?") if fit.classes else _("Error"), _marks(findings, live), style)
        page.highlight(marks, f"{marks.row(0).plain}={literal(_('wrong'))}", look.ALARM)
        if formulas and fit.classes and not target.reading.capitals:  # a sheet's = ignores case
            codes = np.array([fit.classes.index(label) if label in fit.classes else np.nan for label in truths])
            self.watched.append(
                labels_fingerprint(labels, self.block.row("classes", len(fit.classes)), codes, self.keys)
            )
        elif formulas and not fit.classes:
            self.watched.append(fingerprint(labels, truths, self.keys))

    def _held_out(self) -> None:
        fit, figure = self.fit, self.findings.held_out
        if not fit.validation:
            return
        if fit.task == "regress":
            cells = self._add(HELD_OUT, _("Held-out error"), figure[:, 0] - fit.y, look.figures(fit.y))
        elif fit.binary:
            name = _("Held-out: {probability}", probability=words.probability_of(fit.classes[fit.decision.focus]))
            cells = self._add(HELD_OUT, name, figure[:, fit.decision.focus], look.PERCENT)
        else:
            own = np.take_along_axis(figure, np.nan_to_num(fit.y).astype(np.intp)[:, None], 1)[:, 0]
            cells = self._add(HELD_OUT, _("Held-out probability of its label"), own, look.PERCENT)
        self.book.name("svm_held_out", cells)


def _marks(findings: Findings, live: bool) -> list[Any]:
    """Right or wrong, or the error, for each row that has a label."""
    assert findings.table.target
    pairs, right, wrong = zip(findings.table.target.cells(), findings.verdicts, strict=True), _("right"), _("wrong")
    values: list[Any]
    if findings.fit.task == "regress":
        text = 'IF(COUNT({0},{1})=2,{1}-{0},"")'
        values = ["" if truth is None or isinstance(value, str) else value - truth for truth, value in pairs]
    else:
        same = "EXACT({0},{1})" if findings.table.target.reading.capitals else "{0}={1}"
        text = f'IF(ISBLANK({{0}}),"",IF({same},{literal(right)},{literal(wrong)}))'
        values = ["" if truth is None else right if truth == verdict else wrong for truth, verdict in pairs]
    if not live:
        return [None if value == "" else value for value in values]
    return [
        Formula(text.format(address(row, TARGET), address(row, PREDICTED)), value)
        for row, value in enumerate(values, HEADER + 1)
    ]


def _identifier(cell: Any) -> Any:
    if isinstance(cell, str):
        return int(cell) if cell.isdigit() and parse_plain_number(cell) else cell or None
    if hasattr(cell, "year"):
        return str(cell).removesuffix(" 00:00:00")
    return label_text(cell) if is_error_cell(cell) else cell_number(cell)
