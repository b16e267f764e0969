"""What a kcsxl workbook is: its names, settings and formats, the user's entries, and where it may be written."""
