"""LAPACK's Cholesky routines, called so that other threads can run meanwhile.

scipy's usual wrappers hold the interpreter's lock, so two blocks would take turns. Its `cython_lapack` has the same
routines as plain C functions, and ctypes releases the lock around a call to one.
"""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import cython_lapack

from kcsxl.columns import Floats


def factorise(matrix: Floats) -> Floats:
    """Overwrite the upper triangle of a matrix with U, where UᵀU is the matrix. Raise `LinAlgError` if there is none.

    The matrix must be in C order. Its lower triangle is neither read nor changed.
    """
    return _in_place("potrf", matrix)


def invert(factor: Floats) -> Floats:
    """Overwrite a factor with the upper triangle of its matrix's inverse."""
    return _in_place("potri", factor)


def _in_place(name: str, matrix: Floats) -> Floats:
    assert matrix.flags.c_contiguous and matrix.dtype.char in "fd"
    size, status = ctypes.c_int(len(matrix)), ctypes.c_int()
    # To Fortran, the upper triangle of a matrix in C order is the lower one.
    routine = _routine(("s" if matrix.dtype == np.float32 else "d") + name)
    routine(b"L", ctypes.byref(size), matrix.ctypes.data, ctypes.byref(size), ctypes.byref(status))
    if status.value:
        raise np.linalg.LinAlgError
    return matrix


@cache
def _routine(name: str) -> Any:
    capsule, api = cython_lapack.__pyx_capi__[name], ctypes.pythonapi
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)(("PyCapsule_GetPointer", api))
    name_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object)(("PyCapsule_GetName", api))
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 5)(pointer(capsule, name_of(capsule)))
