"""Evidence that the blanks of a column are real, though it looks as if it were written once for each block."""

import numpy as np

from kcsxl.columns import Column
from kcsxl.reading.cells.column_cells import ColumnCells
from kcsxl.reading.cells.kinds import is_missing
from kcsxl.reading.roles.candidates import Candidates
from kcsxl.reading.roles.members import known_values
from kcsxl.reading.roles.probe import CLEARLY, Probe
from kcsxl.reading.roles.schema import FEWEST_ROWS
from kcsxl.reading.roles.task_choice import apparent_task


def columns_with_telling_blanks(found: Candidates, as_written: list[ColumnCells], labels: Column) -> list[int]:
    """Return the columns that were filled down, but whose blanks tell the target, as those of a rare event do."""
    known, marks = known_values(labels), {}
    for index in (index for index, cells in enumerate(found.cells) if cells.is_filled_down):
        blanks = np.array(list(map(is_missing, as_written[index].values)), float)
        sizes = np.diff(np.flatnonzero(blanks == 0))
        if 4 * sizes.var() > sizes.mean() * (sizes.mean() - 1):  # blocks are far more even than chance events
            marks[index] = Column("", "number", blanks)
    if not marks or len(known) < FEWEST_ROWS or not np.ptp(known):
        return []
    probes = {
        index: Probe({**found.columns, -1: mark}, labels, apparent_task(labels) == "classify", {-1})
        for index, mark in marks.items()
    }
    return [index for index, probe in probes.items() if probe.without(-1).exceeds(CLEARLY)]
