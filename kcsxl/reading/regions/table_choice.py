"""Choosing one table from a source, or asking which."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from kcsxl.columns import ColumnKind, label_key
from kcsxl.errors import Choice, InputError, UnclearError
from kcsxl.formula.address import Area
from kcsxl.messages import Message, RowCount, quoted
from kcsxl.options import Options
from kcsxl.reading.column_lookup import has_all, rejoin_split_names
from kcsxl.reading.regions.expected import ExpectedColumns
from kcsxl.reading.regions.finder import Region, find_regions, region_at
from kcsxl.reading.regions.sideways import refuse_names_down_the_side
from kcsxl.reading.roles.target_choice import is_named_like_a_target
from kcsxl.reading.sources.source import Source
from kcsxl.reading.vocabulary import is_headed, pattern


def choose_region(
    source: Source,
    options: Options,
    wanted: Sequence[str] = (),
    excluded_sheets: Collection[str | None] = (),
    near: Area | None = None,
    kinds: Sequence[ColumnKind] = (),
) -> Region:
    """Return the table that the options name, or else the likeliest one. If several are as likely, ask.

    A table is preferred if it overlaps `near`, and then if it has the `wanted` headers. For rows to predict,
    `kinds` has the kind of each wanted column.
    """
    expected = ExpectedColumns(wanted, kinds)
    sheets = [sheet for sheet in source.sheets if sheet not in excluded_sheets]
    if options.range:
        region = _named_region(source, options, sheets, expected)
    else:
        grids = [source.grid(sheet) for sheet in ([options.sheet] if options.sheet else sheets)]
        regions = [region for grid in grids for region in find_regions(grid, expected=expected)]
        if not regions:
            where = grids[0].where if len(grids) == 1 else source.label
            raise InputError(
                "{where} holds no table.", "Put a header row and the rows of data on a sheet.", where=where
            )
        region = _likeliest(source, _preferred(regions, wanted, near))
    refuse_names_down_the_side(region, rejoin_split_names(region.names, wanted))
    return region


def _preferred(regions: list[Region], wanted: Sequence[str], near: Area | None) -> list[Region]:
    """Return the regions that meet each preference in turn, passing over any preference that none meets."""
    for preference in (
        lambda region: near and region.area.overlaps(near),
        lambda region: wanted and has_all(region.names, rejoin_split_names(region.names, wanted)),
        lambda region: len(region.columns) > 1 and len(region.rows) > 1,
        lambda region: not region.grid.hidden,
    ):
        regions = list(filter(preference, regions)) or regions
    # A sheet's name is no reason to pass over a table that dwarfs the others.
    others = [
        region for region in regions if not pattern("sheets", "description").fullmatch(label_key(region.grid.sheet))
    ]
    return others if others and 10 * max(map(_size, others)) > max(map(_size, regions)) else regions


def _likeliest(source: Source, regions: list[Region]) -> Region:
    """Return the region that has no rival. Otherwise ask, and offer the lesser tables too."""
    workings = [region for region in regions if _is_workings(region, regions)]
    tables = [region for region in regions if region not in workings]
    if not any(map(_could_be_data, tables)):
        tables, workings = regions, []
    ranked = sorted(tables, key=lambda region: _size(region) * (3 if _has_target_header(region) else 1), reverse=True)
    leaders = ranked[0], max(tables, key=_size)
    rivals = [
        region for region in ranked if not any(region is not leader and _is_minor(region, leader) for leader in leaders)
    ]
    lesser = [region for region in tables if region not in rivals and _looks_like_data(region)]
    if len(rivals) != 1:
        raise _which_table_question(source, rivals or ranked, lesser if rivals else [])
    return replace(
        rivals[0],
        smaller_tables=tuple(region.title for region in lesser),
        calculation_tables=tuple(region.title for region in workings),
    )


def _could_be_data(region: Region) -> bool:
    """Return whether a region is large enough to be data, and not a block of constants."""
    labelled = _has_target_header(region) or any(label_key(name) in ("t", "y") for name in region.names)
    return len(region.columns) > 1 and len(region.rows) >= (4 if labelled or _count_categories(region) else 10)


def _size(region: Region) -> float:
    """Return the number of cells, discounted if they are words that never repeat, as in a description."""
    return len(region.rows) * region.profile.width * (1 if _looks_like_data(region) else 0.1)


def _looks_like_data(region: Region) -> bool:
    return any(region.profile.numeric) or _count_categories(region) > 1


def _count_categories(region: Region) -> int:
    """Return the number of columns whose words repeat."""
    return sum(1 < len(words) <= words.total() / 2 for words in region.profile.words)


def _has_target_header(region: Region) -> bool:
    return any(is_named_like_a_target(name) for name in region.names[1:])


def _is_workings(region: Region, regions: list[Region]) -> bool:
    """Return whether a region is a log of iterations, or is calculated from another table.

    A copy with as many rows as that table could be the data.
    """
    if len(regions) == 1:
        return False
    others = [other.area for other in regions if len(other.rows) != len(region.rows)]
    is_log = is_headed(region.names[0], "iteration") and not _count_categories(region)
    return bool(is_log) or region.formulas.is_calculation(others)


def _is_minor(region: Region, best: Region) -> bool:
    """Return whether a region is so much less likely than `best` that the user need not be asked about it."""
    rows = len(region.rows)
    same_headers = list(map(label_key, region.names)) == list(map(label_key, best.names)) and all(region.named)
    if same_headers:
        return False
    unlabelled = not _has_target_header(region) and not _count_categories(region)
    if region.grid is best.grid and unlabelled and _has_target_header(best) and rows < len(best.rows):
        return True
    at_most_half, at_most_a_tenth = 2 * _size(region) <= _size(best), 10 * _size(region) <= _size(best)
    if not _looks_like_data(region) or region.header is None:
        return at_most_half
    return (rows < 6 and at_most_half) or (rows <= 30 and at_most_a_tenth)


def _which_table_question(source: Source, rivals: list[Region], lesser: list[Region], *advice: Message) -> UnclearError:
    """Return the question that offers every table. One that leads its sheet is offered by the sheet's name."""
    regions, choices = [*rivals, *lesser], []
    for region in regions:
        peers = [other for other in (rivals if region in rivals else regions) if other.grid is region.grid]
        sheet, names = region.grid.sheet, [quoted(name, 20) for name in region.names]
        contents = Message("{rows}: {names:4}", rows=RowCount(len(region.rows)), names=names)
        if sheet and len(peers) == 1:
            choices.append(Choice("sheet", sheet, contents))
        else:
            choices.append(Choice("range", region.title, contents))
    return UnclearError(
        "{file} holds {count} tables.",
        *advice,
        "Choose one:",
        *(choice.line for choice in choices),
        choices=choices,
        file=source.label,
        count=len(regions),
    )


