"""The shipped workbooks, and typing into one in either engine."""

from pathlib import Path

import ironcalc
import numpy as np

from kcsxl.xlsx.package import Package
from tests.spreadsheets import without_stored_values

SHIPPED = Path(__file__).parents[2] / "workbooks"
DELIVERY_BOOK, TEMPLATE = SHIPPED / "delivery.formulas.xlsx", SHIPPED / "template.formulas.xlsx"


class Iron:
    """IronCalc, with the requests of `calc_server` that need only defined names."""

    def __init__(self, folder):
        self.folder = folder

    def open(self, path):
        self.package = Package(Path(path).read_bytes(), "")
        self.model = ironcalc.load_from_xlsx(str(without_stored_values(path, self.folder / "bare.xlsx")), "en", "UTC")
        self.current = False

    def place(self, name):
        area = self.package.area(name)
        return [sheet.name for sheet in self.package.sheets].index(area.sheet), area

    def type(self, name, rows):
        sheet, area = self.place(name)
        for row, cells in enumerate(rows, area.top):
            for column, value in enumerate(cells, area.left):
                self.model.set_user_input(sheet, row, column, "" if value is None else str(value))
        self.current = False

    def read(self, name):
        if not self.current:
            self.model.evaluate()
            self.current = True
        sheet, area = self.place(name)
        rows, columns = range(area.top, area.bottom + 1), range(area.left, area.right + 1)
        return [self.model.get_cell_value(sheet, row, column) for row in rows for column in columns]


def fill(engine, x, labels, **settings):
    """In place of whatever rows there were."""
    spare = 100 - len(x)
    engine.type("svm_data_x", [*x, *[[None] * len(x[0])] * spare])
    engine.type("svm_data_t", [[label] for label in [*labels, *[None] * spare]])
    for name, value in settings.items():
        engine.type(f"svm_{name}", [[value]])


def numbers(cells):
    return np.array([cell for cell in cells if isinstance(cell, float)])
