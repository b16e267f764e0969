"""The tree of a formula. `address` adds the leaves that refer to cells."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import reduce
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from kcsxl.formula.arrays import Array

Operand: TypeAlias = "Expression | float | str | bool"
"""A Python number, text or truth value stands for that constant."""


class Expression:
    """A part of a formula. Python's operators build Excel's: `**` is ^, and `&` joins text.

    Python needs `==` and `!=` for itself, so Excel's = and <> are `equals` and `differs_from`.
    """

    __slots__ = ()
    __array_ufunc__ = None  # so that a numpy number on the left leaves the operation to this class

    def equals(self, other: Operand) -> "Expression":
        return _operation("=", self, other)

    def differs_from(self, other: Operand) -> "Expression":
        return _operation("<>", self, other)

    def __lt__(self, other: Operand) -> "Expression":
        return _operation("<", self, other)

    def __le__(self, other: Operand) -> "Expression":
        return _operation("<=", self, other)

    def __gt__(self, other: Operand) -> "Expression":
        return _operation(">", self, other)

    def __ge__(self, other: Operand) -> "Expression":
        return _operation(">=", self, other)

    def __and__(self, other: Operand) -> "Expression":
        return _operation("&", self, other)

    def __rand__(self, other: str) -> "Expression":
        return _operation("&", other, self)

    def __add__(self, other: Operand) -> "Expression":
        return _operation("+", self, other)

    def __radd__(self, other: float) -> "Expression":
        return _operation("+", other, self)

    def __sub__(self, other: Operand) -> "Expression":
        return _operation("-", self, other)

    def __rsub__(self, other: float) -> "Expression":
        return _operation("-", other, self)

    def __mul__(self, other: Operand) -> "Expression":
        return _operation("*", self, other)

    def __rmul__(self, other: float) -> "Expression":
        return _operation("*", other, self)

    def __truediv__(self, other: Operand) -> "Expression":
        return _operation("/", self, other)

    def __rtruediv__(self, other: float) -> "Expression":
        return _operation("/", other, self)

    def __pow__(self, other: Operand) -> "Expression":
        return _operation("^", self, other)

    def __rpow__(self, other: float) -> "Expression":
        return _operation("^", other, self)

    def __neg__(self) -> "Expression":
        return Operation("-", (self,))


@dataclass(eq=False, slots=True)
class Constant(Expression):
    """A number, a truth value, or text of our own. A user's text is referred to instead, so it never needs quoting."""

    value: float | str | bool

    def __post_init__(self) -> None:
        if isinstance(self.value, str):
            self.value = str(self.value)  # which translates a term
        elif not isinstance(self.value, bool):
            self.value = as_written(self.value)


@dataclass(eq=False, slots=True)
class ArrayConstant(Expression):
    """A row of numbers in braces, such as {1,0}."""

    numbers: Sequence[float]


@dataclass(eq=False, slots=True)
class RowConstants(Expression):
    """A number that is written into the formula, and is another in each row that the formula is filled down."""

    numbers: Sequence[float]


@dataclass(eq=False, slots=True)
class Name(Expression):
    """A defined name that refers to cells."""

    name: str


@dataclass(eq=False, slots=True)
class Operation(Expression):
    """An operator between two arguments, or a minus sign before one."""

    sign: str
    arguments: tuple[Expression, ...]

    def __bool__(self) -> bool:
        raise TypeError("A formula has no truth value in Python. Use IF, AND or OR.")


class Shape(Enum):
    """How the size of a function's result follows from its arguments."""

    ELEMENTWISE = auto()
    SINGLE = auto()
    OTHER = auto()


@dataclass(frozen=True, eq=False)
class Function:
    """A worksheet function. Calling it builds the `Call`."""

    name: str
    calculate: Callable[..., "Array"] | None = None
    """Excel's rule for it. A function without one, such as KCS_FIT, must stand within a `Known`."""
    shape: Shape = Shape.OTHER
    lazy: bool = False
    """Whether `calculate` gets the `Evaluator` and the arguments as expressions, in place of their values."""
    ranges: tuple[int, ...] = ()
    """The arguments in which even one cell is written as a range, A1:A1, since IronCalc takes nothing else there."""

    def __call__(self, *arguments: Operand) -> "Call":
        return Call(self, tuple(map(expression_of, arguments)))


@dataclass(eq=False, slots=True)
class Call(Expression):
    function: Function
    arguments: tuple[Expression, ...]


@dataclass(eq=False, slots=True)
class Known(Expression):
    """An expression whose value is supplied, and so is not worked out from the cells.

    It is for sums over a model's stored rows, which the solver's loops do far faster, and for cells and functions that
    are not ours. `value` is called only once every cell has been written.
    """

    expression: Expression
    value: Callable[[], "Array"]


def expression_of(operand: Operand) -> Expression:
    return operand if isinstance(operand, Expression) else Constant(operand)


def as_written(number: Any) -> float:
    """Return a number with the 15 digits that a formula keeps of it."""
    return float(number) if type(number) is int else float(f"{number:.15g}")


def added(terms: Iterable[Expression]) -> Expression:
    """Return a + b + c. Unlike SUM, it keeps the shape of arrays."""
    return reduce(Expression.__add__, terms)


def multiplied(factors: Iterable[Operand]) -> Expression:
    """Return a * b * c."""
    return reduce(Expression.__mul__, map(expression_of, factors))


def ones_and_zeros(condition: Expression) -> Expression:
    """Return --(condition), since SUMPRODUCT passes over TRUE and FALSE."""
    return Operation("-", (-condition,))


def _operation(sign: str, left: Operand, right: Operand) -> Expression:
    return Operation(sign, (expression_of(left), expression_of(right)))
