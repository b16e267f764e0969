"""Typing a column as a feature, as labels or as weights. Files, DataFrames, arrays and ranges all come through here."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import partial

import numpy as np

from kcsxl.columns import AS_ABOVE, CellReading, Column, Input, Label, label_key, label_text
from kcsxl.errors import Choice, InputError, UnclearError
from kcsxl.messages import Message, RowCount
from kcsxl.options import Options
from kcsxl.reading.cells import codes
from kcsxl.reading.cells.ambiguities import Ambiguity, AmbiguityKind, ambiguity_question, suspect_codes
from kcsxl.reading.cells.blocks import filled_down
from kcsxl.reading.cells.column_cells import ColumnCells, combined_error
from kcsxl.reading.cells.kinds import is_blank, is_dash, is_missing, is_number_or_date
from kcsxl.reading.cells.overrides import ColumnOverrides
from kcsxl.reading.cells.periods import DAYS, period_form, with_periods_as_dates
from kcsxl.reading.cells.shown_formats import with_number_format
from kcsxl.reading.cells.type_inference import typed_column
from kcsxl.reading.vocabulary import is_headed, words

_OPPOSITES = [("NG", "OK"), ("×", "○"), ("1", "0"), ("yes", "no"), ("Y", "N"), ("TRUE", "FALSE"), ("fail", "pass")]
_OPPOSITES += [
    ("不良", "良"),
    ("不良品", "良品"),
    ("不合格", "合格"),
    ("不可", "可"),
    ("あり", "なし"),
    ("有", "無"),
    ("異常", "正常"),
]


def type_each(jobs: Mapping[int, Callable[[], Column]], errors: dict[int, InputError]) -> dict[int, Column]:
    """Run each job and return the columns that could be typed. The others' errors are added to `errors`."""
    columns = {}
    for index, job in jobs.items():
        try:
            columns[index] = job()
        except InputError as error:
            errors[index] = error
    return columns


def raise_if_any(errors: Mapping[int, InputError]) -> None:
    """Raise one error that reports all of these, if there are any."""
    if errors:
        raise combined_error([errors[index] for index in sorted(errors)])


def typed_inputs(cells: Sequence[ColumnCells], inputs: Sequence[Input]) -> list[Column]:
    """Return the columns of new rows, read as the model's own rows were."""
    errors: dict[int, InputError] = {}
    jobs = {
        index: partial(typed_column, _as_trained(column, wanted.reading), wanted.kind)
        for index, (column, wanted) in enumerate(zip(cells, inputs, strict=True))
    }
    columns = type_each(jobs, errors)
    raise_if_any(errors)
    return [
        with_number_format(replace(column, name=wanted.name), own)
        for column, wanted, own in zip(columns.values(), inputs, cells, strict=True)
    ]


def _as_trained(cells: ColumnCells, reading: CellReading) -> ColumnCells:
    values = filled_down(cells.as_list()) if reading.blank else cells.values
    return replace(cells, values=with_periods_as_dates(list(values)) if reading.period else values, trained=reading)


def typed_features(cells: Mapping[int, ColumnCells]) -> dict[int, Column]:
    """Return each column as a feature, or raise one error for all their bad cells."""
    errors: dict[int, InputError] = {}
    columns = type_each({index: partial(typed_feature, column) for index, column in cells.items()}, errors)
    raise_if_any(errors)
    return columns


def typed_feature(cells: ColumnCells) -> Column:
    """Return a feature for training, typed as the options say, or else as its cells show."""
    remedy = Message("Correct these cells.", "Or leave the column out with {--ignore:{name}}.", name=cells.name)
    form = None if cells.overrides.as_categories else period_form(cells.values)
    values = with_periods_as_dates(cells.as_list()) if form else cells.values
    column = _typed_with_overrides(replace(cells, values=values, remedy=remedy), is_target=False)
    reading = column.reading._replace(period=(form,) if form else (), blank=(AS_ABOVE,) * cells.is_filled_down)
    column = replace(column, reading=reading)
    # A column of 1 or blank is a tick, like one of x or blank. As a number it would be constant.
    gaps = np.isnan(column.values)
    detected_as_number = column.kind == "number" and cells.overrides.as_categories is None
    is_tick = detected_as_number and gaps.any() and not gaps.all() and (column.values[~gaps] == 1).all()
    return replace(column, kind="category", values=column.values - 1, levels=("1",)) if is_tick else column


def ask_about_ambiguities(used: Iterable[tuple[ColumnCells, Column]], options: Options) -> None:
    """Raise a question if any of the columns that are used is ambiguous.

    A code is offered for every column only if no other column holds it as a real value.
    """
    used = list(used)
    if ambiguities := [ambiguity for cells, _column in used for ambiguity in cells.ambiguities]:
        elsewhere = {
            text
            for text in {
                text for ambiguity in ambiguities if ambiguity.kind is AmbiguityKind.CODE for text in ambiguity.texts
            }
            for cells, column in used
            if not any(text in ambiguity.texts for ambiguity in cells.ambiguities)
            and (text in column.levels or (not column.levels and float(text) in column.values))
        }
        raise ambiguity_question(ambiguities, options, elsewhere)


