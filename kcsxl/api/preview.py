"""How a table's columns would be read, without fitting."""

from dataclasses import dataclass, replace
from typing import Any

from kcsxl.errors import UnclearError
from kcsxl.messages import using_language
from kcsxl.options import NONE, Options
from kcsxl.reading.column_summaries import ColumnSummary, summarise
from kcsxl.reading.sources.source import open_source
from kcsxl.reading.table import Table
from kcsxl.result.destination import result_destination
from kcsxl.result.refresh.previous import PreviousResult, placing_errors
from kcsxl.result.refresh.same_problem import table_to_learn
from kcsxl.template.read_back import table_of_template


@dataclass(frozen=True, eq=False)
class Preview:
    table: Table
    columns: list[ColumnSummary]
    """Each column's `name`, `kind`, `role` and `reason`."""
    question: UnclearError | None = None
    """What a fit would ask, if it is not clear which column to predict. Until then no role has been measured."""

    def as_json(self) -> dict[str, Any]:
        """Return what `kcsxl columns --json` prints."""
        region, question = self.table.region, self.question
        choices = question.choices if question else ()
        return {
            "sheet": region.grid.sheet,
            "range": region.area.plain,
            "target": self.table.target and self.table.target.name,
            "columns": [column._asdict() for column in self.columns],
            "question": question and str(question.cause),
            "choices": [{"option": c.option, "value": c.value, "meaning": str(c.meaning)} for c in choices],
        }


def preview(source: Any, **options: Any) -> Preview:
    """Return the columns as `fit_workbook` would read them with these options. Nothing is written."""
    given = Options.parse(options)
    opened, given = table_of_template(open_source(source, given.encoding), given)
    last = PreviousResult.within(opened)
    if not last and opened.path:  # a fit continues the result that it would replace
        beside = PreviousResult.at(result_destination(opened, False, None, False, False).path)
        last = beside if beside and beside.can_be_continued else None
    with placing_errors(last.source if last else opened, given), using_language(given.lang):
        try:
            table, question = table_to_learn(opened, given, last), None
        except UnclearError as unclear:
            if {choice.option for choice in unclear.choices} != {"target"}:
                raise
            untargeted = replace(given, task="outliers", group=given.group or NONE)
            table, question = table_to_learn(opened, untargeted, last), unclear
        return Preview(table, summarise(table), question)
