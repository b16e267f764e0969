"""An error or a question as a page shows it: its words, and buttons for whatever would settle it."""

import traceback
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from kcsxl.app import controls
from kcsxl.app.files import without_private_folders
from kcsxl.errors import KcsxlError, UnclearError
from kcsxl.messages import Message, _
from kcsxl.options import listed, names_in

_OF_WRITING = ("force", "o")
_OF_SEVERAL_COLUMNS = ("ignore", "numbers", "categories")
_GIVEN_AS_AN_EXAMPLE = ("range", "blank_label")


class Button(NamedTuple):
    """A button that gives an option a value."""

    option: str
    value: str
    caption: str
    detail: str = ""


@dataclass(frozen=True)
class Problem:
    text: str
    buttons: list[Button] = field(default_factory=list)
    is_question: bool = False
    trace: str = ""
    """The traceback of a fault in kcsxl itself."""


def problem_of(error: Exception, options: Mapping[str, str]) -> Problem:
    """Return the problem for any error that came of a call with these options."""
    if isinstance(error, UnclearError) and (buttons := list(_answers(error, options))):
        return Problem(without_private_folders(error.message.cause(controls.as_control)), buttons, is_question=True)
    if isinstance(error, KcsxlError):
        return Problem(controls.worded(error.message), list(_remedies(error.message, options)))
    if isinstance(error, MemoryError):
        return Problem(_("There is not enough memory for this table. Use fewer rows, columns or classes."))
    text = _("kcsxl met a fault of its own, and no file was harmed. Please report it, with the details below.")
    return Problem(text, trace="".join(traceback.format_exception(error)))


def _answers(question: UnclearError, options: Mapping[str, str]) -> Iterator[Button]:
    """Yield a button for each choice, but for one that was already given and has not helped."""
    for option, value, meaning in question.choices:
        if options.get(option) == value:
            continue
        if option == "target" or option.endswith(("sheet", "range")):
            yield Button(option, value, value, controls.worded(meaning))
        else:
            yield Button(option, value, controls.worded(meaning))


def _remedies(message: Message, options: Mapping[str, str]) -> Iterator[Button]:
    """Yield a button for each piece of advice that is complete, such as to leave out a certain column."""
    advised: dict[tuple[str, str], None] = {}

    def note_advice(option: str, value: str) -> str:
        advised[option, value] = None
        return option

    message.render(note_advice)
    for option, value in advised:
        is_complete = option in _OF_WRITING or (value and option not in _GIVEN_AS_AN_EXAMPLE)
        if is_complete and controls.as_control(option, value):
            whole = listed([*names_in(options.get(option, "")), value]) if option in _OF_SEVERAL_COLUMNS else value
            yield Button(option, whole, controls.with_value(option, value))
