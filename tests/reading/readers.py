"""Short ways to read a table, and a small one to vary."""

from kcsxl.columns import Input
from kcsxl.options import Options
from kcsxl.reading.new_rows import read_rows
from kcsxl.reading.sources.source import open_source
from kcsxl.reading.training_table import read_table
from tests.cases import DELIVERY_CSV
from tests.spreadsheets import write_book

TEXT = DELIVERY_CSV.read_text(encoding="utf-8")


PARTS = [[f"P{i}", 1.25 + i * 7 % 12 / 2, 10.5 + i * 5 % 12 * 6, i % 2] for i in range(12)]


PART_HEADER = ["Part", "Width", "Load", "Class"]


SIZES = [("Width", "number"), ("Load", "number")]


def read(source, **keywords):
    """Return the training table in a source, read with these options."""
    options = Options.parse(keywords)
    return read_table(open_source(source, options.encoding), options)


def read_sheet(tmp_path, rows, **keywords):
    """Write the rows to a workbook, and return the training table that is read from it."""
    return read(write_book(tmp_path / "book.xlsx", rows), **keywords)


def read_new(tmp_path, text, features=SIZES):
    """Write the text to a CSV file, and return it as new rows for a model of these features."""
    return read_rows(open_source(csv_file(tmp_path, text)), Options(), [Input(*entry) for entry in features])


def rows_in(table):
    """Return a table's features and target, row by row."""
    return [list(row) for row in zip(*(column.cells() for column in (*table.features, table.target)), strict=True)]


def csv_file(tmp_path, text, encoding="utf-8", name="table.csv"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return tmp_path / name


def with_column(name, cells):
    """Return the table of parts, with this column in place of its first two."""
    return [[name, *PART_HEADER[2:]], *([cell, *row[2:]] for cell, row in zip(cells, PARTS, strict=True))]
