"""The errors that a user can act on. Each holds a `Message`: the place and the cause, and then the remedies."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from kcsxl.messages import Message, OptionName


class KcsxlError(ValueError):
    """The base of every error that is written for the user. `option` names the option at fault, if one is."""

    def __init__(self, cause: str, /, *remedies: str | Message, option: str = "", **values: Any) -> None:
        super().__init__(cause)
        self.option, self.message = option, Message(cause, *remedies, option=OptionName(option), **values)

    @property
    def cause(self) -> str:
        return self.message.cause()

    @property
    def remedy(self) -> str:
        return self.message.remedy()

    def __str__(self) -> str:
        return str(self.message)


class InputError(KcsxlError):
    """The data, a file or an option cannot be used as it is."""


class Choice(NamedTuple):
    """One answer to a question: an option, its value as it would be typed, and what that means."""

    option: str
    value: str
    meaning: Message

    @property
    def given(self) -> Message:
        """The option and its value, as the user would give them."""
        return Message("{option:{value}}", option=OptionName(self.option), value=self.value)

    @property
    def line(self) -> Message:
        """This choice as a line in a list of choices."""
        return Message("\n  {given}    {meaning}", given=self.given, meaning=self.meaning)


class UnclearError(InputError):
    """The input could be read in several ways. Trying again with any of the `choices` settles which.

    The remedies spell the choices out, for a front end that cannot ask.
    """

    def __init__(self, cause: str, /, *remedies: str | Message, choices: Sequence[Choice], **values: Any) -> None:
        super().__init__(cause, *remedies, **values)
        self.choices = choices


class NoSolutionError(KcsxlError):
    """The dual problem has no maximum, or none that float64 can reach."""


class OutputError(KcsxlError):
    """The result could not be written. Nothing was changed."""


class LockedError(InputError, OutputError):
    """Another program, usually Excel, holds the input or the output open."""
