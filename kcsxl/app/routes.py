"""The window's addresses. A GET shows a page, and a POST makes a draft or a run and sends the browser on to it."""

import re
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import wait
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, TypeVar
from urllib.parse import quote

import bottle
from bottle import request

from kcsxl.app import column_changes, job_form
from kcsxl.app.command_line import command_line
from kcsxl.app.drafts import CHECKED_CELLS, Draft, Order
from kcsxl.app.pages import page
from kcsxl.app.problems import Problem, problem_of
from kcsxl.app.runs import Run
from kcsxl.app.survey import Survey
from kcsxl.app.window import Window
from kcsxl.errors import KcsxlError
from kcsxl.examples import ABOUT
from kcsxl.messages import LANGUAGES, _, using_language
from kcsxl.options import OPTIONS
from kcsxl.result.refresh.role_edits import ROLES

Item = TypeVar("Item")

READING_FIELDS = ("encoding", "decimal", "dates", "missing", "blank_label", "match_case")
_STATIC = Path(__file__).with_name("static")
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
"""Python would ask the Windows registry for these, where other programs leave wrong ones."""
_COLUMNS_A_PAGE = 100
_SECONDS_FOR_A_FILE, _SECONDS_FOR_A_CHANGE = 0.2, 4.0
"""How long a page waits for a survey before it says that the file is being read."""

bottle.BaseRequest.MEMFILE_MAX = 2**24  # the form of goals has five fields for each column
_routes: list[tuple[str, str, Callable[..., Any]]] = []


def application(window: Window) -> bottle.Bottle:
    """Return the application that serves a window."""

    def in_its_language(handler: Callable[..., Any], *arguments: Any, **parts: Any) -> Any:
        with using_language(window.language):
            return handler(window, *arguments, **parts)

    app = bottle.Bottle()
    for method, rule, handler in _routes:
        app.route(rule, method, lambda handler=handler, **parts: in_its_language(handler, **parts))
    app.default_error_handler = partial(in_its_language, _failure)
    return app


