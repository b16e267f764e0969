"""The user's formulas that depend on a result, and what a refresh must mind about them."""

import re
from dataclasses import dataclass

from kcsxl.errors import OutputError
from kcsxl.messages import some
from kcsxl.tables.table import Table
from kcsxl.workbook.previous import Earlier
from kcsxl.xlsx import scan
from kcsxl.xlsx.address import Area

_LAID_OUT_BY_FEATURE = ("results", "predict", "model")


@dataclass(frozen=True)
class Dependant:
    cell: Area
    movable: bool
    """Whether it refers by address to a sheet whose columns move when the features change."""


def dependants(earlier: Earlier) -> list[Dependant]:
    def any_of(roles: tuple[str, ...]) -> str:
        titles = (re.escape(title.replace("'", "''")) for role, title in earlier.titles.items() if role in roles)
        return rf"(?<!\w)(?:{'|'.join(titles) or '(?!)'})'?!"

    ours, movable = re.compile(rf"{any_of(tuple(earlier.titles))}|\bsvm_\w"), re.compile(any_of(_LAID_OUT_BY_FEATURE))
    found = []
    for sheet in earlier.package.sheets:
        xml = b"" if sheet.name in earlier.titles.values() else earlier.xml(sheet.name)
        if not any(map(ours.search, scan.formulas(xml))):
            continue
        for cell in scan.cells(xml, earlier.strings):
            if cell.formula and ours.search(cell.formula):
                place = Area(cell.row, cell.column, cell.row, cell.column, sheet.name)
                found.append(Dependant(place, bool(movable.search(cell.formula))))
    return found


def fed_back(found: list[Dependant], table: Table) -> tuple[str, ...]:
    """The features that are worked out from the result, and so cannot be learned from."""
    area = table.region.area
    columns = {dependant.cell.left for dependant in found if dependant.cell.overlaps(area)}
    return tuple(column.name for column in table.features if table.sheet_column(column.name) in columns)


def refuse_to_move(found: list[Dependant], earlier: Earlier, table: Table) -> None:
    """The user's sheets are never rewritten, so a reference to a cell that moves would show another figure."""
    before = earlier.feature_count
    cells = [f"{dependant.cell.sheet}!{dependant.cell.plain}" for dependant in found if dependant.movable]
    if cells and before and before != len(table.features):
        raise OutputError(
            f"The number of features has changed, which moves the cells of the result that your formulas in "
            f"{some(cells, 4)} refer to.\nUse names such as svm_f and svm_w0 there, keep the features with "
            "--features, or give --force and correct the formulas afterwards."
        )
