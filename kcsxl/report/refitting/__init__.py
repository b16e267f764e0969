"""The formula workbook, which solves the dual itself at every edit. Start at `book`."""
