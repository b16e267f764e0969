"""A fit in plain words, for the Summary sheet and the terminal alike."""

import math

from kcsxl.columns import Label
from kcsxl.messages import RowCount, _, plural, short_list
from kcsxl.model.frozen import FrozenModel
from kcsxl.model.heads import Head
from kcsxl.options import OPTIONS
from kcsxl.result.findings import Findings
from kcsxl.svm.kernels import GROWTH, LINEAR_TERM, Dimensions, Kernel
from kcsxl.training.fit import Fit


def number(value: float, digits: int = 4) -> str:
    if math.isinf(value):
        return "inf"
    return f"{value:,.0f}" if 10**digits <= abs(value) < 1e12 else f"{value:.{digits}g}"


def symbol(name: str) -> str:
    """Return the Greek letter of a parameter, or else its name."""
    return (name in OPTIONS and OPTIONS[name].symbol) or name


def kernel_line(kernel: Kernel, **more: float) -> str:
    """Return a kernel's name and parameters, followed by `more` numbers."""
    values = kernel.base.parameters | more
    return ", ".join([str(kernel.base.title), *(f"{symbol(name)} = {number(value)}" for name, value in values.items())])


def model_line(fit: Fit, names: tuple[str, ...] = ("C", "epsilon", "nu")) -> str:
    """Return a fit's kernel, with those of the named numbers that its task has."""
    numbers = fit.parameters.numbers
    return kernel_line(fit.model.kernel, **{name: numbers[name] for name in names if name in numbers})


def data_line(findings: Findings) -> str:
    rows, names = RowCount(findings.fit.trained_on.sum()), findings.model.encoding.names
    lines = [_("Learned from {rows}, using {names!q:4}.", rows=rows, names=names)]
    if counts := [_("{n:,} {label!q}", n=n, label=label) for label, n in reversed(findings.class_counts.items())]:
        lines.append(_("There are {counts:6}.", counts=counts))
    return " ".join(filter(None, [*lines, _cutoff_line(findings.head)]))


def of_target(target: str, text: object) -> str:
    """Return a header or a line with the name of the target that it is about, for where there are several."""
    return _("{target}: {text}", target=target, text=text)


def probability_of(label: Label) -> str:
    return _("Probability of {label!q}", label=label)


def support_vectors(fit: Fit) -> str:
    return plural("{count:,} support vector", "{count:,} support vectors", fit.support_count)


def w0_clause(model: FrozenModel) -> str:
    """Return ", w0 = 2.5", or nothing if there is a w0 for each pair of classes."""
    return f", w0 = {model.w0:.7g}" if model.head.has_one_machine else ""


def solution_line(fit: Fit) -> str:
    return _(
        "L = {L:.8g}{w0}, with {support}. λ is on the Results sheet.",
        L=fit.model.objective,
        w0=w0_clause(fit.model),
        support=support_vectors(fit),
    )


def drivers_line(fit: Fit) -> str:
    """Return the line that names the columns that matter most. A model that tells nothing has none."""
    if not fit.validation or len(fit.model.encoding.names) < 2 or fit.validation.held_out.no_better:
        return ""
    rises = list(fit.validation.importances.items())[:3]
    leaning = [name for name, rise in rises if rise > max(rises[0][1] / 10, 0)]
    return _("It is driven most by {names!q}.", names=leaning) if leaning else ""


def form_line(fit: Fit) -> str:
    """Return what kind of model it is, and why."""
    if not fit.solves_the_dual:
        return _("A row is an outlier if few other rows are near it. The threshold comes from held-out rows.")
    form = fit.parameters.form
    parts = [
        text
        for text, applies in (
            (_("weighs each column by how much it tells"), form.column_weights == "learned"),
            (_("measures city-block distance"), form.distance == "cityblock"),
            (_("adds a linear term"), form.linear_term),
            (_("uses the squared loss"), form.loss == "squared"),
        )
        if applies
    ]
    if len({candidate.parameters.form.is_plain for candidate in fit.comparison}) < 2:
        return _("The model {parts:4}.", parts=parts) if parts else ""
    if parts:
        return _("A model that {parts:4} did as well on held-out rows as the plain one, or better.", parts=parts)
    return _("The plain model did best on held-out rows, or as well as one that weighs its columns.")


def equation(kernel: Kernel) -> str:
    parts = [
        (str(kernel.base.equation), True),
        (_("r² stands for Σ|x − y|"), kernel.base.cityblock),
        (_("the linear term times x·y is added"), LINEAR_TERM in kernel.constants),
        (_("the product of the two trends is added"), kernel.base.dimensions is Dimensions.ALL_BUT_LAST),
        (_("that product is multiplied by 1 + growth × x·y"), GROWTH in kernel.constants),
    ]
    return "; ".join(text for text, applies in parts if applies)


def reach_line(model: FrozenModel) -> str:
    """Return how far one row's influence goes, in the user's units."""
    if not (kernel := model.kernel.radial):
        return _("everywhere")
    distance = kernel.support if math.isfinite(kernel.support) else kernel.reach
    distance **= 2 if kernel.cityblock else 1
    numeric = [feature for feature in model.encoding.features if feature.is_plain]
    if all(feature.scale == 1 for feature in numeric):
        return _("{distance} in the columns' own units", distance=number(distance))
    return short_list(
        [_("{amount} in {name!q}", amount=number(distance * f.scale, 3), name=f.name) for f in numeric], 4
    )


def status_line(model: FrozenModel) -> str:
    if model.status == "optimal":
        return _("optimal")
    return _("local optimum: this kernel's matrix need not be positive definite, so a higher L may exist")


def _cutoff_line(head: Head) -> str:
    if head.decision.cutoff is None:
        return "" if head.positive is None else _("f(x) > 0 means {label!q}.", label=head.positive)
    label, percent = head.classes[head.decision.focus], number(100 * head.decision.cutoff, 3)
    return _("It answers {label!q} from a probability of {percent}%.", label=label, percent=percent)
