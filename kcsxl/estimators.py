"""Estimators that follow scikit-learn's protocol. They need the `sklearn` extra.

Parameters are those of `kcsxl.fit`, and so is the rule: None means "choose by cross-validation". The fitted
`kcsxl.Model` is the attribute `model_`.
"""

from dataclasses import make_dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, OutlierMixin, RegressorMixin
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from kcsxl.api.fit import fit
from kcsxl.columns import Floats
from kcsxl.errors import InputError
from kcsxl.model.decision import Decision
from kcsxl.model.heads import OUTLIER_BELOW, classes_head
from kcsxl.options import MODEL, OPTIONS
from kcsxl.training.labels import class_weights


class _Machine(BaseEstimator):
    def _fit(self, X: Floats, y: Any, sample_weight: Any, **overrides: Any) -> Self:
        if self.gamma is not None and self.kernel != "kcs":
            raise InputError(
                'The width is called beta here. gamma is the shape of KCS, and needs kernel="kcs" beside it.'
            )
        options = {name: value for name, value in self.get_params().items() if name in OPTIONS} | overrides
        self.model_ = fit(X, y, weights=_weights(sample_weight, X), task=self._task, **options)
        self.support_ = np.flatnonzero(self.model_.fit.lambdas)
        self.support_vectors_, self.intercept_ = X[self.support_], self.model_.frozen.intercepts
        return self

    def _checked(self, X: Any) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)


def _machine(task: str, *without: str, **extra: Any) -> Any:
    """Return a base class whose parameters are a task's model options, but for those that scikit-learn has too."""
    skipped = {"task", "positive", "textbook", "time_as", "idle", *without}
    names = [name for name, option in OPTIONS.items() if option.group is MODEL and task in option.tasks]
    defaults = {name: None for name in names if name not in skipped} | extra
    fields = [(name, Any, default) for name, default in defaults.items()]
    return make_dataclass(
        "_Base", fields, bases=(_Machine,), namespace={"_task": task}, kw_only=True, repr=False, eq=False
    )


def _weights(sample_weight: Any, X: Floats) -> Floats:
    if sample_weight is None or np.isscalar(sample_weight):
        sample_weight = np.full(len(X), 1.0 if sample_weight is None else sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, ensure_non_negative=True)
    if weights.shape != (len(X),) or not weights.any():
        raise InputError("sample_weight must have a weight for each of the {rows:,} rows, not all zero.", rows=len(X))
    return weights


class SVC(ClassifierMixin, _machine("classify", probability=False)):  # type: ignore[misc]
    """Classification. `decision_function` is 0 at the cut-off, and with many classes has a score for each."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        check_classification_targets(y)
        weights = _weights(sample_weight, X)
        self.classes_, codes = np.unique(y, return_inverse=True)
        setting = self.class_weight
        if isinstance(setting, dict):
            weights, setting = weights * compute_sample_weight(setting, y), "none"
        elif setting and "=" in setting.replace(":", "="):  # it names labels, and the model sees only their codes
            weights, setting = weights * class_weights(setting, self.classes_.tolist(), np.empty(0))[codes], "none"
        return self._fit(X, codes, weights, class_weight=setting)

    def decision_function(self, X: Any) -> Floats:
        scores = self._scores(X)
        return (scores[:, 1] - scores[:, 0]) / 2 if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        winners = self._scores(X).argmax(axis=1)
        return self.classes_[winners]

    @available_if(lambda self: self.probability)
    def predict_proba(self, X: Any) -> Floats:
        """Return probabilities that are calibrated on held-out rows or, with too few rows, a softmax of the scores."""
        X = self._checked(X)
        model, count = self.model_, len(self.model_.classes)
        if not model.frozen.head.has_probabilities:
            softmax = classes_head(model.classes, Decision((1.0,) * count, (0.0,) * count))
            model = replace(model, frozen=replace(model.frozen, head=softmax))
        return self._for_all_classes(model.predict_proba(X), 0.0)

    def _scores(self, X: Any) -> Floats:
        """Return scores whose highest is the answer. With probabilities, scikit-learn wants the likeliest."""
        if self.probability:
            return np.log(self.predict_proba(X) + 1e-300)
        X = self._checked(X)
        f, head = self.model_.decision_function(X), self.model_.frozen.head
        scores = head.scores(f[:, None] - head.boundary) if head.has_one_machine else head.decision.merits(f)
        return self._for_all_classes(scores, -np.inf)

    def _for_all_classes(self, values: Floats, absent: float) -> Floats:
        """Return a column for every class, even one that the model lacks because its rows all had weight 0."""
        out = np.full((len(values), len(self.classes_)), absent)
        out[:, np.array(self.model_.classes)] = values
        return out


class SVR(RegressorMixin, _machine("regress")):  # type: ignore[misc]
    """Epsilon-insensitive regression."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        return self._fit(X, y.astype(float), sample_weight)

    def predict(self, X: Any) -> Floats:
        X = self._checked(X)
        return self.model_.decision_function(X)


class OneClassSVM(OutlierMixin, _machine("outliers", "folds")):  # type: ignore[misc]
    """Outlier detection: −1 for an outlier and +1 for the rest."""

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        self._fit(validate_data(self, X, dtype=np.float64, ensure_min_samples=2), None, sample_weight)
        self.offset_ = OUTLIER_BELOW - self.model_.w0
        return self

    def score_samples(self, X: Any) -> Floats:
        return self.decision_function(X) + self.offset_

    def decision_function(self, X: Any) -> Floats:
        X = self._checked(X)
        return self.model_.decision_function(X) - OUTLIER_BELOW

    def predict(self, X: Any) -> np.ndarray:
        return np.where(self.decision_function(X) > 0, 1, -1)
