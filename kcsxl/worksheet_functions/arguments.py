"""Options as they are given to a worksheet function."""

import re
from collections.abc import Collection

from kcsxl.columns import label_text
from kcsxl.errors import InputError
from kcsxl.options import FOR_FILES, MODEL, OPTIONS, Options
from kcsxl.reading.cells.kinds import is_blank, is_error_cell
from kcsxl.reading.worksheet_ranges import Range, without_trailing_blank_rows

FOR_FITTING = OPTIONS.keys() - FOR_FILES | {"target"}
FOR_KERNELS = {name for name, option in OPTIONS.items() if option.group is MODEL}

# Commas separate options too, except in class weights, in names, as the decimal mark and before a digit.
_OPTION = re.compile(
    r"\s*class.weight\s*=[^;；\n,]*[=:][^;；\n]*"
    r"|\s*(?:features|ignore|weights|positive|focus|group|time|time.as|categories|numbers|missing|match.case|text|target)"
    r"\s*=(?:[^;；\n,]|,(?!\s*(?:[\w-]+\s*=|textbook\b)))*"
    r"|\s*decimal\s*=\s*,|(?:[^;；\n,]|,(?=\s*\d))+",
    re.IGNORECASE,
)


def parse_options(options: Range | None, taken: Collection[str] = FOR_FITTING) -> Options:
    """Return the options in two columns or rows of names and values, or in text such as "kernel=poly; degree=2"."""
    rows = without_trailing_blank_rows(options or [])
    if faults := [cell for row in rows for cell in row if is_error_cell(cell)]:
        raise InputError("The options hold the error {error}.", "Correct it.", error=faults[0])
    if len(rows) == 2 and len(rows[0]) > 2:
        rows = [list(pair) for pair in zip(*rows, strict=True)]
    if rows and len(rows[0]) > 2:
        raise InputError("The options have more than two columns.", "Select only the names and their values.")
    if rows and len(rows[0]) == 1:
        text = ";".join(label_text(row[0]) for row in rows if not is_blank(row[0]))
        parts = [entry.partition("=") for entry in _OPTION.findall(text.replace("＝", "=")) if entry.strip()]
        if lone := [name for name, equals, _ in parts if not equals and name.strip().casefold() != "textbook"]:
            raise InputError(
                "The option {name!q} has no value.", 'Write options like "kernel=poly; degree=2".', name=lone[0]
            )
        rows = [[name, value.strip() if equals else True] for name, equals, value in parts]
    pairs = [(label_text(name), value) for name, value in rows if not is_blank(name)]
    headed = pairs and pairs[0][0].casefold() in ("option", "options", "name")
    return Options.parse(dict(pairs[1:] if headed else pairs), without=OPTIONS.keys() - taken)
