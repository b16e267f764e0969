"""Draw the pictures in this folder from real results: sheets through LibreOffice, and the window through Chromium."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import openpyxl
from PIL import Image, ImageOps

import kcsxl
from kcsxl.api.example import write_example

FOLDER = Path(__file__).parent
sys.path.append(str(FOLDER.parents[1]))
from tests.app.launching import LAPTOP, chromium, launched  # noqa: E402

_DOTS_AN_INCH, _BORDER = 130, 16
_ABOVE_THE_FOOTER = 0.915


def sheet(name: str, book: Path, words: str, right: float = 1.0, bottom: float = _ABOVE_THE_FOOTER) -> None:
    """Draw the first printed page that has these words, as far as these shares of its width and height."""
    pdf, path = book.with_suffix(".pdf"), FOLDER / f"{name}.png"
    if not pdf.exists():
        subprocess.run(["soffice", "--headless", "--convert-to", "pdf", "--outdir", book.parent, book], check=True)
    pages = subprocess.run(["pdftotext", pdf, "-"], check=True, capture_output=True, text=True).stdout.split("\f")
    page = next(number for number, text in enumerate(pages, 1) if words in text)
    options = f"-png -singlefile -f {page} -l {page} -r {_DOTS_AN_INCH}".split()
    subprocess.run(["pdftoppm", *options, pdf, path.with_suffix("")], check=True)
    picture = Image.open(path).convert("RGB")
    picture = picture.crop((0, 0, right * picture.width, bottom * picture.height))
    ImageOps.expand(picture.crop(ImageOps.invert(picture).getbbox()), _BORDER, "white").save(path, optimize=True)


def window(name: str, table: Path, target: str, lang: str = "en", scroll: int = 0) -> None:
    """Draw the page of a table, with a target ticked."""
    with launched(table, "--lang", lang) as (_process, address), chromium() as browser:
        page = browser.new_page(viewport=LAPTOP)
        page.goto(address)
        with page.expect_navigation(url="**/table/1"):
            page.locator(".tick", has_text=target).click()
        page.locator(".columns").wait_for()
        page.evaluate(f"scrollTo(0, {scroll})")
        page.screenshot(path=FOLDER / f"{name}.png")


def fitted(table: Path, name: str, **options: Any) -> Path:
    return kcsxl.fit_workbook(table, table.with_name(f"{name}.result.xlsx"), **options).output


def edited(book: Path, sheet_name: str, cells: dict[str, Any]) -> Path:
    """Return a copy in which these cells have been typed."""
    workbook, path = openpyxl.load_workbook(book), book.with_suffix(".edited.xlsx")
    for address, value in cells.items():
        workbook[sheet_name][address] = value
    workbook.save(path)
    return path


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        names = ("delivery", "dose", "homes", "inspection", "experiments", "sales")
        delivery, dose, homes, log, runs, sales = (write_example(name, scratch, lang="en") for name in names)
        japanese = write_example("homes", Path(scratch, "物件.xlsx"), lang="ja")
        window("window", homes, "Price")
        window("window.ja", japanese, "価格", "ja")
        window("window-columns", runs, "Strength", scroll=270)

        prices = fitted(homes, "prices", target="Price")
        sheet("homes", prices, "Predicting", bottom=1)
        sheet("what-if", prices, "SVM What if,")
        sheet("stale", edited(prices, "Homes", {"G2": 200_000}), "Predicting", bottom=0.39)
        case = {"H5": "My flat", "I5": "Centre", "J5": 62, "K5": 8, "L5": 5, "M5": 3}
        sheet(
            "shared",
            edited(fitted(prices, "shared", model_only=True), "SVM Predict", case),
            "SVM Predict,",
            bottom=0.25,
        )
        sheet("homes.ja", fitted(japanese, "japanese", target="価格", lang="ja"), "」の予測", bottom=1)

        parts = fitted(log, "parts", catch=0.9, score_sheet="May")
        sheet("inspection", parts, "Predicting", bottom=1)
        sheet("decisions", parts, "SVM Decisions,", bottom=0.55)
        sheet("best-settings", fitted(runs, "runs", aim="Strength>=55, Yield=max, Cost=min"), "SVM Best settings,")
        sheet("forecast", fitted(sales, "sales", target="Sales", horizon=12), "SVM Forecast,")

        textbook = fitted(delivery, "textbook", textbook=True)
        sheet("kernel-trick", textbook, "About,")
        sheet("dose", dose, "About,")
        sheet("summary", textbook, "Predicting", bottom=1)
        sheet("solver", textbook, "SVM Solver,")
        sheet("solver-answer", textbook, "Step 6", right=0.55, bottom=0.6)
        sheet("kcs", fitted(delivery, "kcs", radius=30), "Predicting", bottom=1)
