"""Write every workbook in this folder again: python workbooks/regenerate.py"""

import runpy
from pathlib import Path

from kcsxl.api.example import write_example
from kcsxl.examples import ABOUT

FOLDER = Path(__file__).parent

if __name__ == "__main__":
    for name in ABOUT:
        write_example(name, FOLDER, force=True)
    runpy.run_path(str(FOLDER / "reference" / "build.py"), run_name="__main__")
