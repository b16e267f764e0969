"""A fit in plain words, for the Summary sheet and the terminal alike."""

import math
from collections import defaultdict

from kcsxl.columns import label_text
from kcsxl.kernels import Kernel, RadialKernel
from kcsxl.learning.metrics import Classified, Regressed, Scored
from kcsxl.learning.validation import FEWEST_OF_A_CLASS, FEWEST_ROWS
from kcsxl.messages import counted, quoted, some
from kcsxl.model.fitted import Model
from kcsxl.report.study import Study

SYMBOLS = {"beta": "β", "gamma": "γ", "epsilon": "ε", "nu": "ν"}


def number(value: float, digits: int = 4) -> str:
    if math.isinf(value):
        return "inf"
    return f"{value:,.0f}" if 10**digits <= abs(value) < 1e12 else f"{value:.{digits}g}"


def title(model: Model) -> str:
    return "Finding outliers" if model.task == "outliers" else f"Predicting {quoted(model.target, 60)}"


def kernel_line(kernel: Kernel, **more: float | None) -> str:
    values = {name: value for name, value in (kernel.parameters | more).items() if value is not None}
    return ", ".join([kernel.title, *(f"{SYMBOLS.get(name, name)} = {number(v)}" for name, v in values.items())])


def model_line(study: Study) -> str:
    used = study.fit.used
    return kernel_line(study.fit.kernel, C=used.C, epsilon=used.epsilon, nu=used.nu)


def data_line(study: Study) -> str:
    fit = study.fit
    names = some([quoted(name) for name in fit.encoding.names], 4)
    line = f"Learned from {counted(int(fit.trained_on.sum()), 'row')}, using {names}."
    if fit.task == "classify":
        counts = some([f"{count:,} {quoted(label)}" for label, count in reversed(fit.class_counts.items())], 6)
        line += f" There are {counts}."
    return line + (f" f(x) > 0 means {quoted(label_text(fit.classes[1]))}." if fit.binary else "")


def quality_line(study: Study) -> str:
    fit = study.fit
    if fit.task == "outliers":
        return f"{int(study.outliers.sum()):,} of {counted(len(study.outliers), 'row')} stand out from the rest."
    if fit.validation:
        return f"On rows that it had not seen, {score(fit.validation.held_out)}"
    reason = (
        "validation was turned off"
        if fit.used.folds == 0
        else (
            f"that takes {FEWEST_ROWS} different rows, and {FEWEST_OF_A_CLASS} each of two classes"
            if fit.task == "classify"
            else f"that takes {FEWEST_ROWS} different rows"
        )
    )
    training = study.training
    if isinstance(training, Classified):
        own = f"It gets {int(training.confusion.trace()):,} of its own {training.rows:,} rows right."
    else:
        own = f"On its own rows it is typically off by {number(training.error, 3)} (RMSE)."
    return f"{own} It was not tested on other rows: {reason}."


def test_line(study: Study) -> str:
    return f"On {study.test_file}, {score(study.test)}" if study.test else ""


def score(scored: Scored) -> str:
    if isinstance(scored, Regressed):
        explained = "" if scored.r2 is None else f", R² = {scored.r2:.3f}"
        text = (
            f"it is typically off by {number(scored.rmse, 3)} (RMSE over {counted(scored.rows, 'row')}{explained}). "
            f"Always answering the mean would be off by {number(scored.baseline, 3)}."
        )
    else:
        assert isinstance(scored, Classified)
        text = (
            f"it is right {scored.accuracy:.1%} of the time ({counted(scored.rows, 'row')}). "
            f"Always answering the commonest class would score {scored.baseline:.1%}."
        )
    if scored.unanswered:
        how = "count as misses" if isinstance(scored, Classified) else "are judged by f(x) all the same"
        text += f" Rows with no data nearby or an unseen value {how}: {scored.unanswered:,}."
    return text


