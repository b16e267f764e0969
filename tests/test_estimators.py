"""The estimators against scikit-learn's protocol."""

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from kcsxl.estimators import SVC, SVR, OneClassSVM
from tests.spreadsheets import sweep
from tests.tables import rings


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        SVC(kernel="rbf", beta=0.1, C=1, probability=True),
        SVR(kernel="rbf", beta=0.1, C=10, folds=0),
        OneClassSVM(),
        # These search for their parameters in each of the checks' many fits.
        *sweep(SVC(), SVR()),
    ],
    ids=repr,
)
def test_scikit_learns_own_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


def test_in_a_pipeline_under_a_grid_search():
    x, t = rings(90)
    pipeline = make_pipeline(StandardScaler(), SVC(kernel="kcs", gamma=20, C=10, folds=0))
    search = GridSearchCV(pipeline, {"svc__beta": [1, 5000]}, cv=3).fit(x, np.where(t > 0, "in", "out"))
    assert search.best_params_ == {"svc__beta": 1}
    assert search.best_score_ > 0.9


def test_gamma_alone_points_to_beta():
    with pytest.raises(ValueError, match="width is called beta"):
        SVC(gamma=0.1).fit(*rings(10))


def test_class_weights_as_text_name_the_users_labels():
    fitted = SVC(class_weight="1=5", C=1, folds=0).fit(rings(4)[0], [1, 1, 2, 2])
    assert fitted.model_.fit.bounds.tolist() == [5, 5, 1, 1]


@pytest.mark.parametrize(
    ("kind", "own"),
    [(SVC, "C class_weight folds probability"), (SVR, "C epsilon folds target_scale"), (OneClassSVM, "nu")],
)
def test_the_parameters_are_the_options_of_the_task(kind, own):
    own += " outliers_by" if kind is OneClassSVM else " distance loss column_weights linear_term tune_by"
    assert set(kind().get_params()) == set(f"kernel beta gamma radius degree coef0 scale tol outside {own}".split())
