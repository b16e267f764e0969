"""Workings: the answers for the cases on Predict."""

from collections.abc import Sequence

from kcsxl.formula.address import Area
from kcsxl.messages import _
from kcsxl.model.encoding import OUTSIDE
from kcsxl.model.frozen import NO_DATA
from kcsxl.svm.kernels import FAINT
from kcsxl.template.sheet_layout import WorkSheet, each
from kcsxl.template.workings.entries import Holds, read_entries
from kcsxl.template.workings.rows import Kind
from kcsxl.template.workings.sheet_fit import SheetFit
from kcsxl.xlsx.page import literal

CASES = 50


class Cases:
    """The reasons for giving no answer are those of `kcsxl predict`, and like them are the same in every language."""

    def __init__(self, work: WorkSheet, headers: Sequence[Area], fit: SheetFit) -> None:
        self.work, self.fit = work, fit
        self.entries = read_entries(work, headers, fit.rows.feature_names, CASES)
        self._encode()
        self._sum()
        self._answer()

    def _encode(self) -> None:
        work, rows, entries = self.work, self.fit.rows, self.entries
        work.step(_("The cases as the kernel sees them"), _("They are scaled as the rows are. A new category gets 0."))
        work.table(CASES)
        self.complete = work.column(
            _("Complete"),
            (
                f"1*AND({self.fit.solution.solved},{rows.entered(row)}={rows.columns_used})"
                for (row,) in each(entries.holds)
            ),
        )
        self.x = work.columns(
            rows.feature_names,
            (
                [
                    f"IF({whole}=0,0,{rows.encoded(x, index)})"
                    for whole, x in each(self.complete, entries.values.column(index))
                ]
                for index in range(rows.width)
            ),
            array=True,
        )

    def _sum(self) -> None:
        work, rows, kernel, solution = self.work, self.fit.rows, self.fit.kernel, self.fit.solution
        work.step(_("The measure between each case and each row"), _("As between two rows."))
        wanted = work.figure(_("Any case?"), f"MAX({self.complete})>0")
        measure = kernel.measure(work, self.x, wanted)
        self.K = kernel.curve(lambda radial: str(measure))
        work.step(
            _("The rows that count as data nearby"), _("The support vectors, and any row that none of them reaches.")
        )
        work.table(rows.room)
        support = f"({solution.lambdas}>0)"
        unreached = f"(MMULT(1*({kernel.K}>{FAINT:.0E}),1*{support})=0)"
        self.near = work.vector(_("Counts"), f"IF({wanted},{rows.used}*({support}+{unreached}),0)")
        self.wanted = wanted

    def _answer(self) -> None:
        work, rows, solution, entries = self.work, self.fit.rows, self.fit.solution, self.entries
        work.step(_("The answers"), _("f(x) = Σ λ t K + w0, unless a cell cannot be used or no row is near."))
        work.table(CASES)
        f = work.vector("Σ λ t K + w0", f"IF({self.wanted},MMULT({self.K},{solution.coefficients})+{solution.w0},0)")
        reached = work.vector(
            _("Rows nearby"),
            f"IF(AND({self.wanted},{self.fit.kernel.radial}),MMULT(1*({self.K}>{FAINT:.0E}),{self.near}),1)",
        )

        def some_column(name: str, tests: Sequence[str]) -> Area:
            return work.column(name, (f"MAX({rows.column_numbers}*{test})" for test in tests), array=True)

        low, high = (f"({end}-{rows.centres})/{rows.scales}" for end in (rows.lows, rows.highs))
        faults = work.column(_("Faulty column"), (rows.first_fault(row) for (row,) in each(entries.holds)), array=True)
        unknown = some_column(_("New category"), [f"({rows.kinds}={Kind.CATEGORY})*({x}=0)" for (x,) in each(self.x)])
        outside = some_column(
            _("Outside"), [f"({rows.kinds}={Kind.NUMBER})*(({x}<{low})+({x}>{high}))" for (x,) in each(self.x)]
        )
        missing = some_column(
            _("Empty"), [f"({rows.kinds}>0)*({row}<{Holds.NOT_KNOWN})" for (row,) in each(entries.holds)]
        )

        def name(column: Area) -> str:
            return f"INDEX({rows.names},{column})"

        obstacles = work.column(
            _("Obstacle"),
            (
                f'IF({whole}=0,"",IF({fault}>0,"not a number: "&{name(fault)},'
                f'IF({new}>0,"unknown "&{name(new)}&": "&INDEX({values},{new}),IF({near}=0,{literal(NO_DATA)},""))))'
                for whole, fault, new, near, values in each(self.complete, faults, unknown, reached, entries.values)
            ),
        )
        self.f = work.column(
            "f(x)", (f'IF(AND({whole}=1,{why}=""),{x},"")' for whole, why, x in each(self.complete, obstacles, f))
        )
        self.classes = work.column(
            _("Predicted"), (f'IF({x}="",{why},{self.fit.label(x)})' for x, why in each(self.f, obstacles))
        )
        self.remarks = work.column(
            _("Remark"),
            (
                f'IF({x}<>"",IF({far}>0,{literal(OUTSIDE)}&{name(far)},""),'
                f'IF(AND({gap}>0,{rows.entered(row)}>0),"missing "&{name(gap)},""))'
                for x, far, gap, row in each(self.f, outside, missing, entries.holds)
            ),
        )
