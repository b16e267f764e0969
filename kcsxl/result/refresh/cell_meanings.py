"""What the cells of a result's sheets mean, as their captions tell it, so that two results can be compared."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from kcsxl.columns import label_text
from kcsxl.formula.address import MAX_ROWS, Area
from kcsxl.layout import UNUSED
from kcsxl.reading.sources.grid import Grid
from kcsxl.result.names import HEADER, suffixes_in
from kcsxl.result.refresh.earlier_captions import REWORDED
from kcsxl.result.refresh.previous import PreviousResult

_CHANGING_LISTS = (
    "svm_ranked_rows",
    "svm_ranked_columns",
    "svm_ranked_kernels",
    "svm_rows",
    "svm_best_recipes",
    "svm_best_experiments",
)


@dataclass
class SheetMeanings:
    """The meaning of each cell on one sheet of a result."""

    result: PreviousResult
    role: str

    def __post_init__(self) -> None:
        self.grid = self.result.source.grid(self.result.titles[self.role])

    def means_the_same(self, area: Area, new: "SheetMeanings", new_area: Area, names_its_row: bool) -> bool:
        """Return whether `new_area` is to the next result what `area` is to this one.

        A reference that `names_its_row` is beside one to the number, the ID or the caption of the same rows. It may
        then come to show other rows.
        """
        is_one_table = self.role in ("results", "predict", "list", "workings")
        if not is_one_table:
            is_a_lookup = names_its_row and area.height > 1
            inside = (place for place in self._captions if area.overlaps(Area(*place, *place, area.sheet)))
            return all(
                self._captions[place] == new._captions.get(place, ())
                or self._has_the_same_rank(*place, new)
                or (is_a_lookup and self._is_still_found(*place, new, new_area))
                for place in inside
            )
        if area.bottom < self._header:
            return area == new_area
        same_rows = area.height == MAX_ROWS or area.top - self._header == new_area.top - new._header
        shift = new_area.left - area.left
        headers = {column: header for column, header in self._headers.items() if area.left <= column <= area.right}
        if area.width > 1 and self.role == "results":  # a range for a lookup may run on into the working columns
            headers = {column: header for column, header in headers.items() if column not in self._hidden}
        same_headers = all(new._headers.get(column + shift) == header for column, header in headers.items())
        same_case = names_its_row or self._has_the_same_case(area, new)
        return same_rows and same_headers and area.width == new_area.width and same_case

    def falls_short(self, area: Area, new: "SheetMeanings", new_area: Area) -> bool:
        """Return whether a range that reached the end of a list does not reach the end of the next result's."""
        can_grow = self.role not in ("summary", "whatif")
        return can_grow and continues_below(new.grid, new_area) and not continues_below(self.grid, area)

    @cached_property
    def _changing_lists(self) -> list[Area]:
        """Those of every target that are on this sheet."""
        package = self.result.package
        areas = (package.area(name + suffix) for suffix, name in product(suffixes_in(package), _CHANGING_LISTS))
        return [area for area in areas if area and area.sheet == self.grid.sheet]

    def _has_the_same_rank(self, row: int, column: int, new: "SheetMeanings") -> bool:
        """Return whether a cell has the same place in a list whose rows are meant to change from fit to fit."""
        for listed in new._changing_lists:
            if row < listed.top:
                continue
            was_in_it = (self.grid.values(Area(listed.top, 1, row, 1)) != "").all()
            is_in_it = row <= listed.bottom or (row, column) not in new._captions
            headers = [[sheet._text_at(listed.top - 1, at) for at in (1, column)] for sheet in (self, new)]
            column_caption = self._captions[row, column][2:]
            if was_in_it and is_in_it and headers[0] == headers[1]:
                return column_caption == new._captions.get((listed.top, column), ())[2:] or not column_caption
        return False

    def _is_still_found(self, row: int, column: int, new: "SheetMeanings", new_area: Area) -> bool:
        """Return whether looking up a cell by its row's caption finds the same figure in the new area, or else none."""
        caption = self._captions[row, column]
        rows = new._rows_by_caption.get(caption[:2], ())
        in_reach = (at for at in rows if new_area.top <= at <= new_area.bottom)
        return not caption or not rows or any(new._captions.get((at, column)) == caption for at in in_reach)

    @cached_property
    def _rows_by_caption(self) -> dict[tuple, set[int]]:
        rows = defaultdict(set)
        for (row, _column), caption in self._captions.items():
            rows[caption[:2]].add(row)
        return rows

    def _text_at(self, row: int, column: int) -> str:
        return label_text(self._renamed(self.grid.values(Area(row, column, row, column))[0, 0]))

    def _renamed(self, cell: Any) -> Any:
        if not isinstance(cell, str):
            return cell
        is_a_column = cell in self.result.record.columns
        return self.result.renames.get(cell, cell if is_a_column else REWORDED.get(cell, cell))

    @cached_property
    def _hidden(self) -> set[int]:
        return self.result.hidden_columns(self.role)

    def _has_the_same_case(self, area: Area, new: "SheetMeanings") -> bool:
        """Return whether a single row of Results still holds its case. It may be corrected, but not moved or gone."""
        if self.role != "results" or area.height > 1 or area.top <= self._header:
            return True
        used = new.result.record.used
        names = {used.target, *(used.features or ()), *(used.ignore or ())} & set(self._headers.values())
        shared = tuple(name for name in new._headers.values() if name in names)
        (before, old_cases), (after, new_cases) = self._cases(shared), new._cases(shared)
        old_case, new_case = before.get(area.top), after.get(area.top)
        corrected = new_case is not None and old_case not in new_cases and new_case not in old_cases
        return old_case in (None, new_case) or corrected

    def _cases(self, names: tuple[str, ...]) -> tuple[dict[int, tuple], set[tuple]]:
        """Return the values of the named columns in each row, and the set of all those rows."""
        if names not in self._known_cases:
            columns = {header: self.grid.columns.searchsorted(column) for column, header in self._headers.items()}
            rows = self.grid.cells[:, [columns[name] for name in names]].tolist()
            cases = {int(number): tuple(map(_text, row)) for number, row in zip(self.grid.rows, rows, strict=True)}
            self._known_cases[names] = cases, set(cases.values())
        return self._known_cases[names]

    @cached_property
    def _known_cases(self) -> dict[tuple[str, ...], Any]:
        return {}

    @cached_property
    def _header(self) -> int:
        """The number of the header row."""
        if self.role == "predict":
            return self.result.entries.layout.header
        if self.role == "workings":
            return 1
        body = self.result.package.area("svm_list_class" if self.role == "list" else "svm_lambda")
        return body.top - 1 if body else HEADER

    @cached_property
    def _headers(self) -> dict[int, str]:
        """The header of each column that is in use."""
        grid = self.grid
        used = grid.columns[grid.filled[grid.rows >= self._header].any(axis=0)].tolist()
        cells = grid.values(Area(self._header, 1, self._header, max(used, default=1)))[0]
        return {column: label_text(self._renamed(cells[column - 1])) for column in used if cells[column - 1] != UNUSED}

    @cached_property
    def _captions(self) -> dict[tuple[int, int], tuple]:
        """The section, row caption and column caption of each cell, on a sheet that has several tables."""
        rows: dict[int, dict[int, Any]] = defaultdict(dict)
        for cell in self.result.cells(self.role):
            if cell.value != "" or cell.formula:
                rows[cell.row][cell.column] = self._renamed(cell.value) if cell.formula is None else None
        captions: dict[tuple[int, int], tuple] = {}
        section, above = None, dict[int, Any]()
        for row, cells in rows.items():
            follows_a_gap, is_title = row - 1 not in rows, list(cells) == [1]
            if follows_a_gap and self.role in ("details", "solver"):
                above = {}
                if is_title and row > 1:
                    section = cells[1]
            if self._is_header_row(cells) and not (self.role == "columns" and above):  # its rows are all words
                above = cells
            for column in cells:
                captions[row, column] = () if is_title else (section, _text(cells.get(1)), above.get(column))
        figures = self.result.package.area("svm_figures") if self.role == "summary" else None
        for row, column in captions:
            if figures and figures.top <= row <= figures.bottom:  # each large figure is named above, and not beside it
                captions[row, column] = (None, row - figures.top, _text(rows[figures.top].get(column)))
        return captions

    def _is_header_row(self, cells: dict[int, Any]) -> bool:
        if self.role == "model":
            return cells.get(1) == "column"
        all_words = len(cells) > 2 and all(isinstance(cell, str) for cell in cells.values())
        return all_words and self.role not in ("summary", "whatif")


def continues_below(grid: Grid, area: Area) -> bool:
    """Return whether there is more just below a range of several rows, which a formula over it would miss."""
    return (
        area.height > 1
        and area.bottom < MAX_ROWS
        and bool(grid.filled[np.ix_(*grid.within(area.row(area.height)))].any())
    )


def _text(cell: Any) -> str:
    """Return a cell as text, without the last digits, which some programs drop."""
    return f"{cell:.12g}" if isinstance(cell, float) else label_text(cell)
