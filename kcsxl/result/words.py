"""A fit in plain words, for the Summary sheet and the terminal alike."""

import math
from collections import defaultdict
from collections.abc import Iterator

from kcsxl.columns import Label, label_text
from kcsxl.messages import Message, _, count_rows, plural, quoted, short_list
from kcsxl.model.features import Category
from kcsxl.model.frozen import Model
from kcsxl.options import FORM, OPTIONS
from kcsxl.result.findings import SECONDS_FOR_REASONS, Findings
from kcsxl.result.table_answers import reasons_note
from kcsxl.svm.kernels import Kernel, RadialKernel
from kcsxl.training.fit import Fit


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


def model_line(findings: Findings) -> str:
    used = findings.fit.used
    return kernel_line(findings.fit.kernel, C=used.C, epsilon=used.epsilon, nu=used.nu)


def data_line(findings: Findings) -> str:
    fit = findings.fit
    lines = [
        _("Learned from {rows}, using {names!q:4}.", rows=count_rows(fit.trained_on.sum()), names=fit.encoding.names)
    ]
    if counts := [_("{n:,} {label!q}", n=n, label=label) for label, n in reversed(fit.class_counts.items())]:
        lines.append(_("There are {counts:6}.", counts=counts))
    return " ".join(filter(None, [*lines, cutoff_line(fit)]))


def probability_of(label: Label) -> str:
    return _("Probability of {label!q}", label=label)


def shown_probability(model: Model) -> str:
    return probability_of(model.classes[model.decision.focus]) if model.binary else _("Probability of the answer")


def solution_line(fit: Fit) -> str:
    support = plural("{count:,} support vector", "{count:,} support vectors", fit.support_count)
    w0 = f", w0 = {fit.w0:.7g}" if len(fit.intercepts) == 1 else ""
    return _("L = {L:.8g}{w0}, with {support}. λ is on the Results sheet.", L=fit.objective, w0=w0, support=support)


def drivers_line(fit: Fit) -> str:
    """A model that tells nothing has none."""
    if not fit.validation or len(fit.encoding.names) < 2 or fit.validation.held_out.no_better:
        return ""
    rises = list(fit.validation.importances.items())[:3]
    leaning = [name for name, rise in rises if rise > max(rises[0][1] / 10, 0)]
    return _("It is driven most by {names!q}.", names=leaning) if leaning else ""


def form_line(fit: Fit) -> str:
    """What kind of model it is, and why."""
    used = fit.used
    if used.outliers_by == "density":
        return _("A row is an outlier if few other rows are near it. The threshold comes from held-out rows.")
    parts = [
        text
        for text, applies in (
            (_("weighs each column by how much it tells"), used.column_weights == "learned"),
            (_("measures city-block distance"), used.distance == "cityblock"),
            (_("adds a linear term"), used.linear_term),
            (_("uses the squared loss"), used.loss == "squared"),
        )
        if applies
    ]
    if len({choice.parameters.form.is_plain for choice in fit.comparison}) < 2:
        return _("The model {parts:4}.", parts=parts) if parts else ""
    if parts:
        return _("A model that {parts:4} did as well on held-out rows as the plain one, or better.", parts=parts)
    return _("The plain model did best on held-out rows, or as well as one that weighs its columns.")


def cutoff_line(model: Model) -> str:
    decision = model.decision
    if decision.cutoff is None:
        return _("f(x) > 0 means {label!q}.", label=model.classes[1]) if model.binary else ""
    label, percent = model.classes[decision.focus], number(100 * decision.cutoff, 3)
    return _("It answers {label!q} from a probability of {percent}%.", label=label, percent=percent)


def equation(kernel: Kernel) -> str:
    parts = [str(kernel.equation)]
    if kernel.cityblock:
        parts.append(_("r² stands for Σ|x − y|"))
    if kernel.linear_term:
        parts.append(_("the linear term times x·y is added"))
    if kernel.trend:
        parts.append(_("the product of the two trends is added"))
    if kernel.growth:
        parts.append(_("that product is multiplied by 1 + growth × x·y"))
    return "; ".join(parts)


