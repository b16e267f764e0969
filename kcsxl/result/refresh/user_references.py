"""Checking that the user's references to a result will mean the same in the next result.

The user's sheets are never rewritten. So the new workbook is made first, and is compared with the old one before it is
saved.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, partial
from itertools import zip_longest
from typing import NamedTuple

from kcsxl.columns import label_key
from kcsxl.errors import OutputError
from kcsxl.formula.address import Area
from kcsxl.formula.lexer import Reference, references
from kcsxl.messages import Message
from kcsxl.reading.sources.grid import Grid
from kcsxl.reading.sources.source import package_source
from kcsxl.result.names import was_defined_by_us
from kcsxl.result.refresh.cell_meanings import SheetMeanings, continues_below
from kcsxl.result.refresh.entered_cases import CarriedFormula
from kcsxl.result.refresh.previous import PreviousResult
from kcsxl.result.refresh.shown_rows import headers_in
from kcsxl.xlsx import stored_formulas
from kcsxl.xlsx.package import Package, relationships_part

_NOT_TO_BE_DROPPED = ("pivotTable", "slicer", "timeline")
_ID_COLUMN = 2
"""Results starts with each row's number and its ID."""


class FormulaUse(NamedTuple):
    """A formula of the user's, as it is and as the new workbook will have it."""

    place: str | Message
    sheet: str | None
    before: str
    after: str
    row: int | None = None
    """The row of the user's sheet that it is in."""


def uses_in(previous: PreviousResult, sheets: Collection[str], new: Package) -> Iterator[FormulaUse]:
    """Yield the formulas on these `sheets`, and in those of the user's names that the `new` workbook has."""
    package, kept = previous.package, {(name.name, name.sheet, name.text) for name in new.names}
    for sheet in (sheet for sheet in package.sheets if sheet.name in sheets):
        for cells, text in stored_formulas.in_cells(package, sheet):
            yield FormulaUse(f"{sheet.name}!{cells.plain}", sheet.name, text, text, cells.top)
        for text in stored_formulas.in_objects(package, sheet):
            yield FormulaUse(
                Message("a chart, pivot table or rule on {sheet!q}", sheet=sheet.name), sheet.name, text, text
            )
    others = [sheet.name for sheet in package.sheets if sheet.name not in sheets]
    for name in package.names:
        if (name.name, name.sheet, name.text) in kept and not was_defined_by_us(name, others):
            yield FormulaUse(Message("the name {name}", name=name.name), name.sheet, name.text, name.text)


def refuse_to_drop_pivot_tables(package: Package, rewritten: Collection[str]) -> None:
    """Raise an error if a sheet that is written anew holds a pivot table or a slicer."""
    for sheet in package.sheets:
        if sheet.name in rewritten and any(package.related(sheet.part, kind) for kind in _NOT_TO_BE_DROPPED):
            remedy = Message("Move it to a sheet of your own.")
            raise OutputError("{sheet!q} is written anew, and holds a pivot table or slicer.", remedy, sheet=sheet.name)


def uses_among(formulas: Iterable[CarriedFormula], sheet: str | None) -> Iterator[FormulaUse]:
    """Yield the formulas that the user entered on one of kcsxl's sheets."""
    for cell, before, after in formulas:
        yield FormulaUse(f"{sheet}!{cell}", sheet, before, after)


