"""Draw the pictures in this folder from real results, through LibreOffice."""

import subprocess
import tempfile
from pathlib import Path

import kcsxl
from kcsxl.api.example import write_example

FOLDER = Path(__file__).parent


def picture(name: str, book: Path, page: int, x: int, y: int, width: int, height: int, dpi: int) -> None:
    """Part of a printed page, in pixels."""
    pdf = book.with_suffix(".pdf")
    if not pdf.exists():
        subprocess.run(["soffice", "--headless", "--convert-to", "pdf", "--outdir", book.parent, book], check=True)
    crop = f"-f {page} -l {page} -r {dpi} -x {x} -y {y} -W {width} -H {height}"
    subprocess.run(["pdftoppm", "-png", "-singlefile", *crop.split(), pdf, FOLDER / name], check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        delivery, dose = write_example("delivery", scratch), write_example("dose", scratch)
        textbook = kcsxl.fit_workbook(delivery, textbook=True).output
        compact = kcsxl.fit_workbook(delivery, Path(scratch, "kcs.xlsx"), radius=30).output
        picture("kernel-trick", textbook, 2, 50, 50, 1550, 722, 140)
        picture("dose", dose, 2, 50, 50, 1550, 880, 140)
        picture("summary", textbook, 3, 80, 80, 1540, 750, 200)
        picture("solver", textbook, 7, 50, 50, 1550, 1000, 140)
        picture("solver-answer", textbook, 9, 50, 50, 800, 640, 140)
        picture("kcs", compact, 3, 725, 200, 880, 1030, 200)
