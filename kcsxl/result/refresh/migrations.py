"""Reading a workbook of an earlier format as one of the current format, in which a refresh then writes it.

Format 1 has no record and no checksum in its model, may name columns by letter, and has the inputs of Predict first.
Format 2 has the logarithm of the target among the uses of time. Neither records its table's columns or the headers
of Results. The English and Japanese below are part of those formats, and are not wording.
"""

import re
import zlib
from dataclasses import replace
from typing import Any

import numpy as np

from kcsxl.columns import label_key, label_text
from kcsxl.formula.address import Area
from kcsxl.options import AUTO, COLUMNS, NONE, Options
from kcsxl.reading.cells.kinds import cell_number
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.sources.grid import Grid
from kcsxl.reading.sources.source import Source
from kcsxl.result import setting_cells
from kcsxl.result.record import INPUT, LEFT_OUT, UNIT, Record, RecordedColumn
from kcsxl.result.refresh.entered_cases import PredictLayout
from kcsxl.result.refresh.shown_rows import headers_in
from kcsxl.xlsx import scan, stored_formulas
from kcsxl.xlsx.package import Package

_SUM = re.compile(r"IFERROR\(--\(ABS\(SUMPRODUCT\((.+?)\*\(ROW.*-\(([-+.\dE]+)\)\)>([-+.\dE]+)\),1\)")
_COPY = re.compile(r"IFERROR\(SUMPRODUCT\(--\((.+)<>(.+)\)\),1\)")
_RESULTS_HEADER = re.compile(
    r"Row|Predicted|Right\?|Error|f\(x\)|Σ?λ|λ − λ\*|90% range, (?:from|to)|Reason [123]|.+, as stored"
    r"|Held-out(?: error| probability of its label|: .+)"
    r"|行|予測|正誤|誤差|[下上]限 \(90%\)|理由 [123]|.+ \(保存形式\)|検証時の.+"
)
_KINDS = {"category": "category", "number": "number", "skewed": "number", "trend": "number"}
_KINDS |= dict.fromkeys(("date", "date trend", "month", "weekday"), "date")
"""The kind of column that each kind of feature is made from."""


def record_from_sheets(source: Source, rows: list[list[Any]]) -> Record:
    """Return a record from what is left of the Summary and the model. It also serves if the hidden sheet is gone."""
    cells = source.named("svm_model")
    head = {} if cells is None else {row[0]: row[1:] for row in cells.tolist()}
    units = zip(head.get("column", ()), head.get("unit", ()), strict=False)
    facts = {UNIT + label_text(name): unit for name, unit in units if unit}
    if rows:
        used = setting_cells.from_cells({row[0]: row[2] for row in rows})
        asked = Options(range=used.range if any(row[0] == "range" and row[1] != AUTO for row in rows) else None)
        return Record(asked, used, facts, [row[0] for row in rows])
    known = {name: head[name][0] for name in ("task", "kernel", "target") if name in head}
    if known.get("task") == "classify" and len(classes := [cell for cell in head["classes"] if cell != ""]) == 2:
        known["positive"] = classes[1]
    named = zip(head.get("column", ()), head.get("kind", ()), strict=True)
    known["features"] = list(dict.fromkeys(name for name, kind in named if kind))
    return Record(Options.parse(known), Options.parse(known), facts | {"settings lost": True}, list(known))


def with_columns(record: Record, source: Source) -> Record:
    """Return a record with its table's columns, as far as its options, the model and the Columns sheet tell them."""
    used, cells, listed = record.used, source.named("svm_model"), source.named("svm_columns")
    head = {} if cells is None else {row[0]: row[1:] for row in cells.tolist()}
    features = zip(head.get("column", ()), head.get("kind", ()), strict=False)
    kinds = {label_text(name): _KINDS[kind] for name, kind in features if kind in _KINDS}
    uses = dict.fromkeys(used.ignore or (), LEFT_OUT) | dict.fromkeys(record.asked.ignore or (), Exclusion.IGNORED.name)
    uses |= {
        name: why.name for name, why in ((used.group, Exclusion.GROUP), (used.time, Exclusion.TIME)) if name in uses
    }
    uses |= dict.fromkeys(used.features or (), INPUT)
    in_order = [] if listed is None else list(map(label_text, listed[:, 0].tolist()))
    names = filter(None, [*in_order, *uses, used.weights, used.target])
    columns = {name: RecordedColumn(kinds.get(name, ""), uses.get(name, "")) for name in names}
    area = Area.parse(used.range or "")
    return replace(record, columns=columns, has_every_column=bool(in_order or (area and len(columns) >= area.width)))


