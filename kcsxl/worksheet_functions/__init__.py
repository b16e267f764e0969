"""The worksheet functions, with no import of xlwings."""
