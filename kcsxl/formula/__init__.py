"""Spreadsheet formulas: expressions that render and evaluate, and the lexer for formulas that others wrote."""
