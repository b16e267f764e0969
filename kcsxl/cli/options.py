"""The options that several commands share. Values stay text here, and the API checks them."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from kcsxl.options import TASKS

KERNEL_CHOICES = SCALES = ("NAME",)

Option = tuple[str, str]
"""What stands for the value in the help, and the help."""

READING: dict[str, Option] = {
    "sheet": ("NAME", "The sheet that holds the table."),
    "range": ("CELLS", "The table's cells, such as B3:F40, or an Excel table or defined name."),
    "encoding": ("NAME", "The encoding of a text file, such as cp932."),
    "decimal": (".|,", "The decimal mark, where numbers in text could be read either way."),
    "dates": ("dmy|mdy", "The order, where dates in text could be read either way."),
}
COLUMNS: dict[str, Option] = {
    "target": ("COL", "The column to predict, by header or letter."),
    "features": ("A,B", "The columns to learn from."),
    "ignore": ("A,B", "Columns to leave out."),
    "weights": ("COL", "A column that weights the rows."),
}
MODEL: dict[str, Option] = {
    "task": ("|".join(TASKS), "What to learn. By default the target decides."),
    "positive": ("LABEL", "The class for which f(x) > 0."),
    "kernel": ("|".join(KERNEL_CHOICES), "kcs by default. auto compares them all."),
    "beta": ("B", "The width of kcs, rbf or wendland. Larger is narrower."),
    "gamma": ("G", "The shape of kcs. It tends to rbf as this grows."),
    "radius": ("R", "The width of kcs or wendland, as the distance at which it reaches 0."),
    "degree": ("D", "The degree of poly."),
    "coef0": ("C0", "The constant in poly."),
    "C": ("C", "The most that a lambda may be. inf is the hard margin."),
    "epsilon": ("E", "For regression, the error that costs nothing."),
    "nu": ("NU", "For outliers, the largest share of the rows to flag, besides isolated ones."),
    "class_weight": ("W", 'balanced, none, or a list such as "yes=3, no=1".'),
    "scale": ("|".join(SCALES), "standard by default, but none if beta, radius or coef0 is given."),
    "folds": ("N", "Folds of cross-validation. 0 turns it off, and the search with it."),
    "tol": ("T", "The optimality gap at which to stop."),
}

Output = Annotated[str | None, typer.Option("-o", "--output", metavar="OUT", help="Where to write.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the output even if something in it would be lost.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Textbook = Annotated[bool, typer.Option("--textbook", help="The manual method: (x.y)^2, hard margin, no scaling.")]


def with_options(**panels: dict[str, Option]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Make a command's **options into the options of these help panels."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        signature = inspect.signature(command)
        parameters = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        for panel, options in panels.items():
            for name, (metavar, text) in options.items():
                flags = ("-C", "--C") if name == "C" else (f"--{name.replace('_', '-')}",)
                option: Any = typer.Option(*flags, metavar=metavar, help=text, rich_help_panel=panel)
                kind = Annotated[str | None, option]
                parameters.append(
                    inspect.Parameter(name.lower(), inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
                )
        command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return decorate