def cautions(study: Study) -> list[str]:
    fit, lines = study.fit, []
    if fit.giveaways:
        names = some([quoted(name) for name in fit.giveaways])
        lines.append(f"{names} alone gives the answer away. If it is not known beforehand, leave it out with --ignore.")
    held = fit.validation.held_out if fit.validation else None
    if held and held.few:
        lines.append(f"{len(held.y)} different rows are too few for these figures to mean much.")
        if isinstance(held, Classified):
            lines[-1] += " The true accuracy may be anywhere from {:.0%} to {:.0%}.".format(*held.interval)
    if isinstance(held, Classified):
        sizes = held.confusion.sum(axis=1)
        if rare := [
            quoted(label_text(label))
            for label, size in zip(fit.classes, sizes, strict=True)
            if size < 10 and not held.few
        ]:
            lines.append(f"{some(rare)}: too few rows were judged for the figures of such a class to mean much.")
        if held.balanced_accuracy < 1 / len(fit.classes) + 0.05:
            lines.append("The model does hardly better than guessing.")
    if fit.used.class_weight and not fit.given.class_weight:
        lines.append("The classes were weighted equally, or the rare one would hardly ever be predicted.")
    if held and fit.used.class_weight not in (None, "none"):
        lines.append("With class weights, the probabilities overstate the classes that weigh more.")
    if fit.task == "outliers" and fit.kernel.name == "linear" and abs(fit.w0) < 1e-9:
        lines.append("The linear kernel cannot find outliers among rows that surround the origin. Use another kernel.")
    return lines


def reach_line(model: Model) -> str:
    """How far one row's influence goes, in the user's units."""
    kernel = model.kernel
    if not isinstance(kernel, RadialKernel):
        return "everywhere"
    compact = math.isfinite(kernel.support)
    distance = kernel.support if compact else kernel.reach
    numeric = [feature for feature in model.encoding.features if feature.kind != "category"]
    if all(feature.scale == 1 for feature in numeric):
        return f"{number(distance)} in the columns' own units"
    return some([f"{number(distance * feature.scale, 3)} in {quoted(feature.name, 24)}" for feature in numeric], 4)


def status_line(model: Model) -> str:
    if model.status == "optimal":
        return "optimal"
    return "local optimum: this kernel's matrix need not be positive definite, so a higher L may exist"


def notes(study: Study) -> list[str]:
    """What was decided on the user's behalf, and how to decide otherwise."""
    fit, table, lines = study.fit, study.table, []
    if table.target and not study.selection.target:
        lines.append(f"{quoted(fit.target)} was taken as the column to predict. Change that with --target.")
    if table.target and table.target.kind != "category" and not fit.given.task and not fit.binary:
        as_what, other = ("a quantity", "classify") if fit.task == "regress" else ("classes", "regress")
        lines.append(f"Its numbers were taken as {as_what}. Change that with --task {other}.")
    if table.left_out:
        left = some([f"{quoted(name)} ({reason})" for name, reason in table.left_out.items()], 8)
        lines.append(f"Left out: {left}. Choose the columns with --features or --ignore.")

    by_reason = defaultdict(list)
    for row, reason in study.skipped.items():
        by_reason[reason].append(row)
    lines += [f"Not trained on ({reason}): row {some(rows, 8)}." for reason, rows in by_reason.items()]

    gaps = table.gaps(fit.trained_on)
    if any(gaps.values()):
        listed = some([f"{count:,} in {quoted(name)}" for name, count in gaps.items() if count], 6)
        lines.append(
            f"Missing values: {listed}. A missing number takes its column's median; a missing category counts as NA."
        )
    if table.weights and fit.validation:
        lines.append("The weights steer the fit, but the held-out figures count each row once.")
    chosen = [name for name in fit.used.given() if name not in fit.given.resolved(fit.task).given()]
    if chosen := [SYMBOLS.get(name, name) for name in chosen if name != "class_weight"]:
        how = "Chosen by cross-validation" if fit.comparison else "Not searched for, and left at the default"
        lines.append(f"{how}: {some(chosen, 6)}.")
    return lines + table.notes