def _named_region(source: Source, options: Options, sheets: list[str | None], expected: ExpectedColumns) -> Region:
    """Return the table in --range, which gives cells, a defined name or an Excel table."""
    text = options.range or ""
    at_fault = {"option": "range", "file": source.label, "text": text}
    names = source.package.names if source.package else []
    scopes = [name for name in names if name.name.casefold() == text.casefold() and name.area]
    area = next((name.area for name in sorted(scopes, key=lambda name: name.sheet != options.sheet)), None)
    area = area or Area.parse(text)
    if area is None or (area.sheet is None and area.height == area.width == 1):
        tables = {name.casefold(): found for sheet in sheets for name, found in source.grid(sheet).tables.items()}
        area = tables.get(text.casefold())
    if area is None:
        raise InputError(
            "{file} has no range {text!q}.",
            "Give cells such as B3:F40, or the name of an Excel table or range.",
            **at_fault,
        )

    if area.sheet and source.sheets != [None]:
        grids = [source.grid(area.sheet, option="range")]
    else:
        grids = [source.grid(sheet) for sheet in ([options.sheet] if options.sheet else sheets)]
    regions = [region for grid in grids if (region := region_at(grid, area, expected))]
    if not regions:
        raise InputError("{file} has no rows of data in {text!q}.", "Check the range and the sheet.", **at_fault)
    if len(regions) > 1:
        raise _which_table_question(source, regions, [], Message("Keep {--range} as it is."))
    return regions[0]
