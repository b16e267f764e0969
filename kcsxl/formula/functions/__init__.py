"""The worksheet functions that our formulas use, each with Excel's rule for it. Every Excel since 2007 has them all.

Calling one, as in `MAX(area, 0)`, builds an expression. To use another, add its rule to the module of its kind, and a
case to tests/formula/test_evaluation.py, which holds the rules against LibreOffice and IronCalc.
"""

from kcsxl.formula.functions.aggregates import (
    AVERAGE,
    COUNT,
    COUNTA,
    LARGE,
    MAX,
    MEDIAN,
    MIN,
    STDEVP,
    SUM,
    SUMPRODUCT,
    SUMXMY2,
)
from kcsxl.formula.functions.dates import DATE, MONTH, WEEKDAY
from kcsxl.formula.functions.logic import AND, IF, IFERROR, ISBLANK, ISERROR, ISLOGICAL, ISNA, ISNUMBER, NA, NOT, OR
from kcsxl.formula.functions.lookup import ADDRESS, COLUMN, INDEX, ISREF, MATCH, ROW, TRANSPOSE
from kcsxl.formula.functions.mathematics import (
    ABS,
    ASINH,
    COS,
    EXP,
    INT,
    LN,
    LOG10,
    MINVERSE,
    MMULT,
    MOD,
    ROUND,
    SIN,
    SQRT,
)
from kcsxl.formula.functions.text import CHAR, EXACT, FIND, LEFT, LOWER, MID, SUBSTITUTE, TRIM

__all__ = [
    "ABS", "ADDRESS", "AND", "ASINH", "AVERAGE", "CHAR", "COLUMN", "COS", "COUNT", "COUNTA", "DATE", "EXACT", "EXP",
    "FIND", "IF", "IFERROR", "INDEX", "INT", "ISBLANK", "ISERROR", "ISLOGICAL", "ISNA", "ISNUMBER", "ISREF", "LARGE",
    "LEFT", "LN", "LOG10", "LOWER", "MATCH", "MAX", "MEDIAN", "MID", "MIN", "MINVERSE", "MMULT", "MOD", "MONTH", "NA",
    "NOT", "OR", "ROUND", "ROW", "SIN", "SQRT", "STDEVP", "SUBSTITUTE", "SUM", "SUMPRODUCT", "SUMXMY2", "TRANSPOSE",
    "TRIM", "WEEKDAY",
]  # fmt: skip
