"""The workbook that refits itself in plain formulas.

`plan` says what it starts out with, and `book` puts it together from the `sheets` that people use and the `workings`
behind them. `read_back` reads what has been typed into one, and `check` holds its answers against an exact solve.
"""
