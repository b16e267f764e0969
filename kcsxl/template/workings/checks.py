"""Workings: whether there is a problem to solve, and whether the steps have solved it. Only then is there an answer."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from kcsxl.formula.address import Area
from kcsxl.messages import _
from kcsxl.model.limits import WILD_GAP
from kcsxl.options import AUTO, OPTIONS
from kcsxl.svm.kernels import KERNELS
from kcsxl.template.plan import LEAST_GAMMA
from kcsxl.template.read_back import BALANCED, KINDS, NOT_SOLVED, SOLVED
from kcsxl.template.sheet_layout import WorkSheet, live, sentence
from kcsxl.template.workings.interior_point import BLOCK, InteriorPoint
from kcsxl.template.workings.kernel_table import LIMIT, KernelTable, takes
from kcsxl.template.workings.rows import Rows

GREATEST_GAP = 1e-6
SCALINGS = OPTIONS["scale"].values.choices


class Check(NamedTuple):
    name: str
    fails: str
    """A formula."""
    message: str


def first_failure(work: WorkSheet, checks: Iterable[Check]) -> Area:
    """A cell with the message of the first check that fails, or else with empty text."""
    broken = sentence(_("a cell that the formulas need was deleted, or holds an error. Undo the last change."))
    cells = [
        work.figure(name, f'IFERROR(IF({fails},{sentence(message)},""),{broken})', array=True)
        for name, fails, message in checks
    ]
    messages = replace(cells[0], bottom=cells[-1].bottom)
    return work.figure(
        _("The first of these"), f'IFERROR(INDEX({messages},MATCH(TRUE,{messages}<>"",0)),"")', array=True
    )


class Readiness:
    def __init__(self, work: WorkSheet, rows: Rows, typed: Mapping[str, Area]) -> None:
        """`typed` are the settings' own cells."""
        self.rows, self.typed, self.inverts = rows, typed, None
        if rows.room > 2 * BLOCK:
            work.step(
                _("A test of this spreadsheet"), _("Over 100 rows need a larger inverse than Microsoft documents.")
            )
            doubled = f"2*({rows.index}=TRANSPOSE({rows.index}))"
            test = f"IFERROR(ABS(SUM(MINVERSE({doubled}))-{rows.room // 2})<1E-9,FALSE)"
            self.inverts = work.figure(_("MINVERSE works?"), test, array=True)
        work.step(_("Before solving"), _("Each line is empty, or says what stands in the way."))
        self.obstacle = first_failure(work, [*self._of_settings(), *self._of_rows()])
        self.ready = work.figure(_("Ready?"), f'IFERROR(AND({rows.count}>0,{self.obstacle}=""),FALSE)')

    def _of_settings(self) -> Iterator[Check]:
        asked, kernel = self.rows.settings, self.rows.settings["kernel"]

        def none_of(cell: Area, words: Iterable[str]) -> str:
            tests = (f'{cell}<>"{word}"' for word in words)
            return f"AND({','.join(tests)})"

        def number(name: str, expected: str, wrong: str = "{0}<=0", words: Iterable[str] = ()) -> Check:
            cell = asked[name]
            fails = f"IF(ISNUMBER({cell}),{wrong.format(cell)},{none_of(cell, words) if words else 'TRUE'})"
            applies = takes(kernel, name) if any(name in kind.settings for kind in KERNELS.values()) else "TRUE"
            return must_be(name, f"AND({applies},{fails})", expected)

        def must_be(name: str, fails: str, expected: str) -> Check:
            return Check(name, fails, _("the setting {name} must be {expected}.", name=name, expected=expected))

        positive, negative = asked["positive"], asked["negative"]
        unnamed = f'OR({positive}="",{negative}="",{positive}&""={negative}&"")'
        yield Check(_("Two labels"), unnamed, _("name two different labels in the settings positive and negative."))
        for name, choices in (("kernel", list(KERNELS)), ("scaling", SCALINGS)):
            yield must_be(name, none_of(asked[name], choices), _("one of {choices!q:9}", choices=choices))
        for name in ("beta", "radius"):
            yield number(name, _("a positive number, or auto"), words=(AUTO, ""))
        both = f"AND({takes(kernel, 'radius')},ISNUMBER({asked['beta']}),ISNUMBER({asked['radius']}))"
        yield Check(_("One width"), both, _("beta and radius both set the kernel's width. Clear one of them."))
        enough = _("{n:g} or more. With too small a γ, the optimum is not certain", n=LEAST_GAMMA)
        yield number("gamma", enough, f"{{0}}<{LEAST_GAMMA:g}")
        yield number("degree", _("a whole number from 1 to 20"), "OR({0}<1,{0}>20,{0}<>INT({0}))")
        yield number("coef0", _("0 or a positive number"), "{0}<0")
        yield number("C", _("a positive number, or inf for a hard margin"), words=("inf", "∞"))
        for name in ("positive_weight", "negative_weight"):
            yield number(name, _("a positive number, or balanced"), words=(BALANCED,))
        strange = "*".join(f'({self.rows.asked_kinds}<>"{kind}")' for kind in (*KINDS, ""))
        yield Check(_("Kinds"), f"SUM({strange})>0", _("each column must be read as one of {kinds!q:4}.", kinds=KINDS))

    def _of_rows(self) -> Iterator[Check]:
        rows, entries, sheet = self.rows, self.rows.entries, self.rows.headers[0].sheet
        positive, negative = live(self.typed["positive"]), live(self.typed["negative"])

        def cell(position: str, column: object) -> dict[str, str]:
            place = f"ADDRESS(INDEX({entries.sheet_rows},{position}),INDEX({rows.sheet_columns},{column}),4)"
            found = f"INDEX({entries.values},{position},{column})"
            return {"cell": live(place), "found": live(found), "name": live(f"INDEX({rows.names},{column})")}

        faulty = f"MATCH(TRUE,{rows.faults}>0,0)"
        yield Check(
            _("Numbers"),
            f"MAX({rows.faults})>0",
            _(
                '{cell} on {sheet} holds "{found}", which is not a number. '
                'Correct it, or have "{name}" read as a category.',
                sheet=sheet,
                **cell(faulty, f"INDEX({rows.faults},{faulty})"),
            ),
        )
        yield Check(
            _("Labels"),
            f"MAX({rows.mislabelled})>0",
            _(
                '{cell} on {sheet} has the label "{found}", which is neither "{positive}" nor "{negative}". '
                "Correct it, or the settings.",
                sheet=sheet,
                positive=positive,
                negative=negative,
                **cell(f"MATCH(1,{rows.mislabelled},0)", rows.width + 1),
            ),
        )
        yield Check(
            _("Room"),
            f"SUM({rows.past_room})>0",
            _(
                "{sheet} has a row past the room, which ends at row {last}. Move it up, or use kcsxl fit.",
                sheet=sheet,
                last=live(f"MAX({entries.sheet_rows})"),
            ),
        )
        lacking = f"MATCH(MAX({rows.gaps}),{rows.gaps},0)"
        yield Check(
            _("Columns"),
            f"AND(ABS(SUM({rows.t}))={rows.count},MAX({rows.gaps})>2*{rows.count})",
            _(
                '"{name}" on {sheet} is empty in {count} labelled rows. Fill it in, or clear the column.',
                name=live(f"INDEX({rows.names},{lacking})"),
                count=live(f"MAX({rows.gaps})"),
                sheet=sheet,
            ),
        )
        yield Check(
            _("Rows"), f"{rows.count}=0", _("there is no complete row yet. Type some into {sheet}.", sheet=sheet)
        )
        yield Check(
            _("Both classes"),
            f"ABS(SUM({rows.t}))={rows.count}",
            _(
                'there is one class only. Add a row with the label "{label}".',
                label=live(f"IF(SUM({rows.t})>0,{self.typed['negative']},{self.typed['positive']})"),
            ),
        )
        if self.inverts:
            yield Check(
                "MINVERSE",
                f"AND({rows.count}>{2 * BLOCK},NOT({self.inverts}))",
                _("this spreadsheet's MINVERSE cannot take over 100 rows. Keep to 100, or use kcsxl fit."),
            )


