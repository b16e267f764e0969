"""The form "What you want": its fields from the options, and the options from its fields."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from kcsxl.app.column_changes import Changes, target_option
from kcsxl.app.drafts import CHECKED_CELLS, Draft
from kcsxl.app.survey import Survey
from kcsxl.columns import label_text
from kcsxl.errors import InputError
from kcsxl.options import MODEL, OPTIONS, Options, listed, names_in
from kcsxl.reading.roles.goals import as_text, parse_goals

_OF_EACH_JOB = {
    "unusual": ("nu",),
    "goals": ("aim", "vary"),
    "forecast": ("horizon",),
    "catch": ("catch", "focus"),
    "predict": (),
}
"""The options that only one job has."""
_OF_ANY_JOB = {name for names in _OF_EACH_JOB.values() for name in names}
_PERCENTAGES = ("catch", "nu")
_SUGGESTIONS = {"catch": "90", "horizon": "8"}

KERNEL_FIELDS = ("kernel", "C", "beta", "gamma", "radius", "degree", "coef0", "epsilon")
FURTHER_FIELDS = (
    *(
        name
        for name, option in OPTIONS.items()
        if option.group is MODEL and name not in (*KERNEL_FIELDS, *_OF_ANY_JOB, "textbook", "task")
    ),
    "cutoff",
)
_PLAIN_FIELDS = ("task", "textbook", *KERNEL_FIELDS, *FURTHER_FIELDS, "score_sheet", "test_sheet", *CHECKED_CELLS)


def fields_of(draft: Draft, survey: Survey) -> dict[str, str]:
    """Return the form's fields as they stand for a draft. Those of a column's goal end in its name."""
    options = {name: value for name, value in {**survey.typed_options, **draft.options}.items() if value}
    fields = _SUGGESTIONS | options | {"job": _job_of(options)}
    if fields["job"] == "unusual":
        del fields["task"]
    for name in options.keys() & _PERCENTAGES:
        fields[name] = label_text(100 * OPTIONS[name].values.read(options[name]))
    fields |= {f"vary:{name}": "yes" for name in names_in(options.get("vary", ""))}
    with suppress(InputError):  # the goals are for another table, and the user is about to set new ones
        for goal in parse_goals(options.get("aim", ""), survey.headings):
            limits = {"least": goal.least, "most": goal.most}
            fields |= {f"{end}:{goal.column}": label_text(at) for end, at in limits.items() if abs(at) < float("inf")}
            if goal.aim in ("max", "min"):
                fields[f"aim:{goal.column}"] = goal.aim
            elif goal.aim:
                fields |= {f"aim:{goal.column}": "value", f"value:{goal.column}": goal.aim}
    return fields


def changes_of(fields: Mapping[str, str], survey: Survey) -> Changes:
    """Return the options that a filled form asks for, or raise an error that says which field is wrong."""
    job = fields.get("job", "predict")
    values: dict[str, Any] = dict.fromkeys(_OF_ANY_JOB, "")
    values |= {name: fields.get(name, "").strip() for name in (*_PLAIN_FIELDS, *_OF_EACH_JOB.get(job, ()))}
    for name in _PERCENTAGES:
        values[name] = values[name] and _share(name, values[name])
    if job == "unusual":
        values |= _without_learning_the_targets(survey)
    if job == "goals":
        values |= _goals(fields, survey)
    for name in _OF_EACH_JOB.get(job, ())[:1]:
        if not values[name] and job != "unusual":
            raise InputError("{option} is empty.", "Fill it in, or choose another job.", option=name)
    Options.parse({name: value for name, value in values.items() if name in OPTIONS})

    changes: Changes = {name: value or None for name, value in values.items()}
    changes |= {name: survey.nothing for name, value in values.items() if not value and name in survey.typed_options}
    if survey.options.textbook and not values["textbook"] and survey.nothing is not None:
        changes["textbook"] = "no"
    return changes


def _job_of(options: Mapping[str, str]) -> str:
    if options.get("task") == "outliers":
        return "unusual"
    return next((job for job, names in _OF_EACH_JOB.items() if names and names[0] in options), "predict")


def _share(option: str, percentage: str) -> str:
    share = OPTIONS[option].values.read(f"{percentage.rstrip('%％ ')}%")
    if share is None:
        raise InputError(
            "{option} cannot be {typed!q}.",
            "It must be a percentage between 0 and 100.",
            option=option,
            typed=percentage,
        )
    return label_text(share)


def _without_learning_the_targets(survey: Survey) -> dict[str, str]:
    """Return the options that find unusual rows by the features alone, as the table's page showed them."""
    first, *others = survey.targets or [""]
    ignored = {"ignore": listed([*(survey.options.ignore or ()), *others])} if others else {}
    return {"task": "outliers", "target": first, **ignored}


def _goals(fields: Mapping[str, str], survey: Survey) -> dict[str, str]:
    """Return the options for the goals. The targets are named, so that a limit on any other column is a factor's."""
    goals = []
    for name in survey.headings.names:
        aim, value, least, most = (
            fields.get(f"{part}:{name}", "").strip() for part in ("aim", "value", "least", "most")
        )
        if (aim := value if aim == "value" else aim) or least or most:
            goals.append((name, aim, least, most))
    varied = [name for name in survey.headings.names if fields.get(f"vary:{name}")]
    options = {"aim": as_text(goals), "vary": listed(varied), "target": target_option(survey.targets) or ""}
    parse_goals(options["aim"], survey.headings)
    return options
