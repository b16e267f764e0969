"""Workings: whether the settings and the rows make a problem that can be solved."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression, multiplied
from kcsxl.formula.functions import (
    ABS,
    ADDRESS,
    AND,
    IF,
    IFERROR,
    INDEX,
    INT,
    ISNUMBER,
    MATCH,
    MAX,
    MINVERSE,
    NOT,
    OR,
    SUM,
    TRANSPOSE,
)
from kcsxl.messages import Message, _
from kcsxl.options import AUTO
from kcsxl.svm.kernels import KERNELS
from kcsxl.template.formula_parts import as_text
from kcsxl.template.names import BALANCED, KINDS, SCALINGS
from kcsxl.template.plan import LEAST_GAMMA
from kcsxl.template.workings.checks import Check, write_checks
from kcsxl.template.workings.kernel_table import takes_setting
from kcsxl.template.workings.newton_equations import TWO_BLOCKS
from kcsxl.template.workings.page import WorkingsPage
from kcsxl.template.workings.rows import Rows
from kcsxl.terms import in_english


class Readiness:
    """The cells that say whether the problem is `ready`, and what `obstacle` there is if it is not."""

    def __init__(self, work: WorkingsPage, rows: Rows, typed: Mapping[str, Area]) -> None:
        """`typed` are the settings' own cells."""
        self.can_invert = _write_inverse_test(work, rows) if rows.room > TWO_BLOCKS else None
        """Whether this spreadsheet's MINVERSE takes all the room. It is None where two blocks hold all the rows."""
        work.step(_("Before solving"), _("Each line is empty, or says why there is no answer."))
        checks = [*_checks_of_settings(rows), *_checks_of_cells(rows, typed), *_checks_of_rows(rows, typed)]
        if self.can_invert:
            message = Message("this spreadsheet's MINVERSE cannot take over 100 rows. Keep to 100, or use kcsxl fit.")
            checks.append(Check("MINVERSE", AND(rows.count > TWO_BLOCKS, NOT(self.can_invert)), message))
        self.obstacle = write_checks(work, checks)
        self.ready = work.figure(_("Ready?"), IFERROR(AND(rows.count > 0, self.obstacle.equals("")), False))


def _write_inverse_test(work: WorkingsPage, rows: Rows) -> Area:
    work.step(_("A test of this spreadsheet"), _("Over 100 rows need a larger inverse than Microsoft documents."))
    twice_identity = 2 * rows.index.equals(TRANSPOSE(rows.index))
    is_right = ABS(SUM(MINVERSE(twice_identity)) - rows.room / 2) < 1e-9
    return work.figure(_("MINVERSE works?"), IFERROR(is_right, False), array=True)


def _checks_of_settings(rows: Rows) -> Iterator[Check]:
    asked, kernel = rows.settings, rows.settings["kernel"]

    def must_be(name: str, fails: Expression, expected: str) -> Check:
        return Check(name, fails, Message("the setting {name} must be {expected}.", name=name, expected=expected))

    def must_be_number(name: str, out_of_range: Expression, expected: str, or_words: Sequence[str] = ()) -> Check:
        fails = IF(ISNUMBER(asked[name]), out_of_range, _is_none_of(asked[name], or_words) if or_words else True)
        is_of_a_kernel = any(name in kind.settings for kind in KERNELS.values())
        return must_be(name, AND(takes_setting(kernel, name) if is_of_a_kernel else True, fails), expected)

    positive, negative = asked["positive"], asked["negative"]
    unnamed = OR(positive.equals(""), negative.equals(""), as_text(positive).equals(as_text(negative)))
    yield Check(_("Two labels"), unnamed, Message("name two different labels in the settings positive and negative."))
    for name, choices in (("kernel", list(KERNELS)), ("scaling", SCALINGS)):
        yield must_be(
            name, _is_none_of(asked[name], list(map(in_english, choices))), _("one of {choices!q:9}", choices=choices)
        )
    for name in ("beta", "radius"):
        yield must_be_number(name, asked[name] <= 0, _("a positive number, or auto"), (AUTO, ""))
    has_both = AND(takes_setting(kernel, "radius"), ISNUMBER(asked["beta"]), ISNUMBER(asked["radius"]))
    yield Check(_("One width"), has_both, Message("beta and radius both set the kernel's width. Clear one of them."))
    enough = _("{n:g} or more. With too small a γ, the optimum is not certain", n=LEAST_GAMMA)
    yield must_be_number("gamma", asked["gamma"] < LEAST_GAMMA, enough)
    degree = asked["degree"]
    is_no_degree = OR(degree < 1, degree > 20, degree.differs_from(INT(degree)))
    yield must_be_number("degree", is_no_degree, _("a whole number from 1 to 20"))
    yield must_be_number("coef0", asked["coef0"] < 0, _("0 or a positive number"))
    yield must_be_number("C", asked["C"] <= 0, _("a positive number, or inf for a hard margin"), ("inf", "∞"))
    for name in ("positive_weight", "negative_weight"):
        yield must_be_number(name, asked[name] <= 0, _("a positive number, or balanced"), (BALANCED,))
    is_no_kind = multiplied(rows.asked_kinds.differs_from(in_english(kind)) for kind in (*KINDS, ""))
    yield Check(
        _("Kinds"), SUM(is_no_kind) > 0, Message("each column must be read as one of {kinds!q:4}.", kinds=KINDS)
    )


