"""Reading the table to learn from."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from kcsxl.columns import Column
from kcsxl.errors import InputError
from kcsxl.messages import quoted, some
from kcsxl.options import Options
from kcsxl.tables import roles
from kcsxl.tables.cells import Cells
from kcsxl.tables.choice import choose_region
from kcsxl.tables.finder import Region
from kcsxl.tables.header import NUMBER, WORD, sort_of
from kcsxl.tables.sources import Source
from kcsxl.tables.table import Table, cells_of, reading_notes, without_empty_rows
from kcsxl.xlsx.address import Area


def read_table(
    source: Source,
    selection: Options,
    task: str | None,
    passed_over: Collection[str | None] = (),
    earlier_area: Area | None = None,
    earlier_target: str | None = None,
) -> Table:
    """The table to learn from. Where the selection is silent, a refresh keeps to the table and target it had."""
    wanted = [name for name in (selection.target, *(selection.features or ())) if name]
    region, others = choose_region(source, selection, wanted, passed_over, earlier_area)
    kept = earlier_target in region.names and earlier_target not in (
        *(selection.features or ()),
        *(selection.ignore or ()),
    )
    if kept and not selection.target:
        selection = replace(selection, target=earlier_target)
    try:
        table = type_table(region, selection, task)
    except InputError:
        _refuse_sideways(region)
        raise
    if others:
        table.notes.append(f"Smaller tables were passed over: {some([r.title for r in others])}. Choose with --range.")
    return table


def type_table(region: Region, selection: Options, task: str | None) -> Table:
    if len(region.rows) < 2:
        raise InputError(f"{region.grid.where} has fewer than two rows of data. Add rows below the header.")
    target = roles.find_column(region, selection.target, "--target") if selection.target else None
    weights = roles.find_column(region, selection.weights, "--weights") if selection.weights else None
    chosen = roles.find_columns(region, selection.features or (), "--features")
    ignored = roles.find_columns(region, selection.ignore or (), "--ignore")
    if target is not None and target in (*chosen, *ignored, weights):
        raise InputError(f"{quoted(region.names[target])} is the target, so it cannot have another role too.")

    sorting = _Sorting(region, cells_of(region, selection), dict.fromkeys(ignored, "ignored"))
    named = {index: roles.typed_feature(sorting.cells[index]) for index in chosen if index not in ignored}
    rest = [index for index in range(len(region.names)) if index not in (*chosen, *ignored, target, weights)]
    seeking = target is None and task != "outliers"
    found = sorting.usable(rest, typing=seeking or not chosen, lenient=bool(chosen), needed=seeking + (not chosen))
    if seeking:
        target = sorting.target(found, named, task)
    features = [column for index, column in (named or found).items() if index != target]
    if not features:
        raise InputError(
            f"{region.grid.where} has no column to learn from.{sorting.explanation} Name some with --features."
        )

    labels = None
    if target is not None and task != "outliers":
        labels = roles.without_dashes(found.get(target) or sorting.cells[target].typed(), sorting.cells[target])
        if task is None:
            roles.refuse_misspelt_label(labels, sorting.cells[target])
    left_out = {region.names[index]: reason for index, reason in sorted(sorting.reasons.items())}
    identifier = next((name for name, reason in left_out.items() if reason in ("an identifier", "row numbers")), None)
    weighting = None if weights is None else sorting.cells[weights].weights()
    used = [cells for index, cells in enumerate(sorting.cells) if index in (named or found) or index == target]
    notes = reading_notes(region, used)
    return without_empty_rows(Table(region, features, labels, weighting, identifier, left_out, notes))


def _refuse_sideways(region: Region) -> None:
    """For a table that could not be read: a wide one with its names down the side is the likelier cause."""
    rows = sorted([*region.rows.tolist(), *region.skipped])
    if len(region.columns) < max(6, len(rows) + 2):
        return
    sorts = [[sort_of(cell) for cell in region.grid.cells[row, region.columns[:30]]] for row in rows]
    of_words, of_numbers = (any(set(row[1:]) == {sort} for row in sorts) for sort in (WORD, NUMBER))
    heads = region.grid.cells[region.header, region.columns].tolist() if region.header is not None else []
    unheaded = 2 * len(set(heads)) <= len(heads)
    if all(row[0] == WORD for row in sorts) and of_numbers and (of_words or unheaded):
        raise InputError(
            f"{region.grid.where}, {region.area.plain}: the table seems to run sideways, with a column for each case. "
            "Copy it, and use Paste Special > Transpose to give each case a row."
        ) from None


@dataclass
class _Sorting:
    """Sorts the columns that the user did not name into the usable ones and the others."""

    region: Region
    cells: list[Cells]
    reasons: dict[int, str] = field(default_factory=dict)

    def usable(self, indices: list[int], typing: bool, lenient: bool, needed: int) -> dict[int, Column]:
        """`lenient` passes over columns with bad cells. Row numbers are dismissed only beyond `needed` columns."""
        columns = {}
        for index in indices:
            cells = self.cells[index]
            unheaded = any(self.region.named) and not self.region.named[index]
            reason = (
                "notes" if unheaded and 2 * cells.values.count("") > len(cells.values) else roles.dismiss_by_name(cells)
            )
            if typing and not reason:
                try:
                    columns[index] = roles.typed_feature(cells)
                except InputError:
                    if not lenient:
                        raise
                    continue
                reason = roles.dismiss(columns[index], first=index == indices[0] and len(indices) > needed)
            if reason:
                self.reasons[index] = reason
        return {index: column for index, column in columns.items() if index not in self.reasons}

    def target(self, found: dict[int, Column], named: dict[int, Column], task: str | None) -> int:
        where = self.region.grid.where
        if named and len(found) == 1:
            return next(iter(found))
        if len(found) < 2:
            raise InputError(
                f"{where} has too few usable columns: learning needs a target and a feature, and both must vary."
                f"{self.explanation} Name the columns with --target and --features, or use --task outliers."
            )
        try:
            return roles.choose_target(where, found, task)
        except InputError as error:
            raise InputError(f"{error}{self.explanation}") from None

    @property
    def explanation(self) -> str:
        listed = [f"{quoted(self.region.names[index])} ({reason})" for index, reason in self.reasons.items()]
        return f" Left out: {some(listed, 5)}." if listed else ""
