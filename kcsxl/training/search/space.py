"""The values that a search may try for each omitted parameter, and those used when there is no search."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from kcsxl.options import Options
from kcsxl.rounding import round_significant
from kcsxl.svm.kernels import KERNELS, SearchRange
from kcsxl.svm.programme import TOLERANCE
from kcsxl.training.density import width_for
from kcsxl.training.encoded_rows import EncodedRows
from kcsxl.training.parameters import Parameters


class Space:
    """A lattice of one kernel's parameters. `centre` has those that were given, and the default of the others."""

    def __init__(self, rows: EncodedRows, options: Options) -> None:
        self.kind, given, data, form = KERNELS[rows.form.kernel], options.given(), rows.learned, rows.form
        self.rows, squared = rows, form.loss == "squared"
        # The C that a search regards as 1. It follows the target's spread, and offsets very small or large weights.
        spread = 1.0 if squared else data.spread
        self.unit = spread / 10 ** math.trunc(math.log10(data.weights.mean()))
        offered = self.kind.axes(rows.spread) if self.kind.defaults.keys() - given.keys() else {}
        if "radius" in given:
            offered.pop("beta", None)
        if form.distance == "cityblock" and "gamma" in offered:
            offered["gamma"] = SearchRange(
                offered["gamma"].default
            )  # its matrix is definite at the default, and never sparse
        if data.task.name == "outliers":
            offered["nu"] = SearchRange(0.05)
            if form.outliers_by == "density" and "beta" in offered:
                offered["beta"] = SearchRange(width_for(rows))
        else:
            half_decades = range(round(2 * math.log10(self.kind.smallest_C)), 7)
            values = tuple(round_significant(10 ** (step / 2) * self.unit, 1) for step in half_decades)
            offered["C"] = SearchRange(round_significant(10 * spread, 12), values)
        if data.task.name == "regress":
            values = tuple(round_significant(share * data.spread, 1) for share in (0.003, 0.01, 0.03, 0.1, 0.3))
            offered["epsilon"] = (
                SearchRange(0.0) if squared else SearchRange(round_significant(data.spread / 10, 12), values)
            )

        numbers = {name: axis.default for name, axis in offered.items()}
        numbers |= {name: given[name] for name in (*self.kind.settings, *offered) if name in given}
        self.centre = Parameters(form, given.get("tol", TOLERANCE), numbers)
        self.axes = {name: axis for name, axis in offered.items() if axis.values and name not in given}
        self.tightening = next((name for name, axis in self.axes.items() if axis.tightens), "")
        moving = {self.tightening}.union(*self.kind.moves)
        self.moves = [*self.kind.moves, *({name: 1} for name in self.axes if name not in moving)]

    def nearest(self, point: Parameters, **wanted: float) -> Parameters:
        """Return the lattice point nearest to this one, once the wanted values are put in."""
        snapped = {}
        for name, axis in self.axes.items():
            snapped[name] = axis.values[np.abs(np.log(axis.values) - math.log(wanted.get(name, point[name]))).argmin()]
        return point.changed(**snapped)

    def moved(self, point: Parameters, steps: Mapping[str, int]) -> Parameters | None:
        for name, step in steps.items():
            values = self.axes[name].values if name in self.axes else ()
            if not values or not 0 <= (index := values.index(point[name]) + step) < len(values):
                return None
            point = point.changed(**{name: values[index]})
        return point

    def scan(self) -> Iterator[Parameters]:
        """Yield a coarse sweep of the lattice, from which to start climbing."""
        centre, vectors = self.nearest(self.centre), self.rows.vectors
        if self.tightening:
            shapes = [centre.changed(**{self.tightening: value}) for value in self.axes[self.tightening].values]
            centre = shapes[-1]
            if "radius" in centre.numbers:  # with the radius fixed, the shape sets the width
                yield from shapes
        if "beta" in self.axes:
            narrowest = self.narrow(centre)[-1]["beta"]
            for beta in self.axes["beta"].values[5::2]:  # from a sixteenth of the default, four times at a step
                yield from (self.nearest(centre, beta=beta, C=C * self.unit) for C in (1, 30))
                if beta >= narrowest:
                    return
        elif starts := self.kind.starts(length := float(np.square(vectors).sum(axis=1).mean()) or 1.0):
            for point in (self.nearest(centre, **start) for start in starts):
                size = abs(self.kind.build(point.numbers, vectors.shape[1]).curve(np.array([length]))[0]) or 1.0
                yield from (self.nearest(point, C=C * self.unit / size) for C in (1, 30))
        else:
            yield from (self.nearest(centre, C=C * self.unit) for C in (0.1, 1, 10))

    def narrow(self, point: Parameters, rows: EncodedRows | None = None) -> list[Parameters]:
        """Return this point at the widths where a row in a plane sees from about a hundred neighbours down to two."""
        from scipy.spatial.distance import cdist

        rows = rows or self.rows
        vectors = rows.vectors[:, : max(rows.encoding.dimensions - rows.encoding.has_trend, 1)]
        distances = cdist(vectors[:: len(vectors) // 64 + 1], vectors, "sqeuclidean")
        spacing = float(np.median(np.where(distances > 0, distances, np.inf).min(axis=1)))
        spacing = spacing if math.isfinite(spacing) else 1.0
        return [self.nearest(point, beta=share / spacing) for share in (1 / 128, 1 / 32, 1 / 8, 1 / 2)]


class FixedPoint(Space):
    """Parameters that were tuned in another way, and only have to be compared with the others."""

    def __init__(self, parameters: Parameters) -> None:
        self.centre, self.axes, self.moves, self.tightening = parameters, {}, [], ""

    def scan(self) -> Iterator[Parameters]:
        yield self.centre
