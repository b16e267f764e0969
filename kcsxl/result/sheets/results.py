"""SVM Results: every source row with its answer, λ and reasons, which come before the features and so never move."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from kcsxl.columns import Column, label_text
from kcsxl.formula.address import Area
from kcsxl.layout import UNUSED, look
from kcsxl.layout.number_styles import value_style, widest_text
from kcsxl.layout.printing import print_what_fits
from kcsxl.layout.workings import Workings
from kcsxl.messages import _, paragraph
from kcsxl.model.heads import Head
from kcsxl.model.reasons import STRONGEST
from kcsxl.reading.cells.kinds import MISSING_TEXT
from kcsxl.result.answer_styles import answer_style, error_style
from kcsxl.result.findings import Findings
from kcsxl.result.names import HEADER, suffix_of
from kcsxl.result.refresh.row_notes import RowNotes
from kcsxl.result.scoring.typed_rows import WORKING_WIDTH, TypedRows
from kcsxl.result.sheets.model_block import BlockCells
from kcsxl.result.staleness import RowKeys, StaleCheck, StaleChecks, fingerprint, labels_fingerprint
from kcsxl.result.table_answers import WIDEST_REASON, reason_texts
from kcsxl.result.task_views import ShownColumn, view_of
from kcsxl.result.words import of_target
from kcsxl.svm.kernels import LINEAR_TERM
from kcsxl.terms import NO_DATA
from kcsxl.xlsx.page import Page

ROW, IDENTIFIER, TARGET, PREDICTED, MARK, F, LAMBDA, LOW, HIGH, HELD_OUT, FIRST_REASON = range(1, 12)
FIRST_FEATURE = FIRST_REASON + STRONGEST
_HEADER_LINE = 11
LIVE_ROWS = 2000
LIVE_WORK = 10_000_000
"""The most of rows × stored rows × (features + machines), thrice with a linear term, that recalculates quickly."""
FOLLOWING_ROWS = 100_000
"""The most rows for which the class follows the cut-off even where f(x) is a value."""
MOST_COPIED_CELLS = 5_000_000


class ResultCells(NamedTuple):
    rows: Area
    columns: list[tuple[Column, Area]]
    """The targets and then the features that it shows, each with its cells."""


def as_shown(column: Column, day_shift: int, missing: str | None = MISSING_TEXT) -> Any:
    """Return a column's values as a sheet shows them."""
    if column.kind == "date":
        column = replace(column, values=column.values - day_shift)
    if column.kind != "category" and not np.isnan(column.values).any():
        return column.values
    return [missing if cell is None else cell for cell in column.cells()]


def follows_cutoff(head: Head, rows: int) -> bool:
    """Return whether the class of so many rows can be read off their f(x), by the cut-off in use."""
    return head.has_probabilities and head.has_one_machine and rows <= FOLLOWING_ROWS


def write_following_cutoff(
    page: Page, cells: Area, f: Area, head: Head, block: BlockCells, verdicts: list[Any], style: look.Style
) -> None:
    """Write each row's class as a formula of its f(x). A row with no answer keeps the reason, as a value."""
    page.fill_down(cells.top, cells.left, cells.height, head.prediction_formula(block, f), style)
    for is_class, run in groupby(range(len(verdicts)), lambda row: verdicts[row] in head.classes):
        if not is_class:
            rows = list(run)
            page.down(cells.top + rows[0], cells.left, verdicts[rows[0] : rows[-1] + 1], style)


