"""Putting a question to the person at the terminal. Anywhere else, it stays an error that lists the options."""

import sys
import unicodedata
from collections.abc import Callable
from typing import Any, TypeVar

from kcsxl.cli import terminal
from kcsxl.errors import Choice, UnclearError
from kcsxl.messages import _

Result = TypeVar("Result")


def run_with_questions(work: Callable[..., Result], options: dict[str, Any], quiet: bool = False) -> Result:
    """Call `work` with the options, and again with each answer added to them. A `quiet` run never asks."""
    while True:
        try:
            return work(**options)
        except UnclearError as question:
            # An answer that was already given has not helped, and an option that the command lacks cannot.
            choices = [
                choice for choice in question.choices if options.get(choice.option, choice.value) != choice.value
            ]
            can_ask = choices and not quiet and _at_a_terminal()
            choice = _ask(question, choices) if can_ask else None
            if choice is None:
                raise
            options[choice.option] = choice.value
            terminal.say(_("Going on with {given}", given=choice.given), "", error=True)


def _at_a_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def _ask(question: UnclearError, choices: list[Choice]) -> Choice | None:
    """Show the question and return the user's choice, or None if the user gives up."""
    numbered = {str(number): choice for number, choice in enumerate(choices, 1)}
    lines = [f"  {number:>2}. {choice.given}    {choice.meaning}" for number, choice in numbered.items()]
    terminal.say(question.cause, *lines, error=True)
    while True:
        terminal.say(_("Type a number and press Enter, or only Enter to stop."), error=True)
        answer = unicodedata.normalize("NFKC", sys.stdin.readline()).strip().removesuffix(".")
        if not answer or answer in numbered:
            return numbered.get(answer)
