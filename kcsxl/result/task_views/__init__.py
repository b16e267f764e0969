"""What the sheets, charts and notes show differently for each task."""

from kcsxl.model.heads import Head, ManyClassesHead, OutliersHead, RegressionHead, TwoClassesHead
from kcsxl.result.task_views.base import ShownColumn, TaskView
from kcsxl.result.task_views.classes import ManyClassesView, TwoClassesView
from kcsxl.result.task_views.outliers import OutliersView
from kcsxl.result.task_views.regression import RegressionView

__all__ = ["ShownColumn", "TaskView", "view_of"]
_VIEWS: dict[type[Head], type[TaskView]] = {
    TwoClassesHead: TwoClassesView,
    ManyClassesHead: ManyClassesView,
    RegressionHead: RegressionView,
    OutliersHead: OutliersView,
}


def view_of(head: Head) -> TaskView:
    return _VIEWS[type(head)](head)