def _route(method: str, rule: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(handler: Callable[..., Any]) -> Callable[..., Any]:
        _routes.append((method, rule, handler))
        return handler

    return register


# 1. Start


@_route("GET", "/")
def start(window: Window) -> str:
    window.visitors.expect_a_page()
    return page("start", opened=window.opened, results=window.results)


@_route("POST", "/upload")
def upload(window: Window) -> dict[str, str]:
    """Take a file as the body of the request, and return the address to go on to. Beside `model`, it has new rows."""
    try:
        path = window.folder.receive(request.query.getunicode("name", ""), request.environ["wsgi.input"])
    except OSError as error:
        return {"problem": _("The file could not be copied: {cause}. Make room on the disk.", cause=error.strerror)}
    number = window.open(path, is_copy=True)
    if model := request.query.get("model"):
        return {
            "next": _started(window, Order("predict", window.drafts[number], _model_at(window, model), model), number)
        }
    return {"next": f"file/{number}"}


@_route("POST", "/example")
def example(window: Window) -> NoReturn:
    from kcsxl.api.example import write_example  # late, since the first page should not wait for its charts

    name = _one_of(_form().get("name"), list(ABOUT))
    path = write_example(name, window.folder.new_path(f"{name}.xlsx"))
    _go(f"table/{window.open(path, is_copy=True, options={'textbook': 'yes'} if name == 'delivery' else None)}")


@_route("GET", "/file/<number:int>")
def opened_file(window: Window, number: int) -> str:
    """Offer what can be done with a result, or go straight on to the table of any other file."""
    survey = _survey(window, number, _SECONDS_FOR_A_FILE)
    if not survey.holds_a_model:
        _go(f"table/{number}")
    file = window.drafts[number].file
    others = {other: draft for other, draft in window.opened.items() if draft.file != file}
    return page("opened", number=number, draft=window.drafts[number], survey=survey, others=others)


@_route("POST", "/file/<number:int>")
def use_result(window: Window, number: int) -> NoReturn:
    draft, form = _numbered(window.drafts, number), _form()
    if "rows" in form:
        rows = int(_one_of(form["rows"], list(map(str, range(len(window.drafts))))))
        _go(
            _started(window, Order("predict", Draft(window.drafts[rows].file), draft.file.path, f"file/{number}"), rows)
        )
    _go(_started(window, Order("check" if "check" in form else "fit", draft), number))


# 2. Your table


@_route("GET", "/table/<number:int>")
def table(window: Window, number: int) -> str:
    survey = _survey(window, number)
    starts = range(0, len(survey.columns), _COLUMNS_A_PAGE)
    first = next((start for start in starts if str(start) == request.query.get("from")), 0)
    return page(
        "table",
        number=number,
        draft=window.drafts[number],
        survey=survey,
        shown=range(first, min(first + _COLUMNS_A_PAGE, len(survey.columns))),
        starts=starts,
        reading_fields=READING_FIELDS,
    )


@_route("POST", "/table/<number:int>")
def change_table(window: Window, number: int) -> NoReturn:
    draft, form = _numbered(window.drafts, number), _form()
    survey = window.survey(draft, afresh="again" in form).result()
    changes: Mapping[str, str | None] = {}
    if "column" in form:
        changes = _column_changes(survey, form)
    elif "sheet" in form:  # what was said of one sheet's columns means nothing for another's
        kept = {name: draft.options.get(name) for name in ("encoding", "decimal", "dates", "textbook")}
        changes = dict.fromkeys(draft.options) | kept | {"sheet": form["sheet"]}
    elif "range" in form:
        changes = {"range": form["range"].strip() or survey.nothing, "sheet": survey.sheet}
    elif "reading" in form:
        values = {name: form.get(name, "").strip() for name in READING_FIELDS}
        changes = {
            name: value or (survey.nothing if name in survey.typed_options else None) for name, value in values.items()
        }
    elif "option" in form:
        changes = {_one_of(form["option"], list(OPTIONS)): form.get("value", "")}
    first = request.query.get("from", "")
    _go(f"table/{window.change(number, changes)}{f'?from={first}' if first.isdecimal() else ''}")


def _column_changes(survey: Survey, form: Mapping[str, str]) -> column_changes.Changes:
    column = next((column for column in survey.columns if column.name == form["column"]), None)
    if column is None:  # the file has been saved since, with other columns
        return {}
    if "kind" in form:
        return column_changes.with_kind(survey, column, _one_of(form["kind"], column.kinds))
    if form.get("role", "target") == "target":
        return column_changes.with_target_toggled(survey, column)
    return column_changes.with_role(survey, column, _one_of(form["role"], ROLES))


# 3. What you want


@_route("GET", "/job/<number:int>")
def job(window: Window, number: int) -> str:
    survey, draft = _survey(window, number), window.drafts[number]
    return page(
        "job", number=number, draft=draft, survey=survey, fields=job_form.fields_of(draft, survey), problem=None
    )


@_route("POST", "/job/<number:int>")
def choose_job(window: Window, number: int) -> str:
    draft, form = _numbered(window.drafts, number), _form()
    survey = window.survey(draft).result()
    try:
        number = window.change(number, job_form.changes_of(form, survey))
    except KcsxlError as error:
        if "back" not in form:
            return page("job", number=number, draft=draft, survey=survey, fields=form, problem=problem_of(error, {}))
    order = Order("check" if "check" in form else "fit", window.drafts[number])
    return _go(f"table/{number}" if "back" in form else _started(window, order, number))


# 4. Progress, and 5. Result


@_route("GET", "/run/<number:int>")
def progress_or_result(window: Window, number: int) -> str:
    run = _numbered(window.runs, number)
    values = {"run": run, "run_number": number, "number": run.draft_number, "draft": run.order.draft}
    if not run.is_over:
        return page("progress", **values, status=run.status)
    if run.outcome is None or isinstance(run.outcome, Problem):
        return page("unfinished", **values, problem=run.outcome)
    return page(
        "result", **values, report=run.outcome, command=command_line(run.order), opening=request.query.get("open")
    )


@_route("GET", "/run/<number:int>/status")
def status(window: Window, number: int) -> dict[str, object]:
    run = _numbered(window.runs, number)
    run.wait(0.4)
    return run.status._asdict() | {"over": run.is_over}


@_route("POST", "/run/<number:int>/stop")
def stop(window: Window, number: int) -> NoReturn:
    _numbered(window.runs, number).stop()
    _go(f"run/{number}")


@_route("POST", "/run/<number:int>")
def run_again(window: Window, number: int) -> NoReturn:
    """Run an order again, with the answer to its question if one is given."""
    run, form = _numbered(window.runs, number), _form()
    order, draft_number, option = run.order, run.draft_number, form.get("option")
    if option in ("force", "o"):
        order = replace(order, force=True) if option == "force" else replace(order, on_a_copy=True)
    elif option:
        draft_number = window.change(draft_number, {_one_of(option, [*OPTIONS, *CHECKED_CELLS]): form.get("value", "")})
    _go(_started(window, replace(order, draft=window.drafts[draft_number]), draft_number))


@_route("POST", "/run/<number:int>/open")
def open_workbook(window: Window, number: int) -> NoReturn:
    is_opened = window.open_file(_written(_numbered(window.runs, number), "output"))
    _go(f"run/{number}?open={'done' if is_opened else 'failed'}")


@_route("GET", "/run/<number:int>/<which:re:output|backup>")
def download(window: Window, number: int, which: str) -> bottle.HTTPResponse:
    path = _written(run := _numbered(window.runs, number), which)
    run.was_downloaded |= which == "output"
    disposition = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(path.name, errors='replace')}"}
    return bottle.static_file(path.name, path.parent, "application/octet-stream", headers=disposition)


