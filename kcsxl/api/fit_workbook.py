"""The main job: a table in, a workbook out."""

import logging
from collections.abc import Collection
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from kcsxl.api.other_tables import read_score_sheet, read_test_table, with_test_file
from kcsxl.api.outcome import Outcome
from kcsxl.errors import InputError
from kcsxl.messages import Message, _, using_language
from kcsxl.options import Options
from kcsxl.reading.sources.source import Source, open_source
from kcsxl.reading.table import Table
from kcsxl.result.book import model_workbook, result_workbook
from kcsxl.result.destination import origin, result_destination
from kcsxl.result.disclosures import disclosures
from kcsxl.result.findings import Findings
from kcsxl.result.refresh import user_references
from kcsxl.result.refresh.entered_cases import EnteredCases
from kcsxl.result.refresh.entered_cells import EnteredCells
from kcsxl.result.refresh.left_behind import left_behind
from kcsxl.result.refresh.previous import PreviousResult, placing_errors
from kcsxl.result.refresh.same_problem import table_to_learn
from kcsxl.result.table_answers import TableAnswers
from kcsxl.template.read_back import table_of_template
from kcsxl.training.fit import fit_table
from kcsxl.training.leaks import measure_leaks
from kcsxl.training.means import model_to_hand_on
from kcsxl.training.testing_table import metrics_on
from kcsxl.xlsx.package import Package

log = logging.getLogger("kcsxl")


def fit_workbook(
    source: Any,
    output: str | PathLike[str] | None = None,
    *,
    in_place: bool = False,
    force: bool = False,
    model_only: bool = False,
    with_rows: bool = False,
    test: Any = None,
    **options: Any,
) -> Outcome:
    """Do what `kcsxl fit` does. `source` and `test` are each a path, a DataFrame or an openpyxl worksheet."""
    if with_rows and not model_only:
        raise InputError("{--with-rows} applies only beside {--model-only}.", "Give both, or neither.")
    is_path = isinstance(test, str | PathLike)
    given = Options.parse(options | {"test": fspath(test) if is_path else None if test is None else ""})
    opened, given = table_of_template(open_source(source, given.encoding), given, in_place)
    previous = PreviousResult.within(opened)
    if previous and set(opened.sheets) <= set(previous.titles.values()):
        remedy = Message("Use it with kcsxl predict, or fit the data's file.")
        raise InputError("{file} holds a model but no data.", remedy, file=opened.label)
    destination = result_destination(opened, previous is not None, output, in_place, model_only)
    replaced = previous if destination.in_place else PreviousResult.at(destination.path)
    if not replaced and not destination.in_place:
        destination.refuse_to_replace(force)

    log.info(_("Reading {file}", file=opened.label))
    with placing_errors(opened, given):
        last = previous or replaced
        lang = given.lang or (previous and previous.settings.lang) or (last and (last.record.used.lang or "en")) or None
        with using_language(lang):
            findings = _findings(opened, given, previous, None if is_path else test, destination.path)
    log.info(_("Writing {file}", file=destination.path.name))
    made_from = _origin(opened, findings, model_only)
    with using_language(lang):
        if model_only:
            model = findings.model if with_rows else model_to_hand_on(findings.fit)
            findings = replace(findings, notes=[*findings.notes, *disclosures(findings, model)])
            package = model_workbook(model).package(made_from)
        else:
            findings, package = _result(findings, opened.package, previous, replaced, made_from, force)
    backup = destination.write(package.data)
    kept = left_behind(replaced, package, backup, destination.in_place, not model_only) if backup else []
    return Outcome(findings, destination.path, destination.in_place, backup, kept)


def _findings(source: Source, given: Options, previous: PreviousResult | None, frame: Any, output: Path) -> Findings:
    table = table_to_learn(source, given, previous)
    testing, table = with_test_file(source, table, given, frame, output)

    def other_tables(features: Collection[str]) -> tuple[Table | None, Table | None]:
        narrow = table.with_features(features)
        listed = read_score_sheet(source, narrow) if table.options.score_sheet else None
        return read_test_table(testing, narrow) if testing else None, listed

    # They are read first, so that a fault in them costs no wait. Whether they need the time, only the fit tells.
    time = table.structure.time
    timeless = [column.name for column in table.features if not time or column.name != time.name]
    test_table, listed = other_tables(timeless) if timeless else (None, None)
    fit = fit_table(table, table.options)
    if fit.model.encoding.names != timeless:
        test_table, listed = other_tables(fit.model.encoding.names)
    in_the_file = {"test_sheet": test_table if testing is source else None, "score_sheet": listed}
    watched = {option: rows for option, rows in in_the_file.items() if rows}
    findings = Findings(fit, table.with_features(fit.model.encoding.names), measure_leaks(fit), watched=watched)
    if listed:
        findings = replace(findings, listed=TableAnswers(fit.model, listed, fit.model.answer(listed.features)))
    if testing and test_table:
        name = table.options.test_sheet or testing.label
        findings = replace(findings, test=metrics_on(fit, test_table, name), test_name=name, test_table=test_table)
    return findings


def _result(
    findings: Findings,
    host: Package | None,
    previous: PreviousResult | None,
    replaced: PreviousResult | None,
    made_from: str,
    force: bool,
) -> tuple[Findings, Package]:
    """Return the findings with what has changed, and the new workbook.

    The cases on Predict come from the result in the source or, if that has none, from the one being replaced.
    """
    last, names, notes = previous or replaced, findings.model.encoding.names, list(findings.notes)
    donor = previous if previous and (previous.entries.height or not replaced) else replaced
    entries = donor.entries if donor else EnteredCases()
    if lacking := entries.lacking(names):
        notes.append(Message("The cases on Predict need a value for {names!q}.", names=lacking))
    if previous and previous.record.facts.get("settings lost"):
        notes.append(Message("The Summary and its settings were deleted. Only the columns and the kernel were kept."))
    if host and host.manual_calculation:
        notes.append(Message("This workbook calculates manually, so Predict and the STALE warning wait for F9."))
    if host and host.precision_as_displayed:
        notes.append(
            Message(
                'This workbook has "Set precision as displayed" on, so the answers are shown with all their digits.'
            )
        )
    findings = replace(findings, notes=notes)

    entries = entries.arranged(names, host.day_shift if host else 0)
    graft, changes = result_workbook(
        findings,
        host,
        entries,
        EnteredCells.read(last.source) if last else EnteredCells(),
        last.record if last else None,
    )
    if last:
        graft.recalculate_on_opening()  # the user's formulas may refer to the cells that changed
    package = graft.package(made_from)
    if previous:
        user_references.refuse_changed_meanings(user_references.uses_in(previous), previous, package, force)
    if donor:
        user_references.refuse_changed_meanings(user_references.uses_among(entries), donor, package, force)
    return replace(findings, changes=changes), package


def _origin(source: Source, findings: Findings, model_only: bool) -> str:
    """Return the word for all that a result is made from. A DataFrame has no name but its values."""
    area, table = findings.table.region.area, findings.table
    name = source.path.resolve() if source.path else [column.values.tobytes() for column in table.typed_columns]
    return origin(name, area.sheet, area.top, area.left, findings.model.target, model_only)
