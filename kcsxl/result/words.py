"""A fit in plain words, for the Summary sheet and the terminal alike."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from kcsxl.columns import Label, moment_text
from kcsxl.messages import Message, RowCount, _, short_list
from kcsxl.model.frozen import FrozenModel
from kcsxl.model.heads import Head
from kcsxl.number_format import NumberFormat
from kcsxl.options import OPTIONS
from kcsxl.result.findings import Findings
from kcsxl.svm.kernels import GROWTH, LINEAR_TERM, Dimensions, Kernel
from kcsxl.training.fit import Fit


class Shown(NamedTuple):
    """A figure, with its text and the format in which a cell shows that text."""

    value: float
    text: str
    number_format: str


def percent(share: float, decimals: int | None = None) -> Shown:
    """Return a share in per cent. By default it has a decimal where a whole number would hide too much."""
    if decimals is None:
        decimals = int(0 < share < 0.0995 or 0.99 < share < 1)
    while decimals < 4 and 0 < share < 1 and round(100 * share, decimals) in (0, 100):
        decimals += 1
    return Shown(share, f"{share * (1 + 1e-14):.{decimals}%}", f"{0:.{decimals}%}")


def score(value: float) -> Shown:
    """Return a figure whose best is 1, such as AUC or R²."""
    decimals = 4 if 0.999 < value < 1 else 3 if 0.99 < value < 1 else 2
    rounded = round(value, decimals) + 0.0
    return Shown(value if rounded else 0.0, f"{rounded:.{decimals}f}", f"{0:.{decimals}f}")


def count(value: int) -> Shown:
    return Shown(value, f"{value:,}", "#,##0")


def precise(value: float) -> Shown:
    """Return λ, w0 or L with seven digits, enough to compare with a solve by hand."""
    if value and not 1e-3 <= abs(value) < 1e7:
        return Shown(value, f"{value:.6E}", "0.000000E+00")
    decimals = len(f"{value:.7g}".partition(".")[2])
    return Shown(value, f"{value:.{decimals}f}", f"{0:.{decimals}f}")


def amount(findings: Findings, value: float) -> Shown:
    """Return an error or a total in the target's unit, and in the user's own number format."""
    own = NumberFormat(suffix=_(" days")) if findings.model.predicts_dates else findings.table.target_format
    if value and not 1e-6 <= abs(value) < 1e15:
        return Shown(value, f"{value:.2E}", "0.00E+00")
    rounded = replace(own, decimals=0).with_digits(value)
    return Shown(value, rounded.text(value), rounded.code)


def prediction_text(findings: Findings, value: float) -> str:
    return moment_text(value) if findings.model.predicts_dates else amount(findings, value).text


def sentence(text: object) -> str:
    return _("{text}.", text=str(text))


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


def rows_learned_from(findings: Findings) -> str:
    """Return "1,200 rows", or "1,190 of 1,200 rows" if some were not trained on."""
    trained, rows = findings.fit.trained_on.sum(), RowCount(len(findings.table.rows))
    return format(rows) if trained == rows.rows else _("{count:,} of {rows}", count=trained, rows=rows)


def data_line(findings: Findings) -> str:
    names = [column.name for column in findings.input_columns]
    return _("Learned from {rows}, using {names!q:4}.", rows=rows_learned_from(findings), names=names)


def decision_rule(head: Head) -> str:
    """Return how f(x) or a probability becomes a class, or nothing if there is no one threshold."""
    if head.decision.is_by_f_alone or head.cutoff is None:
        return "" if head.positive is None else _("f(x) > 0 means {label!q}", label=head.positive)
    label, cutoff = head.classes[head.decision.focus], number(100 * head.cutoff, 3)
    return _("A probability of {cutoff}% or more means {label!q}", label=label, cutoff=cutoff)


def shared_and_own(by_target: Mapping[str, Sequence[Message]]) -> tuple[list[Message], list[Message]]:
    """Return what is said of all the targets, and then the rest. Each of those is said once, after its targets."""
    said, targets = {}, defaultdict[str, dict[str, None]](dict)
    for target, texts in by_target.items():
        for text in texts:
            said[str(text)], targets[str(text)][target] = text, None
    shared = [text for key, text in said.items() if len(targets[key]) == len(by_target)]
    return shared, [
        Message("{target}: {text}", target=short_list(list(targets[key]), 8), text=text)
        for key, text in said.items()
        if len(targets[key]) < len(by_target)
    ]


def of_target(target: str, text: object) -> str:
    """Return a header or a line with the name of the target that it is about, for where there are several."""
    return _("{target}: {text}", target=target, text=text)


def probability_of(label: Label) -> str:
    return _("Probability of {label!q}", label=label)


def w0_clause(model: FrozenModel) -> str:
    """Return ", w0 = 2.5", or nothing if there is a w0 for each pair of classes."""
    return f", w0 = {model.w0:.7g}" if model.head.has_one_machine else ""


def leading_columns(fit: Fit) -> dict[str, float]:
    """Return each column's importance as a share of the greatest. A model that tells nothing has none."""
    if not fit.validation or len(fit.model.encoding.names) < 2 or fit.validation.held_out.no_better:
        return {}
    rises = fit.validation.importances
    greatest = max(rises.values())
    return {name: max(rise, 0.0) / greatest for name, rise in rises.items()} if greatest > 0 else {}


def form(fit: Fit) -> str:
    """Return what kind of model it is."""
    kernel, used = fit.model.kernel.base.title, fit.parameters.form
    parts = [
        text
        for text, applies in (
            (_("a threshold on the density of nearby rows"), not fit.solves_the_dual),
            (_("learned column weights"), used.column_weights == "learned"),
            (_("city-block distance"), used.distance == "cityblock"),
            (_("a linear term"), used.linear_term),
            (_("squared loss"), used.loss == "squared"),
        )
        if applies
    ]
    return _("{kernel} kernel with {parts:5}", kernel=kernel, parts=parts) if parts else str(kernel)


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
    numeric = [feature for feature in model.encoding.features if feature.is_plain and not feature.is_idle]
    if all(feature.scale == 1 for feature in numeric):
        return _("{distance} in the columns' own units", distance=number(distance))
    if all(distance * feature.scale > feature.extent[1] - feature.extent[0] for feature in numeric):
        return _("across all the data")
    return short_list(
        [_("{amount} in {name!q}", amount=number(distance * f.scale, 3), name=f.name) for f in numeric], 4
    )


def status(model: FrozenModel) -> str:
    return _("optimal") if model.status == "optimal" else _("local optimum")
