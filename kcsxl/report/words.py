"""A fit in plain words, for the Summary sheet and the terminal alike."""

import math
from collections import defaultdict
from collections.abc import Iterator

from kcsxl.columns import label_text
from kcsxl.kernels import Kernel, Linear, RadialKernel
from kcsxl.learning.metrics import Classified, Regressed, Scored
from kcsxl.learning.splitting import FEWEST_OF_A_CLASS, FEWEST_ROWS
from kcsxl.messages import Message, _, count_rows, quoted, some
from kcsxl.model.fitted import Model
from kcsxl.options import OPTIONS
from kcsxl.report.study import Study


def number(value: float, digits: int = 4) -> str:
    if math.isinf(value):
        return "inf"
    return f"{value:,.0f}" if 10**digits <= abs(value) < 1e12 else f"{value:.{digits}g}"


def symbol(name: str) -> str:
    return (name in OPTIONS and OPTIONS[name].symbol) or name


def title(model: Model) -> str:
    return _("Finding outliers") if model.task == "outliers" else _("Predicting {target!q}", target=model.target)


def kernel_line(kernel: Kernel, **more: float | None) -> str:
    values = {name: value for name, value in (kernel.parameters | more).items() if value is not None}
    return ", ".join([str(kernel.title), *(f"{symbol(name)} = {number(value)}" for name, value in values.items())])


def model_line(study: Study) -> str:
    used = study.fit.used
    return kernel_line(study.fit.kernel, C=used.C, epsilon=used.epsilon, nu=used.nu)


def data_line(study: Study) -> str:
    fit = study.fit
    lines = [
        _("Learned from {rows}, using {names!q:4}.", rows=count_rows(fit.trained_on.sum()), names=fit.encoding.names)
    ]
    if counts := [f"{count:,} {quoted(label)}" for label, count in reversed(fit.class_counts.items())]:
        lines.append(_("There are {counts:6}.", counts=counts))
    if fit.binary:
        lines.append(_("f(x) > 0 means {label!q}.", label=fit.classes[1]))
    return " ".join(lines)


def quality_line(study: Study) -> str:
    fit = study.fit
    if fit.task == "outliers":
        rows = count_rows(len(study.outliers))
        return _("{count:,} of {rows} stand out from the rest.", count=study.outliers.sum(), rows=rows)
    if fit.validation:
        return _score(fit.validation.held_out, _("rows that it had not seen"))
    own = study.training
    if isinstance(own, Classified):
        line = _("It gets {right:,} of its own {rows:,} rows right.", right=own.confusion.trace(), rows=own.rows)
        needs = _(
            "that takes {rows} different rows, and {each} each of two classes", rows=FEWEST_ROWS, each=FEWEST_OF_A_CLASS
        )
    else:
        line = _("On its own rows it is typically off by {rmse} (RMSE).", rmse=number(own.error, 3))
        needs = _("that takes {rows} different rows", rows=FEWEST_ROWS)
    reason = _("validation was turned off") if fit.used.folds == 0 else needs
    return f"{line} {_('It was not tested on other rows: {reason}.', reason=reason)}"


def test_line(study: Study) -> str:
    return _score(study.test, study.test_name) if study.test else ""


def cautions(study: Study) -> Iterator[Message]:
    fit = study.fit
    if fit.giveaways:
        remedy = Message("If it is not known beforehand, leave it out with {--ignore}.")
        yield Message("{names!q} alone gives the answer away.", remedy, names=fit.giveaways)
    held = fit.validation.held_out if fit.validation else None
    if held and held.few:
        span = (
            [Message("The true accuracy may be anywhere from {ends[0]:.0%} to {ends[1]:.0%}.", ends=held.interval)]
            if isinstance(held, Classified)
            else []
        )
        yield Message("{count} different rows are too few for these figures to mean much.", *span, count=len(held.y))
    if isinstance(held, Classified):
        rare = [label for label, size in zip(fit.classes, held.confusion.sum(axis=1), strict=True) if size < 10]
        if rare and not held.few:
            yield Message("{rare!q}: too few rows were judged for the figures of such a class to mean much.", rare=rare)
        if held.balanced_accuracy < 1 / len(fit.classes) + 0.05:
            yield Message("The model does hardly better than guessing.")
    if fit.used.class_weight not in (None, "none"):
        if not fit.given.class_weight:
            yield Message("The classes were weighted equally, or the rare one would hardly ever be predicted.")
        if held:
            yield Message("With class weights, the probabilities overstate the classes that weigh more.")
    if fit.task == "outliers" and isinstance(fit.kernel, Linear) and abs(fit.w0) < 1e-9:
        yield Message(
            "The linear kernel cannot find outliers among rows that surround the origin.", "Use another kernel."
        )


