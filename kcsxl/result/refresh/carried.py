"""All that a new result takes over from an earlier one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from kcsxl.messages import Message
from kcsxl.reading.sources.source import Source
from kcsxl.result.record import SOURCE_SHEET, WORKED_ON, Record
from kcsxl.result.refresh.entered_cases import EnteredCases
from kcsxl.result.refresh.entered_cells import EnteredCells
from kcsxl.result.refresh.list_notes import ListNotes
from kcsxl.result.refresh.previous import PreviousResult
from kcsxl.result.refresh.row_notes import RowNotes


@dataclass(frozen=True)
class Carried:
    cases: EnteredCases
    cells: EnteredCells
    notes: RowNotes
    list_notes: ListNotes
    records: list[Record]
    """The last fit's record for each of the new one's targets. It is the first target's for one that is new."""
    changes: list[Message]
    """The changes that were noticed as the table was read."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    """The facts for the new record that are about the workbook, and not about the fit."""
    copies: Mapping[str, str | None] = field(default_factory=dict)
    """The tables to copy into the workbook, by their options, each with the sheet that it replaces, if any."""


def workbook_facts(source: Source, last: PreviousResult | None) -> dict[str, Any]:
    """Return the facts by which a later fit tells the user's work in a result from what came with the `source`."""
    sheets = [sheet.name for sheet in source.package.sheets] if source.package else []
    if last and last.source is source:
        sheets = last.record.source_sheets
    facts = {SOURCE_SHEET + sheet: True for sheet in sheets}
    return facts | ({WORKED_ON: True} if last and last.was_worked_on else {})
