"""What all of kcsxl's workbooks look like: cell styles, native charts and hidden working columns."""

UNUSED = "–"
"""The text of a cell where a fit has nothing to show. It keeps the place."""
