"""The kernels. Each knows its numbers and its formula, and sums and products of kernels are kernels too."""

from kcsxl.svm.kernels.algebra import ConstantKernel, Dimensions, Kernel, KernelCells, Measure, Product, Sum
from kcsxl.svm.kernels.base import FAINT, BaseKernel, RadialKernel, SearchRange
from kcsxl.svm.kernels.extended import GROWTH, LINEAR_TERM, extended
from kcsxl.svm.kernels.named import KCS, KERNELS, Gaussian, Linear, Polynomial, Wendland, kcs, make_kernel

__all__ = [
    "FAINT",
    "GROWTH",
    "KCS",
    "KERNELS",
    "LINEAR_TERM",
    "BaseKernel",
    "ConstantKernel",
    "Dimensions",
    "Gaussian",
    "Kernel",
    "KernelCells",
    "Linear",
    "Measure",
    "Polynomial",
    "Product",
    "RadialKernel",
    "SearchRange",
    "Sum",
    "Wendland",
    "extended",
    "kcs",
    "make_kernel",
]
