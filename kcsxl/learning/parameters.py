"""What a fit needs to know, with nothing left to choose. `Options` is what was asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from kcsxl.options import Options


@dataclass(frozen=True)
class Parameters:
    kernel: str
    scale: str
    class_weight: str
    tol: float
    """The gap at which to stop. 0 asks for rounding error."""
    numbers: Mapping[str, float]
    """Just those that apply to this kernel and task, under the names of their options."""

    def __hash__(self) -> int:
        return hash((self.kernel, frozenset(self.numbers.items())))

    def __getitem__(self, name: str) -> float:
        return self.numbers[name]

    def changed(self, **numbers: float) -> "Parameters":
        return replace(self, numbers={**self.numbers, **numbers})

    def as_options(self, asked: Options) -> Options:
        """The options that were asked for, with all that was chosen filled in."""
        chosen: dict[str, Any] = {"kernel": self.kernel, "scale": self.scale, **self.numbers}
        if self.class_weight != "none":
            chosen["class_weight"] = self.class_weight
        return replace(asked, **chosen)