class ResultsSheet:
    def __init__(self, page: Page, findings: Findings, block: BlockCells, checks: StaleChecks) -> None:
        self.page, self.findings, self.block, self.checks = page, findings, block, checks
        self.book, self.fit, self.head, self.view = page.book, findings.fit, findings.head, view_of(findings.head)
        self.count, self.watched = len(findings.table.rows), list[StaleCheck]()
        # The checks weigh each cell by its row's number, so the rows may be sorted.
        self.keys = RowKeys(self._cells(ROW), findings.table.rows.astype(float))

    def write(self, notes: RowNotes) -> ResultCells:
        page, fit, table, model = self.page, self.fit, self.findings.table, self.findings.model
        work = self.count * (model.rows.size + len(model.rows) * len(model.intercepts))
        live = self.count <= LIVE_ROWS and work * (3 if LINEAR_TERM in model.kernel.constants else 1) <= LIVE_WORK
        live = live and not model.encoding.has_text
        shaded = 2 * fit.support_count <= self.count or not self.findings.has_rows_to_review
        about = [_("Shaded rows are support vectors.")] if shaded else []
        about.append(_("The answers are formulas.") if live else _("Here f(x) is a value, not a formula."))
        about.append(_("Each reason shows its contribution in brackets."))
        look.open_page(page, _("Results for each row"), paragraph(about))
        for number in range(1, FIRST_FEATURE):
            look.unused_column(page, HEADER, number)

        self._add(ROW, _("Row"), table.rows, look.CENTRED)
        features = table.features if self.count * len(table.features) <= MOST_COPIED_CELLS else []
        inputs, last = self._write_source_columns(features)
        shown = [(table.target, self._cells(TARGET))] if table.target else []
        last, further = self._write_other_targets(last, bool(features))
        self._write_lambdas()
        note_columns = notes.own_columns(last + 1) or [last + 1]
        workings = Workings(page, max(note_columns) + 3, WORKING_WIDTH)
        if live:
            self._write_live_answers(TypedRows(workings, self.block, inputs))
        else:
            self._write_answers_as_values()
        self._write_comparison(live)
        if fit.validation:
            self.book.name("svm_held_out", self._add(HELD_OUT, *self.view.held_out_column(self.findings)))
        self._write_reasons()
        self._write_notes(notes, last, note_columns)
        self._record_headers(workings, note_columns)

        self.checks.fit += [check.if_present(self.keys.cells) for check in self.watched]
        body = page.area(HEADER + 1, 1, self.count, last)
        if shaded:
            page.highlight(body, self._cells(LAMBDA).each_row.differs_from(0), look.MARKED)
        look.keep_in_view(page, HEADER, columns=2)
        look.add_filter(page, replace(body, top=HEADER, right=max(note_columns)))
        print_what_fits(page, body.bottom, FIRST_REASON, last)
        own = [(column, inputs.column(at)) for at, column in enumerate(features)]
        return ResultCells(self.keys.cells, [*shown, *further, *own])

    def _cells(self, number: int) -> Area:
        return self.page.area(HEADER + 1, number, self.count)

    def _header(self, number: int, name: str | None, samples: Sequence[Any] = (), most: float = 34) -> None:
        """Write a header, with room beside it for the filter's button."""
        longest_word = max((name or "-").split() or "-", key=len)[:16]
        width = look.fitting_width([f"{(name or '')[:_HEADER_LINE]}  ", f"{longest_word}   ", *samples], most=most)
        look.header(self.page, HEADER, number, name, width)

    def _add(
        self,
        number: int,
        name: str | None,
        values: Any,
        style: look.Style,
        samples: Sequence[Any] = (),
        most: float = 34,
    ) -> Area:
        if isinstance(values, np.ndarray) or style.number_format == look.DATE_FORMAT:
            samples = [*samples, widest_text(values, style)]
        self._header(number, name, samples, most)
        return self.page.down(HEADER + 1, number, values, style)

    def _write_source_columns(self, features: Sequence[Column]) -> tuple[Area, int]:
        """Write the features and the identifiers. Return the features' cells, and the last column."""
        for number, column in enumerate(features, FIRST_FEATURE):
            self._write_feature(number, column)
        inputs = self.page.area(HEADER + 1, FIRST_FEATURE, self.count, len(features))
        last = inputs.right
        for index, (name, shown) in enumerate(self.findings.table.identifying_cells().items()):
            last += bool(index)
            self._add(last if index else IDENTIFIER, name, shown, look.CENTRED, shown[:200])
        return inputs, last

    def _write_other_targets(self, last: int, with_features: bool) -> tuple[int, list[tuple[Column, Area]]]:
        """Write each further target with its answers, as values, and then any inputs that only those need.

        Return the last column, and the table's own columns among these.
        """
        shown, own = [], self.findings.model.encoding.names
        for index, other in enumerate(self.findings.others, 1):
            target, view, name = other.table.target, view_of(other.head), other.model.target
            assert target
            truths = as_shown(target, self.book.day_shift, None)
            shown.append((target, self._add(last + 1, name, truths, value_style(target), target.levels)))
            lambdas = np.where(other.fit.trained_on, other.fit.lambdas, np.nan)
            columns = {
                "class": ShownColumn(_("Predicted"), other.verdicts, answer_style(other.model, other.fit.y, self.book))
            }
            columns |= {"held_out": view.held_out_column(other)} if other.fit.validation else {}
            columns |= {"lambda": ShownColumn(view.lambda_header, lambdas, look.figures(lambdas))}
            for number, (key, (header, values, style)) in enumerate(columns.items(), last + 2):
                self.book.name(
                    f"svm_{key}{suffix_of(index)}",
                    self._add(number, of_target(name, header), values, style, [widest_text(other.fit.y, style)]),
                )
            last = number
        for column in (column for column in self.findings.input_columns if with_features and column.name not in own):
            last += 1
            shown.append((column, self._write_feature(last, column)))
        return last, shown

    def _write_feature(self, number: int, column: Column) -> Area:
        style = look.TEXT if column.holds_words else value_style(column)
        return self._add(number, column.name, as_shown(column, self.book.day_shift), style, column.levels[:300])

    def _write_lambdas(self) -> None:
        lambdas = np.where(self.fit.trained_on, self.fit.lambdas, np.nan)
        cells = self._add(LAMBDA, self.view.lambda_header, lambdas, look.figures(lambdas))
        self.book.name("svm_lambda", cells)
        self.watched.append(fingerprint(cells, lambdas, self.keys))

    @property
    def _f(self) -> np.ndarray:
        """The f(x) of each row, or NaN where the row cannot be put to the model."""
        f = self.findings.answers.f[:, 0].copy()
        f[list(self.findings.answers.obstacles)] = np.nan
        return f

    @property
    def _answer_style(self) -> look.Style:
        return answer_style(self.findings.model, self.fit.y, self.book)

    @property
    def _widest_answer(self) -> list[str]:
        return [] if self.head.classes else [widest_text(self.fit.y, self._answer_style)]

    @property
    def _f_style(self) -> look.Style:
        return look.figures(self._f) if self.head.classes else self._answer_style

    def _write_live_answers(self, rows: TypedRows) -> None:
        stored, style = self.findings.answers.stored, self._answer_style
        for index in np.flatnonzero(~np.isnan(stored).any(axis=0)).tolist():
            self.watched.append(fingerprint(rows.stored.x.column(index), stored[:, index], self.keys))
        outputs = rows.stored.write_outputs(F, self._f_style)
        verdicts = rows.write_verdicts(PREDICTED, outputs, style)
        for number, end in zip((LOW, HIGH), rows.range_ends(outputs, verdicts), strict=False):
            self.page.fill_down(HEADER + 1, number, self.count, end, style)
        self._caption_answers()

    def _write_answers_as_values(self) -> None:
        page, head, findings, style = self.page, self.head, self.findings, self._answer_style
        if head.has_one_machine:
            page.down(HEADER + 1, F, self._f, self._f_style)
        if follows_cutoff(head, self.count):
            write_following_cutoff(
                page, self._cells(PREDICTED), self._cells(F), head, self.block, findings.verdicts, style
            )
        else:
            page.down(HEADER + 1, PREDICTED, findings.verdicts, style)
        if head.intervals:
            for number, ends in zip((LOW, HIGH), head.ranges(findings.answers).T, strict=True):
                page.down(HEADER + 1, number, np.where(findings.answers.answered, ends, np.nan), style)
        self._caption_answers()

    def _caption_answers(self) -> None:
        if self.head.has_one_machine:
            self._header(F, "f(x)", self._widest_answer)
            self.book.name("svm_f", self._cells(F))
        self._header(PREDICTED, _("Predicted"), [*self.head.classes, NO_DATA, *self._widest_answer])
        self.book.name("svm_class", self._cells(PREDICTED))
        if self.head.intervals:
            self._header(LOW, _("90% range, from"), self._widest_answer)
            self._header(HIGH, _("90% range, to"), self._widest_answer)

    def _write_comparison(self, live: bool) -> None:
        """Write the target, and how each answer compares with it. With no target, mark the outliers."""
        page, classes, verdicts, marks = self.page, self.head.classes, self._cells(PREDICTED), self._cells(MARK)
        if not (target := self.findings.table.target):
            page.highlight(verdicts, verdicts.each_cell.equals(label_text(classes[0])), look.ALARM)
            return
        truths = as_shown(target, self.book.day_shift, None)
        labels = self._add(TARGET, target.name, truths, look.CENTRED if classes else value_style(target), classes)
        self._header(MARK, self.view.mark_header(), self._widest_answer)
        style = error_style(self.findings.model, self.fit.y)
        if live or follows_cutoff(self.head, self.count):
            page.fill_down(marks.top, MARK, self.count, self.view.mark_formula(target, labels, verdicts), style)
            if not live:
                page.share_formulas(marks)
        else:
            page.down(marks.top, MARK, self.view.marks(target.cells(), self.findings.verdicts), style)
        page.highlight(marks, marks.each_cell.equals(_("wrong")), look.ALARM)
        if live and not classes:
            self.watched.append(fingerprint(labels, truths, self.keys))
        elif live and not target.reading.capitals:  # a sheet's = ignores case
            codes = np.array([classes.index(label) if label in classes else np.nan for label in truths])
            self.watched.append(labels_fingerprint(labels, self.block.row("classes", len(classes)), codes, self.keys))

    def _write_reasons(self) -> None:
        findings, style = self.findings, replace(look.TEXT, indent=1)
        reasons = reason_texts(self.head, findings.reasons, findings.answers.classes)
        for rank, texts in enumerate(reasons[: len(findings.table.features)]):
            samples = [f"{text}   " for text in texts[:300] if text]
            self._add(FIRST_REASON + rank, _("Reason {rank}", rank=rank + 1), texts, style, samples, WIDEST_REASON)

    def _write_notes(self, notes: RowNotes, last: int, columns: list[int]) -> None:
        """Write the user's columns, after kcsxl's `last` one. With no gap before them, they sort with their rows."""
        page, placed = self.page, notes.placed(self._headers(last), self.book.day_shift)
        for number in range(last + 1, max(columns) + 1):
            if number not in columns:
                look.unused_column(page, HEADER, number)
                continue
            own = {note.row: note for note in placed if note.column == number}
            header = own.pop(HEADER).entry if HEADER in own else None if placed else _("Your note")
            look.header(page, HEADER, number, header, 24)
            plain = {row: note.entry for row, note in own.items() if not note.dated}
            style = look.INPUT if self.count <= LIVE_ROWS else None  # a style for each empty cell would swell the file
            rows = range(HEADER + 1, HEADER + 1 + self.count)
            page.down(rows[0], number, [plain.get(row) for row in rows], style)
            for note in own.values():
                if note.dated or note.row not in rows:
                    page.put(
                        note.row, number, note.entry, look.column_style("date", look.INPUT) if note.dated else None
                    )

    def _headers(self, last: int) -> list[str]:
        """Return the headers that have been written, up to the `last` column."""
        cells = self.book.read(self.page.area(HEADER, 1, width=last)).cells()[0][0].tolist()
        return ["" if cell is None else label_text(cell) for cell in cells]

    def _record_headers(self, workings: Workings, note_columns: list[int]) -> None:
        """Keep a list of kcsxl's headers, by which a refresh tells its columns from the user's."""
        headers = self._headers(max(*note_columns, workings.columns.stop - 1))
        for number in workings.columns:
            if not headers[number - 1]:
                headers[number - 1] = UNUSED
                self.page.put(HEADER, number, UNUSED, look.NOTE)
        ours = [name for number, name in enumerate(headers, 1) if name and number not in note_columns]
        self.book.name("svm_results_headers", self.checks.workings.column(_("record"), ours), hidden=True)
