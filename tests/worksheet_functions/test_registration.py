"""The functions as xlwings sees them."""

import re


def test_the_functions_import_into_vba_with_help(excel):
    names = {"KERNEL", "GRAM", "LAMBDAS", "W0", "FIT", "F", "PREDICT", "BOUNDARY", "VALIDATE"}
    names |= {"PROBABILITY", "RANGE", "CAUTION"}
    assert set(re.findall(r"^Function KCS_(\w+)\(", excel.vba, re.MULTILINE)) == names
    assert "Function KCS_KERNEL(x, y, Optional beta, Optional gamma)" in excel.vba
    assert "Volatile" not in excel.vba
    assert "CommandBars" not in excel.vba, "that test for the wizard makes every function 0 as a workbook opens"
    for function in excel.functions.values():
        for text in (function["ret"]["doc"], *(argument["doc"] for argument in function["args"])):
            assert 20 < len(text) <= 255
            assert not text.startswith(("Positional", "Python function"))
