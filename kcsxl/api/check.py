"""Reconciling a workbook with an exact solve."""

from os import PathLike
from typing import Any

from kcsxl import progress
from kcsxl.checking.compare import Reconciliation, Tolerances
from kcsxl.checking.handmade import check_handmade
from kcsxl.checking.own_result import check_own_result
from kcsxl.messages import _, follow_workbook
from kcsxl.options import Options
from kcsxl.reading.sources.source import open_source
from kcsxl.result.refresh.previous import PreviousResult
from kcsxl.template.check import check_template
from kcsxl.template.read_back import Template


def check(
    book: str | PathLike[str],
    *,
    lambdas: str | None = None,
    w0: str | None = None,
    f: str | None = None,
    objective_tolerance: float | None = None,
    f_tolerance: float | None = None,
    **options: Any,
) -> Reconciliation:
    """Do what `kcsxl check` does. It never searches: omitted options are the workbook's own, or else textbook."""
    given = Options.parse(options)
    progress.begin(book)
    with progress.stage(_("Reading the table"), 0.3):
        source = open_source(book, given.encoding)
    tolerances = Tolerances(objective_tolerance or Tolerances.objective, f_tolerance or Tolerances.f)
    with progress.stage(_("Solving it exactly"), 1.0):
        if not lambdas and (workbook := Template.within(source)):
            return check_template(workbook, given, tolerances)
        if not lambdas and (previous := PreviousResult.within(source)):
            follow_workbook(previous.language)
            return check_own_result(previous, given, tolerances)
        return check_handmade(source, given, lambdas, w0, f, tolerances)
