"""Build the reference sheets: the manual method as a person would lay it out.

Nothing here comes from kcsxl. λ is copied from tests/reference/cases.json, the formulas are written out
below, and LibreOffice calculates them.
"""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.styles import Font, PatternFill
from openpyxl.utils import get_column_letter as letter
from openpyxl.workbook.defined_name import DefinedName

FOLDER = Path(__file__).parent
CASES = {case["name"]: case for case in json.loads((FOLDER / "../../tests/reference/cases.json").read_text("utf-8"))}
SOURCE = "λ: cases.json, solved from the optimality conditions in 50-digit arithmetic or in closed form."
FIRST = 6


def kernel_formula(options: dict[str, Any], a: list[str], b: list[str]) -> str:
    dot = "+".join(f"{p}*{q}" for p, q in zip(a, b, strict=True))
    u = "{}*({})".format(options.get("beta"), "+".join(f"({p}-{q})^2" for p, q in zip(a, b, strict=True)))
    gamma = options.get("gamma")
    return {
        "linear": dot,
        "poly": f"({dot}+{options.get('coef0')})^{options.get('degree')}",
        "rbf": f"EXP(-{u})",
        "kcs": f"IF({u}<{gamma},EXP({gamma}^2/({u}-{gamma})+{gamma}),0)",
    }[options["kernel"]]


def sheet_for(case: dict[str, Any], lambdas: list[float], remark: str, w0_row: int | None, w0_sign: str) -> Workbook:
    book = Workbook()
    book.properties.creator = None
    sheet, options, count, width = book.active, case["options"], len(case["t"]), len(case["x"][0])
    rows, last = range(FIRST, FIRST + count), FIRST + count - 1
    t, lam, total, f = (letter(width + offset) for offset in (2, 3, 4, 5))
    t_range, lam_range = f"${t}${FIRST}:${t}${last}", f"${lam}${FIRST}:${lam}${last}"
    kernels, products, foot = width + 7, width + count + 8, last + 2

    sheet["A1"] = (
        case["name"] + ": " + ", ".join(f"{k} = {v}" for k, v in options.items() if k not in ("scale", "folds"))
    )
    sheet["A2"], sheet["A3"] = f"{SOURCE} {case['note']}", remark
    captions = ["No.", *(f"x{column + 1}" for column in range(width)), "t", "λ", "Σ λ t K", "f(x)"]
    for column, caption in [*enumerate(captions, 1), (kernels, "K(xi, xj)"), (products, "λi λj ti tj K")]:
        sheet.cell(FIRST - 1, column, caption).font = Font(bold=True)
    sheet["A1"].font = Font(bold=True, size=13)

    for i, row in enumerate(rows):
        for column, value in enumerate([i + 1, *case["x"][i], case["t"][i], lambdas[i]], 1):
            sheet.cell(row, column, value)
        sheet[f"{lam}{row}"].fill = PatternFill("solid", fgColor="FFF2CC")
        own = letter(kernels + i)
        sheet[f"{total}{row}"] = f"=SUMPRODUCT({lam_range},{t_range},{own}{FIRST}:{own}{last})"
        sheet[f"{f}{row}"] = f"={total}{row}+$B${foot + 2}"
        for j, other in enumerate(rows):
            a, b = ([f"${letter(2 + k)}${number}" for k in range(width)] for number in (row, other))
            sheet.cell(row, kernels + j, "=" + kernel_formula(options, a, b))
            sheet.cell(row, products + j, f"={lam}{row}*{lam}{other}*{t}{row}*{t}{other}*{letter(kernels + j)}{row}")

    limit = float(options["C"])
    free = [i for i, value in enumerate(case["expect"]["lambdas"]) if 0 < value < limit]
    if w0_row is not None or free:
        row = FIRST + (max(free, key=lambda i: (case["t"][i] < 0, lambdas[i])) if w0_row is None else w0_row)
        w0 = f"{t}{row}-{total}{row}"
    else:
        w0 = f"(({t}{FIRST}-{total}{FIRST})+({t}{last}-{total}{last}))/2"
    table = f"{letter(products)}{FIRST}:{letter(products + count - 1)}{last}"
    figures = ("L", f"SUM({lam_range})-SUM({table})/2"), ("Σλt", f"SUMPRODUCT({lam_range},{t_range})")
    for row, (name, formula) in enumerate([*figures, ("w0", f"{w0_sign}({w0})")], foot):
        sheet[f"A{row}"], sheet[f"B{row}"] = name, f"={formula}"
    for column in range(2, width + 6):
        sheet.column_dimensions[letter(column)].width = 13

    solver = {"opt": f"$B${foot}", "adj": lam_range, "lhs1": f"$B${foot + 1}", "rel1": 2, "rhs1": 0, "typ": 1, "neg": 1}
    solver |= {"num": 1} if limit == float("inf") else {"num": 2, "lhs2": lam_range, "rel2": 1, "rhs2": limit}
    for key, value in solver.items():
        text = f"{sheet.title}!{value}" if isinstance(value, str) else str(value)
        sheet.defined_names[f"solver_{key}"] = DefinedName(f"solver_{key}", attr_text=text, hidden=True)
    return book


def books() -> dict[str, Workbook]:
    made = {
        name: sheet_for(case, case["expect"]["lambdas"], "", None, "")
        for name, case in CASES.items()
        if "lambdas" in case["expect"]
    }
    delivery, gaussian = CASES["delivery_poly"], CASES["delivery_gaussian"]
    exact = delivery["expect"]["lambdas"]
    coarse = [value + 9e-7 * (row == 13) for row, value in enumerate(exact)]
    unbalanced = [value * (1.5 if t > 0 else 1) for value, t in zip(exact, delivery["t"], strict=True)]
    for name, case, lambdas, w0_row, sign, mistake in (
        ("stopped_early", delivery, [0.8 * value for value in exact], None, "", "λ is 80% of the way to the maximum"),
        ("too_coarse", delivery, coarse, None, "", "Σλt is 0.0000009, which Solver's default precision allows"),
        ("broken_constraint", delivery, unbalanced, None, "", "Σλt = 0 was left out"),
        ("wrong_row", delivery, exact, 3, "", "w0 is taken from No. 4, which is not a support vector"),
        ("flipped_sign", delivery, exact, None, "-", "w0 has the wrong sign"),
        ("another_kernel", gaussian, gaussian["expect"]["lambdas"], None, "", "a Gaussian kernel in place of (x·y)²"),
    ):
        made[f"mistake_{name}"] = sheet_for(case, lambdas, f"A planted mistake: {mistake}.", w0_row, sign)
    return made


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        paths = []
        for name, book in books().items():
            paths.append(Path(scratch, f"{name}.xlsx"))
            book.save(paths[-1])
        program = shutil.which("soffice") or "soffice"
        subprocess.run(
            [program, "--headless", "--convert-to", "xlsx", "--outdir", FOLDER, *paths], check=True, capture_output=True
        )
