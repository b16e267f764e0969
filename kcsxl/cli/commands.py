"""The commands. Each imports what it needs when it runs, so that --help is quick."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from kcsxl.cli import terminal
from kcsxl.cli.options import COLUMNS, MODEL, READING, Force, Json, Output, Textbook, with_options
from kcsxl.errors import KcsxlError
from kcsxl.examples import ABOUT
from kcsxl.version import __version__

DIFFERENCE, BAD_INPUT, INTERRUPTED = 1, 2, 130

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _show_version(wanted: bool) -> None:
    if wanted:
        terminal.say(f"kcsxl {__version__}")
        raise typer.Exit


@app.callback()
def root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Kernel support vector machines for people who work in Excel."""


@contextmanager
def _reporting_errors() -> Iterator[None]:
    """Turn what a user can act on into a short message and an exit code."""
    try:
        yield
    except KcsxlError as error:
        terminal.say(str(error), error=True)
        raise typer.Exit(BAD_INPUT) from None
    except MemoryError:
        terminal.say("There is not enough memory for this table. Use fewer rows, columns or classes.", error=True)
        raise typer.Exit(BAD_INPUT) from None
    except KeyboardInterrupt:
        terminal.say("Stopped.", error=True)
        raise typer.Exit(INTERRUPTED) from None


@app.command()
@with_options(Columns=COLUMNS, Model=MODEL, Reading=READING)
def fit(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A workbook or CSV file with the table.")],
    output: Output = None,
    in_place: Annotated[
        bool, typer.Option("--in-place", help="Add the sheets to FILE itself, keeping a backup.")
    ] = False,
    force: Force = False,
    model_only: Annotated[bool, typer.Option("--model-only", help="Write only Predict and Model, to hand on.")] = False,
    textbook: Textbook = False,
    test: Annotated[Path | None, typer.Option(metavar="FILE", help="A held-out table to judge the model on.")] = None,
    test_sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The sheet with that table.")] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Fit again each time FILE is saved.")] = False,
    json: Json = False,
    **options: Any,
) -> None:
    """Fit a model and write a workbook with it. What you give is used; the rest is chosen by cross-validation.

    On a workbook that kcsxl wrote, this refreshes the result in place.
    """
    options |= {
        "in_place": in_place,
        "model_only": model_only,
        "textbook": textbook or None,
        "test": test,
        "test_sheet": test_sheet,
    }

    def run(forced: bool) -> Any:
        from kcsxl.api.fit_workbook import fit_workbook
        from kcsxl.cli import present

        with terminal.progress():
            outcome = fit_workbook(file, output, force=forced, **options)
        terminal.say_json(outcome.as_json()) if json else terminal.say(*present.fitted(outcome))
        return outcome

    with _reporting_errors():
        if watch:
            from kcsxl.cli.watch import keep_fitting

            keep_fitting(file, run, force)
        else:
            run(force)


@app.command()
@with_options(Reading=READING)
def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A workbook that kcsxl fit wrote.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="A table of new rows. Columns are matched by name.")],
    output: Output = None,
    force: Force = False,
    json: Json = False,
    **options: Any,
) -> None:
    """Answer for new rows: on the screen, or with -o in an .xlsx or .csv file."""
    with _reporting_errors():
        from kcsxl.api.predict import predict_file
        from kcsxl.cli import present

        with terminal.progress():
            result = predict_file(model, new, output, force=force, **options)
    terminal.say_json(result.as_json()) if json else terminal.say(*present.predicted(result))


@app.command()
@with_options(Columns=COLUMNS, Model=MODEL, Reading=READING)
def check(
    book: Annotated[Path, typer.Argument(metavar="BOOK", help="A kcsxl result, or a sheet made by hand.")],
    lambdas: Annotated[str | None, typer.Option(metavar="COL", help="The header, letter or cells of lambda.")] = None,
    w0: Annotated[str | None, typer.Option("--w0", metavar="CELL", help="The cell that holds w0.")] = None,
    f: Annotated[str | None, typer.Option("--f", metavar="COL", help="The header, letter or cells of f(x).")] = None,
    objective_tolerance: Annotated[
        float | None, typer.Option(metavar="T", help="How far off L may be, relatively.")
    ] = None,
    f_tolerance: Annotated[float | None, typer.Option(metavar="T", help="How far off f(x) may be.")] = None,
    textbook: Textbook = False,
    json: Json = False,
    **options: Any,
) -> None:
    """Compare a workbook with an exact solve, and say why it differs. Exits with 1 if it does."""
    with _reporting_errors():
        from kcsxl.api.check import check as reconcile
        from kcsxl.cli import present

        options |= {
            "objective_tolerance": objective_tolerance,
            "f_tolerance": f_tolerance,
            "textbook": textbook or None,
        }
        with terminal.progress():
            result = reconcile(book, lambdas=lambdas, w0=w0, f=f, **options)
    terminal.say_json(result.as_json()) if json else terminal.say(*present.checked(result))
    raise typer.Exit(0 if result.agrees else DIFFERENCE)


@app.command()
def example(
    name: Annotated[str, typer.Argument(metavar="NAME", help=", ".join(ABOUT))] = next(iter(ABOUT)),
    output: Output = None,
    force: Force = False,
) -> None:
    """Write an example workbook to try kcsxl on."""
    with _reporting_errors():
        from kcsxl.api.example import write_example

        path = write_example(name, output, force=force)
    terminal.say(f"Wrote {path}. Next:", f'  kcsxl fit "{path}"')


@app.command()
@with_options(Columns=COLUMNS, Model=MODEL, Reading=READING)
def excel(
    data: Annotated[
        Path | None, typer.Argument(metavar="DATA", help="A table. By default the delivery example.")
    ] = None,
    output: Output = None,
    force: Force = False,
    textbook: Textbook = False,
    **options: Any,
) -> None:
    """Write a macro-enabled workbook whose model refits as rows are added. For Excel on Windows."""
    with _reporting_errors():
        from kcsxl.api.excel import write_excel
        from kcsxl.report.live.sheets import STEPS, WINDOWS_ONLY

        with terminal.progress():
            path = write_excel(data, output, force=force, textbook=textbook or None, **options)
    steps = [f"  {number}. {step}" for number, step in enumerate(STEPS, 1)]
    terminal.say(f"Wrote {path}. Once, before the first use:", *steps, WINDOWS_ONLY)
