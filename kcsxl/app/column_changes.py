"""A click on a column, as a change of options. The rules are those of the yellow cells on SVM Columns."""

from dataclasses import replace
from typing import Any

from kcsxl.app.survey import ShownColumn, Survey, as_typed
from kcsxl.formula.address import Area
from kcsxl.options import OPTIONS, Options, listed
from kcsxl.result.refresh.role_edits import ColumnRow, with_column_edits

Changes = dict[str, str | None]

_OF_A_TARGET = ["catch", "horizon", *(name for name, option in OPTIONS.items() if option.of_target)]


def with_kind(survey: Survey, column: ShownColumn, kind: str) -> Changes:
    return _changes(survey, _edited(survey.options, column, kind, column.role))


def with_role(survey: Survey, column: ShownColumn, role: str) -> Changes:
    """Return the changes that give a column any role but that of a target."""
    options = _without_target(survey, column) if column.role == "target" else survey.options
    was = "feature" if column.role == "target" else column.role
    edited = _edited(options, column._replace(role=was), column.kind, role)
    was_left_out_unasked = column.role == "ignore" and column.name not in (options.ignore or ())
    if role == "feature" and (edited.features or was_left_out_unasked):
        edited = _with_features_named(survey, edited, column)
    return _changes(survey, edited, of_another_target=[column.name] == survey.targets[:1])


def with_target_toggled(survey: Survey, column: ShownColumn) -> Changes:
    """Return the changes for a click that makes a column a further target, or a feature again."""
    if column.role == "target":
        return with_role(survey, column, "feature")
    chosen = survey.targets
    options = survey.options if chosen else survey.options.without(_OF_A_TARGET)
    freed: dict[str, Any] = {
        role: None for role in ("weights", "group", "time") if getattr(options, role) == column.name
    }
    for name in ("features", "ignore"):
        freed[name] = tuple(other for other in getattr(options, name) or () if other != column.name) or None
    edited = replace(options, **freed, target=target_option([*chosen, column.name]))
    return _changes(survey, edited, of_another_target=not chosen)


def target_option(names: list[str]) -> str | None:
    """Return the option that names these targets. A lone header is taken whole, commas and all."""
    return names[0] if len(names) == 1 else listed(names) or None


def _without_target(survey: Survey, column: ShownColumn) -> Options:
    """Return the options without one of the targets. With none left, the task is to find unusual rows."""
    others = [name for name in survey.targets if name != column.name]
    options = survey.options.without(_OF_A_TARGET) if column.name == survey.targets[0] else survey.options
    return replace(options, target=target_option(others), task=options.task if others else "outliers")


def _edited(options: Options, column: ShownColumn, kind: str | None, role: str) -> Options:
    row = ColumnRow(column.name, kind or "", role, column.kind or "", column.role, Area(1, 1, 1, 1))
    return with_column_edits([row], options, options)


def _with_features_named(survey: Survey, options: Options, added: ShownColumn) -> Options:
    """Return options that list every feature, which is how to keep one that kcsxl would leave out."""
    features = [column for column in survey.columns if column.is_feature or column is added]
    texts = tuple(column.name for column in features if column.kind == "text")
    return replace(options, features=tuple(column.name for column in features), text=texts or options.text)


def _changes(survey: Survey, edited: Options, of_another_target: bool = False) -> Changes:
    """Return how the edited options differ from the survey's. What was set for one target is not for another."""
    before, after = survey.typed_options, as_typed(edited)
    gone = (before.keys() - after.keys()) | set(_OF_A_TARGET if of_another_target else ())
    changes: Changes = dict.fromkeys(gone, survey.nothing)
    return changes | {name: value for name, value in after.items() if value != before.get(name) or name in gone}
