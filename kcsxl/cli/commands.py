"""The commands. Each imports what it needs when it runs, so that --help is quick."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import click

from kcsxl.cli import BAD_INPUT, DIFFERENCE, INTERRUPTED, ctrl_c, desktop, terminal
from kcsxl.cli.ask import run_with_questions
from kcsxl.cli.parameters import Commands, argument, option, options_of
from kcsxl.errors import KcsxlError
from kcsxl.examples import ABOUT, OPTIONS_TO_TRY
from kcsxl.messages import LANGUAGES, _, following_workbooks
from kcsxl.options import COLUMNS, DECISIONS, LANGUAGE, MODEL, READING, TESTING, Options
from kcsxl.version import __version__

OUTPUT, SHEET, WINDOW = _("Output"), _("Your sheet"), _("The window")
TABLE = argument("file", _("A workbook or CSV file with the table."))
TABLE_OR_EXAMPLE = argument("data", _("A table. By default, the delivery example."), "[DATA]", required=False)
OUT = option("output", "OUT", _("The file to write."), OUTPUT)
FORCE = option("force", None, _("Write the file despite any warning. A backup is kept."), OUTPUT)
JSON = option("json", None, _("Print the report as one JSON object."), OUTPUT)
OPEN = option("open", None, _("Open the workbook once it is written."), OUTPUT)


def run(arguments: list[str]) -> None:
    """Run one command line. It ends by raising `SystemExit` with the exit code."""
    terminal.prepare()
    with terminal.handling_print_errors():
        app(arguments, prog_name="kcsxl")  # passing the arguments stops click expanding * and [ ] on Windows


@click.group(
    cls=Commands,
    invoke_without_command=True,
    no_args_is_help=True,
    subcommand_metavar="COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"]},
    help=_("Kernel support vector machines for people who work in Excel."),
)
@click.version_option(__version__, message="kcsxl %(version)s", help=_("Show the version."))
@click.option(
    "--lang",
    type=click.Choice(LANGUAGES, case_sensitive=False),
    help=_("The language of the messages."),
)
@click.pass_context
def app(context: click.Context, lang: str | None) -> None:
    context.default_map = {str(context.invoked_subcommand): {"lang": lang}}  # as if it were given after the command
    if not context.invoked_subcommand:
        terminal.say(context.get_help(), error=True)
        sys.exit(BAD_INPUT)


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
        with terminal.progress(), ctrl_c.undisguised():
            yield
    except KcsxlError as error:
        terminal.say(str(error), error=True)
        sys.exit(BAD_INPUT)
    except MemoryError:
        terminal.say(_("There is not enough memory for this table. Use fewer rows, columns or classes."), error=True)
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        terminal.say(_("Stopped."), error=True)
        sys.exit(INTERRUPTED)


@app.command("app", help=_("Open the window: see your table, click what to predict, and get the workbook."))
@argument("files", _("A table or a result to start with."), "[FILE]...", nargs=-1)
@option("no_browser", None, _("Print the address, and do not open a browser."), WINDOW)
@option("port", "N", _("The port to listen on. By default, any that is free."), WINDOW, default=0)
@options_of(LANGUAGE)
def window(files: Sequence[Path], no_browser: bool, port: int, **options: Any) -> None:
    def announce(address: str) -> None:
        terminal.say(address)
        terminal.say(_("The window is at that address. To end it, close its last page or press Ctrl-C."), error=True)
        if not no_browser:
            desktop.open_page(address)

    with _speaking(options):
        Options.parse(options)
        from kcsxl.app.server import serve

        serve(list(files), port, announce, desktop.open_file)


@app.command(
    help=_(
        "Fit a model to a table, and write a workbook that predicts. Omitted options are chosen for you.\n\n"
        "On a workbook that kcsxl wrote, this refreshes the result in place."
    )
)
@TABLE
@OUT
@option("in_place", None, _("Add the sheets to FILE itself."), OUTPUT)
@FORCE
@option("model_only", None, _("Write only the Predict and Model sheets, to share."), OUTPUT)
@option("with_rows", None, _("With --model-only, share the exact model. It holds rows of your table."), OUTPUT)
@option("watch", None, _("Fit again each time FILE is saved."), OUTPUT)
@option("wait", None, _("If Excel has a file open, wait until it is closed."), OUTPUT)
@OPEN
@JSON
@options_of(MODEL, DECISIONS, COLUMNS, READING, TESTING, LANGUAGE)
def fit(file: Path, force: bool, watch: bool, wait: bool, open: bool, json: bool, **options: Any) -> None:
    def fit_once(forced: bool) -> Any:
        outcome = run_with_questions(partial(fit_workbook, file, force=forced), options, quiet=json)
        terminal.say_json(outcome.as_json()) if json else terminal.say(*present.fitted(outcome))
        if open:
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


@app.command(help=_("Show how each column would be read and used, and why. Nothing is written."))
@TABLE
@JSON
@options_of(MODEL, DECISIONS, COLUMNS, READING, LANGUAGE)
def columns(file: Path, json: bool, **options: Any) -> None:
    with _speaking(options):
        from kcsxl.api.preview import preview
        from kcsxl.cli import present

        result = run_with_questions(partial(preview, file), options, quiet=json)
        terminal.say_json(result.as_json()) if json else terminal.say(*present.previewed(result))


@app.command(help=_("Predict for new rows: on the screen, or with -o in an .xlsx or .csv file."))
@argument("model", _("A workbook that kcsxl fit wrote."))
@argument("new", _("A table of new rows. Columns are matched by name."))
@OUT
@option("target", "COL", _("If the model has several targets, the one to predict."), OUTPUT)
@FORCE
@OPEN
@JSON
@options_of(READING, LANGUAGE)
def predict(model: Path, new: Path, open: bool, json: bool, **options: Any) -> None:
    with _speaking(options):
        from kcsxl.api.predict import predict_file
        from kcsxl.cli import present

        result = run_with_questions(partial(predict_file, model, new), options, quiet=json)
        terminal.say_json(result.as_json()) if json else terminal.say(*present.predicted(result))
    if open and result.output:
        desktop.open_file(result.output)


@app.command(help=_("Compare a workbook with the exact solution, and say why it differs. The exit code is then 1."))
@argument("book", _("A kcsxl result, or a sheet made by hand."))
@option("lambdas", "COL", _("The header, letter or cells of lambda."), SHEET)
@option("w0", "CELL", _("The cell that holds w0."), SHEET)
@option("f", "COL", _("The header, letter or cells of f(x)."), SHEET)
@option("objective_tolerance", "T", _("The relative error allowed in L."), SHEET, type=click.FloatRange(0))
@option("f_tolerance", "T", _("The error allowed in f(x)."), SHEET, type=click.FloatRange(0))
@JSON
@options_of(MODEL, COLUMNS, READING, LANGUAGE)
def check(book: Path, json: bool, **options: Any) -> None:
    with _speaking(options):
        from kcsxl.api.check import check as reconcile
        from kcsxl.cli import present

        result = run_with_questions(partial(reconcile, book), options, quiet=json)
        terminal.say_json(result.as_json()) if json else terminal.say(*present.checked(result))
    sys.exit(0 if result.agrees else DIFFERENCE)


@app.command(help=_("Write an example workbook to try kcsxl on."))
@argument("name", ", ".join(ABOUT), "[NAME]", type=str, default=next(iter(ABOUT)))
@OUT
@FORCE
@options_of(LANGUAGE)
def example(name: str, **options: Any) -> None:
    with _speaking(options):
        from kcsxl.api.example import write_example

        path = write_example(name, **options)
        command = f'  kcsxl fit "{path}" {OPTIONS_TO_TRY.get(name, "")}'
        terminal.say(_("Wrote {path}. Next:", path=path), command.rstrip())


@app.command(help=_("Write a macro-enabled workbook that refits as rows are added. For Excel on Windows."))
@TABLE_OR_EXAMPLE
@OUT
@FORCE
@OPEN
@options_of(MODEL, DECISIONS, COLUMNS, READING, LANGUAGE)
def excel(data: Path | None, open: bool, **options: Any) -> None:
    with _speaking(options):
        from kcsxl.api.excel import write_excel

        path, setup = run_with_questions(partial(write_excel, data), options)
        steps = [f"  {number}. {step}" for number, step in enumerate(setup.steps, 1)]
        terminal.say(*setup.notes, _("Wrote {path}. Once, before the first use:", path=path), *steps)
    if open:
        desktop.open_file(path)


@app.command(help=_("On Windows, add a shortcut to the desktop and to Send to. Drop a table on it to fit a model."))
@option("remove", None, _("Remove the shortcuts."), OUTPUT)
@options_of(LANGUAGE)
def shortcut(remove: bool, **options: Any) -> None:
    with _speaking(options):
        Options.parse(options)
        terminal.say(*(desktop.remove_shortcuts() if remove else desktop.add_shortcuts()))


@app.command(hidden=True, context_settings={"ignore_unknown_options": True})
@click.argument("command")
@click.argument("files", nargs=-1)
def drop(command: str, files: Sequence[str]) -> None:
    from kcsxl.cli.drop import run_dropped

    sys.exit(run_dropped(run, command, list(files)))


@app.command(
    help=_("Write a template that refits as you type, using only formulas. It takes two classes and up to 200 rows.")
)
@TABLE_OR_EXAMPLE
@OUT
@option("empty", None, _("Write a template with no rows."), OUTPUT)
@option("room", "100|200", _("How many rows the template can hold."), OUTPUT, type=int)
@FORCE
@options_of(MODEL, DECISIONS, COLUMNS, READING, TESTING, LANGUAGE)
def formulas(data: Path | None, **options: Any) -> None:
    with _speaking(options):
        from kcsxl.api.write_formulas import write_formulas

        outcome = run_with_questions(partial(write_formulas, data), options)
        terminal.say(*outcome.notes, _("Wrote {path}, with room for {n} rows.", path=outcome.output, n=outcome.room))
        if outcome.backup:
            terminal.say(_("The previous version is kept as {backup}.", backup=outcome.backup))
