"""Finding the rows that sum up others.

Total Oil and Max may be names, and Average a rating, so a caption is rarely enough.
"""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from kcsxl.columns import Floats, Indices, label_key, label_text
from kcsxl.reading.cells.kinds import NUMBER, WORD, apparent_number, cell_type
from kcsxl.reading.regions.profile import TableProfile
from kcsxl.reading.vocabulary import pattern, words

_CERTAIN_TOTAL, _PLAIN_TOTAL = pattern("captions", "certain_total"), pattern("captions", "plain_total")
_TOTAL = pattern("captions", "certain_total", "plain_total", "other_total")
_MEAN, _STATISTIC = pattern("captions", "mean"), pattern("captions", "mean", "other_statistic")
_CAPTIONS = (_TOTAL, pattern("captions", "possible_total"), _STATISTIC)
_HINTS = words("parts_of_captions")
_EDGE_ROWS = 8  # room for a block of statistics
_FEWEST_ROWS = 6  # fewer rows add up by chance too often
_RECENT_ROWS = 200
_MOST_POSSIBLE_TOTALS = 200  # more names that end in 計 are a column of instruments


@dataclass(frozen=True)
class TotalRowFinder:
    """A search for totals and other statistics among the rows of `body`."""

    body: np.ndarray
    row_numbers: Indices
    """The sheet's number for each row of `body`."""
    profile: TableProfile
    others: Collection[int]
    """The rows already known not to be data."""
    categories: Collection[int] = ()
    """The columns known to hold categories. Average is an ordinary value there, so only the figures can tell."""

    def rows(self) -> set[int]:
        """Return the indices of the rows that sum up others."""
        captions, possible_totals = {}, []
        for (column, key), rows in self._captions().items():
            if _TOTAL.fullmatch(key) or _STATISTIC.fullmatch(key):
                captions[column, key] = rows
            else:
                possible_totals += rows
        marked = {*self.others, *(index for rows in captions.values() for index in rows)}
        breaks = np.array([-1, *sorted(marked)])
        first = next((index for index in range(len(self.body)) if index not in marked), 0)
        last = next((index for index in reversed(range(len(self.body))) if index not in marked), 0)

        found: set[int] = set()
        for (column, key), rows in captions.items():
            votes = []
            for index in rows[:5]:  # a word that is repeated means the same each time
                blocks = [np.arange(breaks[np.searchsorted(breaks, index) - 1] + 1, index)]
                if index > last:
                    blocks.append(np.delete(np.arange(len(self.body)), breaks[1:]))
                at_edge = len(rows) == 1 and not first <= index <= last
                votes.append(self._is_total(index, column, key, len(rows) == 1, at_edge, blocks, marked))
            if 2 * sum(votes) > len(votes):
                found.update(rows)
        for index in sorted(possible_totals)[:_MOST_POSSIBLE_TOTALS]:
            skipped = {*self.others, *found}
            since = max((row for row in skipped if row < index), default=-1)
            above = np.delete(np.arange(index), [row for row in skipped if row < index])
            if self._adds_up(index, above[above > since]) or self._adds_up(index, above):
                found.add(index)
        return found | self._uncaptioned_totals({*self.others, *found})

    def _captions(self) -> dict[tuple[int, str], list[int]]:
        """Return the rows that hold each word which could be a caption, by its column and its key."""
        captions = defaultdict(list)
        edges = [*self.body[:_EDGE_ROWS].tolist(), *self.body[-_EDGE_ROWS:].tolist()]
        # Within the table, captions stand at the left. Searching every column would slow a large one.
        searched = [column for column, numeric in enumerate(self.profile.numeric[:3]) if not numeric or column == 0]
        for column in range(self.body.shape[1]):
            words = {row[column] for row in edges}
            if column in searched:
                texts = list(filter(str.__instancecheck__, self.body[:, column].tolist()))
                joined = "".join(texts).lower()
                for hint in filter(joined.__contains__, _HINTS):
                    words |= {text for text in set(texts) if hint in text.lower()}
            keys = {word: label_key(word) for word in words if isinstance(word, str)}
            keys = {word: key for word, key in keys.items() if any(kind.fullmatch(key) for kind in _CAPTIONS)}
            for index, cell in enumerate(self.body[:, column].tolist() if keys else ()):
                if cell in keys and index not in self.others and not self._is_beside_data(index, column):
                    captions[column, keys[cell]].append(index)
        return captions

    def _is_beside_data(self, index: int, column: int) -> bool:
        """Return whether a caption stands in the margin of a complete row, and so belongs to a side calculation."""
        usual = np.flatnonzero((self.body[:: len(self.body) // _RECENT_ROWS + 1] != "").mean(axis=0) > 0.5)
        return len(usual) > 0 and column > usual[-1] and bool((self.body[index, usual] != "").all())

    def _is_total(
        self, index: int, column: int, key: str, once: bool, at_edge: bool, blocks: list[Indices], marked: set[int]
    ) -> bool:
        """Return whether the row with this caption sums up others.

        `blocks` are the runs of rows that it might sum up, and `marked` the rows that may not be data.
        """
        if self.profile.numeric[column] or _CERTAIN_TOTAL.fullmatch(key):
            return True
        beside = self._has_words_beside(index, column)
        if (beside and all(beside)) or column in self.categories:
            at_edge = once = False  # it has all the labels and categories of a real row
        summed = bool(_TOTAL.fullmatch(key))
        unlabelled = bool(beside) and not any(beside) and column not in self.categories
        if (once and _PLAIN_TOTAL.fullmatch(key)) or (unlabelled and (at_edge or (summed and not once))):
            return True
        name_like = summed or (key in ("max", "min") and not marked & {index - 1, index + 1})
        leads = not any(cell_type(cell) == NUMBER for cell in self.body[index, :column])
        if at_edge and leads and (not name_like or self._is_apart(index)):
            return True
        figures = self._nonzero_numbers(index) if summed or _MEAN.fullmatch(key) else {}
        for rows in blocks if figures else ():
            columns = [(x, _numbers_in(self.body[rows, at])) for at, x in figures.items()]
            agreeing = [values for x, values in columns if (_is_sum if summed else _is_mean)(x, values)]
            informative = any(np.count_nonzero(values) > 1 for values in agreeing)
            if informative and ((once and summed) or len(agreeing) == len(columns)):
                return True
        return False

    def _adds_up(self, index: int, rows: Indices) -> bool:
        """Return whether most of a row's numbers are the sums of these rows."""
        columns = [(x, _numbers_in(self.body[rows, at])) for at, x in self._nonzero_numbers(index).items()]
        agreeing = [x for x, values in columns if np.count_nonzero(values) > 1 and _is_sum(x, values)]
        return 2 * len(agreeing) > len(columns)

    def _uncaptioned_totals(self, skipped: set[int]) -> set[int]:
        """Return the last rows, if they hold nothing but the sums or the means of the rows above them."""
        kept = np.delete(np.arange(len(self.body)), list(skipped))
        for count in (2, 1):
            above, ending = kept[:-count], kept[-count:].tolist()
            if len(above) >= _FEWEST_ROWS and all(self._sums_up(index, above) for index in ending):
                return set(ending)
        return set()

    def _sums_up(self, index: int, above: Indices) -> bool:
        """Return whether a row with no caption holds the sums or the means of the rows `above`."""
        figures = self._nonzero_numbers(index)
        if not figures or any(self._has_words_beside(index, None)):
            return False
        recent = [(x, _numbers_in(self.body[above[-_RECENT_ROWS:], at])) for at, x in figures.items()]
        beyond = any(len(values) and not values.min() <= x <= values.max() for x, values in recent)
        fraction = any(x % 1 and not (values % 1).any() for x, values in recent)
        is_short = (self.body[index] != "").sum() < self.profile.width
        apart = self._is_apart(above[-1] + 1) or self._is_apart(index)
        if not (beyond or fraction or is_short or apart):
            return False  # like any other row, which spares a large table the sums
        if fraction and apart and all(len(v) and abs(x - v.mean()) <= v.std() / 2 for x, v in recent):
            return True  # means that were typed in, and may be out of date
        row = self.body[index].tolist()
        zeros = {
            at: 0.0 for at, numeric in enumerate(self.profile.numeric) if numeric and apparent_number(row[at]) == 0
        }
        columns = [(x, _numbers_in(self.body[above, at])) for at, x in (figures | zeros).items()]
        # In a series that doubles, every value is about the sum of those before it.
        informative = sum(bool(x) and not _doubles(values) for x, values in columns)
        if informative < (1 if is_short or apart else 2):
            return False
        means = len(figures) > 1 and any(x % 1 for x in figures.values())
        return all(_is_sum(x, values) or (means and _is_mean(x, values)) for x, values in columns)

    def _has_words_beside(self, index: int, caption: int | None) -> list[bool]:
        """Return, for each other column that usually holds a word, whether this row has one there."""
        usual = max(words.total() for words in self.profile.words) / 2
        return [
            cell_type(cell) == WORD
            for column, cell in enumerate(self.body[index].tolist())
            if column != caption and not self.profile.numeric[column] and self.profile.words[column].total() > usual
        ]

    def _nonzero_numbers(self, index: int) -> dict[int, float]:
        row = self.body[index].tolist()
        return {at: x for at, numeric in enumerate(self.profile.numeric) if numeric and (x := apparent_number(row[at]))}

    def _is_apart(self, index: int) -> bool:
        """Return whether an empty row stands above, in a table that is not double-spaced."""
        gaps = np.diff(self.row_numbers[max(index - 3, 0) : index + 1])
        return len(gaps) > 1 and bool(gaps[-1] > gaps.min())


def may_name_a_total(cell: object) -> bool:
    """Return whether a cell's text has a word for a sum or a mean in it."""
    return isinstance(cell, str) and any(map(cell.lower().__contains__, _HINTS))


def sums_or_averages(figure: float, cells: np.ndarray) -> bool:
    """Return whether a figure is the sum or the mean of the numbers among some cells."""
    values = _numbers_in(cells)
    return len(set(values.tolist())) > 2 and (_is_sum(figure, values) or _is_mean(figure, values))


def _numbers_in(cells: np.ndarray) -> Floats:
    with suppress(ValueError, TypeError):
        if np.isfinite(values := cells.astype(float)).all():
            return values
    return np.array([x for x in map(apparent_number, cells.tolist()) if x is not None and np.isfinite(x)], float)


def _doubles(values: Floats) -> bool:
    return len(values) > 2 and all(abs(values[:end].sum() - values[end]) <= 0.1 * abs(values[end]) for end in (-1, -2))


def _is_sum(figure: float, values: Floats) -> bool:
    """Return whether a figure is the sum of the values, allowing for rounding after they were added."""
    return bool(abs(values.sum() - figure) <= 1e-3 * abs(figure))


def _is_mean(figure: float, values: Floats) -> bool:
    """Return whether a figure is the mean of the values, to the digits that the figure has."""
    places = len(label_text(figure).partition(".")[2])
    return len(values) > 1 and abs(values.mean() - figure) <= max(0.5 * 10.0**-places, 1e-9 * abs(figure))
