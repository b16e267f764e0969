"""What work weighs, and how much of it is allowed. The engines only report counts.

Work is counted and not timed, so that every run is cut at the same point. The weights were measured with the
compiled loops on one core of a desktop, which makes the unit roughly a second.
"""

from dataclasses import dataclass

from kcsxl.svm import cores
from kcsxl.svm.programme import Cause, UnsolvedError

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
WORTH_CALLING = 2e-5
"""Once they are loaded, only laying the rows out in tiles has to be repaid."""


def of_values(count: float, columns: int) -> float:
    """The work of so many kernel values in float64."""
    return count * (0.46e-9 + 0.0276e-9 * columns)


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

    def kernel_values(self, count: float, columns: int, float32: bool = False, products: int = 0) -> float:
        """With their products by coefficients. It returns the work, by which they are spread over the cores."""
        work = of_values(count, columns) / (2.3 if float32 else 1) + products * 0.0625e-9
        self._add(self.slowness * work)
        return work

    def steps(self, count: int, rows_visited: int) -> None:
        self._add(self.slowness * (count * 40e-9 + rows_visited * 0.35e-9))

    def sparse_steps(self, count: int, rows_visited: int) -> None:
        """Each walks the tree twice, and replays a tournament for the rows that it visits."""
        self._add(count * 600e-9 + rows_visited * 0.47e-9)

    def working_set(self, rows: int) -> None:
        """The numpy calls that choose one among so many rows."""
        self._add(250e-6 + rows * 25e-9)

    def factorisation(self, size: int, gathered: bool = True) -> None:
        """The calls, gathering the matrix, and Cholesky's arithmetic."""
        self._add(60e-6 + size**2 * (8e-9 if gathered else 2e-9) + size**3 * 0.01e-9)

    def eigenvector(self, size: int) -> None:
        self._add(size**3 * 0.1e-9)

    def interior_step(self, rows: int, terms: int) -> None:
        """The method ends in some twenty steps whatever C is, so the limit makes room for its matrix product."""
        product = rows * terms**2 * 0.033e-9
        self.limit += product
        self._add(product + 150e-6 + rows * (120e-9 + terms * 4e-9))

    def _add(self, work: float) -> None:
        cores.stop_if_abandoned()
        self.work += work
        if self.work > self.limit:
            raise UnsolvedError(Cause.STALLED)