def check_meanings(uses: Iterable[FormulaUse], old: PreviousResult, package: Package, force: bool) -> list[Message]:
    """Raise an error if a reference would dangle, or would mean something else, in the new `package`.

    `force` lets references change their meaning, but never leaves one that Excel would call damage. Return a caution
    if a list has outgrown some ranges.
    """
    new = PreviousResult.within(package_source(package))
    assert new
    roles = {title.casefold(): role for role, title in old.titles.items()}
    same_links = _links(old.package) == _links(new.package)
    sheets = cache(lambda role: (SheetMeanings(old, role), SheetMeanings(new, role)))

    grids, table_sheet = _table_grids(old, new), ((old.area and old.area.sheet) or "").casefold()

    @cache
    def is_dangling(reference: Reference) -> bool:
        if reference.external:
            return not same_links
        if reference.sheet and old.package.sheet(reference.sheet) and not new.package.sheet(reference.sheet):
            return True
        return reference.name in old.package.tables and reference.name not in new.package.tables

    def role_of(reference: Reference) -> str | None:
        return None if reference.external or not reference.area else roles.get((reference.sheet or "").casefold())

    def is_on_the_table(reference: Reference) -> bool:
        return bool(grids and not reference.external and (reference.sheet or "").casefold() == table_sheet)

    @cache
    def has_changed(before: Reference, after: Reference, names_its_row: bool) -> bool:
        if before.name == "svm_list_class" and old.format < 3:
            return True  # that list was in the order of its sheet, and is now ranked
        if before.name and not before.external:
            return _name_width(old.package, before.name) not in (None, _name_width(new.package, before.name))
        if before.area and is_on_the_table(before):
            return _has_other_headers(before.area, old, new)
        if not before.area or not after.area or not (role := role_of(before)):
            return False
        old_sheet, new_sheet = sheets(role)
        return not old_sheet.means_the_same(before.area, new_sheet, after.area, names_its_row)

    @cache
    def falls_short(before: Reference, after: Reference) -> bool:
        if not before.area or not after.area or before.area.height == 1:
            return False
        if is_on_the_table(before):
            return continues_below(grids[1](), before.area) and not continues_below(grids[0](), before.area)
        return bool((role := role_of(before)) and sheets(role)[0].falls_short(before.area, sheets(role)[1], after.area))

    found = [
        (use, before, after)
        for use in uses
        for before, after in zip(references(use.before, use.sheet), references(use.after, use.sheet), strict=True)
    ]

    def rows_of(use: FormulaUse, reference: Reference) -> tuple[object, ...]:
        """Return what is the same for the references to the same rows of ours, from one row of the user's."""
        return use.sheet, use.row or str(use.place), role_of(reference), reference.area and reference.area.top

    named_rows = {
        rows_of(use, before)
        for use, before, _ in found
        if before.area and before.area.left <= (_ID_COLUMN if role_of(before) == "results" else 1)
    }
    dangling, changed, short = {}, [], []
    for use, before, after in found:
        names_its_row = rows_of(use, before) in named_rows
        if is_dangling(before):
            dangling[str(use.place)] = before.sheet or old.package.tables.get(before.name, before).name
        elif not force and has_changed(before, after, names_its_row):
            changed.append(str(use.place))
        elif falls_short(before, after):
            short.append(str(use.place))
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
    remedy = Message("Extend the range, or use a whole column or a name such as svm_class.")
    places = list(dict.fromkeys(short))
    return [Message("A list has grown past the range in {places:5}.", remedy, places=places)] if short else []


def _table_grids(old: PreviousResult, new: PreviousResult) -> list[Callable[[], Grid]]:
    """Return readers of the table's sheet in both results, or none if that sheet is the same or is not in both."""
    title = old.area.sheet if old.area and new.area and old.area.sheet == new.area.sheet else None
    sheets = [(result.package, result.package.sheet(title or "")) for result in (old, new)]
    checksums = {package.entry(sheet.part).CRC for package, sheet in sheets if sheet}
    return [partial(result.source.grid, title) for result in (old, new)] if len(checksums) == 2 else []


def _has_other_headers(area: Area, old: PreviousResult, new: PreviousResult) -> bool:
    """Return whether a newer table has other columns where a reference meets the last one's sheet."""
    assert old.area and new.area
    before, after = (
        headers_in(result.source.grid(old.area.sheet), at.top) for result, at in ((old, old.area), (new, new.area))
    )
    if not old.record.columns.keys() & before and not old.renames.keys() & before:
        return False  # it has no header
    pairs = list(zip_longest(before, after, fillvalue=""))[area.left - 1 : area.right]
    return any(was and label_key(old.renames.get(was, was)) != label_key(now) for was, now in pairs)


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
