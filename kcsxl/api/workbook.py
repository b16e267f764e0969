"""The main job: a table in, a workbook out."""

import itertools
import logging
import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from kcsxl.api.destination import Destination, choose_destination
from kcsxl.api.earlier import Earlier, our_sheets, record_names, records
from kcsxl.api.fit import fit_table
from kcsxl.columns import label_key
from kcsxl.errors import InputError
from kcsxl.learning.fit import Fit, score_table
from kcsxl.options import Options, Selection, parse_keywords
from kcsxl.reading.sources import Source, open_source
from kcsxl.reading.table import Table, read_rows, read_table
from kcsxl.report import words
from kcsxl.report.settings import setting_rows, used_options
from kcsxl.report.sheets import TITLES, is_our_name, model_book, result_book, roles_of
from kcsxl.report.study import DAYS_FROM_1900_TO_1904, Study
from kcsxl.xlsx.graft import Graft, new_workbook
from kcsxl.xlsx.package import Package
from kcsxl.xlsx.page import Book

log = logging.getLogger("kcsxl")


@dataclass(frozen=True)
class Outcome:
    study: Study
    destination: Destination

    @property
    def model(self) -> Fit:
        return self.study.fit

    @property
    def output(self) -> Path:
        return self.destination.path

    def __repr__(self) -> str:
        return f"Outcome(output={self.output!r})"

    def as_json(self) -> dict[str, Any]:
        """What `kcsxl fit --json` prints."""
        study, fit, table = self.study, self.study.fit, self.study.table
        validation, used = fit.validation, fit.trained_on
        options = {name: "inf" if value == math.inf else value for name, value in used_options(fit).items()}
        report = {
            "output": str(self.output),
            "backup": self.destination.backup and str(self.destination.backup),
            "sheet": table.region.grid.sheet,
            "range": table.region.area.plain,
            "encoding": table.region.grid.encoding,
            "task": fit.task,
            "target": fit.target or None,
            "features": fit.encoding.names,
            "left_out": table.left_out,
            "classes": fit.class_counts,
            "positive": list(fit.class_counts)[1] if fit.binary else None,
            "rows": table.rows[used].tolist(),
            "skipped": [{"row": row, "reason": reason} for row, reason in study.skipped.items()],
            "kernel": {"name": fit.kernel.name, **fit.kernel.parameters},
            "options": options,
            "status": fit.status,
            "gap": fit.gap,
            "objective": fit.objective,
            "support_vectors": fit.support_count,
            "at_bound": fit.bounded_count,
            "validation": validation and validation.held_out.figures() | {"folds": validation.folds},
            "test": study.test and study.test.figures(),
            "importance": validation and validation.importances,
            "giveaways": fit.giveaways,
            "comparison": [
                {
                    "kernel": choice.options.kernel,
                    "score": choice.score if math.isfinite(choice.score) else None,
                }
                for choice in fit.comparison
            ],
            "notes": [*words.cautions(study), *words.notes(study)],
        }
        if len(fit.intercepts) == 1:
            report |= {
                "w0": fit.w0,
                "lambdas": fit.lambdas[used].tolist(),
                "f": study.answers.f[used, 0].tolist(),
            }
        return report


def fit_workbook(
    source: Any,
    output: str | PathLike[str] | None = None,
    *,
    in_place: bool = False,
    force: bool = False,
    model_only: bool = False,
    test: Any = None,
    test_sheet: str | None = None,
    **options: Any,
) -> Outcome:
    """Do what `kcsxl fit` does. `source` and `test` are each a path, a DataFrame or an openpyxl worksheet."""
    given, selection = parse_keywords(options)
    opened = open_source(source, selection.encoding)
    earlier = Earlier.within(opened)
    destination = choose_destination(opened, earlier, Path(output) if output else None, in_place, force, model_only)
    if earlier:
        stored, stored_selection = earlier.settings()
        given, selection = given.over(stored), selection.over(stored_selection)

    log.info(f"Reading {opened.label}")
    table = read_training_table(opened, selection, given, earlier, test_sheet if test is None else None)
    testing = open_source(test, selection.encoding) if test is not None else opened if test_sheet else None
    test_table = testing and _read_test(testing, replace(selection, sheet=test_sheet, range=None), table)
    study = Study(fit_table(table, given), table, selection)
    if testing and test_table and test_table.target:
        scored = score_table(study.fit, test_table.features, test_table.target, testing.label)
        study = replace(study, test=scored, test_file=test_sheet or testing.label)

    log.info(f"Writing {destination.path.name}")
    destination.write(_assemble(study, None if model_only else opened.package, earlier, destination, model_only))
    return Outcome(study, destination)


