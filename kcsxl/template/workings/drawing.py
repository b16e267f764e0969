"""Workings: the points of the chart, in the user's units.

Two columns of numbers give a map. Anything else gives f(x) for each row, which is drawn as the map of a surface whose
height is the vertical axis itself.

A line is broken by an empty cell. A point that is not needed has #N/A for y, but keeps an x,
since a series with none would be drawn against 1, 2, 3 and stretch the axis.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

from kcsxl.formula.address import Area
from kcsxl.messages import _
from kcsxl.svm.kernels import FAINT
from kcsxl.template.sheet_layout import WorkSheet, each, live, part, sentence
from kcsxl.template.workings.rows import Kind
from kcsxl.template.workings.sheet_fit import SheetFit

GRID = 41
SHADE_LINES = 100
INSET = 0.05
"""Spreadsheets lengthen an axis when a point comes nearer to its end than this share."""
_PIECES = 360
"""Of one line, or of the shade."""
_RING_POINTS = 17
_RING_RADIUS = 0.018


class Points(NamedTuple):
    x: Area
    y: Area


class Span(NamedTuple):
    """The grid along one axis."""

    first: Area
    pitch: Area

    def at(self, steps: object) -> str:
        return f"{self.first}+{self.pitch}*({steps})"


class Drawing:
    def __init__(self, work: WorkSheet, fit: SheetFit) -> None:
        self.work, self.fit, self.counts = work, fit, list[Area]()
        rows = self._rows()
        self.across = self._span(_("The horizontal axis"), str(rows.x), str(rows.x))
        ends = (
            f"IF({self.is_map},{end}({rows.y}),{end}({rows.y},{margin}))" for end, margin in (("MIN", -1), ("MAX", 1))
        )
        self.up = self._span(_("The vertical axis"), *ends)
        self._marks(rows)
        surface = self._surface()
        self.contours = {level: self._contour(surface, level) for level in (1, -1, 0)}
        self.shade = self._shade(surface)
        self._captions()

    def _rows(self) -> Points:
        work, rows, solution = self.work, self.fit.rows, self.fit.solution
        work.step(_("What is drawn"), _("A map if there are two columns of numbers, and otherwise f(x) for each row."))
        numeric = f"({rows.kinds}={Kind.NUMBER})"

        def just(count: int) -> str:
            return f"IFERROR(AND({rows.columns_used}={count},SUMPRODUCT(1*{numeric})={count}),FALSE)"

        self.is_map, self.is_curve = work.figure(_("A map?"), just(2)), work.figure(_("A curve?"), just(1))
        self.first = work.figure(_("First column"), f"IFERROR(MATCH({Kind.NUMBER},{rows.kinds},0),1)")
        self.second = work.figure(_("Second column"), f"MAX({numeric}*{rows.column_numbers},1)", array=True)
        index = work.table(rows.room)
        by_column = f"OR({self.is_map},{self.is_curve})"
        x = (
            f'IF({at}=0,"",IF({by_column},INDEX({rows.numbers},{i},{self.first}),INDEX({rows.entries.sheet_rows},{at})))'
            for i, at in each(index, rows.source)
        )
        y = (
            f'IF({at}=0,"",IF({self.is_map},INDEX({rows.numbers},{i},{self.second}),{self.fit.if_solved(f)}))'
            for i, at, f in each(index, rows.source, solution.f)
        )
        return Points(work.column("x", x), work.column("y", y))

    def _span(self, title: str, lowest: str, highest: str) -> Span:
        """The spreadsheet chooses the axes. This is the choice that it usually makes, so that rings come out round."""
        work = self.work
        work.step(title, _("Round limits that hold the rows. The grid fills all but their edges."))
        least, most = work.figure(_("Least"), f"MIN({lowest})"), work.figure(_("Most"), f"MAX({highest})")
        spare = work.figure(_("Spare"), f"0.08*IF({most}>{least},{most}-{least},MAX(ABS({most}),1))")
        low, high = f"({least}-{spare})", f"({most}+{spare})"
        start = work.figure(_("From"), f"IF(AND({least}>{spare}/2,{low}<{high}*5/6),0,{low})")
        end = work.figure(_("To"), f"IF(AND({most}<-{spare}/2,{high}>{low}*5/6),0,{high})")
        rough = f"({end}-{start})/7"
        power = work.figure(_("Power of ten"), f"10^INT(LOG10({rough}))")
        tick = work.figure(
            _("Tick"), f"{power}*IF({rough}>5*{power},10,IF({rough}>2*{power},5,IF({rough}>{power},2,1)))"
        )
        length = work.figure(_("Length"), f"-{tick}*(INT(-{end}/{tick})+INT({start}/{tick}))")
        first = work.figure(_("First grid line"), f"{tick}*INT({start}/{tick})+{INSET}*{length}")
        return Span(first, work.figure(_("Grid pitch"), f"{1 - 2 * INSET}*{length}/{GRID - 1}"))

    def _marks(self, points: Points) -> None:
        work, rows, solution = self.work, self.fit.rows, self.fit.solution
        work.step(_("The rows of each class"), _("And two unseen corners, which hold the axes steady."))
        work.table(rows.room)

        x = work.column("x", (f"IF(ISNUMBER({cell}),{cell},{self.across.first})" for (cell,) in each(points.x)))
        self.classes = {}
        for sign in (1, -1):
            heights = [f"IF(AND({t}={sign},ISNUMBER({y})),{y},NA())" for t, y in each(rows.t, points.y)]
            self.classes[sign] = Points(x, work.column(f"y, t = {sign:+}", heights))
        self.corners = Points(
            *(work.column(name, [span.at(0), span.at(GRID - 1)]) for name, span in (("x", self.across), ("y", self.up)))
        )

        work.step(
            _("Rings around the support vectors"), _("Each is a line, because not every program draws hollow marks.")
        )
        ringed = [f"IF({solution.solved},{lam}>0,FALSE)" for (lam,) in each(solution.lambdas)]
        turn = f"({part(rows.index, range(_RING_POINTS))}*{math.tau / (_RING_POINTS - 1)})"
        work.table(rows.room * (_RING_POINTS + 1))
        self.rings = Points(work.reserve("x"), work.reserve("y"))
        radius = f"{_RING_RADIUS * (GRID - 1) / (1 - 2 * INSET):.3g}"
        for index, wanted in enumerate(ringed):
            ring = range(index * (_RING_POINTS + 1), (index + 1) * (_RING_POINTS + 1) - 1)
            across = f"{points.x.row(index)}+{radius}*{self.across.pitch}*COS{turn}"
            up = f"{points.y.row(index)}+{radius}*{self.up.pitch}*SIN{turn}"
            work.fill(part(self.rings.x, ring), f"IF({wanted},{across},{self.across.first})")
            work.fill(part(self.rings.y, ring), f"IF({wanted},{up},NA())")

    def _surface(self) -> Area:
        work, rows, kernel, solution = self.work, self.fit.rows, self.fit.kernel, self.fit.solution

        def scaled(value: object, column: Area) -> str:
            return f"({value}-INDEX({rows.centres},{column}))/INDEX({rows.scales},{column})"

        work.step(_("The measure along the horizontal axis"), _("Between each row and each upright line of the grid."))
        self.lines = work.count_across(_("Grid line"), range(1, GRID + 1))
        uprights = work.line("x", (scaled(self.across.at(line), self.first) for line in range(GRID)))
        index = work.table(rows.room)
        x1 = work.column(_("First column"), (f"INDEX({rows.x},{i},{self.first})" for (i,) in each(index)))
        x2 = work.column(
            _("Second column"), (f"{self.is_map}*INDEX({rows.x},{i},{self.second})" for (i,) in each(index))
        )
        along = work.fill(work.reserve(*range(1, GRID + 1)), f"IF({kernel.radial},({x1}-{uprights})^2,{x1}*{uprights})")

        def f_of_first(count: int, y: object) -> str:
            a, b, c = (part(area, range(count)) for area in (along, x2, solution.coefficients))
            K = kernel.curve(lambda radial: f"({a}+({b}-{y})^2)" if radial else f"({a}+{b}*{y})")
            return f"MMULT(TRANSPOSE({c}),{K})"

        def f_along(y: object) -> str:
            few, more = (f"IF({rows.count}<={count},{f_of_first(count, y)}," for count in (25, 50))
            return f"{solution.w0}+{few}{more}{f_of_first(rows.room, y)}))"

        work.step(_("f(x) on the grid"), _("Σ λ t K + w0, summed over the rows in use."))
        work.table(GRID)
        heights = work.column("y", (self.up.at(line) for line in range(GRID)))
        levels = work.column(_("y, scaled"), (scaled(y, self.second) for (y,) in each(heights)))
        surface = work.reserve(*range(1, GRID + 1))
        for line, height, level in each(surface, heights, levels):
            work.fill(line, f"IF({solution.solved},IF({self.is_map},{f_along(level)},{height}),-2)")

        work.step(_("f(x) along one column"), _("For a table that has only one."))
        work.table(GRID)
        drawn = f"AND({solution.solved},{self.is_curve})"
        f = work.vector("f(x)", f"IF({drawn},TRANSPOSE({f_along(0)}),0)")
        inside = [f"AND({drawn},{y}>={self.up.first},{y}<={self.up.at(GRID - 1)})" for (y,) in each(f)]
        self.curve = Points(
            work.column("x", map(self.across.at, range(GRID))),
            work.column("y", (f"IF({shown},{f.row(line)},NA())" for line, shown in enumerate(inside))),
        )
        return surface

    def _contour(self, surface: Area, level: int) -> Points:
        """Marching squares. Where a line crosses a square twice, only one of the crossings is drawn."""
        work, side = self.work, GRID - 1
        corners = ((0, 0), (0, 1), (1, 1), (1, 0))
        work.step(
            _("The squares that f(x) = {level} crosses", level=level),
            _("Those with corners on both sides of it are numbered 100 × row + column."),
        )
        above = "+".join(f"({part(surface, range(i, i + side), range(j, j + side))}>{level})" for i, j in corners)
        names = f"(100*{part(self.fit.rows.index, range(side))}+{part(self.lines, range(1), range(side))})"
        squares = work.matrix(side, side, f"(ABS({above}-2)<2)*{names}")

        work.step(_("Their corners"), _("How far f is above that level at each, anticlockwise from the lower left."))
        count = self._count(squares, 1)
        index = work.table(_PIECES)
        found = work.column(_("Square"), (f"IF({k}>{count},0,LARGE({squares},{k}))" for (k,) in each(index)))
        heights = [
            work.column(
                name,
                [f"IF({q}=0,0,INDEX({surface},INT({q}/100)+{i},MOD({q},100)+{j})-{level})" for (q,) in each(found)],
            )
            for name, (i, j) in zip("abcd", corners, strict=True)
        ]

        work.step(_("A piece of line in each"), _("From edge to edge, where f passes that level."))
        ends = []
        for square, a, b, c, d in each(found, *heights):
            bottom, right, top, left = (f"({p}>0)<>({q}>0)" for p, q in ((a, b), (b, c), (d, c), (a, d)))
            # In this order no piece starts where the last one ended. LibreOffice would drop that point, and the piece.
            start = (
                f"IF({left},0,IF({bottom},{a}/({a}-{b}),1))",
                f"IF({left},{a}/({a}-{d}),IF({bottom},0,{b}/({b}-{c})))",
            )
            end = f"IF({top},{d}/({d}-{c}),IF({right},1,{a}/({a}-{b})))", f"IF({top},1,IF({right},{b}/({b}-{c}),0))"
            ends += [(square, f"MOD({square},100)-1+{x}", f"INT({square}/100)-1+{y}") for x, y in (start, end)]
        return self._pieces(ends)

    def _shade(self, surface: Area) -> Points:
        work, w0 = self.work, self.fit.solution.w0
        work.step(
            _("f(x) along the lines of the shade"),
            _("Between the grid's own lines. Beyond the edges, and where no row is near, it is made negative."),
        )
        places = work.count_across(_("Grid line"), range(GRID + 1))
        index = work.table(SHADE_LINES)
        padded = work.reserve(*range(GRID + 2))
        for edge in (padded.left, padded.right):
            work.constants(padded.top, edge, [-1e99] * SHADE_LINES)
        pitch = (GRID - 1) / SHADE_LINES
        distance = f"ABS(({index}-0.5)*{pitch}+1-{self.lines})"
        far = f"{self.is_map}*{self.fit.kernel.radial}*({surface}>0)*(ABS({surface}-{w0})<{FAINT:.0E})"
        all_lines = range(SHADE_LINES)
        between = f"MMULT(({distance}<1)*(1-{distance}),{surface}*(1-2*{far}))"
        work.fill(part(padded, all_lines, range(1, GRID + 1)), f"IF({self.fit.solution.solved},{between},-1)")

        work.step(_("Where they change sign"), _("As 100 × line + position. In order, these pair up into strokes."))
        a, b = part(padded, all_lines, range(GRID + 1)), part(padded, all_lines, range(1, GRID + 2))
        position = f"100*{index}+{places}+ABS({a})/(ABS({a})+ABS({b})+1E-300)"
        changes = work.matrix(SHADE_LINES, GRID + 1, f"(({a}>0)<>({b}>0))*({position})")

        work.step(_("The strokes of the shade"), _("Side by side, they fill the region where f(x) > 0."))
        count = self._count(changes, 2)
        index = work.table(2 * _PIECES)
        found = work.column(_("End"), (f"IF({k}>2*{count},0,LARGE({changes},{k}))" for (k,) in each(index)))
        return self._pieces((end, f"MOD({end},100)-1", f"(INT({end}/100)-0.5)*{pitch}") for (end,) in each(found))

    def _count(self, numbers: Area, in_a_piece: int) -> Area:
        count = f"IF({self.fit.solution.solved},SUMPRODUCT(1*({numbers}>0))/{in_a_piece},0)"
        self.counts.append(self.work.figure(_("Pieces"), count))
        return self.counts[-1]

    def _pieces(self, ends: Iterable[tuple[Area, str, str]]) -> Points:
        """Each end has a cell that is 0 if it is not needed, and its place on the grid. Two ends make a piece."""
        across: list[str | None] = []
        up: list[str | None] = []
        for number, (needed, x, y) in enumerate(ends, 1):
            across.append(f"IF({needed}=0,{self.across.first},{self.across.at(x)})")
            up.append(f"IF({needed}=0,NA(),{self.up.at(y)})")
            if number % 2 == 0:
                across.append(None)
                up.append(None)
        self.work.table(len(across))
        return Points(self.work.column("x", across), self.work.column("y", up))

    def _captions(self) -> None:
        work, rows, settings = self.work, self.fit.rows, self.fit.settings
        work.step(_("Captions"), _("For the axes and the legend."))
        first, second = (f"INDEX({rows.names},{column})" for column in (self.first, self.second))
        x = f"IF(OR({self.is_map},{self.is_curve}),{first},{sentence(_('Row'))})"
        self.titles = Points(
            work.figure("x", f'IF({rows.count}=0," ",{x})'),
            work.figure("y", f'IF({rows.count}=0," ",IF({self.is_map},{second},"f(x)"))'),
        )
        self.names = {
            1: work.figure("t = +1", f'{settings["positive"]}&" (+1)"'),
            -1: work.figure("t = −1", f'{settings["negative"]}&" (−1)"'),
        }
        self.shade_name = work.figure("f(x) > 0", f'"f(x) > 0: "&{settings["positive"]}')
        axes = _("{x} across, {y} up.", x=live(self.titles.x), y=live(self.titles.y))
        cut = sentence(_("Its lines are too long to be drawn in full."))
        overflow = f'IF(MAX({",".join(map(str, self.counts))})>{_PIECES}," "&{cut},"")'
        self.caption = work.figure(_("Chart"), f'IF({rows.count}=0,"",{sentence(axes)}&{overflow})')
