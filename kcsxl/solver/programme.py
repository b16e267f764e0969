"""The one quadratic programme that every task is an instance of."""

from dataclasses import dataclass

from kcsxl.columns import Floats
from kcsxl.kernels import Kernel


@dataclass(frozen=True, eq=False)
class Programme:
    """Maximise  L = y·c − ε‖c‖₁ − ½ cᵀKc  subject to  Σc = total  and  lower ≤ c ≤ upper.

    K is the kernel matrix of the rows of x, and lower ≤ 0 ≤ upper. The result is f = Kc + w0.

    Classification has y = t and c = λt, regression has ε > 0 and −C ≤ c ≤ C, and outlier detection has
    y = 0 and total = νn. Bounds may be infinite.
    """

    kernel: Kernel
    x: Floats
    y: Floats
    lower: Floats
    upper: Floats
    epsilon: float = 0.0
    total: float = 0.0


@dataclass(frozen=True, eq=False)
class Solution:
    c: Floats
    w0: float
    f: Floats
    """Kc + w0 on the programme's own rows."""
    objective: float
    gap: float
    """The largest violation of the optimality conditions, in the units of f, measured in float64."""
    concave: bool
    """Whether L is known to be concave, so that the maximum found is the global one."""
    engine: str
    work: float
    """Roughly the seconds that this took on one core, estimated from counts so that it is repeatable."""
