"""A head turns the machines' sums into the answers of one task, in numpy and as formulas, side by side."""

from kcsxl.model.heads.base import Answers, Head, ModelCells
from kcsxl.model.heads.classes import ClassesHead, ManyClassesHead, TwoClassesHead, class_pairs, classes_head
from kcsxl.model.heads.outliers import OUTLIER_BELOW, OutliersHead
from kcsxl.model.heads.regression import RegressionHead

__all__ = [
    "OUTLIER_BELOW",
    "Answers",
    "ClassesHead",
    "Head",
    "ManyClassesHead",
    "ModelCells",
    "OutliersHead",
    "RegressionHead",
    "TwoClassesHead",
    "class_pairs",
    "classes_head",
]
