"""How a table's columns would be read, without fitting."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from kcsxl import progress
from kcsxl.errors import LockedError, OutputError, UnclearError
from kcsxl.messages import _, follow_workbook, using_language
from kcsxl.options import NONE, Options, listed
from kcsxl.reading.column_summaries import ColumnSummary, summarise
from kcsxl.reading.sources.source import Source, open_source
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
    source: Source
    options: Options
    """The options in force: those given, on top of any that an earlier result has stored."""
    continues_a_result: bool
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
    progress.begin(source)
    with progress.stage(_("Reading the table"), 1.0):
        return _preview(source, Options.parse(options))


def _preview(source: Any, given: Options) -> Preview:
    opened, given = table_of_template(open_source(source, given.encoding), given)
    last = PreviousResult.within(opened) or _continued_result(opened)
    follow_workbook(last.language if last else None)
    with placing_errors(last.source if last else opened, given), using_language(given.lang):
        try:
            table, question = table_to_learn(opened, given, last), None
            in_force = table.options
        except UnclearError as unclear:
            if {choice.option for choice in unclear.choices} != {"target"}:
                raise
            untargeted = replace(given, task="outliers", group=given.group or NONE)
            table, question = table_to_learn(opened, untargeted, last), unclear
            in_force = replace(table.options, task=given.task, group=given.group)
        if in_force.all_targets:
            in_force = replace(in_force, target=listed(in_force.all_targets))
        return Preview(table, summarise(table), opened, in_force, last is not None, question)


def _continued_result(source: Source) -> PreviousResult | None:
    """Return the result beside a file, if a fit would continue it.

    A preview writes nothing, so that result may be open in Excel, or in a folder that cannot be written to.
    """
    if not source.path:
        return None
    try:
        path = result_destination(source, False, None, False, False).path
    except OutputError as error:
        path = error.message.values.get("path", source.path)
    with suppress(LockedError):
        if (beside := PreviousResult.at(path)) and beside.can_be_continued:
            return beside
    return None
