"""The workbook that `kcsxl excel` writes, whose formulas call the worksheet functions."""
