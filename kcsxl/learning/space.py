"""The values that a search may try for each omitted parameter, and those used when there is no search."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kcsxl.columns import Floats
from kcsxl.kernels import KERNELS, Linear, Polynomial, RadialKernel
from kcsxl.learning.tasks import Encoded
from kcsxl.options import Options

GAMMA = 20.0
_GAMMAS = (2.0, 5.0, 10.0, 20.0, 50.0, 200.0)


@dataclass(frozen=True)
class Space:
    """A lattice of options. `centre` has the default of each omitted parameter."""

    centre: Options
    axes: Mapping[str, tuple[float, ...]]
    unit: float
    """The C that a search regards as 1. It follows the target's spread, and offsets very small or large weights."""

    @staticmethod
    def around(options: Options, rows: Encoded) -> "Space":
        kernel, task, spread = KERNELS[options.kernel or ""], rows.data.task, rows.data.spread
        unit = spread / 10 ** math.trunc(math.log10(rows.data.weights.mean()))
        offered: dict[str, tuple[float, tuple[float, ...]]] = {}
        if issubclass(kernel, RadialKernel) and not (options.beta or options.radius):
            variance = _variance(rows)
            offered["beta"] = 1 / variance, tuple(_short(2.0**power / variance) for power in range(-9, 19))
        if "gamma" in kernel.settings:
            offered["gamma"] = GAMMA, _GAMMAS
        if kernel is Polynomial:
            offered["degree"] = 2, (2, 3, 4, 5)
            offered["coef0"] = (1.0, (1.0, *(_short(times * max(_variance(rows), 4.0)) for times in (1, 8))))
        if task == "outliers":
            offered["nu"] = 0.05, ()
        else:
            lowest = -4 if issubclass(kernel, RadialKernel) else -6 if kernel is Linear else -30
            offered["C"] = (10 * spread, tuple(_short(10 ** (step / 2) * unit, 1) for step in range(lowest, 7)))
        if task == "regress":
            offered["epsilon"] = (
                spread / 10,
                tuple(_short(share * spread, 1) for share in (0.003, 0.01, 0.03, 0.1, 0.3)),
            )

        omitted = {name: offer for name, offer in offered.items() if getattr(options, name) is None}
        defaults: dict[str, Any] = {name: float(f"{default:.12g}") for name, (default, _) in omitted.items()}
        if "degree" in defaults:
            defaults["degree"] = int(defaults["degree"])
        return Space(replace(options, **defaults), {name: axis for name, (_, axis) in omitted.items() if axis}, unit)

    def nearest(self, options: Options, **wanted: float) -> Options:
        """The lattice point nearest to these options, once the wanted values are put in."""
        snapped: dict[str, Any] = {}
        for name, axis in self.axes.items():
            value = wanted.get(name, getattr(options, name))
            snapped[name] = axis[int(np.abs(np.log(axis) - math.log(value)).argmin())]
        return replace(options, **snapped)

    def moved(self, options: Options, steps: Mapping[str, int]) -> Options | None:
        values: dict[str, Any] = {}
        for name, step in steps.items():
            axis = self.axes.get(name, ())
            if not axis or not 0 <= (index := axis.index(getattr(options, name)) + step) < len(axis):
                return None
            values[name] = axis[index]
        return replace(options, **values)

    def scan(self, vectors: Floats) -> Iterator[Options]:
        """A coarse sweep of the lattice, from which to start climbing."""
        centre = self.nearest(self.centre, gamma=_GAMMAS[-1])
        if self.centre.radius and "gamma" in self.axes:  # with the radius fixed, γ sets the width
            yield from (self.nearest(centre, gamma=gamma) for gamma in _GAMMAS)
        if "beta" in self.axes:
            narrowest = self.narrow(centre, vectors)[-1].beta or 0.0
            for beta in self.axes["beta"][5::2]:
                yield from (self.nearest(centre, beta=beta, C=C * self.unit) for C in (1, 30))
                if beta >= narrowest:
                    return
        elif centre.kernel == "poly":
            length = float(np.square(vectors).sum(axis=1).mean()) or 1.0
            for degree in self.axes.get("degree", (centre.degree or 2,))[:3]:
                point = self.nearest(centre, degree=degree, coef0=length)
                size = (length + abs(point.coef0 or 0.0)) ** degree
                yield from (self.nearest(point, C=C * self.unit / size) for C in (1, 30))
        else:
            yield from (self.nearest(centre, C=C * self.unit) for C in (0.1, 1, 10))

    def narrow(self, options: Options, vectors: Floats) -> list[Options]:
        """These options at the widths where a row sees about a hundred, thirty and eight neighbours in a plane."""
        from scipy.spatial.distance import cdist

        distances = cdist(vectors[:: len(vectors) // 64 + 1], vectors, "sqeuclidean")
        spacing = float(np.median(np.where(distances > 0, distances, np.inf).min(axis=1)))
        spacing = spacing if math.isfinite(spacing) else 1.0
        return [self.nearest(options, beta=share / spacing) for share in (1 / 128, 1 / 32, 1 / 8, 1 / 2)]


def _variance(rows: Encoded) -> float:
    """Summed over the dimensions. For d standardised columns it is d."""
    deviations = rows.vectors - np.average(rows.vectors, 0, rows.data.weights)
    return float(np.average(np.square(deviations).sum(axis=1), weights=rows.data.weights)) or 1.0


def _short(value: float, digits: int = 2) -> float:
    """Rounded, so that a person can type the chosen value back in."""
    return float(f"{value:.{digits}g}")