def _checks_of_cells(rows: Rows, typed: Mapping[str, Area]) -> Iterator[Check]:
    entries, sheet = rows.entries, rows.headers[0].sheet

    def about_cell(position: Expression, column: Expression | int) -> dict[str, Expression]:
        return {
            "cell": ADDRESS(INDEX(entries.sheet_rows, position), INDEX(rows.sheet_columns, column), 4),
            "found": INDEX(entries.values, position, column),
            "name": INDEX(rows.names, column),
        }

    first_faulty = MATCH(True, rows.faults > 0, 0)
    yield Check(
        _("Numbers"),
        MAX(rows.faults) > 0,
        Message(
            '{cell} on {sheet} holds "{found}", which is not a number. '
            'Correct it, or have "{name}" read as a category.',
            sheet=sheet,
            **about_cell(first_faulty, INDEX(rows.faults, first_faulty)),
        ),
    )
    yield Check(
        _("Labels"),
        MAX(rows.mislabelled) > 0,
        Message(
            '{cell} on {sheet} has the label "{found}", which is neither "{positive}" nor "{negative}". '
            "Correct it, or the settings.",
            sheet=sheet,
            positive=typed["positive"],
            negative=typed["negative"],
            **about_cell(MATCH(1, rows.mislabelled, 0), rows.width + 1),
        ),
    )
    yield Check(
        _("Room"),
        SUM(rows.past_room) > 0,
        Message(
            "{sheet} has data below row {last}, where its room ends. Move that up, or use kcsxl fit.",
            sheet=sheet,
            last=MAX(entries.sheet_rows),
        ),
    )


def _checks_of_rows(rows: Rows, typed: Mapping[str, Area]) -> Iterator[Check]:
    sheet, most_gaps = rows.headers[0].sheet, MAX(rows.gaps)
    lacks_a_class = ABS(SUM(rows.t)).equals(rows.count)
    yield Check(
        _("Columns"),
        AND(lacks_a_class, most_gaps > 2 * rows.count),
        Message(
            '"{name}" on {sheet} is empty in {count} labelled rows. Fill it in, or clear the column.',
            name=INDEX(rows.names, MATCH(most_gaps, rows.gaps, 0)),
            count=most_gaps,
            sheet=sheet,
        ),
    )
    yield Check(
        _("Rows"), rows.count.equals(0), Message("there is no complete row yet. Type some into {sheet}.", sheet=sheet)
    )
    yield Check(
        _("Both classes"),
        lacks_a_class,
        Message(
            'there is one class only. Add a row with the label "{label}".',
            label=IF(SUM(rows.t) > 0, typed["negative"], typed["positive"]),
        ),
    )


def _is_none_of(cell: Area, words: Iterable[str]) -> Expression:
    return AND(*map(cell.differs_from, words))
