"""Workings: a list of checks, of which the first that fails gives the status its message."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import IF, IFERROR, INDEX, MATCH
from kcsxl.formula.sentences import sentence
from kcsxl.messages import Message, _
from kcsxl.template.workings.page import WorkingsPage


class Check(NamedTuple):
    name: str
    fails: Expression
    message: Message


def write_checks(work: WorkingsPage, checks: Iterable[Check]) -> Area:
    """Write a line for each check, and return a cell with the first failure's message, or else with empty text."""
    broken = _("a cell that the formulas need was deleted, or holds an error. Undo the last change.")
    cells = [
        work.figure(name, IFERROR(IF(fails, sentence(message), ""), broken), array=True)
        for name, fails, message in checks
    ]
    messages = replace(cells[0], bottom=cells[-1].bottom)
    first = INDEX(messages, MATCH(True, messages.differs_from(""), 0))
    return work.figure(_("The first of these"), IFERROR(first, ""), array=True)
