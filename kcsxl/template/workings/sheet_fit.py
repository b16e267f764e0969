"""The workings of the fit together, in the order in which they are calculated."""

from collections.abc import Mapping, Sequence

from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import IF
from kcsxl.template.workings.interior_point import InteriorPoint
from kcsxl.template.workings.kernel_table import KernelTable
from kcsxl.template.workings.page import WorkingsPage
from kcsxl.template.workings.programme import ProgrammeCells
from kcsxl.template.workings.readiness import Readiness
from kcsxl.template.workings.rows import Rows
from kcsxl.template.workings.scaling import Scaling
from kcsxl.template.workings.solution import VerifiedSolution


class SheetFit:
    """The cells of a fit. Making one writes its formulas, as does making any of its parts."""

    def __init__(
        self,
        work: Mapping[str, WorkingsPage],
        headers: Sequence[Area],
        settings: Mapping[str, Area],
        kinds: Area,
        room: int,
    ) -> None:
        self.settings = settings
        self.rows = Rows(work["rows"], headers, settings, kinds, room)
        self.scaling = Scaling(work["rows"], self.rows)
        self.readiness = Readiness(work["checks"], self.rows, settings)
        self.kernel = KernelTable(work["kernel"], self.rows, self.scaling, self.readiness.ready)
        programme = ProgrammeCells(work["kernel"], self.kernel)
        steps = InteriorPoint(work["steps"], self.rows, programme, self.readiness.ready)
        self.solution = VerifiedSolution(work["checks"], self.readiness, self.kernel, programme, steps)

    def label(self, f: Expression) -> Expression:
        """Return the formula for the class that a value of f stands for."""
        return IF(f > 0, self.settings["positive"], self.settings["negative"])

    def if_solved(self, formula: Expression) -> Expression:
        """Return a formula that gives empty text until the problem is solved."""
        return IF(self.solution.solved, formula, "")