def reach_line(model: Model) -> str:
    """How far one row's influence goes, in the user's units."""
    kernel = model.kernel
    if not isinstance(kernel, RadialKernel):
        return _("everywhere")
    distance = kernel.support if math.isfinite(kernel.support) else kernel.reach
    numeric = [feature for feature in model.encoding.features if feature.kind != "category"]
    if all(feature.scale == 1 for feature in numeric):
        return _("{distance} in the columns' own units", distance=number(distance))
    return some([_("{amount} in {name!q}", amount=number(distance * f.scale, 3), name=f.name) for f in numeric], 4)


def status_line(model: Model) -> str:
    if model.status == "optimal":
        return _("optimal")
    return _("local optimum: this kernel's matrix need not be positive definite, so a higher L may exist")


def notes(study: Study) -> Iterator[Message]:
    """What was decided on the user's behalf, and how to decide otherwise."""
    fit, table = study.fit, study.table
    if table.target and not table.options.target:
        yield Message("{name!q} was taken as the column to predict.", "Change that with {--target}.", name=fit.target)
    if table.target and table.target.kind != "category" and not fit.given.task and not fit.binary:
        if fit.task == "regress":
            yield Message("Its numbers were taken as a quantity.", "Change that with {--task:classify}.")
        else:
            yield Message("Its numbers were taken as classes.", "Change that with {--task:regress}.")
    if left := [f"{quoted(name)} ({reason})" for name, reason in table.left_out.items()]:
        yield Message("Left out: {left:8}.", "Choose the columns with {--features} or {--ignore}.", left=left)

    by_reason = defaultdict(list)
    for row, reason in study.skipped.items():
        by_reason[reason].append(row)
    for reason, rows in by_reason.items():
        yield Message("Not trained on ({reason}): row {rows:8}.", reason=reason, rows=rows)

    gaps = table.gaps(fit.trained_on)
    if listed := [_("{amount} in {name!q}", amount=f"{count:,}", name=name) for name, count in gaps.items() if count]:
        rule = Message("A missing number takes its column's median; a missing category counts as NA.")
        yield Message("Missing values: {listed:6}.", rule, listed=listed)
    if table.weights and fit.validation:
        yield Message("The weights steer the fit, but the held-out figures count each row once.")
    settled = [*fit.given.resolved(fit.task).given(), "class_weight"]
    chosen = [symbol(name) for name in fit.used.given() if name not in settled]
    if chosen and fit.comparison:
        yield Message("Chosen by cross-validation: {names:6}.", names=chosen)
    elif chosen:
        yield Message("Not searched for, and left at the default: {names:6}.", names=chosen)
    yield from table.notes
    yield from study.notes


def disclosures(model: Model) -> Iterator[Message]:
    """The words that a model takes along when it is handed on. Whether they are people's names, the user knows."""
    for feature in model.encoding.features:
        if feature.levels:
            yield Message(
                "The file lists every value of {name!q}: {levels!q:4}.",
                "If they are private, such as people's names, replace them with codes or give {--ignore:{name}}.",
                name=feature.name,
                levels=feature.levels,
            )
    if model.task == "classify" and len(model.classes) > 2:
        yield Message("The file lists the classes {labels!q:4}.", labels=list(map(label_text, model.classes)))


def _score(scored: Scored, where: str) -> str:
    rows = count_rows(scored.rows)
    if isinstance(scored, Regressed):
        line = _(
            "On {where}, it is typically off by {rmse} (RMSE over {rows}{explained}). "
            "Always answering the mean would be off by {baseline}.",
            where=where,
            rmse=number(scored.rmse, 3),
            rows=rows,
            explained="" if scored.r2 is None else f", R² = {scored.r2:.3f}",
            baseline=number(scored.baseline, 3),
        )
        gaps = _(
            "Rows with no data nearby or an unseen value are judged by f(x) all the same: {n:,}.", n=scored.unanswered
        )
    else:
        line = _(
            "On {where}, it is right {scored.accuracy:.1%} of the time ({rows}). "
            "Always answering the commonest class would score {scored.baseline:.1%}.",
            where=where,
            scored=scored,
            rows=rows,
        )
        gaps = _("Rows with no data nearby or an unseen value count as misses: {n:,}.", n=scored.unanswered)
    return f"{line} {gaps}" if scored.unanswered else line
