"""Making a result that takes over what the user did in an earlier one."""

from collections.abc import Iterator
from dataclasses import replace

from kcsxl.messages import Message
from kcsxl.reading.sources.source import Source
from kcsxl.result.book import result_workbook
from kcsxl.result.destination import origin
from kcsxl.result.findings import Findings
from kcsxl.result.names import was_defined_by_us
from kcsxl.result.record import Record
from kcsxl.result.refresh import user_references
from kcsxl.result.refresh.carried import Carried, workbook_facts
from kcsxl.result.refresh.entered_cases import EnteredCases
from kcsxl.result.refresh.entered_cells import EnteredCells
from kcsxl.result.refresh.list_notes import ListNotes
from kcsxl.result.refresh.previous import PreviousResult
from kcsxl.result.refresh.row_notes import RowNotes
from kcsxl.result.refresh.same_problem import Refit
from kcsxl.xlsx import transplant
from kcsxl.xlsx.graft import Graft
from kcsxl.xlsx.package import Package


def next_result(
    findings: Findings,
    source: Source,
    refit: Refit,
    replaced: PreviousResult | None,
    made_from: tuple[object, ...],
    force: bool,
) -> tuple[Findings, Package, list[Message]]:
    """Return the findings with what has changed, the new workbook, and any cautions about the user's work in it.

    The sheets go into the source if it can take them, and otherwise into the result that this one continues. The cases
    on Predict come from that result or, if it has none, from the one being `replaced`.
    """
    continued, last = refit.last, refit.last or replaced
    host = source.package or (continued.package if continued else None)
    has_other_cases = (
        replaced and continued and replaced.source is not continued.source and not continued.entries.height
    )
    donor = replaced if has_other_cases else last
    cases, names = donor.entries if donor else EnteredCases(), [column.name for column in findings.input_columns]
    findings = replace(findings, notes=[*findings.notes, *_notes(cases.lacking(names), continued, source, host)])
    carried = Carried(
        cases.arranged(names, host.day_shift if host else 0, len(findings.each)),
        last.entered_cells if last else EnteredCells(),
        RowNotes.read(continued, findings.table) if continued else RowNotes(),
        ListNotes.read(continued) if continued else ListNotes(),
        [_with_the_table_followed(last, each.model.target) for each in findings.each] if last else [],
        refit.changes,
        workbook_facts(source, continued),
        _copies(findings, source, refit),
    )
    graft, changes = result_workbook(findings, host, carried)
    if last:
        graft.recalculate_on_opening()  # the user's formulas may refer to the cells that changed
    own_sheets = _keep_own_sheets(graft, continued, source, carried) if continued else []

    # Only a file with as much of the user's work can stand in for this one. Any other leaves a backup.
    if notes_kept := len(carried.notes.notes) - len(carried.notes.lost) + len(carried.list_notes.columns):
        made_from += (notes_kept,)
    if continued and continued.source is not source:
        made_from += (own_sheets,)
    package = graft.package(origin(*made_from))
    cautions = [*carried.notes.report(), *carried.list_notes.report()]
    if continued:
        uses = [*user_references.uses_in(continued, own_sheets, package)]
        uses += user_references.uses_among(carried.notes.carried, continued.titles.get("results"))
        cautions += user_references.check_meanings(uses, continued, package, force)
    if donor:
        uses = [*user_references.uses_among(carried.cases.carried, carried.cases.sheet)]
        cautions += user_references.check_meanings(uses, donor, package, force)
    return replace(findings, changes=changes), package, cautions


def _with_the_table_followed(last: PreviousResult, target: str) -> Record:
    """Return a target's record with the table's present place, so that moving the table is no change."""
    record, area = last.record_for(target), last.area
    return replace(record, used=replace(record.used, sheet=area.sheet, range=area.plain)) if area else record


def _notes(lacking: list[str], last: PreviousResult | None, source: Source, host: Package | None) -> Iterator[Message]:
    if lacking:
        yield Message("The cases on Predict need a value for {names!q}.", names=lacking)
    if last and last.record.facts.get("settings lost"):
        yield Message("The Summary and its settings were deleted. Only the columns and the kernel were kept.")
    if last and last.source is not source:
        yield Message(
            "You had worked in {file}, so its columns and its settings were kept.",
            "To start afresh, choose another output with {--o}.",
            file=last.source.label,
        )
    if host and host.manual_calculation:
        yield Message("This workbook calculates manually, so Predict and the STALE warning wait for F9.")
    if host and host.precision_as_displayed:
        yield Message(
            'This workbook has "Set precision as displayed" on, so the answers are shown with all their digits.'
        )


def _copies(findings: Findings, source: Source, refit: Refit) -> dict[str, str | None]:
    """Return the tables that are not in the new workbook's host, each with the sheet that holds its earlier copy."""
    options = [option for option in findings.watched if refit.holder_of(option, source) is source]
    if source.package:
        return {}
    if not (last := refit.last):
        return dict.fromkeys(["sheet", *options])
    earlier = {option: getattr(last.record.used, option) for option in options}
    earlier["sheet"] = last.area.sheet if last.area else None
    return {option: title if title and last.package.sheet(title) else None for option, title in earlier.items()}


def _keep_own_sheets(graft: Graft, last: PreviousResult, source: Source, carried: Carried) -> list[str]:
    """Return the user's sheets that the new workbook has from the `last` one, after copying any that it lacks."""
    ours = last.titles.values()
    if graft.host is last.package:
        rewritten = [*ours, *filter(None, carried.copies.values())]
        user_references.refuse_to_drop_pivot_tables(last.package, rewritten)
        return [sheet.name for sheet in last.package.sheets if sheet.name not in rewritten]
    free = [title for title in last.own_sheets(source) if title.casefold() not in graft.titles]
    if titles := transplant.movable(last.package, free, graft.host, graft.titles):
        names = [name for name in last.package.names if not was_defined_by_us(name, ours)]
        transplant.transplant(graft, last.package, titles, names)
    return titles
