"""From the table of each target to all that a result shows: the fits, their tests and lists, and any plans."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from kcsxl import progress
from kcsxl.api.other_tables import read_score_sheet, read_test_table, with_test_file
from kcsxl.messages import _
from kcsxl.options import Options
from kcsxl.planning.forecast import forecast
from kcsxl.planning.future import with_known_features
from kcsxl.planning.recipes import best_settings
from kcsxl.reading.roles.goals import parse_goals
from kcsxl.reading.roles.members import known_values
from kcsxl.reading.sources.source import Source
from kcsxl.reading.table import Table
from kcsxl.result.findings import Findings
from kcsxl.result.refresh.same_problem import Refit
from kcsxl.result.table_answers import TableAnswers
from kcsxl.training.leaks import measure_leaks
from kcsxl.training.testing_table import metrics_on


def find_all(
    source: Source, given: Options, refits: list[Refit], frame: Any, output: Path, with_plans: bool
) -> Findings:
    """Return the findings of the first target, with those of the others. `frame` is a test table, or None."""
    options, last = refits[0].table.options, refits[0].last
    if options.horizon:
        refits = [replace(refit, table=with_known_features(refit.table)) for refit in refits]
    with progress.part(0.6 if options.aim and with_plans else 1.0):
        first, *others = each = [_findings(source, given, refit, frame, output) for refit in progress.steps(refits)]
    columns = [column for other in others for column in other.table.typed_columns]
    findings = replace(first, others=tuple(others), table=replace(first.table, for_other_targets=columns))
    if first.listed:
        lists = tuple(other.listed for other in others if other.listed)
        findings = replace(findings, listed=replace(first.listed, others=lists))
    if options.horizon and with_plans:
        findings = replace(findings, forecast=forecast([(one.fit, one.table) for one in each]))
    if options.aim and with_plans:
        runs = [column.take(first.fit.trained_on) for column in findings.input_columns]
        values = {column.name: known_values(column) for column in runs if column.kind == "number"}
        values |= {one.model.target: one.fit.data.y for one in each if not one.head.classes}
        goals, typed = parse_goals(options.aim, first.table.region, values), last.entered_cells.factors if last else {}
        with progress.stage(_("Searching for the best settings"), 1.0):
            best = best_settings([one.fit for one in each], runs, goals, options.vary, typed)
        findings = replace(findings, best=best)
    return findings


def _findings(source: Source, given: Options, refit: Refit, frame: Any, output: Path) -> Findings:
    testing, table = with_test_file(source, refit.table, given, frame, output)
    has_test_sheet = testing is source
    testing = refit.holder_of("test_sheet", source) if has_test_sheet else testing

    def other_tables(features: Collection[str]) -> tuple[Table | None, Table | None]:
        narrow = table.with_features(features)
        listed = read_score_sheet(refit.holder_of("score_sheet", source), narrow) if table.options.score_sheet else None
        return read_test_table(testing, narrow) if testing else None, listed

    # They are read first, so that a fault in them costs no wait. Whether they need the time, only the fit tells.
    time = table.structure.time
    timeless = [column.name for column in table.features if not time or column.name != time.name]
    test_table, listed = other_tables(timeless) if timeless else (None, None)
    with progress.part(0.9):
        fit = refit.fit()
    if fit.model.encoding.names != timeless:
        test_table, listed = other_tables(fit.model.encoding.names)
    in_the_file = {"test_sheet": test_table if has_test_sheet else None, "score_sheet": listed}
    watched = {option: rows for option, rows in in_the_file.items() if rows}
    findings = Findings(fit, table.with_features(fit.model.encoding.names), measure_leaks(fit), watched=watched)
    if listed:
        findings = replace(
            findings, listed=TableAnswers(fit.model, listed, fit.model.answer(listed.features), findings.known_rows)
        )
    if testing and test_table:
        name = table.options.test_sheet or testing.label
        findings = replace(findings, test=metrics_on(fit, test_table, name), test_name=name, test_table=test_table)
    return findings
