"""A small table with a column of each role, and the ways in which the tests fit it and change it."""

import csv
import datetime

import numpy as np

import kcsxl
from tests.spreadsheets import Sheets, write_book

HEADER = ["Order", "Width", "Load", "Line", "Plant", "Result"]
INPUTS = ["Width", "Load", "Line"]
QUICK = {"kernel": "rbf", "beta": 0.3, "C": 3, "scale": "standard", "folds": 2}
DAY = datetime.datetime(2026, 3, 2)


def orders(count, first=0, faulty=0.3):
    """Return rows without their header. Wide parts are NG, and every row is from one plant."""
    random = np.random.default_rng(first)
    rows = []
    for number in range(first, first + count):
        is_faulty = number % 10 < 10 * faulty
        width, load = round(random.normal(12 if is_faulty else 10, 0.6), 3), round(random.uniform(50, 90), 2)
        rows.append([f"P-{number:03}", width, load, "ABC"[number % 3], "Leeds", "NG" if is_faulty else "OK"])
    return rows


def fitted(folder, rows=None, header=HEADER, **options):
    source = write_book(folder / "orders.xlsx", [header, *(rows or orders(30))])
    return kcsxl.fit_workbook(source, **QUICK | {"target": header[-1]} | options).output


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def replace_rows(rows):
    """Return the change that makes these the rows of Data."""

    def change(sheets):
        page = sheets.book["Data"]
        page.delete_rows(2, page.max_row)
        for number, row in enumerate(rows, 2):
            for column, value in enumerate(row, 1):
                page.cell(number, column, value)

    return change


def set_role(name, role):
    def change(sheets):
        next(row for row in sheets.cells("svm_columns") if row[0].value == name)[3].value = role

    return change


def settings_of(path):
    return {name.value: setting.value for name, setting, _ in Sheets(path).cells("svm_settings")}


def table_on(path, title, values=True):
    """Return the rows below the header of one of kcsxl's sheets, each by its headers."""
    header, *rows = Sheets(path, values).book[title].iter_rows(min_row=4, values_only=True)
    return [dict(zip(header, row, strict=True)) for row in rows]
