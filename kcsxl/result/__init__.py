"""The workbook that `kcsxl fit` writes: its sheets, its charts and its wording. Start at `book`."""
