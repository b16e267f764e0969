"""What Excel's function wizard says about each function and its arguments."""

from kcsxl.messages import Message

FUNCTION_HELP = {
    "KCS_KERNEL": Message("The KCS (compact support) kernel between two points, without scaling."),
    "KCS_GRAM": Message("The kernel table: K for every pair of rows, without scaling."),
    "KCS_LAMBDAS": Message("The lambda of each row, from the exact solution of the dual problem."),
    "KCS_W0": Message("The constant w0 of the fitted f(x). With many classes, one for each pair."),
    "KCS_FIT": Message("Fits a model and returns it as a block of cells, for KCS_PREDICT and the others to read."),
    "KCS_VALIDATE": Message("How well the model does on held-out rows, and the parameters that it uses."),
    "KCS_F": Message("f(x) for each row. With many classes, a score for each class."),
    "KCS_PREDICT": Message("The predicted class or value for each row, or the reason why there is none."),
    "KCS_PROBABILITY": Message(
        "The probability of the positive class. With many classes, that of the predicted class."
    ),
    "KCS_RANGE": Message("In regression, the low and the high end of the 90% prediction range."),
    "KCS_CAUTION": Message("For each row, the columns whose values are outside the training data."),
    "KCS_BOUNDARY": Message("Points to chart: the boundary f(x) = 0 for two features, or the curve of f(x) for one."),
}
_USUAL = {
    "x": Message("The features, a row for each case. Headers and empty rows are fine."),
    "t": Message("The target for each row of x, in a column or a row. A row whose target is blank is not trained on."),
    "options": Message(
        'Two columns of names and values, or text such as "kernel=poly; degree=2". Other options are chosen for you.'
    ),
    "model": Message("The block that KCS_FIT returns, or svm_model in a workbook that kcsxl wrote."),
    "target": Message("If the model has several targets, the name of the one to predict. The first if omitted."),
    "new_x": Message("The cases to predict for, one in each row, with the columns of the training data."),
}
_OWN = {
    ("KCS_KERNEL", "x"): Message("A point: one cell, or a row or column of coordinates."),
    ("KCS_KERNEL", "y"): Message("Another point with as many coordinates."),
    ("KCS_KERNEL", "beta"): Message("The width. Larger is narrower. 1 if omitted."),
    ("KCS_KERNEL", "gamma"): Message("The shape. The kernel is 0 from the distance SQRT(gamma/beta) on. 1 if omitted."),
    ("KCS_GRAM", "x"): Message("The points, a row each."),
    ("KCS_GRAM", "options"): Message("The kernel and its parameters. KCS with beta = gamma = 1 if omitted."),
}


def argument_help(function: str, argument: str) -> Message:
    return _OWN.get((function, argument)) or _USUAL[argument]
