"""Checking that the user's references to a result will mean the same in the next result.

The user's sheets are never rewritten. So the new workbook is made first, and is compared with the old one before it is
saved.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from kcsxl.errors import OutputError
from kcsxl.formula.lexer import Reference, references
from kcsxl.messages import Message
from kcsxl.reading.sources.source import package_source
from kcsxl.result.names import was_defined_by_us
from kcsxl.result.refresh.cell_meanings import SheetMeanings
from kcsxl.result.refresh.entered_cases import EnteredCases
from kcsxl.result.refresh.previous import PreviousResult
from kcsxl.xlsx import stored_formulas
from kcsxl.xlsx.package import Package, relationships_part

_NOT_TO_BE_DROPPED = ("pivotTable", "slicer", "timeline")


class FormulaUse(NamedTuple):
    """A formula of the user's, as it is and as the new workbook will have it."""

    place: str | Message
    sheet: str | None
    before: str
    after: str


def uses_in(previous: PreviousResult) -> Iterator[FormulaUse]:
    """Yield the formulas on the user's own sheets and in the user's defined names.

    A pivot table or slicer on one of kcsxl's sheets raises an error, since it would be lost.
    """
    package, ours = previous.package, previous.titles.values()
    for sheet in package.sheets:
        if sheet.name in ours:
            if any(package.related(sheet.part, kind) for kind in _NOT_TO_BE_DROPPED):
                remedy = Message("Move it to a sheet of your own.")
                raise OutputError(
                    "{sheet!q} is written anew, and holds a pivot table or slicer.", remedy, sheet=sheet.name
                )
            continue
        for cells, text in stored_formulas.in_cells(package, sheet):
            yield FormulaUse(f"{sheet.name}!{cells.plain}", sheet.name, text, text)
        for text in stored_formulas.in_objects(package, sheet):
            yield FormulaUse(
                Message("a chart, pivot table or rule on {sheet!q}", sheet=sheet.name), sheet.name, text, text
            )
    for name in package.names:
        if not was_defined_by_us(name, ours):
            yield FormulaUse(Message("the name {name}", name=name.name), name.sheet, name.text, name.text)


def uses_among(entries: EnteredCases) -> Iterator[FormulaUse]:
    """Yield the formulas that the user entered on Predict."""
    for cell, before, after in entries.carried:
        yield FormulaUse(f"{entries.sheet}!{cell}", entries.sheet, before, after)


def refuse_changed_meanings(uses: Iterator[FormulaUse], old: PreviousResult, package: Package, force: bool) -> None:
    """Raise an error if a reference would dangle, or would mean something else, in the new `package`.

    `force` lets references change their meaning, but never leaves one that Excel would call damage.
    """
    new = PreviousResult.within(package_source(package))
    assert new
    roles = {title.casefold(): role for role, title in old.titles.items()}
    same_links = _links(old.package) == _links(new.package)
    sheets = cache(lambda role: (SheetMeanings(old, role), SheetMeanings(new, role)))

    @cache
    def is_dangling(reference: Reference) -> bool:
        if reference.external:
            return not same_links
        if reference.sheet and old.package.sheet(reference.sheet) and not new.package.sheet(reference.sheet):
            return True
        return reference.name in old.package.tables and reference.name not in new.package.tables

    @cache
    def has_changed(before: Reference, after: Reference) -> bool:
        if before.external:
            return False
        if before.name:
            return _name_width(old.package, before.name) not in (None, _name_width(new.package, before.name))
        if not before.area or not after.area or not (role := roles.get((before.sheet or "").casefold())):
            return False
        old_sheet, new_sheet = sheets(role)
        return not old_sheet.means_the_same(before.area, new_sheet, after.area)

    dangling, changed = {}, []
    for use in uses:
        for before, after in zip(references(use.before, use.sheet), references(use.after, use.sheet), strict=True):
            if is_dangling(before):
                dangling[str(use.place)] = before.sheet or old.package.tables.get(before.name, before).name
            elif not force and has_changed(before, after):
                changed.append(str(use.place))
    if dangling:
        raise OutputError(
            "The new workbook would lack {what!q}, which is used in {places:5}.",
            "Refresh the workbook that holds it, convert a table on kcsxl's sheets to a range, or paste values there.",
            what=list(dict.fromkeys(dangling.values())),
            places=list(dangling),
        )
    if changed:
        raise OutputError(
            "This fit would change what is meant by {places:5}: the cells referred to would hold something else.",
            "Use names such as svm_f and svm_w0 there, which follow, or look the row up by its ID.",
            "Or give {--force}, and correct the references afterwards.",
            places=list(dict.fromkeys(changed)),
        )


def _name_width(package: Package, name: str) -> int | None:
    """Return the width of svm_w0, 0 for any other defined name, or None if there is no such name.

    With more classes, w0 goes from one number to a row of them.
    """
    if not any(entry.name.casefold() == name for entry in package.names):
        return None
    area = package.area(name)
    return area.width if area and name == "svm_w0" else 0


def _links(package: Package) -> list[bytes]:
    """Return the links to other workbooks. A formula names such a workbook by its position in this list."""
    return [package.read(relationships_part(part)) for part in package.related(package.workbook_part, "externalLink")]
