"""The main job: a table in, a workbook out."""

from dataclasses import replace
from os import PathLike, fspath
from typing import Any

from kcsxl import progress
from kcsxl.api.finding import find_all
from kcsxl.api.outcome import Outcome
from kcsxl.errors import InputError
from kcsxl.messages import Message, _, follow_workbook, using_language
from kcsxl.options import Options
from kcsxl.reading.sources.source import Source, open_source
from kcsxl.result.book import model_workbook
from kcsxl.result.destination import origin, result_destination
from kcsxl.result.disclosures import disclosures
from kcsxl.result.findings import Findings
from kcsxl.result.refresh.left_behind import left_behind
from kcsxl.result.refresh.next_result import next_result
from kcsxl.result.refresh.previous import PreviousResult, placing_errors
from kcsxl.result.refresh.same_problem import read_refits
from kcsxl.template.read_back import table_of_template
from kcsxl.training.means import column_of_individuals, model_to_hand_on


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
    progress.begin(source)
    with progress.stage(_("Reading the table"), 0.04):
        opened, given = table_of_template(open_source(source, given.encoding), given, in_place)
        previous = PreviousResult.within(opened)
    follow_workbook(previous.language if previous else None)
    if previous and set(opened.sheets) <= set(previous.titles.values()):
        remedy = Message("Use it with kcsxl predict, or fit the data's file.")
        raise InputError("{file} holds a model but no data.", remedy, file=opened.label)
    destination = result_destination(opened, previous is not None, output, in_place, model_only)
    replaced = previous if destination.in_place else PreviousResult.at(destination.path)
    if not replaced and not destination.in_place:
        destination.refuse_to_replace(force)

    continued = previous or (replaced if replaced and not model_only and replaced.can_be_continued else None)
    with placing_errors(continued.source if continued else opened, given):
        last = previous or replaced
        lang = (
            given.lang or (continued and continued.settings.lang) or (last and (last.record.used.lang or "en")) or None
        )
        follow_workbook(lang)
        with using_language(lang):
            with progress.stage(_("Reading the table"), 0.06):
                refits = read_refits(opened, given, continued)
            found = (column_of_individuals(refit.table) for refit in refits if model_only and not with_rows)
            if people := next(filter(None, found), None):
                refits = read_refits(opened, replace(given, group=people), continued)
            refit, frame = refits[0], None if is_path else test
            with progress.stage(_("Preparing the columns"), 0.78):
                findings = find_all(opened, given, refits, frame, destination.path, with_plans=not model_only)
    made_from = _origin(opened, findings, model_only)
    with using_language(lang), progress.stage(_("Writing {file}", file=destination.path.name), 1.0):
        if model_only:
            models = [each.model if with_rows else model_to_hand_on(each.fit) for each in findings.each]
            told = (note for pair in zip(findings.each, models, strict=True) for note in disclosures(*pair, people))
            findings = replace(findings, notes=[*findings.notes, *{str(note): note for note in told}.values()])
            package, cautions = model_workbook(models).package(origin(*made_from)), list[Message]()
        else:
            findings, package, cautions = next_result(findings, opened, refit, replaced, made_from, force)
    backup = destination.write(package.data)
    is_continued = bool(refit.last and replaced and refit.last.source is replaced.source)
    kept = left_behind(replaced, package, backup, destination.in_place, is_continued, not model_only) if backup else []
    return Outcome(findings, destination.path, destination.in_place, backup, [*cautions, *kept])


def _origin(source: Source, findings: Findings, model_only: bool) -> tuple[object, ...]:
    """Return all that a result is made from. A DataFrame has no name but its values."""
    area, table = findings.table.region.area, findings.table
    name = source.path.resolve() if source.path else [column.values.tobytes() for column in table.typed_columns]
    return name, area.sheet, area.top, area.left, findings.model.target, model_only
