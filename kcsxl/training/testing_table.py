"""Testing a fitted model on a table that it has never seen."""

import numpy as np

from kcsxl.errors import InputError
from kcsxl.reading.table import Table
from kcsxl.training.fit import Fit
from kcsxl.training.metrics import Metrics


def metrics_on(fit: Fit, table: Table, where: str) -> Metrics:
    """Return how well the model does on the table that `where` names. Rows with no label are left out."""
    target, task, model = table.target, fit.data.supervised_task, fit.model
    assert target
    weights = table.weights.values if table.weights else np.ones(len(target.values))
    labelled = ~np.isnan(target.values) & (weights > 0)
    if not labelled.any():
        raise InputError(
            "{where} has no values in {name!q}, so the model cannot be tested on it.", where=where, name=target.name
        )
    y = task.y_for(model.head, target.take(labelled), where)
    answers = model.answer([column.take(labelled) for column in table.features])
    return task.metrics(model.head, y, answers.scores, answers.answered, weights[labelled], np.ones(len(y), np.intp))
