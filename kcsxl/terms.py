"""The fixed words that both people and programs read: answers, statuses, kinds, roles and the values of options.

A person sees each in their own language. JSON and Python give the English, and kcsxl reads either.
Workbooks hold the translations, so a translation that has been released is part of their format and cannot change.
"""

from collections.abc import Iterable
from typing import Any

from kcsxl.columns import label_key
from kcsxl.formula.expression import Expression
from kcsxl.formula.sentences import sentence
from kcsxl.messages import LANGUAGES, Message, using_language


class Term(str):
    """Text that equals its English wherever it is compared or stored, and is translated wherever it is shown.

    It is shown by `str`, by a format, in a cell and in a formula. `str.join` and `+` give the English.
    """

    message: Message

    def __new__(cls, english: str) -> "Term":
        term = super().__new__(cls, english)
        term.message = Message(english)
        return term

    def of(self, **values: str) -> "Term":
        """Return this term with its fields filled in."""
        term = Term(self.format(**values))
        term.message = Message(self.message.template, **values)
        return term

    def formula(self, **values: Expression | str) -> Expression:
        """Return the formula for this term, whose fields the sheet fills in."""
        return sentence(Message(self.message.template, **values))

    @property
    def spellings(self) -> list[str]:
        """This term in each language."""
        found = []
        for code in LANGUAGES:
            with using_language(code):
                found.append(str(self))
        return found

    def __str__(self) -> str:
        return self.message.cause()

    def __format__(self, format_spec: str) -> str:
        return format(str(self), format_spec)


def in_english(value: Any) -> Any:
    """Return a term as plain English text, and any other value as it is."""
    return str.__str__(value) if isinstance(value, Term) else value


def recognised(cell: Any, among: Iterable[Term]) -> Any:
    """Return the English for a cell that translates one of these terms, and any other cell as it is."""
    if not isinstance(cell, str) or cell.isascii():  # English needs no catalogue to be loaded
        return cell
    key = label_key(cell)
    return next((in_english(term) for term in among if key in map(label_key, term.spellings)), cell)


def _by_english(*terms: Term) -> dict[str, Term]:
    return {in_english(term): term for term in terms}


# What stands in place of an answer, or beside one.
NO_DATA = Term("no data nearby")
OUTSIDE = Term("outside the training data: {name}")
UNKNOWN = Term("unknown {name}: {value}")
MISSING = Term("missing {name}")
NOT_A_NUMBER = Term("not a number")
UNREADABLE = {"number": Term("not a number: {name}"), "date": Term("not a date: {name}")}
"""What is said of a cell that is not of its column's kind."""
OUTLIER, NORMAL = Term("outlier"), Term("normal")

# How `svm_status` starts.
STALE, SOLVED, NOT_SOLVED = Term("STALE"), Term("Solved"), Term("Not solved")

KINDS = _by_english(Term("number"), Term("date"), Term("category"), Term("text"))
ROLES = _by_english(Term("target"), Term("feature"), Term("ignore"), Term("weights"), Term("group"), Term("time"))
OPTION_VALUES = _by_english(
    *(Term("auto"), Term("none"), Term("yes"), Term("no")),
    *(Term("classify"), Term("regress"), Term("outliers")),
    *(Term("standard"), Term("minmax"), Term("balanced")),
    *(Term("trend"), Term("growth"), Term("month"), Term("weekday"), KINDS["number"]),
    *(Term("euclidean"), Term("cityblock"), Term("hinge"), Term("squared"), Term("learned"), Term("equal")),
    *(Term("refuse"), Term("answer"), Term("density"), Term("linear"), Term("log"), Term("evidence"), Term("search")),
)
"""The values of options that are words. The names of kernels, languages and orders of dates are not translated."""
AIMS = _by_english(Term("max"), Term("min"))
