"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import Any

import numpy as np
from charset_normalizer import from_bytes

from kcsxl.errors import InputError
from kcsxl.messages import Message
from kcsxl.tables.grid import MAX_CELLS, Grid, check_size
from kcsxl.xlsx.address import MAX_ROWS

_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp932", "cp1252"]
_DELIMITERS = "\t;,|"


def read_text(data: bytes, file: str, encoding: str | None) -> Grid:
    text, encoding = _decode(data, file, encoding)
    hint = re.match(r'"?sep=(.)"?[\t;,]*\r?\n', text)
    text = text[hint.end() :] if hint else text
    delimiter = hint[1] if hint else _delimiter(text[:130_000])

    reader = _records(text, delimiter)
    rows: list[list[str]] = []
    try:
        while batch := list(islice(reader, 20_000)):
            rows += batch
            if len(rows) > MAX_ROWS or len(rows) * len(batch[0]) > MAX_CELLS:
                check_size(file, len(rows), len(batch[0]))
    except csv.Error as error:
        remedy = Message("Look above it for a quote left open.")
        raise InputError(
            "{file}, line {line}: {error}.", remedy, file=file, line=reader.line_num, error=error
        ) from error
    if reader.line_num > len(rows):
        _refuse_open_quote(rows, delimiter, file)

    grid = Grid.of(file, None, rows)
    grid.delimiter, grid.encoding, grid.lengths = delimiter, encoding, np.fromiter(map(len, rows), np.intp)
    return grid


def _decode(data: bytes, file: str, encoding: str | None) -> tuple[str, str]:
    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff"), encoding
        except (LookupError, UnicodeError) as error:
            raise InputError(
                "{file} cannot be read as {name!q}.",
                "Give another {option}.",
                option="encoding",
                file=file,
                name=encoding,
            ) from error
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0)
    # The ranking is by how much like prose the text is, which goes wrong on a table of figures with − signs.
    best = next((match for match in matches if match.encoding == "utf_8"), matches.best())
    if best is None or "\0" in (text := str(best)):
        raise InputError(
            "{file} is not text in a known encoding.", "Save it as CSV UTF-8.", "Or give {--encoding}.", file=file
        )
    return text.removeprefix("\ufeff").removesuffix("\x1a"), best.encoding


def _delimiter(sample: str) -> str:
    """The one that cuts the most lines into the same number of fields. Decimal commas cannot outvote another."""

    def regular_lines(delimiter: str) -> int:
        lines = islice(_records(sample, delimiter), 200)
        return max(Counter(len(line) for line in lines if len(line) > 1).values(), default=0)

    scores = {delimiter: regular_lines(delimiter) for delimiter in _DELIMITERS}
    best = max(scores.values())
    if regular_lines(" ") > max(2, 2 * best):
        return " "
    return next(delimiter for delimiter in _DELIMITERS if scores[delimiter] >= 0.7 * best) if best else ","


def _records(text: str, delimiter: str) -> Any:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def _refuse_open_quote(rows: list[list[str]], delimiter: str, file: str) -> None:
    """A quote left open swallows the lines after it into one field."""
    separators = Counter(map(len, rows)).most_common(1)[0][0] - 1
    for number, row in enumerate(rows, 1):
        for swallowed in (cell.splitlines()[1:] for cell in row if "\n" in cell or "\r" in cell):
            like_rows = sum(line.count(delimiter) == separators for line in swallowed)
            if separators and like_rows >= (1 if number == len(rows) else 2):
                raise InputError(
                    "{file}, row {row}: a quote is left open, so the next lines run into it.",
                    "Close it.",
                    file=file,
                    row=number,
                )
