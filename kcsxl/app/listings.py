"""The small tables on a result's page. The workbook has them in full."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from kcsxl.columns import label_text, moment_text
from kcsxl.messages import _
from kcsxl.number_format import NumberFormat
from kcsxl.planning.forecast import Forecast
from kcsxl.planning.periods import captions
from kcsxl.reading.table import Table
from kcsxl.result import plans
from kcsxl.result.findings import Findings
from kcsxl.result.table_answers import TableAnswers, reason_texts
from kcsxl.result.task_views import view_of
from kcsxl.result.words import number

if TYPE_CHECKING:
    from kcsxl.checking.compare import Reconciliation

_ROWS, _RECIPES, _PERIODS = 10, 5, 24


class Listing(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    remark: str = ""


def of_fit(findings: Findings) -> Iterator[Listing]:
    """Yield a listing for each job that was asked for beyond the model."""
    if findings.best:
        yield _best_settings(findings)
    if findings.forecast:
        yield _forecast(findings.forecast, _formats(findings))
    if findings.listed:
        yield of_answers(findings.listed)
    if not findings.table.target:
        yield _unusual_rows(findings)


def of_answers(answers: TableAnswers) -> Listing:
    """Return the answers that rank first."""
    table, head, first = answers.table, answers.model.head, answers.order[:_ROWS].tolist()
    columns: list[tuple[str, Sequence[Any]]] = _naming_columns(table)
    columns += [
        (each.model.target or _("Predicted"), _amounts(each, "prediction")) for each in (answers, *answers.others)
    ]
    if not answers.others:
        if head.has_probabilities:
            columns.append((view_of(head).probability_header(), list(map(_percent, answers.shown_probabilities))))
        if head.intervals:
            columns += [
                (_("90% range, from"), _amounts(answers, "low")),
                (_("90% range, to"), _amounts(answers, "high")),
            ]
        columns.append((_("Main reason"), reason_texts(head, answers.reasons, answers.answers.classes)[0]))
    rows = ([values[row] for _header, values in columns] for row in first)
    title = _("Answers for {where}", where=table.region.grid.where)
    remark = " ".join(filter(None, [_tally(answers), _more(len(first), len(table.rows))]))
    return Listing(title, [header for header, _values in columns], _texts(rows), remark)


def of_check(result: "Reconciliation") -> Listing:
    verdicts = {True: _("ok"), False: _("OFF"), None: ""}
    rows = [
        [
            f"{line.name} {line.cell or ''}",
            f"{line.theirs:.8g}",
            f"{line.ours:.8g}",
            f"{line.difference:.2g}",
            verdicts[line.within],
        ]
        if line.theirs is not None
        else [line.name, _("not found"), f"{line.ours:.8g}", "", ""]
        for line in result.lines
    ]
    remark = _("  (For λ and f, the cell that is furthest off. L and Σλt are worked out from the sheet's λ.)\n").strip()
    return Listing(_("The comparison"), ["", _("Your sheet"), _("The exact solve"), _("Difference"), ""], rows, remark)


def _best_settings(findings: Findings) -> Listing:
    recipes = plans.as_json(findings)["best"]
    header = [_("Recipe"), *recipes[0]["inputs"], *(f"→ {name}" for name in recipes[0]["predictions"])]
    formats, dated = _formats(findings), {each.model.target for each in findings.each if each.model.predicts_dates}
    rows = (
        [
            place,
            *(plans.setting_text(value, formats[name]) for name, value in recipe["inputs"].items()),
            *(
                moment_text(value) if name in dated else _amount(value, formats[name])
                for name, value in recipe["predictions"].items()
            ),
        ]
        for place, recipe in enumerate(recipes[:_RECIPES], 1)
    )
    remark = _("The workbook has more recipes, their ranges, and the experiments to run next.")
    return Listing(_("The best settings"), header, _texts(rows), remark)


def _forecast(forecast: Forecast, formats: dict[str, NumberFormat]) -> Listing:
    periods = list(map(label_text, captions(forecast.periods)))[:_PERIODS]
    rows = [
        [
            forecast.name_of(line) or line.target,
            *(_amount(value, formats[line.target]) for value in line.predictions[:_PERIODS]),
        ]
        for line in forecast.lines[:_ROWS]
    ]
    remark = _("The workbook has every series and period, with totals and 90% ranges.")
    return Listing(_("Forecast"), ["", *periods], _texts(rows), remark)


def _unusual_rows(findings: Findings) -> Listing:
    review = view_of(findings.head).rows_to_review(findings)
    first = np.argsort(-review.priority, kind="stable")[: min(_ROWS, np.isfinite(review.priority).sum())]
    columns = [*_naming_columns(findings.table), *((c.header, c.values) for c in review.columns if c.header)]
    rows = (
        [*(values[row] for _header, values in columns), reason]
        for row, reason in zip(first, review.strongest_reasons(first), strict=True)
    )
    header = [*(header for header, _values in columns), _("Main reason")]
    return Listing(review.title, header, _texts(rows), review.explanation)


def _naming_columns(table: Table) -> list[tuple[str, Sequence[Any]]]:
    """Return the headers and cells by which the user knows each row."""
    names = table.identifiers or _first_other_column(table)
    return [(_("Row"), table.rows.tolist()), *((name, table.raw(name)) for name in names[:1])]


def _first_other_column(table: Table) -> list[str]:
    """Return the first column that is no feature, if it differs in every row. New rows have no roles to show an ID."""
    features = {column.name for column in table.features}
    others = [name for name in table.region.names if name not in features]
    return [name for name in others[:1] if len(set(table.raw(name))) == len(table.rows)]


def _tally(answers: TableAnswers) -> str:
    """Return how many rows have each class for an answer."""
    if not answers.model.head.classes:
        return ""
    counts = Counter(answers.figures["prediction"]).most_common()
    return _("The answers are {counts:6}.", counts=[_("{n:,} {label!q}", n=n, label=label) for label, n in counts])


def _formats(findings: Findings) -> dict[str, NumberFormat]:
    return {column.name: column.number_format for each in findings.each for column in each.table.typed_columns}


def _amounts(answers: TableAnswers, key: str) -> list[Any]:
    if answers.model.predicts_dates:
        return [moment_text(value) if isinstance(value, float) else value for value in answers.figures[key]]
    return [_amount(value, answers.model.encoding.target_format) for value in answers.figures[key]]


def _amount(value: Any, number_format: NumberFormat) -> Any:
    """Return a predicted number as text with its unit. Anything else is returned as it is."""
    has_unit = isinstance(value, float) and value == value and number_format.has_unit
    return number_format.rounded_text(value) if has_unit else value


def _more(shown: int, count: int) -> str:
    return (
        _("These {shown} rank first. The workbook has all {count:,}.", shown=shown, count=count)
        if count > shown
        else ""
    )


def _percent(share: float | None) -> str | None:
    return None if share is None else f"{share:.1%}"


def _texts(rows: Iterable[Sequence[Any]]) -> list[list[str]]:
    def text(cell: Any) -> str:
        if cell is None or cell != cell:
            return ""
        return number(cell) if isinstance(cell, float) else label_text(cell)

    return [list(map(text, row)) for row in rows]
