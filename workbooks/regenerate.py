"""Write every workbook in this folder again: python workbooks/regenerate.py"""

import datetime
import runpy
from pathlib import Path

import numpy as np
import openpyxl
from openpyxl.styles import Font

from kcsxl.api.example import write_example
from kcsxl.api.write_formulas import write_formulas
from kcsxl.examples import ABOUT

FOLDER = Path(__file__).parent


def write_inspection_log() -> None:
    """Invented parts, which fail when too hot or too cold, and more often on line C. Humidity plays no part."""
    random, book = np.random.default_rng(0), openpyxl.Workbook()
    log, may = book.worksheets[0], book.create_sheet("May")
    header = ["Part No", "Date", "Lot", "Line", "Temperature", "Pressure", "Humidity", "Result"]
    log.title = "Log"
    log.append(header)
    may.append(header[:-1])
    for number in range(1260):
        day, line = datetime.date(2026, 1, 1) + datetime.timedelta(number // 10), "ABC"[random.integers(3)]
        heat, pressure, humidity = random.normal([220, 5, 50], [6, 0.4, 8]).round(1).tolist()
        odds = (heat - 220) ** 2 / 18 + 3 * (line == "C") + 3 * (5 - pressure) - 10
        row = [f"P-{number + 1:04}", day, f"L-{number // 10 + 1:03}", line, heat, pressure, humidity]
        if day.month == 5:
            may.append(row)
        else:
            log.append([*row, "NG" if random.logistic() < odds else "OK"])
    save(book, "inspection.xlsx")


def write_experiments() -> None:
    """Invented runs of an adhesive, whose resin, filler and binder add up to 100. Strength costs money."""
    random, book = np.random.default_rng(0), openpyxl.Workbook()
    runs = book.worksheets[0]
    runs.title = "Runs"
    runs.append(["Run", "Temperature", "Minutes", "Catalyst", "Resin", "Filler", "Binder", "Strength", "Yield", "Cost"])
    for number in range(1, 101):
        heat, minutes, resin, filler = random.integers([150, 20, 40, 10], [211, 61, 71, 31]).tolist()
        catalyst = "AB"[random.integers(2)]
        strength = 44 - ((heat - 188) / 10) ** 2 + 0.22 * resin - ((filler - 16) / 6) ** 2 + 2 * (catalyst == "B")
        share = 93 - ((minutes - 44) / 8) ** 2 - ((heat - 172) / 14) ** 2
        cost = 400 + 6 * resin + 2 * minutes + heat + 25 * (catalyst == "B")
        responses = random.normal([strength, share, cost], [0.7, 0.6, 6]).round(1).tolist()
        runs.append([f"R-{number:03}", heat, minutes, catalyst, resin, filler, 100 - resin - filler, *responses])
    save(book, "experiments.xlsx")


def save(book: openpyxl.Workbook, name: str) -> None:
    for sheet in book:
        sheet.freeze_panes = "A2"
        for cell in sheet[1]:
            cell.font, sheet.column_dimensions[cell.column_letter].width = Font(bold=True), 13
    book.save(FOLDER / name)


if __name__ == "__main__":
    for name in ABOUT:
        write_example(name, FOLDER, force=True, lang="en")
    for name in ("delivery", "template"):
        for lang, path in (("en", FOLDER / f"{name}.formulas.xlsx"), ("ja", FOLDER / f"{name}.formulas.ja.xlsx")):
            path.unlink(missing_ok=True)
            write_formulas(output=path, empty=name == "template", lang=lang)
    write_inspection_log()
    write_experiments()
    runpy.run_path(str(FOLDER / "reference" / "build.py"), run_name="__main__")
