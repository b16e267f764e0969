"""How each task is trained and validated. How a trained model answers is in `model.heads`."""

from kcsxl.training.tasks.base import Machines, SupervisedTask, Task
from kcsxl.training.tasks.classification import Classification
from kcsxl.training.tasks.outliers import OutlierDetection
from kcsxl.training.tasks.regression import Regression

TASKS: dict[str, Task] = {task.name: task for task in (Classification(), Regression(), OutlierDetection())}

__all__ = ["TASKS", "Classification", "Machines", "OutlierDetection", "Regression", "SupervisedTask", "Task"]