def read_training_table(
    source: Source,
    selection: Selection,
    options: Options,
    earlier: Earlier | None,
    test_sheet: str | None = None,
) -> Table:
    """A refresh goes back to the table and the target that it had, though columns and tables were added."""
    passed_over = [
        *our_sheets(source).values(),
        *(s for s in source.sheets if test_sheet and label_key(s) == label_key(test_sheet)),
    ]
    if earlier is None:
        return read_table(source, selection, options.task, passed_over)
    return read_table(
        source,
        selection,
        options.task,
        passed_over,
        earlier.package.area("svm_source"),
        earlier.settings(2)[1].target,
    )


def _read_test(source: Source, selection: Selection, table: Table) -> Table:
    if table.target is None:
        raise InputError("--test compares answers with labels, and finding outliers has none. Use kcsxl predict.")
    features = [(column.name, column.kind) for column in table.features]
    return read_rows(source, selection, features, table.target.name, our_sheets(source).values())


def _assemble(
    study: Study, host: Package | None, earlier: Earlier | None, destination: Destination, model_only: bool
) -> Graft:
    settings: list[Any] = []
    if model_only:
        titles = {role: TITLES[role] for role in ("predict", "model")}
        book = model_book(study, destination.typed)
    else:
        known = earlier.titles if earlier else {}
        taken = [sheet.name for sheet in host.sheets] if host else []
        roles = [role for role in TITLES if role in roles_of(study) or role in known]
        titles = {role: known.get(role) or _free_title(TITLES[role], taken) for role in roles}
        data_title = None if host else _free_title(_legal(study.table.region.grid.sheet or "Data"), titles.values())
        shift = DAYS_FROM_1900_TO_1904 if host and host.date1904 else 0
        book = result_book(study, titles, destination.typed, data_title, shift)
        settings = setting_rows(study, data_title or study.table.region.grid.sheet or "")

    graft = _onto(host, book, bool(earlier)) if host else new_workbook(book)
    # A workbook that is fitted in place is the user's own, and is never recorded as a copy that may be replaced.
    found = records(graft, book, titles, settings, with_others=not destination.in_place)
    graft.define(record_names(found | destination.backup_record))
    return graft


def _onto(host: Package, book: Book, refreshing: bool) -> Graft:
    ours = {page.title for page in book.pages}
    wanted = {name.name.casefold() for name in book.names if name.sheet is None}
    outdated = []
    for name in host.names:
        on_our_sheets = name.area.sheet in ours if name.area else "#REF!" in name.text
        if (
            name.sheet in ours
            and name.name.startswith(("solver_", "_xlnm."))
            or (name.sheet is None and is_our_name(name.name) and (on_our_sheets or name.name.startswith("svm_source")))
        ):
            outdated.append(name)
        elif name.sheet is None and name.name.casefold() in wanted:
            raise InputError(
                f"{host.label} has a name of its own called {name.name}. Rename it under Formulas > Name Manager."
            )
    graft = Graft(host)
    graft.define([], removing=outdated)
    graft.put(book)
    if refreshing:
        graft.recalculate_on_opening()  # the user's formulas may refer to the cells that changed
    return graft


def _free_title(title: str, taken: Collection[str]) -> str:
    folded = {name.casefold() for name in taken}
    titles = (title if number == 1 else f"{title[:25]} ({number})" for number in itertools.count(1))
    return next(candidate for candidate in titles if candidate.casefold() not in folded)


def _legal(title: str) -> str:
    return title.translate(str.maketrans(dict.fromkeys("\\/?*[]:", "_")))[:31].strip("'") or "Data"
