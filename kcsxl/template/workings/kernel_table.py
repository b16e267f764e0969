"""Workings: the kernel's parameters, and the table of K between every two rows."""

from collections.abc import Callable

from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression, added
from kcsxl.formula.functions import AND, IF, INT, ISNUMBER, OR, SQRT, SUM, TRANSPOSE
from kcsxl.messages import _
from kcsxl.svm.kernels import KCS, KERNELS, BaseKernel, RadialKernel
from kcsxl.template.formula_parts import count_where
from kcsxl.template.workings.page import WorkingsPage
from kcsxl.template.workings.rows import Kind, Rows
from kcsxl.template.workings.scaling import Scaling

_COLUMNS_A_FORMULA = 20  # within Excel's 8,192 characters


def takes_setting(name: Area, setting: str) -> Expression:
    """Return the formula for whether the kernel that is named in a cell has this setting."""
    return OR(*(name.equals(kind.name) for kind in KERNELS.values() if setting in kind.settings))


def by_kernel(name: Area, formula_for: Callable[[type[BaseKernel]], Expression]) -> Expression:
    """Return a formula that chooses among one for each kernel, by the name in a cell."""
    *others, last = KERNELS.values()
    formula = formula_for(last)
    for kind in reversed(others):
        formula = IF(name.equals(kind.name), formula_for(kind), formula)
    return formula


class KernelTable:
    """The cells of the `parameters`, of the classes' `weights`, and of `K`."""

    def __init__(self, work: WorkingsPage, rows: Rows, scaling: Scaling, ready: Area) -> None:
        """Nothing is worked out unless the rows and the settings are `ready`."""
        self.work, self.rows, self.scaling, self.ready = work, rows, scaling, ready
        self._write_parameters()
        self.weights = {
            name: self._write_weight(name, t) for name, t in (("positive_weight", 1), ("negative_weight", -1))
        }
        work.step(
            _("The measure between every two rows"),
            _("The squared distance for a radial kernel, and otherwise the dot product."),
        )
        measure = self.write_measure(work, scaling.x, ready)
        work.step(_("The kernel table"), _("K(x_i, x_j): how alike the two rows are."))
        self.K = work.matrix(rows.room, rows.room, IF(ready, self.curve(measure, measure), 0))

    def curve(self, squared_distance: Expression, dot_product: Expression) -> Expression:
        """Return the formula for K by the chosen kernel, which takes whichever of the two measures is its own."""

        def formula_for(kind: type[BaseKernel]) -> Expression:
            measure = squared_distance if issubclass(kind, RadialKernel) else dot_product
            return kind.curve_formula(measure, self.parameters)

        return by_kernel(self.rows.settings["kernel"], formula_for)

    def write_measure(self, work: WorkingsPage, x: Area, wanted: Area) -> Area:
        """Write the table of the chosen kernel's measure between each row of `x` and each training row.

        Differences are taken first, so large values lose nothing. Many columns are summed over several tables.
        """
        rows, distances, products = self.rows, [], []
        for index in range(rows.width):
            kind, a, b = rows.kinds.column(index), x.column(index), TRANSPOSE(self.scaling.x.column(index))
            is_number, is_category = kind.equals(Kind.NUMBER), kind.equals(Kind.CATEGORY)
            distances.append(IF(is_number, (a - b) ** 2, IF(is_category, 2 * a.differs_from(b), 0)))
            products.append(IF(is_number, a * b, IF(is_category, 1 * a.equals(b), 0)))
        tables: list[Area] = []
        for first in range(0, rows.width, _COLUMNS_A_FORMULA):
            columns = slice(first, first + _COLUMNS_A_FORMULA)
            measure = IF(self.is_radial, added(distances[columns]), added(products[columns]))
            tables.append(work.matrix(x.height, rows.room, IF(wanted, tables[-1] + measure if tables else measure, 0)))
        return tables[-1]

    def _write_parameters(self) -> None:
        work, asked, name = self.work, self.rows.settings, self.rows.settings["kernel"]
        work.step(_("The kernel's parameters"), _("As they are set, or else as they follow from the rows."))
        radial_kernels = [kind for kind in KERNELS.values() if issubclass(kind, RadialKernel)]
        self.is_radial = work.figure(_("Radial?"), OR(*(name.equals(kind.name) for kind in radial_kernels)))

        def parameter(key: str, formula: Expression, remark: str | None = None) -> Area:
            return work.figure(key, IF(AND(self.ready, takes_setting(name, key)), formula, 1), remark)

        self.parameters = {key: parameter(key, asked[key]) for key in ("gamma", "degree", "coef0")}
        power = work.figure(
            "power", INT(SUM(self.scaling.dimensions) / 2) + 3, _("Keeps Wendland's kernel positive definite.")
        )
        beta_times_radius_squared = IF(name.equals(KCS.name), self.parameters["gamma"], power * (power + 1) / 2)
        variance = SUM(self.scaling.variances)
        has_radius = AND(takes_setting(name, "radius"), ISNUMBER(asked["radius"]))
        without_radius = IF(ISNUMBER(asked["beta"]), asked["beta"], IF(variance > 0, 1 / variance, 1))
        beta = parameter(
            "beta",
            IF(has_radius, beta_times_radius_squared / asked["radius"] ** 2, without_radius),
            _("With no width set, 1 over the total variance."),
        )
        radius = parameter("radius", SQRT(beta_times_radius_squared / beta), _("Where a compact kernel comes to 0."))
        self.parameters |= {"power": power, "beta": beta, "radius": radius}

    def _write_weight(self, name: str, t: int) -> Area:
        setting, balanced = self.rows.settings[name], self.rows.count / 2 / count_where(self.rows.t.equals(t))
        return self.work.figure(name, IF(self.ready, IF(ISNUMBER(setting), setting, balanced), 1))
