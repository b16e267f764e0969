"""The workings of the fit together, in the order in which they are calculated."""

from collections.abc import Mapping, Sequence

from kcsxl.formula.address import Area
from kcsxl.template.sheet_layout import WorkSheet
from kcsxl.template.workings.checks import Readiness, VerifiedSolution
from kcsxl.template.workings.interior_point import InteriorPoint
from kcsxl.template.workings.kernel_table import KernelTable
from kcsxl.template.workings.rows import Rows


class SheetFit:
    def __init__(
        self,
        work: Mapping[str, WorkSheet],
        headers: Sequence[Area],
        settings: Mapping[str, Area],
        kinds: Area,
        room: int,
    ) -> None:
        self.settings = settings
        self.rows = Rows(work["rows"], headers, settings, kinds, room)
        self.readiness = Readiness(work["checks"], self.rows, settings)
        self.kernel = KernelTable(work["kernel"], self.rows, self.readiness.ready)
        steps = InteriorPoint(work["steps"], self.rows, self.kernel)
        self.solution = VerifiedSolution(work["checks"], self.readiness, self.kernel, steps)

    def label(self, f: object) -> str:
        """The class that a value of f or of t stands for."""
        return f"IF({f}>0,{self.settings['positive']},{self.settings['negative']})"

    def if_solved(self, text: object) -> str:
        return f'IF({self.solution.solved},{text},"")'
