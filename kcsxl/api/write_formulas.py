"""Writing the workbook that refits itself in plain formulas."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from kcsxl import progress
from kcsxl.errors import InputError, NoSolutionError
from kcsxl.examples import ABOUT, data_file
from kcsxl.messages import Message, _, using_language
from kcsxl.options import DECISIONS, MODEL, NONE, TESTING, Options
from kcsxl.reading.roles.task_choice import apparent_task
from kcsxl.reading.several_targets import refuse_several
from kcsxl.reading.sources.source import open_source
from kcsxl.reading.table import Table
from kcsxl.result.destination import Destination, origin
from kcsxl.result.refresh.same_problem import table_to_learn
from kcsxl.svm.kernels import KCS
from kcsxl.template.book import template_book
from kcsxl.template.names import normalised
from kcsxl.template.plan import LEAST_GAMMA, MOST_COLUMNS, ROOMS, Plan
from kcsxl.template.read_back import table_of_template
from kcsxl.training.fit import Fit, fit_table
from kcsxl.training.labels import distinct_labels
from kcsxl.training.parameters import PLAIN_FORM
from kcsxl.xlsx.graft import new_workbook

_PLAIN: dict[str, Any] = PLAIN_FORM | {"outside": "answer"}
"""The form of model that the sheet solves."""
_USE_FIT = Message("Use kcsxl fit instead.")


@dataclass(frozen=True)
class FormulasOutcome:
    """What was written, and what its formulas make of the rows. `w0` is None for an empty workbook."""

    output: Path
    backup: Path | None
    room: int
    status: str
    w0: float | None
    notes: list[str]


def write_formulas(
    data: Any = None,
    output: str | PathLike[str] | None = None,
    *,
    empty: bool = False,
    room: int | None = None,
    force: bool = False,
    **options: Any,
) -> FormulasOutcome:
    """Do what `kcsxl formulas` does. `data` is a path, a DataFrame or an openpyxl worksheet."""
    given = Options.parse(options)
    with using_language(given.lang):
        return _written(data, output, empty, room, force, replace(given, lang=None))


def _written(data: Any, output: Any, empty: bool, room: int | None, force: bool, given: Options) -> FormulasOutcome:
    _refuse_options(given, room)
    if empty and (data is not None or given.given()):
        raise InputError("{--empty} takes no table and no options.", "Type them into the workbook.")
    if data is None and not given.given(MODEL):
        given = replace(given, textbook=True)
    progress.begin(data)
    source = open_source(data_file("delivery") if data is None else data, given.encoding)
    beside = Path("template" if empty else "delivery") if data is None else source.path
    if output:
        path = Path(output)
    elif beside:
        path = beside.with_name(f"{beside.stem}.formulas.xlsx")
    else:
        raise InputError("{source} has no file beside which to write.", "Give the output's path.", source=source.label)
    destination = Destination.at(path, [".xlsx"], [source.path])
    destination.refuse_to_replace(force)

    if empty:
        plan = Plan.empty(room or ROOMS[0])
    else:
        source, given = table_of_template(source, given)
        plan = _plan(table_to_learn(source, replace(given, text=(NONE,))), room)
        if data is None:
            plan = replace(plan, notes=[*plan.notes, *map(str, ABOUT["delivery"])])
    with progress.stage(_("Writing {file}", file=path.name), 1.0):
        written = template_book(plan)
    if written.w0 is None and not empty:
        raise NoSolutionError("The formulas could not solve this table. {status}", status=written.status)
    backup = destination.write(new_workbook(written.book).package(origin("formulas", source.label, empty)).data)
    notes = list(filter(None, [plan.comparison, *plan.notes]))
    return FormulasOutcome(path, backup, plan.room, written.status_for_programs, written.w0, notes)


def _refuse_options(given: Options, room: int | None) -> None:
    """Raise an error for any option that the formulas cannot follow."""
    if room not in (None, *ROOMS):
        raise InputError("{--room} cannot be {room}.", "It must be 100 or 200.", room=room)
    allowed = _PLAIN | {"task": "classify"}
    refused = [name for name, value in given.given().items() if allowed.get(name, value) != value]
    refused += [*given.given(DECISIONS, TESTING), *given.given().keys() & {"weights", "tol", "text"}]
    if given.time_as not in (None, (NONE,), ("number",)):
        refused.append("time_as")
    if refused:
        remedy = Message("Leave it out, or use kcsxl fit.")
        raise InputError(
            "The template is a plain SVM for two classes, so {option} does not apply.",
            remedy,
            option=refused[0],
        )
    for name, least in (("gamma", LEAST_GAMMA), ("coef0", 0.0)):
        if given.given().get(name, least) < least:
            raise InputError(
                "With {option} below {least:g}, the formulas may miss the optimum.",
                "Give {least:g} or more, or use kcsxl fit.",
                option=name,
                least=least,
            )


def _plan(table: Table, room: int | None) -> Plan:
    refuse_several(table)
    """Return the plan for a table, with the settings of the best plain model that the formulas can solve."""
    for column in table.typed_columns:
        if len(set(map(normalised, column.levels))) < len(column.levels):
            raise InputError(
                "{name!q} has values that differ only in upper and lower case. The formulas cannot tell those apart.",
                "Rename them, or use kcsxl fit.",
                name=column.name,
            )
    given, room = replace(table.options, task="classify"), _room_for(table, room)
    # The time column is a number like any other, or else only orders the rows for validation.
    is_needed = len(table.features) == 1 or table.structure.time_is_required or not table.structure.time_moves_on
    as_number = is_needed or bool(given.beta or given.radius or given.coef0 is not None)
    plain = replace(given, **_PLAIN, time_as=given.time_as or (("number",) if as_number else (NONE,)))
    fit = _fitted(table, plain)
    return Plan.of(table, fit, fit_table(table, given) if fit.validation else fit, room)


def _fitted(table: Table, options: Options) -> Fit:
    """Return a fit, which is made again if it chose a γ too small for the formulas."""
    fit = fit_table(table, options)
    if isinstance(kernel := fit.model.kernel, KCS) and kernel.gamma < LEAST_GAMMA:
        return fit_table(table, replace(options, kernel=KCS.name, gamma=LEAST_GAMMA))
    return fit


def _room_for(table: Table, asked: int | None) -> int:
    """Return the room that was asked for, or else the least that holds the table. Refuse a table that cannot fit."""
    assert table.target
    labelled = table.target.take(~np.isnan(table.target.values))
    labels, rows = distinct_labels(labelled)[0], len(labelled.values)
    if len(labels) > 2:
        raise InputError(
            "The template is for two classes, but {name!q} has {labels!q:4}.",
            Message("Correct the labels, or use kcsxl fit.") if apparent_task(labelled) == "classify" else _USE_FIT,
            name=labelled.name,
            labels=labels,
        )
    if len(table.features) > MOST_COLUMNS:
        raise InputError(
            "The template takes up to {most} columns, but the table has {count:,}.",
            _USE_FIT,
            most=MOST_COLUMNS,
            count=len(table.features),
        )
    if rows > (asked or ROOMS[-1]):
        remedy = _USE_FIT if rows > ROOMS[-1] else Message("Give {--room:200}, or use kcsxl fit.")
        raise InputError(
            "The template has room for {room} rows, but the table has {rows:,}.",
            remedy,
            room=asked or ROOMS[-1],
            rows=rows,
        )
    return asked or next(room for room in ROOMS if rows <= room)
