"""Each form of each kernel against a value worked independently."""

import math

import numpy as np
import pytest

import kcsxl
from kcsxl.formula.expression import Constant
from kcsxl.formula.functions import SUMPRODUCT, SUMXMY2
from kcsxl.svm.kernels import (
    FAINT,
    KERNELS,
    ConstantKernel,
    Dimensions,
    Gaussian,
    Linear,
    RadialKernel,
    extended,
    make_kernel,
)
from kcsxl.xlsx.graft import new_workbook
from kcsxl.xlsx.page import Book
from tests.spreadsheets import ENGINES, recalculated

A, B = np.array([[1.0, 2.0]]), np.array([[1.5, 1.0]])  # r² = 1.25 and a·b = 3.5
PARAMETERS = {"beta": 0.8, "gamma": 3.0, "degree": 3, "coef0": 0.5}
RHO = math.sqrt(1.25) / 2
BY_HAND = {
    "kcs": math.exp(3**2 / (0.8 * 1.25 - 3) + 3),
    "rbf": math.exp(-1),
    "poly": 64.0,
    "linear": 3.5,
    "wendland": (1 - RHO) ** 4 * (4 * RHO + 1),
}


def saved(book, folder):
    path = folder / "kernels.xlsx"
    path.write_bytes(new_workbook(book).package().data)
    return path


def kernel_named(name):
    return make_kernel(name, PARAMETERS | ({"radius": 2.0} if name == "wendland" else {}), dimensions=2)


@pytest.mark.parametrize("name", KERNELS)
def test_a_value_worked_by_hand(name):
    assert kernel_named(name)(A, B)[0, 0] == pytest.approx(BY_HAND[name], rel=1e-14)


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize(("precision", "tolerance"), [(np.float64, 1e-13), (np.float32, 2e-5)])
def test_the_compiled_form(name, precision, tolerance):
    from kcsxl.svm.compiled import loops
    from kcsxl.svm.work import Meter

    kernel, x = kernel_named(name), np.vstack([A, B, np.random.default_rng(0).normal(size=(70, 2))])
    K = loops.matrix(kernel, x, precision, Meter())
    assert K[0, 1] == pytest.approx(BY_HAND[name], rel=tolerance)
    np.testing.assert_allclose(K, kernel(x, x), rtol=tolerance, atol=tolerance)


@ENGINES
def test_the_spreadsheet_form_also_at_the_edge_of_the_support(tmp_path, engine):
    measures = {
        name: [1.25 if isinstance(kernel_named(name), RadialKernel) else 3.5, 0, 3.75, 4, 1e6] for name in KERNELS
    }

    book = Book()
    page = book.page("Kernels")
    for row, name in enumerate(KERNELS, 1):
        kernel = kernel_named(name)
        parameters = {key: Constant(value) for key, value in kernel.parameters.items()}
        page.across(row, 1, [kernel.curve_formula(Constant(measure), parameters) for measure in measures[name]])
    values = recalculated(saved(book, tmp_path), engine).book.active.values
    for name, row in zip(KERNELS, values, strict=True):
        assert row[0] == pytest.approx(BY_HAND[name], rel=1e-13)
        assert row == pytest.approx(kernel_named(name).curve(np.array(measures[name])), rel=1e-12, abs=1e-300)


@pytest.mark.parametrize("name", ["kcs", "rbf", "wendland"])
def test_the_reach_is_where_the_kernel_becomes_faint(name):
    kernel = kernel_named(name)
    assert kernel.curve(np.array(kernel.reach**2)) == pytest.approx(FAINT, rel=1e-6)


def test_kcs_is_elementwise_and_exactly_zero_beyond_its_radius():
    assert kcsxl.kcs(np.array([-3, -1, 0, 0.5, 1]), 0).tolist() == pytest.approx(
        [0, 0, 1, math.exp(-1 / 3), 0], abs=0, rel=1e-15
    )


def test_kcs_tends_to_the_gaussian():
    r = np.linspace(-3, 3)
    np.testing.assert_allclose(kcsxl.kcs(r, 0, beta=2, gamma=1e12), np.exp(-2 * r**2), atol=1e-11)


def test_an_unknown_kernel_is_not_computed_as_another():
    from kcsxl.svm.compiled.tiles import curve_of

    class Unlisted(Gaussian):
        name = "unlisted"

    with pytest.raises(kcsxl.InputError, match='no kernel "sigmoid"'):
        make_kernel("sigmoid", PARAMETERS, 2)
    with pytest.raises(NotImplementedError, match="unlisted"):
        curve_of(Unlisted(1.0))


@pytest.mark.parametrize("name", KERNELS)
def test_the_defaults_give_the_bare_kernel(name):
    rho = math.sqrt(1.25 / 10)  # β = 1 and power 4 make the radius √(4·5/2)
    bare = {"kcs": 0, "rbf": math.exp(-1.25), "poly": 4.5**2, "linear": 3.5, "wendland": (1 - rho) ** 4 * (4 * rho + 1)}
    assert make_kernel(name, KERNELS[name].defaults, 2)(A, B)[0, 0] == pytest.approx(bare[name])


# With the last dimension as a time: the others have r² = 0.25 and a·b = 1.5, and the times multiply to 2.
COMPOSED = {
    "a sum": (kernel_named("kcs") + kernel_named("rbf"), BY_HAND["kcs"] + BY_HAND["rbf"]),
    "a product of a sum": ((kernel_named("rbf") + Linear()) * kernel_named("poly"), (math.exp(-1) + 3.5) * 64),
    "a weighted term": (kernel_named("rbf") + ConstantKernel("weight", 0.1) * Linear(), math.exp(-1) + 0.35),
    "a forecast's": (extended(kernel_named("rbf"), 0.1, True, 0.4), math.exp(-0.2) + 0.15 + 2 + 0.4 * 2 * 1.5),
}


@pytest.mark.parametrize("name", COMPOSED)
def test_a_composed_kernel_worked_by_hand(name):
    kernel, expected = COMPOSED[name]
    assert kernel(A, B)[0, 0] == pytest.approx(expected, rel=1e-14)
    assert kernel.diagonal(B)[0] == pytest.approx(kernel(B, B)[0, 0], rel=1e-14)


@pytest.mark.parametrize("name", ["a weighted term", "a forecast's"])
def test_the_solver_sees_the_added_terms_as_features(name):
    kernel, expected = COMPOSED[name]
    assert (kernel.base(A, B) + kernel.added_features(A) @ kernel.added_features(B).T)[0, 0] == pytest.approx(expected)


@ENGINES
def test_a_composed_kernels_formula(tmp_path, engine):
    book = Book()
    page = book.page("Kernels")
    points = page.across(1, 1, A[0].tolist()), page.across(2, 1, B[0].tolist())

    class Cells:
        def parameter(self, name):
            return Constant((PARAMETERS | {"weight": 0.1, "linear term": 0.1, "growth": 0.4})[name])

        def measure(self, measure, dimensions):
            columns = {Dimensions.ALL: range(2), Dimensions.ALL_BUT_LAST: range(1), Dimensions.LAST: range(1, 2)}
            return (SUMPRODUCT if measure == "dot" else SUMXMY2)(*(x.part(columns=columns[dimensions]) for x in points))

    book.name("values", page.across(3, 1, [kernel.formula(Cells()) for kernel, _value in COMPOSED.values()]))
    expected = [value for _kernel, value in COMPOSED.values()]
    assert recalculated(saved(book, tmp_path), engine)["values"] == pytest.approx(expected, rel=1e-13)
