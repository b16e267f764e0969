"""The live workbook, whose formulas are the worksheet functions."""
