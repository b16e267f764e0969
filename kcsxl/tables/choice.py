"""Choosing one table from a source, or asking which."""

import re
from collections.abc import Collection, Sequence

from kcsxl.columns import label_key
from kcsxl.errors import InputError
from kcsxl.messages import counted, quoted, some
from kcsxl.options import Options
from kcsxl.tables.finder import Region, find_regions, region_at
from kcsxl.tables.header import match_name
from kcsxl.tables.sources import Source
from kcsxl.xlsx.address import Area

_DESCRIPTION = re.compile("about|description|info|information|notes|read ?me|説明|概要|はじめに")


def choose_region(
    source: Source,
    selection: Options,
    wanted: Sequence[str] = (),
    passed_over: Collection[str | None] = (),
    earlier: Area | None = None,
) -> tuple[Region, list[Region]]:
    """The table, and the lesser ones that were not chosen. `wanted` are headers that it is expected to have."""
    sheets = [sheet for sheet in source.sheets if sheet not in passed_over]
    if selection.range:
        return _named_region(source, selection, sheets), []
    grids = [source.grid(sheet) for sheet in ([selection.sheet] if selection.sheet else sheets)]
    regions = [region for grid in grids for region in find_regions(grid)]
    if not regions:
        where = grids[0].where if len(grids) == 1 else source.label
        raise InputError(f"{where} holds no table. Put a header row and the rows of data on a sheet.")

    for test in (
        lambda region: earlier and region.area.overlaps(earlier),
        lambda region: wanted and all(match_name(region.names, name) is not None for name in wanted),
        lambda region: len(region.columns) > 1 and len(region.rows) > 1,
        lambda region: not region.grid.hidden and not _DESCRIPTION.fullmatch(label_key(region.grid.sheet)),
    ):
        regions = list(filter(test, regions)) or regions
    best = max(regions, key=_size)
    rivals = [region for region in regions if region is best or not _is_minor(region, best)]
    if len(rivals) > 1:
        raise InputError(_ask(source, rivals))
    return best, [region for region in regions if region is not best and any(region.profile.numeric)]


def _size(region: Region) -> float:
    """Cells, of which words alone count for little: they are more often a description than data."""
    return len(region.rows) * region.profile.width * (1 if any(region.profile.numeric) else 0.1)


def _is_minor(region: Region, best: Region) -> bool:
    rows = len(region.rows)
    if list(map(label_key, region.names)) == list(map(label_key, best.names)) and all(region.named):
        return False
    if not any(region.profile.numeric) or region.header is None:
        return 2 * _size(region) <= _size(best)
    return (rows < 6 and 2 * _size(region) <= _size(best)) or (rows <= 30 and 10 * _size(region) <= _size(best))


def _ask(source: Source, regions: list[Region]) -> str:
    sheets = [region.grid.sheet for region in regions]
    lines = [f"{source.label} holds {len(regions)} tables. Choose one:"]
    for region in regions[:10]:
        alone = region.grid.sheet and sheets.count(region.grid.sheet) == 1
        option = f'--sheet "{region.grid.sheet}"' if alone else f'--range "{region.title}"'
        lines.append(
            f"  {option}    {counted(len(region.rows), 'row')}: {some([quoted(n, 20) for n in region.names], 4)}"
        )
    return "\n".join(lines)


def _named_region(source: Source, selection: Options, sheets: list[str | None]) -> Region:
    text = selection.range or ""
    names = source.package.names if source.package else []
    scopes = [name for name in names if name.name.casefold() == text.casefold() and name.area]
    area = next((name.area for name in sorted(scopes, key=lambda name: name.sheet != selection.sheet)), None)
    area = area or Area.parse(text)
    if area is None or (area.sheet is None and area.height == area.width == 1):
        tables = {name.casefold(): found for sheet in sheets for name, found in source.grid(sheet).tables.items()}
        area = tables.get(text.casefold())
    if area is None:
        raise InputError(f"{source.label} has no range {quoted(text)}. Give cells such as B3:F40, a table or a name.")

    if sheet := (area.sheet if source.sheets != [None] else None) or selection.sheet:
        sheets = [sheet]
    regions = [region for sheet in sheets if (region := region_at(source.grid(sheet), area))]
    if not regions:
        raise InputError(f"{source.label} has no rows of data in {quoted(text)}. Check the range and the sheet.")
    if len(regions) > 1:
        raise InputError(_ask(source, regions) + "\nKeep --range as it is.")
    return regions[0]
