"""The commands. Each imports what it needs when it runs, so that --help is quick."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from kcsxl.cli import BAD_INPUT, DIFFERENCE, INTERRUPTED, desktop, terminal
from kcsxl.cli.ask import run_with_questions
from kcsxl.cli.typer_options import GroupedHelp, MainHelp, option, with_options
from kcsxl.errors import KcsxlError
from kcsxl.examples import ABOUT
from kcsxl.messages import LANGUAGES, _, following_workbooks
from kcsxl.options import COLUMNS, DECISIONS, LANGUAGE, MODEL, READING, TESTING, Options
from kcsxl.version import __version__

OUTPUT, SHEET, WINDOW = _("Output"), _("Your sheet"), _("The window")
OutputOption = Annotated[str | None, option("output", "OUT", _("The file to write."), OUTPUT)]
ForceOption = Annotated[bool, option("force", None, _("Write the file despite any warning. A backup is kept."), OUTPUT)]
JsonOption = Annotated[bool, option("json", None, _("Print the report as one JSON object."), OUTPUT)]
OpenOption = Annotated[bool, option("open", None, _("Open the workbook once it is written."), OUTPUT)]

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def run(arguments: list[str]) -> None:
    """Run one command line. It ends by raising `SystemExit` with the exit code."""
    terminal.prepare()
    with terminal.handling_print_errors():
        app(arguments, prog_name="kcsxl")  # passing the arguments stops click expanding * and [ ] on Windows


def _show_version(wanted: bool) -> None:
    if wanted:
        terminal.say(f"kcsxl {__version__}")
        raise typer.Exit


@app.callback(cls=MainHelp, help=_("Kernel support vector machines for people who work in Excel."))
def root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help=_("Show the version."))] = False,
    lang: Annotated[
        str | None, typer.Option("--lang", metavar="en|ja", help=_("The language of the messages."))
    ] = None,
) -> None:
    pass


@contextmanager
def _speaking(options: dict[str, Any]) -> Iterator[None]:
    """Run a command in the language that was asked for, or else in that of its workbook."""
    asked = str(options.get("lang")).lower()
    with following_workbooks(asked if asked in LANGUAGES else None), _progress_and_errors():
        yield


@contextmanager
def _progress_and_errors() -> Iterator[None]:
    """Show progress, and turn what a user can act on into a short message and an exit code."""
    try:
        with terminal.progress():
            yield
    except KcsxlError as error:
        terminal.say(str(error), error=True)
        raise typer.Exit(BAD_INPUT) from None
    except MemoryError:
        terminal.say(_("There is not enough memory for this table. Use fewer rows, columns or classes."), error=True)
        raise typer.Exit(BAD_INPUT) from None
    except KeyboardInterrupt:
        terminal.say(_("Stopped."), error=True)
        raise typer.Exit(INTERRUPTED) from None


@app.command(
    "app", cls=GroupedHelp, help=_("Open the window: see your table, click what to predict, and get the workbook.")
)
@with_options(LANGUAGE)
def window(
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE]...", help=_("A table or a result to start with."))
    ] = None,
    no_browser: Annotated[
        bool, option("no_browser", None, _("Print the address, and do not open a browser."), WINDOW)
    ] = False,
    port: Annotated[int, option("port", "N", _("The port to listen on. By default, any that is free."), WINDOW)] = 0,
    **options: Any,
) -> None:
    def announce(address: str) -> None:
        terminal.say(address)
        terminal.say(_("The window is at that address. To end it, close its last page or press Ctrl-C."), error=True)
        if not no_browser:
            desktop.open_page(address)

    with _speaking(options):
        Options.parse(options)
        from kcsxl.app.server import serve

        serve(files or [], port, announce, desktop.open_file)


@app.command(
    cls=GroupedHelp,
    help=_(
        "Fit a model to a table, and write a workbook that predicts. Omitted options are chosen for you.\n\n"
        "On a workbook that kcsxl wrote, this refreshes the result in place."
    ),
)
@with_options(MODEL, DECISIONS, COLUMNS, READING, TESTING, LANGUAGE)
def fit(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=_("A workbook or CSV file with the table."))],
    output: OutputOption = None,
    in_place: Annotated[bool, option("in_place", None, _("Add the sheets to FILE itself."), OUTPUT)] = False,
    force: ForceOption = False,
    model_only: Annotated[
        bool, option("model_only", None, _("Write only the Predict and Model sheets, to share."), OUTPUT)
    ] = False,
    with_rows: Annotated[
        bool,
        option("with_rows", None, _("With --model-only, share the exact model. It holds rows of your table."), OUTPUT),
    ] = False,
    watch: Annotated[bool, option("watch", None, _("Fit again each time FILE is saved."), OUTPUT)] = False,
    wait: Annotated[
        bool, option("wait", None, _("If Excel has a file open, wait until it is closed."), OUTPUT)
    ] = False,
    open_result: OpenOption = False,
    json: JsonOption = False,
    **options: Any,
) -> None:
    def fit_once(forced: bool) -> Any:
        work = partial(
            fit_workbook, file, output, in_place=in_place, force=forced, model_only=model_only, with_rows=with_rows
        )
        outcome = run_with_questions(work, options, quiet=json)
        terminal.say_json(outcome.as_json()) if json else terminal.say(*present.fitted(outcome))
        if open_result:
            desktop.open_file(outcome.output)
        return outcome

    with _speaking(options):
        from kcsxl.api.fit_workbook import fit_workbook
        from kcsxl.cli import present
        from kcsxl.cli.watch import keep_fitting, once_unlocked

        if watch:
            keep_fitting(file, fit_once, force)
        elif wait:
            once_unlocked(file, lambda: fit_once(force))
        else:
            fit_once(force)


@app.command(cls=GroupedHelp, help=_("Show how each column would be read and used, and why. Nothing is written."))
@with_options(MODEL, DECISIONS, COLUMNS, READING, LANGUAGE)
def columns(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=_("A workbook or CSV file with the table."))],
    json: JsonOption = False,
    **options: Any,
) -> None:
    with _speaking(options):
        from kcsxl.api.preview import preview
        from kcsxl.cli import present

        result = run_with_questions(partial(preview, file), options, quiet=json)
        terminal.say_json(result.as_json()) if json else terminal.say(*present.previewed(result))


@app.command(cls=GroupedHelp, help=_("Predict for new rows: on the screen, or with -o in an .xlsx or .csv file."))
@with_options(READING, LANGUAGE)
def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help=_("A workbook that kcsxl fit wrote."))],
    new: Annotated[Path, typer.Argument(metavar="NEW", help=_("A table of new rows. Columns are matched by name."))],
    output: OutputOption = None,
    target: Annotated[
        str | None, option("target", "COL", _("If the model has several targets, the one to predict."), OUTPUT)
    ] = None,
    force: ForceOption = False,
    open_result: OpenOption = False,
    json: JsonOption = False,
    **options: Any,
) -> None:
    with _speaking(options):
        from kcsxl.api.predict import predict_file
        from kcsxl.cli import present

        result = run_with_questions(
            partial(predict_file, model, new, output, force=force, target=target), options, quiet=json
        )
        terminal.say_json(result.as_json()) if json else terminal.say(*present.predicted(result))
    if open_result and result.output:
        desktop.open_file(result.output)


@app.command(
    cls=GroupedHelp,
    help=_("Compare a workbook with the exact solution, and say why it differs. The exit code is then 1."),
)
@with_options(MODEL, COLUMNS, READING, LANGUAGE)
def check(
    book: Annotated[Path, typer.Argument(metavar="BOOK", help=_("A kcsxl result, or a sheet made by hand."))],
    lambdas: Annotated[str | None, option("lambdas", "COL", _("The header, letter or cells of lambda."), SHEET)] = None,
    w0: Annotated[str | None, option("w0", "CELL", _("The cell that holds w0."), SHEET)] = None,
    f: Annotated[str | None, option("f", "COL", _("The header, letter or cells of f(x)."), SHEET)] = None,
    objective_tolerance: Annotated[
        float | None, option("objective_tolerance", "T", _("The relative error allowed in L."), SHEET)
    ] = None,
    f_tolerance: Annotated[float | None, option("f_tolerance", "T", _("The error allowed in f(x)."), SHEET)] = None,
    json: JsonOption = False,
    **options: Any,
) -> None:
    with _speaking(options):
        from kcsxl.api.check import check as reconcile
        from kcsxl.cli import present

        work = partial(
            reconcile,
            book,
            lambdas=lambdas,
            w0=w0,
            f=f,
            objective_tolerance=objective_tolerance,
            f_tolerance=f_tolerance,
        )
        result = run_with_questions(work, options, quiet=json)
        terminal.say_json(result.as_json()) if json else terminal.say(*present.checked(result))
    raise typer.Exit(0 if result.agrees else DIFFERENCE)


@app.command(cls=GroupedHelp, help=_("Write an example workbook to try kcsxl on."))
@with_options(LANGUAGE)
def example(
    name: Annotated[str, typer.Argument(metavar="NAME", help=", ".join(ABOUT))] = next(iter(ABOUT)),
    output: OutputOption = None,
    force: ForceOption = False,
    **options: Any,
) -> None:
    with _speaking(options):
        from kcsxl.api.example import write_example

        path = write_example(name, output, force=force, **options)
        terminal.say(_("Wrote {path}. Next:", path=path), f'  kcsxl fit "{path}"')


@app.command(
    cls=GroupedHelp, help=_("Write a macro-enabled workbook that refits as rows are added. For Excel on Windows.")
)
@with_options(MODEL, DECISIONS, COLUMNS, READING, LANGUAGE)
def excel(
    data: Annotated[
        Path | None, typer.Argument(metavar="DATA", help=_("A table. By default, the delivery example."))
    ] = None,
    output: OutputOption = None,
    force: ForceOption = False,
    open_result: OpenOption = False,
    **options: Any,
) -> None:
    with _speaking(options):
        from kcsxl.api.excel import write_excel

        path, setup = run_with_questions(partial(write_excel, data, output, force=force), options)
        steps = [f"  {number}. {step}" for number, step in enumerate(setup.steps, 1)]
        terminal.say(*setup.notes, _("Wrote {path}. Once, before the first use:", path=path), *steps)
    if open_result:
        desktop.open_file(path)


@app.command(
    cls=GroupedHelp,
    help=_("On Windows, add a shortcut to the desktop and to Send to. Drop a table on it to fit a model."),
)
@with_options(LANGUAGE)
def shortcut(
    remove: Annotated[bool, option("remove", None, _("Remove the shortcuts."), OUTPUT)] = False,
    **options: Any,
) -> None:
    with _speaking(options):
        Options.parse(options)
        terminal.say(*(desktop.remove_shortcuts() if remove else desktop.add_shortcuts()))


@app.command(hidden=True, context_settings={"ignore_unknown_options": True})
def drop(command: str, files: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    from kcsxl.cli.drop import run_dropped

    raise typer.Exit(run_dropped(run, command, files or []))


@app.command(
    cls=GroupedHelp,
    help=_("Write a template that refits as you type, using only formulas. It takes two classes and up to 200 rows."),
)
@with_options(MODEL, DECISIONS, COLUMNS, READING, TESTING, LANGUAGE)
def formulas(
    data: Annotated[
        Path | None, typer.Argument(metavar="DATA", help=_("A table. By default, the delivery example."))
    ] = None,
    output: OutputOption = None,
    empty: Annotated[bool, option("empty", None, _("Write a template with no rows."), OUTPUT)] = False,
    room: Annotated[int | None, option("room", "100|200", _("How many rows the template can hold."), OUTPUT)] = None,
    force: ForceOption = False,
    **options: Any,
) -> None:
    with _speaking(options):
        from kcsxl.api.write_formulas import write_formulas

        outcome = run_with_questions(
            partial(write_formulas, data, output, empty=empty, room=room, force=force), options
        )
        terminal.say(*outcome.notes, _("Wrote {path}, with room for {n} rows.", path=outcome.output, n=outcome.room))
        if outcome.backup:
            terminal.say(_("The previous version is kept as {backup}.", backup=outcome.backup))