def _typed_with_overrides(cells: ColumnCells, is_target: bool, detect_codes: bool = True) -> Column:
    """Return the column as its overrides say or as detected, and record any suspected code for a missing value."""
    categories = cells.overrides.as_categories
    if categories:
        return typed_column(cells, "category", is_target=is_target)
    column = typed_column(cells, no_categories=categories is False, is_target=is_target)
    if categories is None and detect_codes and (code := codes.padded_code(column, cells.values)):
        cells.notes.clear()
        remedy = Message("If they are numbers, give {--numbers:{name}}.", name=cells.name)
        cells.note(Message("{name!q} was read as codes, because {code!q} has a leading zero.", remedy, code=code))
        return typed_column(cells, "category", is_target=is_target)
    if column.kind == "number" and not cells.overrides.no_more_missing and (suspects := suspect_codes(column.values)):
        rows = np.flatnonzero(np.isin(column.values, suspects)).tolist()
        rest, texts = np.delete(column.values, rows), list(map(label_text, suspects))
        cause = Message(
            "{place}: {texts!q} in {name!q} looks like a code for a missing value. The rest run from {low} to {high}.",
            place=cells.place(rows),
            texts=texts,
            name=cells.name,
            low=label_text(float(np.nanmin(rest))),
            high=label_text(float(np.nanmax(rest))),
        )
        cells.ambiguities.append(Ambiguity(AmbiguityKind.CODE, cells.name, texts, cause))
    return with_number_format(column, cells)


def typed_weights(cells: ColumnCells) -> Column:
    """Return a column of row weights. Each must be a number of 0 or more."""
    column = typed_column(replace(cells, overrides=ColumnOverrides()), "number")
    if wrong := np.flatnonzero(~(column.values >= 0)).tolist():
        place, found = cells.place(wrong), cells.values[wrong[0]]
        raise InputError(
            "{place}: {found!q} is not a weight.", "Give every row a weight of 0 or more.", place=place, found=found
        )
    return column


def typed_labels(cells: ColumnCells, options: Options, ask_about_typos: bool) -> Column:
    """Return the target column, with NaN in each row that has no label.

    Earlier notes and ambiguities about the cells are dropped, since they concerned the column as a feature.
    """
    cells.notes.clear()
    cells.ambiguities.clear()
    cells = _with_blanks_labelled(_without_shared_codes_for_two_classes(cells), options.blank_label)
    # An amount may well look like a month, 201901, but not like a day, 20190101.
    looks_like_days = cells.overrides.as_categories is None and period_form(cells.values) == DAYS
    has_days = looks_like_days if cells.trained is None else bool(cells.trained.period)
    if has_days:
        cells = replace(cells, values=with_periods_as_dates(cells.as_list()))
    labels = _typed_with_overrides(
        cells, is_target=True, detect_codes=options.task != "regress" and cells.trained is None
    )
    labels = replace(labels, reading=labels.reading._replace(period=(DAYS,))) if has_days else labels
    unlabelled = {cells.values[row] for row in np.flatnonzero(np.isnan(labels.values))}
    words = sorted(cell for cell in unlabelled if isinstance(cell, str) and not is_blank(cell))
    words = [
        word
        for word in words
        if not is_number_or_date(word) and label_key(word) not in map(label_key, cells.missing_codes)
    ]
    if labels.kind == "category" and (dashes := _dashes_for_no_label(labels)):
        rest = ["" if is_dash(cell) else cell for cell in cells.values]
        labels = typed_column(replace(cells.scratch_copy(), values=rest), "category", is_target=True)
        words += dashes
    for word in words:
        cells.note(
            Message("{word!q} in {name!q} was read as a missing label.", "If it is a class, rename it.", word=word)
        )
    if ask_about_typos and len(labels.levels) > 2 and not labels.reading.capitals:
        _refuse_two_spellings(cells, _label_counts(labels))
        _refuse_lone_label(cells, labels)
    return labels


