"""The errors a user can act on. Each is a `Message`: the place and the cause, and then the remedies."""

from typing import Any

from kcsxl.messages import Message, OptionName


class KcsxlError(ValueError):
    """Base of every error whose message is written for the user. `option` names the option at fault, if one is."""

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


class NoSolutionError(KcsxlError):
    """The dual problem has no maximum, or none that float64 can reach."""


class OutputError(KcsxlError):
    """The result could not be written. Nothing was changed."""


class LockedError(InputError, OutputError):
    """Another program, usually Excel, holds the input or the output open."""
