"""Run the benchmarks and put their tables into the manual: python benchmarks/run.py [section ...]"""

import re
import sys
from importlib import import_module
from pathlib import Path

SECTIONS = (
    "commands",
    "whole_fits",
    "extremes",
    "solvers",
    "accuracy",
    "boosting",
    "figures",
    "jobs",
    "sheets",
    "formulas",
    "window",
)
PAGE = Path(__file__).parents[1] / "docs" / "reference" / "performance.md"

if __name__ == "__main__":
    for section in sys.argv[1:] or SECTIONS:
        tables = import_module(section).report()
        print(tables)
        before, _, after = re.split(f"(?s)(?<=<!-- {section} -->)(.*)(?=<!-- /{section} -->)", PAGE.read_text("utf-8"))
        PAGE.write_text(f"{before}\n{tables}\n{after}", "utf-8")