# Every page


@_route("GET", "/static/<name>")
def static(window: Window, name: str) -> bottle.HTTPResponse:
    return bottle.static_file(name, _STATIC, _MEDIA_TYPES.get(Path(name).suffix))


@_route("POST", "/page/<name>/<state:re:open|closed>")
def report_page(window: Window, name: str, state: str) -> None:
    window.visitors.report(name, is_open=state == "open")


@_route("POST", "/language")
def change_language(window: Window) -> NoReturn:
    form = _form()
    window.language, here = _one_of(form.get("language"), LANGUAGES), form.get("here", "")
    _go(here if re.fullmatch(r"[a-z]+/\d+", here) else "")


@_route("POST", "/quit")
def quit_window(window: Window) -> str:
    if window.unsaved and "anyway" not in _form():
        return page("start", opened=window.opened, results=window.results, unsaved=window.unsaved)
    window.stop_all()
    window.visitors.dismiss()
    return page("ended")


def _failure(window: Window, failure: bottle.HTTPError) -> str:
    """Return the page for an address that leads nowhere, or for a fault of ours."""
    if failure.exception:
        return page("failure", problem=problem_of(failure.exception, {}))
    return page("failure", problem=Problem(_("There is no such page, or its file has been moved.")))


def _survey(window: Window, number: int, patience: float = _SECONDS_FOR_A_CHANGE) -> Survey:
    """Return a draft's survey. If that takes long, answer with a page that says so, and that asks again and waits."""
    window.visitors.expect_a_page()
    draft = _numbered(window.drafts, number)
    future = window.survey(draft)
    if "wait" not in request.query and wait([future], patience).not_done:
        raise bottle.HTTPResponse(page("reading", number=number, draft=draft))
    window.expect_an_order((survey := future.result()).row_count)
    return survey


def _started(window: Window, order: Order, draft_number: int) -> str:
    """Start an order, and return the address of its progress."""
    return f"run/{window.start(order, draft_number)}"


def _model_at(window: Window, address: str) -> Path:
    """Return the workbook that the page at file/N or run/N is about."""
    kind, _slash, number = address.partition("/")
    if kind not in ("run", "file") or not number.isdecimal():
        bottle.abort(404)
    if kind == "run":
        return _written(_numbered(window.runs, int(number)), "output")
    return _numbered(window.drafts, int(number)).file.path


def _written(run: Run, which: str) -> Path:
    return getattr(run.outcome, which, None) or bottle.abort(404)


def _numbered(items: Sequence[Item], number: int) -> Item:
    return items[number] if 0 <= number < len(items) else bottle.abort(404)


def _one_of(value: str | None, allowed: Sequence[str]) -> str:
    return value if value is not None and value in allowed else bottle.abort(400)


def _form() -> dict[str, str]:
    return dict(request.forms.decode())


def _go(address: str) -> NoReturn:
    raise bottle.HTTPResponse(status=303, Location=request.script_name + address)
