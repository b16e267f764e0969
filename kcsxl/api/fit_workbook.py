"""The main job: a table in, a workbook out."""

import logging
import math
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from kcsxl.columns import label_key
from kcsxl.errors import InputError
from kcsxl.learning.fit import Fit, fit_table, score_table
from kcsxl.messages import quoted, some
from kcsxl.options import Options, as_setting
from kcsxl.report import words
from kcsxl.report.assemble import assemble_model, assemble_result
from kcsxl.report.study import Study
from kcsxl.tables.scoring import read_rows
from kcsxl.tables.sources import Source, open_source
from kcsxl.tables.table import Table
from kcsxl.tables.training import read_table
from kcsxl.workbook.destination import Destination, choose_destination
from kcsxl.workbook.previous import Earlier, our_sheets
from kcsxl.workbook.references import dependants, fed_back, refuse_to_move
from kcsxl.workbook.settings import used_options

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
        options = {name: as_setting(value) for name, value in used_options(fit).items()}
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
                {"kernel": choice.options.kernel, "score": choice.score if math.isfinite(choice.score) else None}
                for choice in fit.comparison
            ],
            "notes": [*words.cautions(study), *words.notes(study)],
        }
        if len(fit.intercepts) == 1:
            report |= {"w0": fit.w0, "lambdas": fit.lambdas[used].tolist(), "f": study.answers.f[used, 0].tolist()}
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
    given = selection = Options.parse(options)
    opened = open_source(source, selection.encoding)
    earlier = Earlier.within(opened)
    if earlier and set(opened.sheets) <= set(earlier.titles.values()):
        raise InputError(
            f"{opened.label} holds a model but no data. Use it with kcsxl predict, or fit the data's file."
        )
    destination = choose_destination(opened, earlier, Path(output) if output else None, in_place, force, model_only)
    if earlier:
        given = selection = given.over(earlier.settings(alone=not given.given()))

    log.info(f"Reading {opened.label}")
    held_out = test_sheet if test is None else None
    table = read_training_table(opened, selection, given, earlier, held_out)
    if earlier and (found := dependants(earlier)):
        if circular := fed_back(found, table):
            selection = Options(ignore=(*(selection.ignore or ()), *circular)).over(selection)
            table = read_training_table(opened, selection, given, earlier, held_out)
        if not (force or model_only):
            refuse_to_move(found, earlier, table)
    if lacking := destination.typed.lacking([column.name for column in table.features]):
        table.notes.append(
            f"The cases that were typed into Predict need a value for {some(list(map(quoted, lacking)))}."
        )
    testing = open_source(test, selection.encoding) if test is not None else opened if test_sheet else None
    test_table = testing and _read_test(testing, replace(selection, sheet=test_sheet, range=None), table)
    study = Study(fit_table(table, given), table, selection)
    if testing and test_table and test_table.target:
        scored = score_table(study.fit, test_table.features, test_table.target, testing.label)
        study = replace(study, test=scored, test_file=test_sheet or testing.label)

    log.info(f"Writing {destination.path.name}")
    if model_only:
        destination.write(assemble_model(study, destination))
    else:
        destination.write(assemble_result(study, opened.package, earlier, destination))
    return Outcome(study, destination)


def read_training_table(
    source: Source, selection: Options, options: Options, earlier: Earlier | None, test_sheet: str | None = None
) -> Table:
    """A refresh goes back to the table and the target that it had, though columns and tables were added."""
    passed_over = [
        *our_sheets(source).values(),
        *(s for s in source.sheets if test_sheet and label_key(s) == label_key(test_sheet)),
    ]
    if earlier is None:
        return read_table(source, selection, options.task, passed_over)
    return read_table(
        source, selection, options.task, passed_over, earlier.package.area("svm_source"), earlier.settings(2).target
    )


def _read_test(source: Source, selection: Options, table: Table) -> Table:
    if table.target is None:
        raise InputError("--test compares answers with labels, and finding outliers has none. Use kcsxl predict.")
    features = [(column.name, column.kind) for column in table.features]
    return read_rows(source, selection, features, table.target.name, our_sheets(source).values())
