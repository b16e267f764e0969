"""What was decided on the user's behalf, and how to decide otherwise."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from kcsxl.messages import Message, _
from kcsxl.model.coded_features import Category
from kcsxl.model.features import Skewed
from kcsxl.reading.exclusions import Exclusion
from kcsxl.result.findings import SECONDS_FOR_REASONS, Findings
from kcsxl.result.table_answers import reasons_note
from kcsxl.result.task_views import view_of
from kcsxl.result.words import decision_rule, shared_and_own, symbol
from kcsxl.settings import Origin

_FEW_VALUES = 20
"""A target with more different numbers than this is plainly not a set of classes."""


def notes_on_all(findings: Findings) -> Iterator[Message]:
    """Yield the notes for every target. One that is not the same for all says which it is about."""
    shared, own = shared_and_own({each.model.target: list(notes(each)) for each in findings.each})
    yield from (*shared, *findings.notes, *own)
    if findings.others and findings.forecast:
        yield Message("Each column is forecast on its own.", "To use the others too, name only one as the target.")


def notes(findings: Findings) -> Iterator[Message]:
    yield from _target_notes(findings)
    yield from _table_notes(findings)
    yield from _group_and_time_notes(findings)
    yield from _model_notes(findings)
    yield from findings.table.notes
    yield from reasons_note(findings.model, len(findings.table.rows), SECONDS_FOR_REASONS)
    yield from findings.listed.notes if findings.listed else ()


def assumptions(findings: Findings) -> list[Message]:
    """Return the notes on guesses that would make the result wrong if they were. Each says how to overrule it."""
    guesses = {
        each.model.target: [
            *_target_notes(each),
            *(note for note in (*each.table.notes, *(each.listed.notes if each.listed else ())) if note.remedies),
        ]
        for each in findings.each
    }
    shared, own = shared_and_own(guesses)
    return [*shared, *own]


def left_out(findings: Findings) -> list[str]:
    """Return each column that was left out, with the reason."""
    reasons = findings.table.left_out.items()
    return [_("{name!q} ({why})", name=name, why=why) for name, why in reasons if why is not Exclusion.OTHER_TARGET]


def _target_notes(findings: Findings) -> Iterator[Message]:
    if (target := findings.table.target) and not findings.table.options.target:
        yield Message("{name!q} was taken as the column to predict.", "Change that with {--target}.", name=target.name)
    task_was_detected = findings.fit.settings.origin("task") is Origin.DETECTED
    could_be_either = findings.head.classes or len(np.unique(findings.fit.data.y)) <= _FEW_VALUES
    if target and target.kind != "category" and task_was_detected and could_be_either:
        yield from filter(None, [view_of(findings.head).taken_as()])


def _table_notes(findings: Findings) -> Iterator[Message]:
    fit, table = findings.fit, findings.table
    if counts := [_("{n:,} {label!q}", n=n, label=label) for label, n in reversed(findings.class_counts.items())]:
        yield Message("Training rows: {counts:6}.", counts=counts)
    if left := left_out(findings):
        yield Message("Left out: {left:8}.", "Choose the columns with {--features} or {--ignore}.", left=left)
    by_reason = defaultdict(list)
    for row, reason in findings.skipped.items():
        by_reason[reason].append(row)
    for reason, rows in by_reason.items():
        yield Message("Not trained on ({reason}): row {rows:8}.", reason=reason, rows=rows)
    gaps = table.gaps(fit.trained_on)
    if listed := [_("{amount} in {name!q}", amount=f"{count:,}", name=name) for name, count in gaps.items() if count]:
        rule = Message("A missing number takes its column's median, and a missing category counts as NA.")
        if fit.parameters.form.column_weights == "learned":
            rule = Message("The model learns from a blank as from any other value.")
        yield Message("Missing values: {listed:6}.", rule, listed=listed)


def _group_and_time_notes(findings: Findings) -> Iterator[Message]:
    if group := findings.table.structure.group:
        yield Message(
            "Rows with the same {name!q} are tested together.", "Change that with {--group}.", name=group.name
        )
    if time := findings.table.structure.time:
        words = {
            "trend": _("a trend"),
            "month": _("the month"),
            "weekday": _("the weekday"),
            "number": _("an ordinary number"),
        }
        words |= {"growth": _("a slope for each kind of row")}
        if used := [words[use] for use in findings.fit.parameters.form.time_as if use in words]:
            use = Message("The model uses {uses:5}.", uses=used)
        else:
            use = Message("The model does not learn from the date itself.")
        yield Message("{name!q} is the date column.", use, "Change that with {--time} or {--time-as}.", name=time.name)


def _model_notes(findings: Findings) -> Iterator[Message]:
    fit, head, settings = findings.fit, findings.head, findings.fit.settings
    if settings.origin("class_weight") is Origin.LEARNED:
        yield Message("The classes were given equal weight, so that the rare one is predicted too.")
    if rule := decision_rule(head):
        yield Message("{text}.", text=rule)
    if settings.origin("cutoff") is Origin.LEARNED and not settings.is_users("catch"):
        yield Message(
            "A cut-off was set, because the model would otherwise hardly ever predict {label!q}.",
            "Change that with {--catch} or {--cutoff}.",
            label=head.classes[head.decision.focus],
        )
    form, features = fit.parameters.form, findings.model.encoding.features
    if settings.origin("idle") is Origin.LEARNED:
        yield Message("No effect was found for {names!q:6}.", names=form.idle)
    if settings.origin("target_scale") is Origin.LEARNED and head.logarithmic:
        yield Message(
            "The model predicts {name!q} on a log scale, so effects are percentages.",
            "Change that with {--target-scale}.",
            name=fit.model.target,
        )
    if skewed := [feature.name for feature in features if isinstance(feature, Skewed) and not feature.is_idle]:
        yield Message("Skewed columns, used on a log scale: {names!q:6}.", names=skewed)
    if words := list(findings.model.encoding.scores_of_words):
        yield Message("Used as text: {names!q:6}.", "Change that with {--text}.", names=words)
    if fit.engine == "projected":
        yield Message(
            "The model learned from all the rows, and stores {count:,} of them to stay small.",
            count=len(fit.model.rows),
        )
    if open_names := [f.name for f in features if isinstance(f, Category) and f.takes_new and not f.is_idle]:
        yield Message("A new value of {names!q:6} gets an answer, with a caution.", names=open_names)

    def numbers(origin: Origin) -> list[str]:
        return [symbol(name) for name in settings.names(origin) if name in fit.parameters.numbers]

    if form.learned:
        yield Message("The column weights were tuned by marginal likelihood.")
    elif learned := numbers(Origin.LEARNED):
        yield Message("Chosen by cross-validation: {names:6}.", names=learned)
    if (defaults := numbers(Origin.DEFAULT)) and fit.solves_the_dual:
        yield Message("Left at the default: {names:6}.", names=defaults)
