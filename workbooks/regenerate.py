"""Write every workbook in this folder again: python workbooks/regenerate.py"""

import runpy
from pathlib import Path

from kcsxl.api.example import write_example
from kcsxl.api.write_formulas import write_formulas
from kcsxl.examples import ABOUT

FOLDER = Path(__file__).parent


if __name__ == "__main__":
    for name in ABOUT:
        write_example(name, FOLDER, force=True, lang="en")
    for name in ("delivery", "template"):
        for lang, path in (("en", FOLDER / f"{name}.formulas.xlsx"), ("ja", FOLDER / f"{name}.formulas.ja.xlsx")):
            path.unlink(missing_ok=True)
            write_formulas(output=path, empty=name == "template", lang=lang)
    runpy.run_path(str(FOLDER / "reference" / "build.py"), run_name="__main__")