def ask_about_blank_labels(cells: ColumnCells, labels: Column) -> None:
    """Raise a question, or add a note, if a blank label may be a class.

    People often mark only the faults, and leave the good rows blank.
    """
    marked, blank = set(labels.cells()) - {None}, np.array(list(map(is_blank, cells.values)))
    if not (marked and blank.any()):
        return
    opposites = {label_key(a): b for pair in _OPPOSITES for a, b in (pair, pair[::-1])}
    if len(marked) == 1:
        (mark,) = marked
        other = opposites.get(label_key(mark), f"not {label_text(mark)}")
        raise UnclearError(
            "Every label in {name!q} is {mark!q}, and {blanks:,} are blank.",
            "If a blank is the other class, name it, as with {--blank-label:{other}}.",
            choices=[Choice("blank_label", other, Message("A blank means {other!q}", other=other))],
            name=cells.name,
            mark=mark,
            blanks=blank.sum(),
            other=other,
        )
    # Rows that wait for their answer stand at the end, and a table that has an OK of its own needs no blank for it.
    blanks_among_labels = np.count_nonzero(blank[: np.flatnonzero(~blank)[-1]])
    blank_is_commonest = labels.levels and blanks_among_labels >= max(_label_counts(labels).values())
    has_its_own_ok = opposites.keys() & map(label_key, marked)
    if not blank_is_commonest or has_its_own_ok:
        return
    remedy = Message("If a blank is a class, name it, as with {--blank-label:OK}.")
    if is_headed(cells.name, "defect"):
        raise UnclearError(
            "{name!q} is blank in {blanks:,} rows, so it may mark only the faults.",
            remedy,
            "If a label is not known, type NA there.",
            choices=[Choice("blank_label", "OK", Message("A blank means {other!q}", other="OK"))],
            name=cells.name,
            blanks=blanks_among_labels,
        )
    cells.note(Message("In {name!q}, blanks are commoner than any label, and were taken as no label.", remedy))


def _with_blanks_labelled(cells: ColumnCells, label: Label | None) -> ColumnCells:
    if label is None:
        return cells
    blank = [is_blank(cell) or cell != cell for cell in cells.values]
    cells.note(Message("A blank in {name!q} was read as {label!q} ({rows}).", label=label, rows=RowCount(sum(blank))))
    return replace(cells, values=[label if gap else cell for cell, gap in zip(cells.values, blank, strict=True)])


def _without_shared_codes_for_two_classes(cells: ColumnCells) -> ColumnCells:
    """Return the cells without the missing-value codes that were given for every column, if there are two classes.

    Such a code, for example -1, must not take one of only two classes away.
    """
    overrides = cells.overrides
    if not overrides.shared_missing or len({label_key(cell) for cell in set(cells.values) if not is_missing(cell)}) > 2:
        return cells
    return replace(
        cells,
        overrides=overrides._replace(
            missing=tuple(code for code in overrides.missing if code not in overrides.shared_missing)
        ),
    )


def _label_counts(labels: Column) -> dict[str, int]:
    """Return the number of rows in each class, by its key."""
    counts = np.bincount(labels.values[~np.isnan(labels.values)].astype(np.intp))
    return dict(zip(map(labels.reading.key, labels.levels), counts.tolist(), strict=False))


def _dashes_for_no_label(labels: Column) -> list[str]:
    """Return the dashes that stand for no label.

    A dash beside two classes or more is no label, unless it is the opposite of + or the commonest of them.
    """
    counts = _label_counts(labels)
    dashes = [key for key in counts if is_dash(key)]
    if len(counts) - len(dashes) < 2:
        return []
    is_minus_sign = {"+", "±"} & counts.keys()
    is_commonest = max(counts, key=counts.__getitem__) in dashes
    return [] if is_minus_sign or is_commonest else dashes


def _refuse_lone_label(cells: ColumnCells, labels: Column) -> None:
    """Refuse a label that looks like a typo.

    A label that stands once, beside two others or much like one, would otherwise become a class of its own.
    """
    counts = _label_counts(labels)
    common = {key: level for key, level in zip(counts, labels.levels, strict=True) if counts[key] >= 3}
    for lone in [key for key, count in counts.items() if count == 1]:
        if any(len(counts) == 3 or SequenceMatcher(None, lone, key).ratio() >= 0.65 for key in common):
            cells.refuse(
                {cell for cell in cells.values if label_key(cell) == lone},
                Message(
                    "{found!q} appears only once in column {name!q}. The other labels are {usual!q:4}.",
                    usual=[*common.values()],
                ),
                Message("Correct it.", "Or give {--task:classify} if it really is a class of its own."),
            )


def _refuse_two_spellings(cells: ColumnCells, counts: dict[str, int]) -> None:
    """Refuse classes that are spelt in two ways. Y, N, yes and no are two classes, as are M, F, male and female."""
    initials = {key for key in counts if key.isalpha() and len(key) == 1}
    shortened = len(initials) > 1 and sorted(initials) == sorted(key[0] for key in counts.keys() - initials)
    if shortened or counts.keys() <= words("spellings_of_yes_and_no"):
        usual = counts.keys() - initials if shortened else set(sorted(counts, key=counts.__getitem__)[-2:])
        cells.refuse(
            {cell for cell in set(cells.values) if label_key(cell) in counts.keys() - usual},
            Message("{found!q} in {name!q} seems to be another spelling of {usual!q}.", usual=sorted(usual)),
            Message("Spell each class one way.", "Or give {--task:classify} if they really differ."),
        )