def results_headers(grid: Grid, header: int, record: Record) -> list[str]:
    """Return the headers on Results that kcsxl wrote, but for those of its hidden working columns.

    A column that was left out is there only as an identifier, and so with a cell in most rows.
    """
    headers, below = headers_in(grid, header), grid.filled[grid.rows > header]
    full = [headers[at - 1] for at in grid.columns[2 * below.sum(axis=0) > len(below)].tolist()]
    identifiers = [name for name, column in record.columns.items() if column.use != INPUT and name in full]
    captions = {name for name in headers if _RESULTS_HEADER.fullmatch(name)}
    return [*captions, *["–"] * headers.count("–"), *record.inputs, *{*identifiers, record.used.target or "–"}]


def with_target_scale(rows: list[list[Any]]) -> list[list[Any]]:
    """Return rows of options with "proportional" taken out of `time_as`, and a row of `target_scale` in its place."""
    migrated = []
    for name, *cells in rows:
        if name != "time_as":
            migrated.append([name, *cells])
            continue
        uses = [re.findall(r"\w+", label_key(cell)) for cell in cells]
        is_log = ["proportional" in words for words in uses]
        others = (", ".join(word for word in words if word != "proportional") or NONE for words in uses)
        migrated.append([name, *(new if log else old for old, new, log in zip(cells, others, is_log, strict=True))])
        migrated.append(["target_scale", *("log" if log else None for log in is_log)])
    return migrated


def columns_by_name(package: Package, rows: list[list[Any]], typed: Options) -> Options:
    """Return the options with column names in place of letters.

    A letter meant the column that it did at the fit, unless the settings have been changed since.
    """
    texts = [f"{row[1]:.12g}" if isinstance(row[1], float) else label_text(row[1]) for row in rows]
    if package.constant("svm_digest_settings") != f"{zlib.crc32(' '.join(texts).encode(errors='replace')):08x}":
        return typed
    used = setting_cells.from_cells({row[0]: row[2] for row in rows})
    return replace(typed, **{name: getattr(used, name) or value for name, value in typed.given(COLUMNS).items()})


def predict_layout(package: Package, cells: list[scan.Cell]) -> tuple[PredictLayout, list[scan.Cell]]:
    """Return the layout, and the cells without our hints, which stood in a column that people took to be free."""
    cells = [cell for cell in cells if '"fill in every column"' not in (cell.formula or "")]
    verdicts, workings = package.area("svm_predict_class"), package.area("svm_predict_workings")
    captions = [cell for cell in cells if cell.value == "Predicted" and cell.formula is None]
    places = [(cell.row, cell.column) for cell in captions if not verdicts or cell.column == verdicts.left]
    header, first = places[0] if places else (verdicts.top - 1, verdicts.left) if verdicts else (4, 0)
    answers = {"class": first}
    for cell in cells:
        if cell.row == header and cell.column > first and cell.value == "f(x)":
            answers.setdefault("f", cell.column)
        if cell.row == header and cell.column > first and re.match('Probability(?:$| of ")', label_text(cell.value)):
            answers.setdefault("probability", cell.column)
    return PredictLayout(header, answers, range(workings.left, workings.right + 1) if workings else range(0)), cells


def model_was_edited(source: Source, package: Package) -> bool:
    """Return whether the model was edited, by working out those of the sheet's own checks that watch it."""
    model, status = package.area("svm_model"), package.area("svm_status")
    sheet = package.sheet(status.sheet or "") if status else None
    if not model or not sheet:
        return False

    def values(reference: str) -> np.ndarray:
        area = Area.parse(reference)
        return source.grid(area.sheet or sheet.name).values(area) if area else np.empty((0, 0))

    for _, text in stored_formulas.in_cells(package, sheet):
        check = _SUM.fullmatch(text) or _COPY.fullmatch(text)
        if not check or not (area := Area.parse(check[1])) or (area.sheet or sheet.name) != model.sheet:
            continue
        if check.re is _COPY:
            edited = list(map(label_key, values(check[1]).flat)) != list(map(label_key, values(check[2]).flat))
        else:
            numbers = np.array([cell_number(cell) or 0.0 for cell in values(check[1]).flat]).reshape(-1, area.width)
            rows, columns = np.ogrid[1 : area.height + 1, : area.width]
            edited = abs((numbers * np.sqrt(rows + columns / 3.7)).sum() - float(check[2])) > float(check[3])
        if edited:
            return True
    return False