class VerifiedSolution:
    """λ and f are verified against the kernel table itself, so that nothing rests on the steps."""

    def __init__(self, work: WorkSheet, readiness: Readiness, kernel: KernelTable, steps: InteriorPoint) -> None:
        rows, ready, (a, s, z, u, _b), caps = readiness.rows, readiness.ready, steps.last, kernel.caps
        t, self.steps_taken = rows.t, steps.taken
        work.step(_("The solution"), _("An a that is nearer to a limit than that limit's push is put on the limit."))
        work.table(rows.room, figures_above=7)
        final = work.vector("a", f"IF({ready},{rows.used}*({a}>={z})*(({s}<{u})*{caps}+({s}>={u})*{a}),0)")
        self.lambdas = work.vector("λ", f"{final}/{kernel.size}")
        self.coefficients = work.vector("λt", f"{self.lambdas}*{t}")
        sums = work.vector("Σ λ t K", f"MMULT({kernel.K},{self.coefficients})")
        self.bounded = work.vector(_("At the bound"), f"1*({final}>={caps})")
        below, above = f"({final}<{caps})", f"({final}>0)"
        floors, ceilings = f"({t}>0)*{below}+({t}<0)*{above}", f"({t}>0)*{above}+({t}<0)*{below}"
        low = work.figure(_("w0 at least"), f"MAX(IF({floors}>0,{t}-{sums},-1E+99))", array=True)
        high = work.figure(_("w0 at most"), f"MIN(IF({ceilings}>0,{t}-{sums},1E+99))", array=True)
        self.w0 = work.figure("w0", f"IF({ready},({low}+{high})/2,0)", _("The middle of what the rows allow."))
        self.f = work.vector("f(x)", f"{rows.used}*({sums}+{self.w0})")
        self.objective = work.figure("L", f"SUM({self.lambdas})-SUMPRODUCT({self.coefficients},{sums})/2", array=True)
        balance = work.figure("Σλt", f"SUM({self.coefficients})", array=True)
        self.gap = work.figure(
            _("Optimality gap"),
            f"MAX({low}-{high},ABS({balance})/MAX({self.lambdas},1E-300))",
            _("λ is optimal if one w0 suits every row and Σλt = 0. This is by how much they miss."),
            array=True,
        )

        work.step(_("After solving"), _("Each line is empty, or says why there is no answer."))
        hard, limited = f"NOT(ISNUMBER({rows.settings['C']}))", f"IFERROR(MAX({final})>={LIMIT},FALSE)"
        unsolved = f"IFERROR({self.gap}>={GREATEST_GAP:f},TRUE)"
        failure = first_failure(
            work,
            [
                Check(
                    _("Hard margin"),
                    f"AND({ready},{hard},OR({limited},{unsolved}))",
                    _("no hard margin was found. Set C to a number such as 10, or try another kernel."),
                ),
                Check(
                    _("Optimality"),
                    f"AND({ready},OR({limited},{unsolved}))",
                    _("the steps did not reach the optimum. Use a smaller C or standard scaling, or use kcsxl fit."),
                ),
            ],
        )
        reason = f"{readiness.obstacle}&{failure}"
        self.solved = work.figure(_("Solved?"), f'AND({ready},{failure}="")')
        left_out = _(
            "Half-typed rows are left out: {count}, from row {row} on.",
            count=live(f"SUM({rows.half_typed})"),
            row=live(f"INDEX({rows.entries.sheet_rows},MATCH(1,{rows.half_typed},0))"),
        )
        wildest = f"MATCH(MAX({rows.wildness}),{rows.wildness},0)"
        wild = _(
            'Take care: "{name}" has {value}, wildly far from its other values.',
            name=live(f"INDEX({rows.names},{wildest})"),
            value=live(f"INDEX({rows.farthest},{wildest})"),
        )
        solved = f'"{SOLVED}"&IF(SUM({rows.half_typed})=0,"",". "&{sentence(left_out)})'
        solved += f'&IF(MAX({rows.wildness})<{WILD_GAP},"",IF(SUM({rows.half_typed})=0,". "," ")&{sentence(wild)})'
        self.status = work.figure(_("Status"), f'IF({self.solved},{solved},"{NOT_SOLVED}: "&{reason})')
