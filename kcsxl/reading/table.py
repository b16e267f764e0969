"""A typed table that knows where its cells are."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from kcsxl.columns import Column, ColumnKind, Indices, Mask, label_text
from kcsxl.errors import InputError
from kcsxl.messages import Message, _, plural
from kcsxl.number_format import GENERAL, NumberFormat
from kcsxl.options import NONE, Options
from kcsxl.reading.cells.ambiguities import suspect_codes
from kcsxl.reading.cells.column_cells import SAMPLED_ROWS, ColumnCells, Conventions
from kcsxl.reading.cells.kinds import cell_number, is_error_cell, is_number_or_date
from kcsxl.reading.cells.numbers import decimal_mark, parse_plain_number
from kcsxl.reading.cells.overrides import column_overrides
from kcsxl.reading.cells.shown_formats import SheetCells
from kcsxl.reading.cells.typed_columns import typed_feature
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.regions.finder import Region
from kcsxl.reading.roles.schema import RowStructure

_UNICODE = ("ascii", "utf")
_ROWS_FOR_FORMATS = 50


@dataclass(frozen=True, eq=False)
class Table:
    """The typed columns of a region, by role, with the reasons for whatever was left out."""

    region: Region
    features: list[Column]
    target: Column | None
    weights: Column | None = None
    left_out: dict[str, Exclusion] = field(default_factory=dict)
    notes: list[Message] = field(default_factory=list)
    options: Options = Options()
    """The options that the table was read with. They name each column by its exact header."""
    structure: RowStructure = field(default_factory=RowStructure)
    remarks: dict[str, list[Message]] = field(default_factory=dict)
    """The decisions about each column's role and its cells, by its name."""
    for_other_targets: list[Column] = field(default_factory=list)
    """Where several targets are fitted, the columns that the others use."""

    @property
    def identifiers(self) -> list[str]:
        """The columns that are not features but identify a row. Those that differ in every row come first."""
        identifying = [Exclusion.IDENTIFIER, Exclusion.ROW_NUMBERS, Exclusion.GROUP, Exclusion.TIME]
        return [name for reason in identifying for name, why in self.left_out.items() if why is reason]

    def identifying_cells(self) -> dict[str, list[Any]]:
        """Return the cells of each of the `identifiers`, as they are shown."""
        filled = {column.name: column for column in self.typed_columns if column.reading.blank}
        return {
            name: list(
                map(as_identifier, filled[name].cells_with_dates_as_text() if name in filled else self.raw(name))
            )
            for name in self.identifiers
        }

    @property
    def target_format(self) -> NumberFormat:
        """How the table shows the numbers of its target."""
        return self.target.number_format if self.target else GENERAL

    @property
    def rows(self) -> Indices:
        """The sheet's number for each row."""
        return self.region.grid.rows[self.region.rows]

    @property
    def skipped(self) -> dict[int, Exclusion]:
        """The sheet's rows within the table that are not in `rows`, and why."""
        return {int(self.region.grid.rows[row]): reason for row, reason in sorted(self.region.skipped.items())}

    @property
    def typed_columns(self) -> list[Column]:
        """The features, the target and the weights, with the group and the time if those are not features."""
        own = (*self.features, self.structure.group, self.structure.time, self.target, self.weights)
        named = {column.name: column for column in own if column}
        return [*(column for column in self.for_other_targets if column.name not in named), *named.values()]

    def with_features(self, names: Collection[str], reason: Exclusion = Exclusion.TIME) -> "Table":
        """Return the table with only these features. The only feature that a fit ever drops is the time column."""
        dropped = {column.name: reason for column in self.features if column.name not in names}
        features = [column for column in self.features if column.name in names]
        return replace(self, features=features, left_out=self.left_out | dropped)

    def gaps(self, rows: Mask) -> dict[str, int]:
        """Return how many values each feature lacks in these rows."""
        return {column.name: int(np.isnan(column.values[rows]).sum()) for column in self.features}

    def apparent_kind(self, name: str) -> ColumnKind | None:
        """Return the kind that a left-out column's first rows show, or None if they are empty or cannot be read."""
        region = replace(self.region, rows=self.region.rows[:SAMPLED_ROWS])
        values = region.values(region.columns[region.names.index(name)])
        try:
            column = typed_feature(ColumnCells(name, values, lambda positions: ""))
        except InputError:
            return None
        return None if np.isnan(column.values).all() else column.kind

    def sheet_column(self, name: str) -> int:
        """Return the sheet's number for a column."""
        return int(self.region.grid.columns[self.region.columns[self.region.names.index(name)]])

    def raw(self, name: str) -> list[Any]:
        """Return a column's cells as they were before typing."""
        return self.region.values(self.region.columns[self.region.names.index(name)])


def as_identifier(cell: Any) -> Any:
    """Return a cell that names a row, as a sheet is to show it."""
    if isinstance(cell, str):
        return int(cell) if cell.isdigit() and parse_plain_number(cell) else cell or None
    if hasattr(cell, "year"):
        return str(cell).removesuffix(" 00:00:00")
    return label_text(cell) if is_error_cell(cell) or isinstance(cell, bool) else cell_number(cell)


def cells_of(region: Region, options: Options) -> list[ColumnCells]:
    """Return the cells of each of a region's columns, with its conventions and overrides."""
    _refuse_long_lines(region)
    conventions = Conventions(options.decimal, likely_decimal(region), options.dates, region.grid.delimiter)
    formats = cell_formats(region)
    return [
        SheetCells(
            name,
            region.values(column),
            partial(_place, region, column),
            conventions,
            overrides,
            number_format=formats.get(name, GENERAL),
        )
        for name, column, overrides in zip(
            region.names, region.columns.tolist(), column_overrides(region, options), strict=True
        )
    ]