def reach_line(model: Model) -> str:
    """How far one row's influence goes, in the user's units."""
    kernel = model.kernel
    if not isinstance(kernel, RadialKernel):
        return _("everywhere")
    distance = kernel.support if math.isfinite(kernel.support) else kernel.reach
    distance **= 2 if kernel.cityblock else 1
    numeric = [feature for feature in model.encoding.features if feature.is_plain]
    if all(feature.scale == 1 for feature in numeric):
        return _("{distance} in the columns' own units", distance=number(distance))
    return short_list(
        [_("{amount} in {name!q}", amount=number(distance * f.scale, 3), name=f.name) for f in numeric], 4
    )


def status_line(model: Model) -> str:
    if model.status == "optimal":
        return _("optimal")
    return _("local optimum: this kernel's matrix need not be positive definite, so a higher L may exist")


def notes(findings: Findings) -> Iterator[Message]:
    """What was decided on the user's behalf, and how to decide otherwise."""
    fit, table = findings.fit, findings.table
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
    for row, reason in findings.skipped.items():
        by_reason[reason].append(row)
    for reason, rows in by_reason.items():
        yield Message("Not trained on ({reason}): row {rows:8}.", reason=reason, rows=rows)

    gaps = table.gaps(fit.trained_on)
    if listed := [_("{amount} in {name!q}", amount=f"{count:,}", name=name) for name, count in gaps.items() if count]:
        rule = Message("A missing number takes its column's median; a missing category counts as NA.")
        if fit.used.column_weights == "learned":
            rule = Message("That a value is missing is learned from, like any other value.")
        yield Message("Missing values: {listed:6}.", rule, listed=listed)
    yield from _structure_notes(findings)
    if fit.used.class_weight and not fit.given.class_weight:
        yield Message("The classes were weighted equally, or the rare one would hardly ever be predicted.")
    if fit.used.cutoff and not (fit.given.cutoff or fit.given.catch):
        yield Message(
            "At f(x) = 0 it would hardly ever answer {label!q}, so it has a cut-off.",
            "Change that with {--catch} or {--cutoff}.",
            label=fit.classes[fit.decision.focus],
        )
    if open_names := [f.name for f in fit.encoding.features if isinstance(f, Category) and f.takes_new]:
        yield Message(
            "New values of {names!q:6} are to be expected, and get an answer with a caution.", names=open_names
        )
    settled = [*fit.given.resolved(fit.task).given(), "class_weight", "cutoff", *FORM]
    chosen = [symbol(name) for name in fit.used.given() if name not in settled]
    if chosen and fit.comparison:
        yield Message("Chosen by cross-validation: {names:6}.", names=chosen)
    elif chosen and fit.used.outliers_by != "density":
        yield Message("Not searched for, and left at the default: {names:6}.", names=chosen)
    yield from table.notes
    yield from reasons_note(fit, len(table.rows), SECONDS_FOR_REASONS)
    yield from findings.listed.notes if findings.listed else ()
    yield from findings.notes


def _structure_notes(findings: Findings) -> Iterator[Message]:
    group, time, uses = findings.table.structure.group, findings.table.structure.time, findings.fit.used.time_as or ()
    if group:
        yield Message(
            "Rows of one {name!q} are held out together, and it is no feature.",
            "Change that with {--group}.",
            name=group.name,
        )
    if time:
        words = {"trend": _("a trend"), "month": _("the month"), "weekday": _("the weekday"), "number": _("a number")}
        words |= {"growth": _("a slope for each kind of row"), "proportional": _("changes in proportion to size")}
        if used := [words[use] for use in uses if use in words]:
            use = Message("The model takes {uses} from it.", uses=used)
        else:
            use = Message("The model does not learn from it.")
        yield Message(
            "{name!q} is the time of record.", use, "Change that with {--time} or {--time-as}.", name=time.name
        )


def disclosures(model: Fit) -> Iterator[Message]:
    """What a model takes along when it is handed on. Whether its words are people's names, the user knows."""
    if not model.kernel.linear:
        yield Message(
            "The file holds the features of {count:,} of the {rows:,} rows.",
            "A model with {--kernel:linear} holds none.",
            count=len(model.rows),
            rows=len(model.data),
        )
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
