"""From the options that were asked for to the parameters that are used."""

import numpy as np
import pytest
from sklearn.utils.class_weight import compute_sample_weight

import kcsxl
from kcsxl.columns import Column
from kcsxl.options import FORM
from kcsxl.reading.roles.task_choice import apparent_task
from tests.tables import rings


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kernel": "rbf", "gamma": 2}, "the width of rbf is beta"),
        ({"beta": 1, "radius": 2}, "only one"),
        ({"degree": 3}, "degree does not apply to kernel kcs.*poly"),
        ({"C": -1}, "positive number, or inf"),
        ({"beta": "wide"}, 'beta cannot be "wide"'),
        ({"folds": 1}, "0, or a whole number from 2"),
        ({"kernal": "rbf"}, "Did you mean kernel"),
        ({"nu": 0.1}, "does not apply to the task classify"),
        ({"positive": "maybe"}, 'classes are "-1" and "1"'),
        ({"class_weight": "heavy"}, "balanced, none or a list"),
    ],
)
def test_a_bad_option_says_what_to_give(options, message):
    with pytest.raises(kcsxl.InputError, match=message):
        kcsxl.fit(*rings(10), **options)


def test_without_a_search_the_stated_defaults_are_used():
    model = kcsxl.fit(*rings(10))
    assert (model.used.scale, model.used.C, model.validation) == ("standard", 10, None)
    assert model.kernel.parameters == {"beta": 0.5, "gamma": 20}


def test_a_radius_is_in_the_users_units_and_survives_the_search():
    x, t = rings(60)
    model = kcsxl.fit(100 * x, t, radius=150)
    assert (model.used.scale, model.kernel.support) == ("none", pytest.approx(150))


def test_balanced_weights_are_those_of_scikit_learn():
    x, t = rings(50, noise=0.5)
    t[:12] = 1
    model = kcsxl.fit(x, t, class_weight="balanced", beta=1, C=3, folds=0)
    np.testing.assert_allclose(model.fit.bounds, 3 * compute_sample_weight("balanced", t))


@pytest.mark.parametrize(
    ("negative", "positive"),
    [
        (-1, 1),
        (0, 1),
        ("no", "yes"),
        (False, True),
        ("NG", "OK"),
        ("×", "○"),
        ("不可", "可"),
        ("not fire", "fire"),
        ("<=50K", ">50K"),
        ("配達不可", "配達可"),
    ],
)
def test_the_natural_positive_class(negative, positive):
    model = kcsxl.fit([[0], [1]], [positive, negative])
    assert model.classes == (negative, positive)
    assert model.predict([[0], [1]]).tolist() == [positive, negative]
    assert kcsxl.fit([[0], [1]], [positive, negative], positive=negative).classes == (positive, negative)


@pytest.mark.parametrize(
    ("values", "task"),
    [
        ([1.5, 2.5, 3.1], "regress"),
        ([1, 2, 3] * 5, "classify"),
        (list(range(26)) * 3, "classify"),
        (list(range(0, 900, 7)), "regress"),
    ],
)
def test_the_task_follows_the_target(values, task):
    assert apparent_task(Column("y", "number", np.array(values, float))) == task


@pytest.mark.parametrize(
    ("options", "chosen"),
    [
        ({}, "beta gamma C"),
        ({"radius": 2, "folds": 3, "positive": -1}, "gamma C"),
        ({"kernel": "poly", "task": "regress", "tol": 1e-4}, "degree coef0 C epsilon"),
        ({"kernel": "wendland", "task": "outliers"}, "beta nu"),
        ({"textbook": True, "C": 5}, "degree coef0 folds"),
    ],
)
def test_used_has_just_what_applies_and_fits_the_same_model(options, chosen):
    x, t = rings(30)
    model = kcsxl.fit(x, t, **options)
    assert set(model.used.given()) - set(FORM) == {"task", "kernel", "scale", *options, *chosen.split()}
    assert kcsxl.fit(x, t, **model.used.given()).lambdas == pytest.approx(model.lambdas, abs=1e-9)


@pytest.mark.parametrize(("option", "value"), [("positive", "maybe"), ("class_weight", "1=0"), ("kernel", "auto")])
def test_an_error_names_the_option_at_fault(option, value):
    with pytest.raises(kcsxl.InputError) as caught:
        kcsxl.fit(*rings(10), **{option: value})
    assert caught.value.option == option
