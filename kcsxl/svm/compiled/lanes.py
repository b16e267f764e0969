"""`Lanes`, a SIMD vector: `WIDTH` floats that numba keeps in registers and computes on all at once.

With it the hot loops read as plain arithmetic and do not depend on the compiler spotting them. A scalar takes the
precision of the lanes it meets. LLVM maps the lanes onto whatever registers the processor has.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 64 if binding.get_host_cpu_features().get("avx512f") else 32
"""The number of lanes: four registers of float32 on x86. More would spill, and fewer would wait on each other."""

_TAG_MASK = (1 << 12) - 1

# 2**x for |x| ≤ ½, to each precision's rounding error.
_EXP2_DOUBLE = [math.log(2) ** k / math.factorial(k) for k in range(13)]
_NODES = np.cos(np.pi * np.arange(0.5, 6) / 6) / 2
_EXP2_SINGLE = np.polyfit(_NODES, np.exp2(_NODES), 5)[::-1].tolist()


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), WIDTH))


def _splat(builder: Any, scalar: Any) -> Any:
    """Return a vector that has the scalar in every lane."""
    single = builder.insert_element(ir.VectorType(scalar.type, WIDTH)(None), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _call(builder: Any, name: str, result: Any, *arguments: Any, flags: tuple[str, ...] = ()) -> Any:
    """Emit a call to the LLVM intrinsic `name`, and return its result."""
    suffix = f"v{WIDTH}{arguments[0].type.element.intrinsic_name}"
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
    return builder.call(function, arguments, fastmath=flags)


def _lanewise(emit: Callable[..., Any], *kinds: Any) -> Any:
    """Return the signature and code of an operation whose arguments are first brought to their highest precision."""
    result = max((kind for kind in kinds if isinstance(kind, Lanes)), key=lambda kind: kind.dtype.bitwidth)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def widened(kind: Any, value: Any) -> Any:
            if not isinstance(kind, Lanes):
                return _splat(builder, context.cast(builder, value, kind, result.dtype))
            return value if kind == result else builder.fpext(value, context.get_value_type(result))

        return emit(builder, *map(widened, signature.args, values))

    return result(*kinds), generate


def _operator(function: Any, instruction: str) -> None:
    """Make a Python operator work on lanes, as an LLVM instruction."""

    @intrinsic
    def apply(typing: Any, a: Any, b: Any) -> Any:
        return _lanewise(lambda builder, x, y: getattr(builder, instruction)(x, y, flags=["contract"]), a, b)

    overload(function, strict=False)(
        lambda a, b: (lambda a, b: apply(a, b)) if isinstance(a, Lanes) or isinstance(b, Lanes) else None
    )


_operator(operator.add, "fadd")
_operator(operator.sub, "fsub")
_operator(operator.mul, "fmul")
_operator(operator.truediv, "fdiv")


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    vector = context.get_value_type(Lanes(signature.args[0].dtype))
    return builder.gep(builder.bitcast(array.data, vector.as_pointer()), [values[1]])


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """Return the `index`th group of `WIDTH` numbers in a contiguous array of any shape. Nothing checks the bounds."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return Lanes(array.dtype)(array, types.intp), generate


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[-1], _address(context, builder, signature, values), align=4)

    return types.void(array, types.intp, Lanes(array.dtype)), generate


@intrinsic
def filled(typing: Any, like: Any, value: Any) -> Any:
    """Return lanes that all hold one value, in the precision of the array `like`."""
    return Lanes(like.dtype)(like, like.dtype), lambda context, builder, signature, values: _splat(builder, values[1])


@intrinsic
def maximum(typing: Any, a: Any, b: Any) -> Any:
    return _lanewise(lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y), a, b)


@intrinsic
def minimum(typing: Any, a: Any, b: Any) -> Any:
    return _lanewise(lambda builder, x, y: builder.select(builder.fcmp_ordered("<", x, y), x, y), a, b)


@intrinsic
def absolute(typing: Any, a: Any) -> Any:
    return _lanewise(lambda builder, x: _call(builder, "fabs", x.type, x), a)


@intrinsic
def sqrt(typing: Any, a: Any) -> Any:
    return _lanewise(lambda builder, x: _call(builder, "sqrt", x.type, x), a)


@intrinsic
def exp2(typing: Any, a: Any) -> Any:
    """Return 2**a for a ≤ 0, as 2**round(a) times a polynomial. Values too small to matter are exactly 0."""
    mantissa, smallest, coefficients = (
        (23, -60.0, _EXP2_SINGLE) if a.dtype.bitwidth == 32 else (52, -300.0, _EXP2_DOUBLE)
    )

    def emit(builder: Any, x: Any) -> Any:
        def constant(value: float) -> Any:
            return x.type([value] * WIDTH)

        # Adding 1.5 × 2**mantissa rounds x to a whole number and leaves that number in the low bits.
        shifted = builder.fadd(x, constant(1.5 * 2**mantissa))
        fraction = builder.fsub(x, builder.fsub(shifted, constant(1.5 * 2**mantissa)))
        value = constant(coefficients[-1])
        for coefficient in reversed(coefficients[:-1]):
            value = _call(builder, "fmuladd", x.type, value, fraction, constant(coefficient))
        whole = ir.VectorType(ir.IntType(a.dtype.bitwidth), WIDTH)
        exponent = builder.shl(builder.bitcast(shifted, whole), whole([mantissa] * WIDTH))
        scaled = builder.bitcast(builder.add(builder.bitcast(value, whole), exponent), x.type)
        return builder.select(builder.fcmp_ordered(">", x, constant(smallest)), scaled, constant(0.0))

    return _lanewise(emit, a)


@intrinsic
def largest(typing: Any, a: Any) -> Any:
    """Return the largest value in any lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, "vector.reduce.fmax", values[0].type.element, values[0], flags=("nnan", "nsz"))

    return a.dtype(a), generate


@intrinsic
def tagged(typing: Any, a: Any, group: Any) -> Any:
    """Return the lanes with each float64's position, below 4,096, written into its lowest bits.

    A maximum then says where it was found. `tag` reads the position back.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        whole = ir.VectorType(ir.IntType(64), WIDTH)
        first = _splat(builder, builder.mul(values[1], values[1].type(WIDTH)))
        kept = builder.and_(builder.bitcast(values[0], whole), whole([~_TAG_MASK] * WIDTH))
        return builder.bitcast(builder.or_(kept, builder.or_(first, whole(list(range(WIDTH))))), values[0].type)

    return a(a, types.int64), generate


@intrinsic
def tag(typing: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.and_(builder.bitcast(values[0], ir.IntType(64)), ir.IntType(64)(_TAG_MASK))

    return types.int64(types.float64), generate
