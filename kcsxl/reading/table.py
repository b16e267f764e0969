"""A typed table that knows where its cells are."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from typing import Any

import numpy as np

from kcsxl.cells.column import Cells, Conventions
from kcsxl.cells.numbers import decimal_mark
from kcsxl.columns import Column, Indices, Kind, label_key, label_text
from kcsxl.errors import InputError, counted, quoted, some
from kcsxl.options import Selection
from kcsxl.reading import roles
from kcsxl.reading.choice import choose_region
from kcsxl.reading.finder import Region
from kcsxl.reading.sources import Source
from kcsxl.xlsx.address import Area

_UNICODE = ("ascii", "utf")


@dataclass(frozen=True, eq=False)
class Table:
    region: Region
    features: list[Column]
    target: Column | None
    weights: Column | None = None
    identifier: str | None = None
    """The name of a column that tells the rows apart."""
    left_out: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def rows(self) -> Indices:
        """The sheet's number for each row."""
        return self.region.grid.rows[self.region.rows]

    @property
    def skipped(self) -> dict[int, str]:
        """The sheet's rows within the table that are not in `rows`, and why."""
        return {int(self.region.grid.rows[row]): reason for row, reason in sorted(self.region.skipped.items())}

    @property
    def typed_columns(self) -> list[Column]:
        return [column for column in (*self.features, self.target, self.weights) if column]

    def sheet_column(self, name: str) -> int:
        return int(self.region.grid.columns[self.region.columns[self.region.names.index(name)]])

    def raw(self, name: str) -> list[Any]:
        return self.region.grid.cells[self.region.rows, self.region.columns[self.region.names.index(name)]].tolist()


def read_table(
    source: Source,
    selection: Selection,
    task: str | None,
    passed_over: Collection[str] = (),
    earlier_area: Area | None = None,
    earlier_target: str | None = None,
) -> Table:
    """The table to learn from. Where the selection is silent, a refresh keeps to the table and target it had."""
    wanted = [name for name in (selection.target, *selection.features) if name]
    region, others = choose_region(source, selection, wanted, passed_over, earlier_area)
    kept = earlier_target in region.names and earlier_target not in (*selection.features, *selection.ignore)
    table = type_table(
        region,
        replace(selection, target=earlier_target) if kept and not selection.target else selection,
        task,
    )
    if others:
        table.notes.append(f"Smaller tables were passed over: {some([r.title for r in others])}. Choose with --range.")
    return table


def type_table(region: Region, selection: Selection, task: str | None) -> Table:
    if len(region.rows) < 2:
        raise InputError(f"{region.grid.where} has fewer than two rows of data. Add rows below the header.")
    cells = cells_of(region, selection)
    target = roles.find_column(region, selection.target, "--target") if selection.target else None
    weights = roles.find_column(region, selection.weights, "--weights") if selection.weights else None
    chosen = roles.find_columns(region, selection.features, "--features")
    ignored = roles.find_columns(region, selection.ignore, "--ignore")
    if target in chosen or (target is not None and target in (weights, *ignored)):
        raise InputError(f"{quoted(region.names[target or 0])} is the target, so it cannot have another role too.")

    reasons = dict.fromkeys(ignored, "ignored")
    columns = _usable_columns(
        region, cells, chosen, reasons, {target, weights}, bool(target is None and task != "outliers")
    )
    if target is None and task != "outliers":
        names = {index: region.names[index] for index in columns if len(columns) == len(chosen) or index not in chosen}
        target = (
            next(iter(names)) if chosen and len(names) == 1 else _choose_target(region, names, columns, reasons, task)
        )
    features = [index for index in chosen or columns if index != target and index in columns]
    if not features:
        why = some([f"{quoted(region.names[index])} is {reason}" for index, reason in reasons.items()], 5)
        raise InputError(
            f"{region.grid.where} has no column to learn from{': ' * bool(why)}{why}. Name some with --features."
        )

    labels = None if target is None or task == "outliers" else columns.get(target) or cells[target].typed()
    if labels and target is not None and task is None:
        refuse_misspelt_label(labels, cells[target])
    table = Table(
        region,
        [columns[index] for index in features],
        labels,
        None if weights is None else cells[weights].weights(),
        next(
            (region.names[index] for index, reason in reasons.items() if reason in ("an identifier", "row numbers")),
            None,
        ),
        {region.names[index]: reason for index, reason in sorted(reasons.items())},
        _reading_notes(region),
    )
    return without_empty_rows(table)


def read_rows(
    source: Source,
    selection: Selection,
    features: Sequence[tuple[str, Kind]],
    target: str | None = None,
    passed_over: Collection[str] = (),
) -> Table:
    """A table to put to a model. Its columns are matched by name or, if it has no header, by position."""
    names = [name for name, _ in features] + ([target] if target else [])
    region, _ = choose_region(source, selection, names, passed_over)
    cells = cells_of(region, selection, "Correct these cells.")
    keys = [label_key(name) for name in region.names]
    if absent := [name for name in names if label_key(name) not in keys]:
        if region.header is not None or len(keys) != len(names):
            has = some([quoted(name) for name in region.names], 8) if any(region.named) else "no header"
            raise InputError(
                f"{source.label} has no column {some([quoted(name) for name in absent], 5)}, which the model needs. "
                f"It has {has}. Head the columns as they were in training."
            )
        found = cells
    else:
        found = [cells[keys.index(label_key(name))] for name in names]
    columns = [column.typed(kind) for column, (_, kind) in zip(found, features, strict=False)]
    return Table(region, columns, found[-1].typed() if target else None, notes=_reading_notes(region))


