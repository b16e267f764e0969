"""Draw the pictures in this folder from real results, through LibreOffice."""

import subprocess
import tempfile
from pathlib import Path

import kcsxl
from kcsxl.api.example import write_example

FOLDER = Path(__file__).parent


def picture(name: str, book: Path, words: str, x: int, y: int, width: int, height: int, dpi: int) -> None:
    """Part of the first printed page that has these words, in pixels."""
    pdf = book.with_suffix(".pdf")
    if not pdf.exists():
        subprocess.run(["soffice", "--headless", "--convert-to", "pdf", "--outdir", book.parent, book], check=True)
    pages = subprocess.run(["pdftotext", pdf, "-"], check=True, capture_output=True, text=True).stdout.split("\f")
    page = next(number for number, text in enumerate(pages, 1) if words in text)
    crop = f"-f {page} -l {page} -r {dpi} -x {x} -y {y} -W {width} -H {height}"
    subprocess.run(["pdftoppm", "-png", "-singlefile", *crop.split(), pdf, FOLDER / name], check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        delivery, dose = write_example("delivery", scratch), write_example("dose", scratch)
        textbook = kcsxl.fit_workbook(delivery, textbook=True).output
        compact = kcsxl.fit_workbook(delivery, Path(scratch, "kcs.xlsx"), radius=30).output
        log = FOLDER.parents[1] / "workbooks" / "inspection.xlsx"
        parts = kcsxl.fit_workbook(log, Path(scratch, "parts.xlsx"), catch=0.9, score_sheet="May").output
        runs = FOLDER.parents[1] / "workbooks" / "experiments.xlsx"
        recipes = kcsxl.fit_workbook(runs, Path(scratch, "runs.xlsx"), aim="Strength>=55, Yield=max, Cost=min").output
        picture("best-settings", recipes, "SVM Best settings,", 50, 50, 1650, 900, 150)
        picture("kernel-trick", textbook, "About,", 50, 50, 1550, 722, 140)
        picture("dose", dose, "About,", 50, 50, 1550, 880, 140)
        picture("summary", textbook, "SVM Summary,", 50, 50, 1470, 740, 140)
        picture("solver", textbook, "SVM Solver,", 50, 50, 1550, 1000, 140)
        picture("solver-answer", textbook, "Step 6", 50, 50, 800, 630, 140)
        picture("kcs", compact, "SVM Summary,", 680, 165, 835, 620, 140)
        picture("inspection", parts, "SVM Summary,", 50, 50, 1470, 740, 140)
        picture("decisions", parts, "SVM Decisions,", 50, 50, 1470, 900, 150)
        picture("what-if", parts, "SVM What if,", 50, 50, 1200, 680, 140)
