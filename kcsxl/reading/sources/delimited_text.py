"""Reading CSV and other delimited text."""

import codecs
import csv
import io
import locale
import math
import re
from collections import Counter
from itertools import chain, islice
from typing import Any

import numpy as np
from charset_normalizer import from_bytes
from charset_normalizer.utils import iana_name

from kcsxl.errors import Choice, InputError, UnclearError
from kcsxl.formula.address import MAX_ROWS
from kcsxl.messages import Message
from kcsxl.reading.cells.kinds import is_number_or_date
from kcsxl.reading.sources.grid import MAX_CELLS, Grid, check_size

ROW_NAMES = "row names"
_WESTERN = "cp1252"
_ENCODINGS = ["utf_8", "utf_16", "cp932", _WESTERN]
_OTHER_ENCODINGS = {
    "gbk": Message("Simplified Chinese"),
    "big5": Message("Traditional Chinese"),
    "cp949": Message("Korean"),
    "cp932": Message("Japanese, from Windows"),
    "euc_jp": Message("Japanese, from Unix"),
    _WESTERN: Message("Western European"),
    "cp1250": Message("Central European"),
    "cp1251": Message("Cyrillic"),
}
_DELIMITERS = "\t;,|"


def read_text(data: bytes, file: str, encoding: str | None) -> Grid:
    """Return the cells of a text file, whose delimiter is detected. So is its encoding, unless one is given."""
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
        remedy = Message("Look above that line for a quotation mark that is not closed.")
        raise InputError(
            "{file}, line {line}: {error}.", remedy, file=file, line=reader.line_num, error=error
        ) from error
    if reader.line_num > len(rows):
        _refuse_open_quote(rows, delimiter, file)

    if _has_row_names(rows, delimiter, text):
        rows[0].insert(0, ROW_NAMES)

    grid = Grid.of(file, None, rows)
    grid.delimiter, grid.encoding, grid.lengths = delimiter, encoding, np.fromiter(map(len, rows), np.intp)
    return grid


def _decode(data: bytes, file: str, encoding: str | None) -> tuple[str, str]:
    """Return the text and the name of its encoding."""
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
    own = [name for name in [iana_name(locale.getencoding(), strict=False)] if name not in ("ascii", _WESTERN)]
    matches = from_bytes(_words_beyond_ascii(data), cp_isolation=_ENCODINGS + own, threshold=math.inf)
    # The ranking is by how much like prose the text is, which goes wrong on symbols such as − and ○.
    preferred = (match for name in ("utf_8", "utf_16", *own) for match in matches if match.encoding == name)
    # Nearly any bytes are valid as Western letters, and ° or £ is also valid as half-width katakana.
    plausible = (m for m in matches if (m.chaos <= 1 if m.encoding == _WESTERN else m.multi_byte_usage))
    best = next(chain(preferred, plausible), None)
    if best is None or "\0" in (text := data.decode(best.encoding)):
        choices = [Choice("encoding", name, language) for name, language in _OTHER_ENCODINGS.items()]
        raise UnclearError(
            "{file} is not text in a known encoding.",
            "Save it as CSV UTF-8.",
            "Or give {--encoding}. The usual ones:",
            *(choice.line for choice in choices),
            choices=choices,
            file=file,
        )
    return text.removeprefix("\ufeff").removesuffix("\x1a"), best.encoding


def _words_beyond_ascii(data: bytes) -> bytes:
    """Return the different fields that show the encoding. Among all the digits of a table they would hardly count."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data
    fields = re.split(rb"[\t;,]", b",".join(line for line in data.splitlines() if not line.isascii()))
    return b" ".join(field for field in dict.fromkeys(fields) if not field.isascii())


def _delimiter(sample: str) -> str:
    """Return the delimiter that cuts the most lines into the same number of fields.

    Decimal commas cannot outvote another delimiter.
    """

    def regular_lines(delimiter: str) -> int:
        lines = islice(_records(sample, delimiter), 200)
        return max(Counter(len(line) for line in lines if len(line) > 1).values(), default=0)

    scores = {delimiter: regular_lines(delimiter) for delimiter in _DELIMITERS}
    best = max(scores.values())
    if regular_lines(" ") > max(2, 2 * best):
        return " "
    return next(delimiter for delimiter in _DELIMITERS if scores[delimiter] >= 0.7 * best) if best else ","


def _has_row_names(rows: list[list[str]], delimiter: str, text: str) -> bool:
    """Return whether each row starts with its name in a column with no header, as R's write.table writes it."""
    if len(rows) < 2 or len(rows[1]) != len(rows[0]) + 1 or any(map(is_number_or_date, rows[0])) or not all(rows[0]):
        return False
    body = [row for row in rows[1:] if row]
    names = [row[0] for row in body]
    if {len(row) for row in body} != {len(rows[0]) + 1} or len(set(names)) < len(names):
        return False
    if (len(rows[0]) < 2 and not text.startswith('"')) or not any(row[-1] for row in body):
        return False  # a title above a table, or a separator at the end of each row
    if len(body) > 1 and not any(map(is_number_or_date, body[0])) and any(map(is_number_or_date, body[1])):
        return False  # the header is the second line
    # Among commas, different numbers in front could also be what stands before a decimal comma.
    counted = names == [str(number) for number in range(1, len(names) + 1)]
    quoted = text.partition("\n")[2].startswith('"')
    return delimiter != "," or counted or quoted or not any(map(is_number_or_date, names))


def _records(text: str, delimiter: str) -> Any:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def _refuse_open_quote(rows: list[list[str]], delimiter: str, file: str) -> None:
    """Refuse a quote that is left open, which swallows the lines after it into one field."""
    separators = Counter(map(len, rows)).most_common(1)[0][0] - 1
    for number, row in enumerate(rows, 1):
        for swallowed in (cell.splitlines()[1:] for cell in row if "\n" in cell or "\r" in cell):
            like_rows = sum(line.count(delimiter) == separators for line in swallowed)
            if separators and like_rows >= (1 if number == len(rows) else 2):
                raise InputError(
                    "{file}, row {row}: a quote is left open, so the next lines run into it.",
                    "Add the closing quote.",
                    file=file,
                    row=number,
                )