def cells_of(region: Region, selection: Selection, remedy: str | None = None) -> list[Cells]:
    grid = region.grid
    _refuse_long_lines(region)
    contiguous = region.rows[-1] - region.rows[0] + 1 == len(region.rows)
    body = grid.cells[region.rows[0] : region.rows[-1] + 1] if contiguous else grid.cells[region.rows]
    conventions = Conventions(selection.decimal, likely_decimal(region), selection.dates)

    def column_cells(name: str, column: int) -> Cells:
        advice = remedy or f"Correct these cells, or leave the column out with --ignore {quoted(name, 200)}."
        return Cells(
            name,
            body[:, column].tolist(),
            lambda at: grid.place(region.rows[list(at)], column),
            conventions,
            advice,
        )

    return [column_cells(name, int(column)) for name, column in zip(region.names, region.columns, strict=True)]


def likely_decimal(region: Region) -> str | None:
    """The decimal mark that the table as a whole suggests. Among semicolons, a point cannot be assumed."""
    sample = region.grid.cells[np.ix_(region.rows[:: len(region.rows) // 200 + 1], region.columns)].ravel().tolist()
    return decimal_mark(cell for cell in sample if isinstance(cell, str)) or (
        None if region.grid.delimiter == ";" else "."
    )


def _usable_columns(
    region: Region,
    cells: list[Cells],
    chosen: list[int],
    reasons: dict[int, str],
    taken: set[int | None],
    seeking: bool,
) -> dict[int, Column]:
    """Type the columns that might be features or the target, and add to `reasons` why the others are not."""
    columns = {index: cells[index].typed() for index in chosen if index not in reasons}
    others = [index for index in range(len(cells)) if index not in {*chosen, *reasons, *taken}]
    for index in others:
        stray = any(region.named) and not region.named[index] and 2 * cells[index].values.count("") > len(region.rows)  # type: ignore[attr-defined]
        if reason := "notes" if stray else roles.dismiss_by_name(cells[index]):
            reasons[index] = reason
        elif seeking or not chosen:
            try:
                column = cells[index].typed()
            except InputError:
                if chosen:
                    continue
                raise
            leading = index == others[0] and len(others) + len(chosen) > 1 + seeking
            if reason := roles.dismiss(column, leading):
                reasons[index] = reason
            else:
                columns[index] = column
    return columns


def _choose_target(
    region: Region,
    names: dict[int, str],
    columns: dict[int, Column],
    reasons: dict[int, str],
    task: str | None,
) -> int:
    last = len(region.names) - 1
    target_like = reasons.get(last) in ("constant", "empty") and region.named[last]
    try:
        return roles.choose_target(region.grid.where, names, columns, task)
    except InputError as error:
        if target_like:
            raise InputError(f"{error} The last column, {quoted(region.names[last])}, is {reasons[last]}.") from None
        raise


def refuse_misspelt_label(labels: Column, cells: Cells) -> None:
    """A label that stands once, and looks like a common one, would otherwise become a class of its own."""
    counts = np.bincount(labels.values[~np.isnan(labels.values)].astype(np.intp)) if labels.levels else np.zeros(0)
    keys = [label_key(level) for level in labels.levels]
    for rare in np.flatnonzero(counts == 1) if len(counts) > 2 else ():
        for common in np.flatnonzero(counts >= 3):
            if SequenceMatcher(None, keys[rare], keys[common]).ratio() >= 0.65 or len(counts) == 3:
                others = some([quoted(label_text(labels.levels[index])) for index in np.flatnonzero(counts > 1)], 4)
                cells.refuse(
                    {cell for cell in cells.values if label_key(cell) == keys[rare]},
                    f"stands only once in column {quoted(labels.name)}, beside {others}",
                    "Correct it, or give --task classify if it really is a class of its own.",
                )


def _refuse_long_lines(region: Region) -> None:
    """In a text file, a separator too many shifts every value after it."""
    grid = region.grid
    if grid.lengths is None:
        return
    lengths = grid.lengths[region.rows]
    width = int(np.median(lengths) if region.header is None else grid.lengths[region.header])
    for row in region.rows[grid.filled[region.rows, width:].any(axis=1)][:1]:
        raise InputError(
            f"{grid.file}, row {grid.rows[row]} has {grid.lengths[row]} fields, but the table has {width} columns. "
            f"Put quotes around any value that holds {quoted(grid.delimiter)}, or add the missing header."
        )


def _reading_notes(region: Region) -> list[str]:
    grid, notes = region.grid, []
    if grid.encoding and not grid.encoding.lower().startswith(_UNICODE):
        notes.append(f"The text was read as {grid.encoding}. If it looks garbled, give --encoding.")
    if grid.hidden_rows and (hidden := int(np.isin(grid.rows[region.rows], list(grid.hidden_rows)).sum())):
        notes.append(
            f"{counted(hidden, 'hidden or filtered row')} counted like any other. To leave a row out, clear its label."
        )
    return notes


def without_empty_rows(table: Table) -> Table:
    dropped = np.isnan([column.values for column in table.features]).all(axis=0)
    if not dropped.any() or dropped.all():
        return table
    region = table.region
    skipped = region.skipped | dict.fromkeys(region.rows[dropped].tolist(), "no values")
    return replace(
        table,
        region=replace(region, rows=region.rows[~dropped], skipped=skipped),
        features=[column.take(~dropped) for column in table.features],
        target=table.target and table.target.take(~dropped),
        weights=table.weights and table.weights.take(~dropped),
    )
