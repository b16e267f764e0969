"""Recognising a table that runs sideways, with a column for each case."""

from kcsxl.errors import InputError
from kcsxl.reading.cells.kinds import NUMBER, WORD, cell_type
from kcsxl.reading.regions.finder import Region


def refuse_sideways(region: Region) -> None:
    """Refuse a wide table with its names down the side, which is the likelier cause when reading has failed."""
    rows = sorted([*region.rows.tolist(), *region.skipped])
    if len(region.columns) < max(6, len(rows) + 2):
        return
    types = [[cell_type(cell) for cell in region.grid.cells[row, region.columns[:30]]] for row in rows]
    has_row_of_words, has_row_of_numbers = (any(set(row[1:]) == {wanted} for row in types) for wanted in (WORD, NUMBER))
    headers = region.grid.cells[region.header, region.columns].tolist() if region.header is not None else []
    unheaded = 2 * len(set(headers)) <= len(headers)
    names_down_the_side = all(row[0] == WORD for row in types)
    if names_down_the_side and has_row_of_numbers and (has_row_of_words or unheaded):
        raise InputError(
            "{where}, {cells}: the table seems to run sideways, with a column for each case.",
            "Copy it, and use Paste Special > Transpose to give each case a row.",
            where=region.where,
            cells=region.area.plain,
        ) from None
