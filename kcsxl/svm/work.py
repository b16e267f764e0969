"""The cost of each kind of work, and how much work is allowed. The engines only report counts.

Work is counted and not timed, so that every run is cut at the same point. The weights were measured with the compiled
loops on one core of a desktop, which makes the unit roughly a second.
"""

from dataclasses import dataclass

from kcsxl.svm import cores
from kcsxl.svm.programme import Cause, UnsolvedError

LONGEST_TRIAL = 2.0
"""The most work for one trial. A search makes a few hundred, most far shorter, and should end within a minute."""
LONGEST_CLIMB = 14.0
"""The most work for a climb. It allows the first sweep and several more steps, even with trials near their limit."""
LONGEST_HOURS = 2
"""The expected duration above which a fit is refused at the start."""
WORTH_A_WARNING = 120.0
NUMPY_SLOWNESS = 20.0
"""How much more a large fit's kernel values and steps cost without numba. Budgets need it to bound the wait."""
WORTH_COMPILING = 0.3 / NUMPY_SLOWNESS
"""The work that numpy does in the 0.3 s that loading the compiled loops takes."""
WORTH_CALLING = 2e-5
"""The work that repays laying the rows out in tiles, which is the only cost once the loops are loaded."""


def of_values(count: float, columns: int) -> float:
    """Return the work of computing `count` kernel values in float64."""
    return count * (0.46e-9 + 0.0276e-9 * columns)


def fit_budget(expected: float) -> float:
    """Return the work allowed to a fit outside a search.

    `expected` is the work of computing each kernel value once. Only a stall goes so far beyond it.
    """
    return 60 + 50 * expected


def trial_budget(rows: int, share: float) -> float:
    """Return the work allowed to one trial of a search, which grows with the rows.

    A trial on a `share` of the table gets less, since the whole table would cost far more.
    """
    return LONGEST_TRIAL * min(0.09 + rows / 7000, max(share**1.5, 0.1))


@dataclass
class Meter:
    """The running total of one engine's work. It raises `UnsolvedError` at the limit."""

    limit: float = float("inf")
    slowness: float = 1.0
    work: float = 0.0

    def kernel_values(self, count: float, columns: int, float32: bool = False, products: int = 0) -> float:
        """Count kernel values and their products with coefficients.

        The work is returned, so that the caller can spread it over the cores.
        """
        work = of_values(count, columns) / (2.3 if float32 else 1) + products * 0.0625e-9
        self._add(self.slowness * work)
        return work

    def steps(self, count: int, rows_visited: int) -> None:
        """Count steps of SMO."""
        self._add(self.slowness * (count * 40e-9 + rows_visited * 0.35e-9))

    def sparse_steps(self, count: int, rows_visited: int) -> None:
        """Count steps of sparse SMO. Each walks the tree twice, and replays a tournament for the rows it visits."""
        self._add(count * 600e-9 + rows_visited * 0.47e-9)

    def working_set(self, rows: int) -> None:
        """Count the numpy calls that choose a working set among so many rows."""
        self._add(250e-6 + rows * 25e-9)

    def factorisation(self, size: int, gathered: bool = True) -> None:
        """Count a Cholesky factorisation: the calls, gathering the matrix, and the arithmetic."""
        self._add(60e-6 + size**2 * (8e-9 if gathered else 2e-9) + size**3 * 0.01e-9)

    def eigenvector(self, size: int) -> None:
        self._add(size**3 * 0.1e-9)

    def interior_step(self, rows: int, terms: int) -> None:
        """Count a step of the interior-point method.

        The method ends in some twenty steps whatever C is, so the limit is raised to make room for its matrix product.
        """
        product = rows * terms**2 * 0.033e-9
        self.limit += product
        self._add(product + 150e-6 + rows * (120e-9 + terms * 4e-9))

    def _add(self, work: float) -> None:
        cores.stop_if_abandoned()
        self.work += work
        if self.work > self.limit:
            raise UnsolvedError(Cause.STALLED)