def cell_formats(region: Region) -> dict[str, NumberFormat]:
    """Return the commonest number format in each of a region's columns, as far as its file tells them."""
    grid = region.grid
    sample = grid.rows[region.rows[:: len(region.rows) // _ROWS_FOR_FORMATS + 1]].tolist()
    codes = grid.number_formats(sample) if grid.number_formats else {}
    return {
        name: NumberFormat.parse(Counter(codes[number].values()).most_common(1)[0][0])
        for name, number in zip(region.names, grid.columns[region.columns].tolist(), strict=True)
        if number in codes
    }


def reading_options(table: Table) -> dict[str, Any]:
    """Return the options with which a copy of the typed columns is read as they were."""
    columns = table.typed_columns
    coded = [column for column in columns if any(map(is_number_or_date, column.levels))]
    lists = {
        "categories": [column.name for column in coded],
        "numbers": [column.name for column in columns if column.name in (table.options.numbers or ())],
        "text": [column.name for column in columns if column.holds_words],
        "match_case": [column.name for column in columns if column.reading.capitals],
        "missing": [f"{column.name}={code}" for column in columns for code in column.reading.missing]
        + [f"{column.name}={NONE}" for column in columns if column.reading.real or _has_suspect_code(column)],
    }
    return {option: tuple(entries) for option, entries in lists.items() if entries}


def _has_suspect_code(column: Column) -> bool:
    return column.kind == "number" and bool(suspect_codes(column.values))


def _place(region: Region, column: int, positions: Sequence[int]) -> str:
    """Return the addresses of some cells of a column, for a message."""
    grid, rows = region.grid, region.rows[list(positions)]
    if grid.lengths is not None and grid.lengths[rows[0]] < np.median(grid.lengths[region.rows]):
        return _("{place} (row {row} has too few fields)", place=grid.place(rows, column), row=grid.rows[rows[0]])
    return grid.place(rows, column)


def likely_decimal(region: Region) -> str | None:
    """Return the decimal mark that the table as a whole shows, or None."""
    sample = region.grid.cells[np.ix_(region.rows[:: len(region.rows) // SAMPLED_ROWS + 1], region.columns)]
    return decimal_mark(cell for cell in sample.flat if isinstance(cell, str))


def reading_notes(region: Region, used: Sequence[ColumnCells]) -> list[Message]:
    """Return the notes for the user on the file's encoding, its hidden rows and the columns that are used."""
    grid, notes = region.grid, []
    if grid.encoding and not grid.encoding.lower().startswith(_UNICODE):
        notes.append(
            Message("The text was read as {name}.", "If it looks garbled, give {--encoding}.", name=grid.encoding)
        )
    if grid.hidden_rows and (hidden := int(np.isin(grid.rows[region.rows], list(grid.hidden_rows)).sum())):
        rows = plural("{count:,} hidden or filtered row", "{count:,} hidden or filtered rows", hidden)
        notes.append(Message("{rows} counted like any other.", "To leave a row out, clear its label.", rows=rows))
    return notes + [note for cells in used for note in cells.notes]


def without_empty_rows(table: Table) -> Table:
    """Return the table without the rows in which every feature is missing, unless that is all of them."""
    dropped = np.isnan(np.array([column.values for column in table.features])).min(axis=0)
    if not dropped.any() or dropped.all():
        return table
    region = table.region
    skipped = region.skipped | dict.fromkeys(region.rows[dropped].tolist(), Exclusion.NO_VALUES)
    return replace(
        table,
        region=replace(region, rows=region.rows[~dropped], skipped=skipped),
        features=[column.take(~dropped) for column in table.features],
        target=table.target and table.target.take(~dropped),
        weights=table.weights and table.weights.take(~dropped),
        structure=table.structure.take(~dropped),
    )


def _refuse_long_lines(region: Region) -> None:
    """Refuse a text file in which a line has too many fields. An extra separator shifts every value after it."""
    grid = region.grid
    if grid.lengths is None:
        return
    lengths = grid.lengths[region.rows]
    width = int(np.median(lengths) if region.header is None else grid.lengths[[*region.heading]].max())
    too_long = region.rows[grid.filled[region.rows, width:].any(axis=1)]
    if not too_long.size and any(region.named) and not region.named[-1]:
        width = int(region.columns[np.flatnonzero(region.named)[-1]]) + 1
        too_long = _spilling_rows(region, width)
    if too_long.size:
        others = grid.rows[too_long[1:]].tolist()
        raise InputError(
            "{file}, row {row} has {count} fields, but the table has {width} columns.",
            *([Message("Also too long: row {rows:8}.", rows=others)] if others else []),
            "Put quotes around any value that holds {mark!q}, or add the missing header.",
            file=grid.file,
            row=grid.rows[too_long[0]],
            count=np.flatnonzero(grid.filled[too_long[0]])[-1] + 1,
            width=width,
            mark=grid.delimiter,
        )


def _spilling_rows(region: Region, width: int) -> Indices:
    """Return the rows in which a number or a label, but not a remark, stands beyond the named columns.

    The length of the header cannot show these, because Excel pads the header with empty fields.
    """
    grid = region.grid
    rows = region.rows[grid.filled[region.rows, width]]
    beyond, last = grid.cells[rows, width].tolist(), set(grid.cells[region.rows, width - 1].tolist())
    unnamed_labels = 2 * len(rows) > len(region.rows) and 2 * len(set(beyond)) <= len(beyond)
    return rows[[unnamed_labels or is_number_or_date(cell) or cell in last for cell in beyond]] if len(rows) else rows
