"""Workings: the kernel table, and the programme in the form that the steps solve."""

from collections.abc import Callable

from kcsxl.formula.address import Area
from kcsxl.messages import _
from kcsxl.svm.kernels import KCS, KERNELS, Kernel, RadialKernel
from kcsxl.template.sheet_layout import WorkSheet, each
from kcsxl.template.workings.rows import Kind, Rows

LIMIT = 10**6
"""Stands in for an infinite C, in the units of the steps. Beyond it, rounding would spoil f's sixth decimal."""
_COLUMNS_A_FORMULA = 20  # within Excel's 8,192 characters


def takes(name: Area, setting: str) -> str:
    """Whether the kernel that is named in a cell has this setting."""
    tests = (f'{name}="{kind.name}"' for kind in KERNELS.values() if setting in kind.settings)
    return f"OR({','.join(tests)})"


def by_kernel(name: Area, text: Callable[[type[Kernel]], str]) -> str:
    *others, last = KERNELS.values()
    return "".join(f'IF({name}="{kind.name}",{text(kind)},' for kind in others) + text(last) + ")" * len(others)


class KernelTable:
    def __init__(self, work: WorkSheet, rows: Rows, ready: Area) -> None:
        """Nothing is worked out unless the rows and the settings are `ready`."""
        self.work, self.rows, self.ready = work, rows, ready
        self._parameters()
        work.step(
            _("The measure between every two rows"),
            _("The squared distance for a radial kernel, and otherwise the dot product."),
        )
        measure = self.measure(work, rows.x, ready)
        work.step(_("The kernel table"), _("K(x_i, x_j): how alike the two rows are."))
        self.K = work.matrix(rows.room, rows.room, f"IF({ready},{self.curve(lambda radial: str(measure))},0)")
        self._programme()

    def curve(self, measure: Callable[[bool], str]) -> str:
        """K by the chosen kernel's own formula. `measure` is told whether that kernel is radial."""
        cells = {name: str(cell) for name, cell in self.parameters.items()}

        def formula(kind: type[Kernel]) -> str:
            return kind.build(kind.defaults, 1).formula(measure(issubclass(kind, RadialKernel)), cells)

        return by_kernel(self.rows.settings["kernel"], formula)

    def measure(self, work: WorkSheet, x: Area, wanted: object) -> Area:
        """Between each row of `x` and each training row. Differences are taken first, so large values lose nothing."""
        rows, distances, products = self.rows, [], []
        for index in range(rows.width):
            kind, a, b = rows.kinds.column(index), x.column(index), f"TRANSPOSE({rows.x.column(index)})"
            distances.append(f"IF({kind}={Kind.NUMBER},({a}-{b})^2,IF({kind}={Kind.CATEGORY},2*({a}<>{b}),0))")
            products.append(f"IF({kind}={Kind.NUMBER},{a}*{b},IF({kind}={Kind.CATEGORY},1*({a}={b}),0))")
        tables: list[Area] = []
        for first in range(0, rows.width, _COLUMNS_A_FORMULA):
            distance, product = ("+".join(terms[first : first + _COLUMNS_A_FORMULA]) for terms in (distances, products))
            so_far = f"{tables[-1]}+" if tables else ""
            tables.append(
                work.matrix(x.height, rows.room, f"IF({wanted},{so_far}IF({self.radial},{distance},{product}),0)")
            )
        return tables[-1]

    def _parameters(self) -> None:
        work, rows, asked = self.work, self.rows, self.rows.settings
        name, radius = asked["kernel"], asked["radius"]
        work.step(_("The kernel's parameters"), _("As they are set, or else as they follow from the rows."))
        radial = (f'{name}="{kind.name}"' for kind in KERNELS.values() if issubclass(kind, RadialKernel))
        self.radial = work.figure(_("Radial?"), f"OR({','.join(radial)})")

        def parameter(key: str, text: str, remark: str | None = None) -> Area:
            return work.figure(key, f"IF(AND({self.ready},{takes(name, key)}),{text},1)", remark)

        self.parameters = {key: parameter(key, str(asked[key])) for key in ("gamma", "degree", "coef0")}
        gamma, variance = self.parameters["gamma"], f"SUM({rows.variances})"
        power = work.figure(
            "power", f"INT(SUM({rows.dimensions})/2)+3", _("Keeps Wendland's kernel positive definite.")
        )
        shape = f'IF({name}="{KCS.name}",{gamma},{power}*({power}+1)/2)'
        unset = f"IF(ISNUMBER({asked['beta']}),{asked['beta']},IF({variance}>0,1/{variance},1))"
        beta = parameter(
            "beta",
            f"IF(AND({takes(name, 'radius')},ISNUMBER({radius})),{shape}/{radius}^2,{unset})",
            _("With no width set, 1 over the total variance."),
        )
        reach = parameter("radius", f"SQRT({shape}/{beta})", _("Where a compact kernel comes to 0."))
        self.parameters |= {"power": power, "beta": beta, "radius": reach}

        def weight(label: str, sign: int) -> Area:
            setting, balanced = asked[f"{label}_weight"], f"{rows.count}/2/SUMPRODUCT(1*({rows.t}={sign}))"
            return work.figure(f"{label}_weight", f"IF({self.ready},IF(ISNUMBER({setting}),{setting},{balanced}),1)")

        self.weights = {"positive_weight": weight("positive", 1), "negative_weight": weight("negative", -1)}

    def _programme(self) -> None:
        work, rows, K, ready = self.work, self.rows, self.K, self.ready
        work.step(
            _("Numbers of about 1"),
            _("Because Σλt = 0, K may be measured from a typical row without changing λ. That keeps more digits."),
        )
        index = work.table(rows.room, figures_above=2)
        own = work.column("K(x, x)", (f'IF({i}>{rows.count},"",INDEX({K},{i},{i}))' for (i,) in each(index)))
        typical = work.figure(_("Typical row"), f"IF({ready},MATCH(LARGE({own},INT({rows.count}/2)+1),{own},0),1)")
        corner = f"INDEX({K},{typical},{typical})"
        shared = work.column(_("K with it"), (f"INDEX({K},{i},{typical})" for (i,) in each(index)))
        apart = work.column(_("Distance²"), (f'IF({a}="","",{a}-2*{b}+{corner})' for a, b in each(own, shared)))
        middle, mean = f"MEDIAN({apart})", f"AVERAGE({apart})"
        self.size = work.figure(
            _("Size of K"),
            f"IF(MAX({apart})>0,IF({middle}>1E-9*{mean},{middle},{mean}),1)",
            _("The median, which one far row cannot move. The steps find a = λ × this."),
        )
        C, (positive, negative) = rows.settings["C"], self.weights.values()
        self.caps = work.column(
            _("Most a"),
            (
                f"IF(AND({ready},ISNUMBER({C})),MIN({C}*IF({t}>0,{positive},{negative})*{self.size},{LIMIT}),{LIMIT})"
                for (t,) in each(rows.t)
            ),
        )
        work.step(
            _("The table Q"),
            _("t_i t_j (K / size + 1), with K measured from that row. Then ½ aQa − Σa is −L × size."),
        )
        centred = f"({K}-{shared}-TRANSPOSE({shared})+{corner})"
        self.Q = work.matrix(
            rows.room, rows.room, f"IF({ready},{rows.t}*TRANSPOSE({rows.t})*({centred}/{self.size}+1),0)"
        )
