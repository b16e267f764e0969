"""Spreadsheet formulas: expressions that render and evaluate, and the lexer for formulas that others wrote.

A formula of ours is written once, as an `Expression`, with Python's operators and the functions in `functions`:

    IF(ISBLANK(price.each_row), "", price.each_row * (1 + tax))

`rendering` gives its text for each row that it is filled down, and `evaluation` gives the value that is stored with
that text. So the two cannot disagree.
"""
