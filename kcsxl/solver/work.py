"""What work weighs, and how much of it is allowed. The engines only report counts.

Work is counted and not timed, so that every run is cut at the same point. The weights were measured with the
compiled loops on one core of a desktop, which makes the unit roughly a second.
"""

from dataclasses import dataclass

from kcsxl.solver import cores
from kcsxl.solver.programme import Cause, UnsolvedError

LONGEST_TRIAL = 2.0
"""A search makes a few hundred trials, most far shorter than this, and should end within a minute."""
LONGEST_CLIMB = 14.0
"""Room for the first sweep and several more steps, even where trials come near their limit."""
LONGEST_HOURS = 2
"""A fit that is expected to take longer is refused at the start."""
WORTH_A_WARNING = 120.0
NUMPY_SLOWNESS = 20.0
"""Without numba a large fit's kernel values and steps weigh this much more, or budgets would not bound the wait."""
WORTH_COMPILING = 0.3 / NUMPY_SLOWNESS
"""Loading the compiled loops takes about 0.3 s, which numpy would spend on this much work."""

_VALUE, _VALUE_BY_COLUMN = 0.46e-9, 0.0276e-9
_FLOAT32 = 1 / 2.3
_WEIGHT = 0.0625e-9  # multiplying a kernel value by one machine's coefficient
_STEP, _STEP_BY_ROW = 40e-9, 0.35e-9
_SPARSE_STEP, _SPARSE_STEP_BY_ROW = 600e-9, 0.47e-9  # it walks a tree, and then visits only the rows nearby
_ROUND, _ROUND_BY_ROW = 250e-6, 25e-9  # the numpy calls around a working set, or an interior-point step
_FACTORISATION, _FACTOR_BY_ENTRY, _FACTOR_BY_PRODUCT = 60e-6, 8e-9, 0.03e-9
_EIGENVECTOR = 0.1e-9


def of_values(count: float, columns: int) -> float:
    """The work of so many kernel values in float64."""
    return count * (_VALUE + _VALUE_BY_COLUMN * columns)


def fit_budget(expected: float) -> float:
    """For a fit outside a search. Only a stall goes so far beyond computing each kernel value once."""
    return 60 + 50 * expected


def trial_budget(rows: int, share: float) -> float:
    """It grows with the rows. A trial on a `share` of the table gets less, as the whole would cost far more."""
    return LONGEST_TRIAL * min(0.09 + rows / 7000, max(share**1.5, 0.1))


@dataclass
class Meter:
    """Adds up what one engine reports, and stops it at the limit."""

    limit: float = float("inf")
    slowness: float = 1.0
    work: float = 0.0

    def kernel_values(self, count: float, columns: int, float32: bool = False, weights: int = 0) -> float:
        """Reported beforehand. It returns their work, by which they are spread over the cores."""
        work = of_values(count, columns) * (_FLOAT32 if float32 else 1) + weights * _WEIGHT
        self._add(self.slowness * work)
        return work

    def steps(self, count: int, rows_visited: int) -> None:
        self._add(self.slowness * (count * _STEP + rows_visited * _STEP_BY_ROW))

    def sparse_steps(self, count: int, rows_visited: int) -> None:
        self._add(count * _SPARSE_STEP + rows_visited * _SPARSE_STEP_BY_ROW)

    def round(self, rows: int) -> None:
        self._add(_ROUND + rows * _ROUND_BY_ROW)

    def factorisation(self, size: int) -> None:
        self._add(_FACTORISATION + size**2 * _FACTOR_BY_ENTRY + size**3 / 3 * _FACTOR_BY_PRODUCT)

    def eigenvector(self, size: int) -> None:
        self._add(size**3 * _EIGENVECTOR)

    def interior_step(self, rows: int, terms: int) -> None:
        """It ends in some twenty steps whatever C is, so it also earns the allowance that it needs."""
        work = rows * terms**2 * _FACTOR_BY_PRODUCT
        self.limit += work
        self._add(work + _ROUND + rows * (5 * _ROUND_BY_ROW + terms / 2 * _FACTOR_BY_ENTRY))

    def _add(self, work: float) -> None:
        cores.stop_if_abandoned()
        self.work += work
        if self.work > self.limit:
            raise UnsolvedError(Cause.STALLED)
