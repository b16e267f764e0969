"""What was decided on the user's behalf, and how to decide otherwise."""

from collections import defaultdict
from collections.abc import Iterator

from kcsxl.messages import Message, _, quoted
from kcsxl.model.coded_features import Category
from kcsxl.model.features import Skewed
from kcsxl.reading.exclusions import Exclusion
from kcsxl.result.findings import SECONDS_FOR_REASONS, Findings
from kcsxl.result.table_answers import reasons_note
from kcsxl.result.task_views import view_of
from kcsxl.result.words import symbol
from kcsxl.settings import Origin


def notes_on_all(findings: Findings) -> Iterator[Message]:
    """Yield the notes for every target. One that is not the same for all says which it is about."""
    found = [{str(note): note for note in notes(each)} for each in findings.each]
    shared = [text for text in found[0] if all(text in own for own in found)]
    yield from (found[0][text] for text in shared)
    yield from findings.notes
    for each, own in zip(findings.each, found, strict=True):
        for note in (note for text, note in own.items() if text not in shared):
            yield Message("{target}: {text}", target=each.model.target, text=note)


def notes(findings: Findings) -> Iterator[Message]:
    yield from _table_notes(findings)
    yield from _group_and_time_notes(findings)
    yield from _model_notes(findings)
    yield from findings.table.notes
    yield from reasons_note(findings.model, len(findings.table.rows), SECONDS_FOR_REASONS)
    yield from findings.listed.notes if findings.listed else ()


def _table_notes(findings: Findings) -> Iterator[Message]:
    fit, table = findings.fit, findings.table
    if (target := table.target) and not table.options.target:
        yield Message("{name!q} was taken as the column to predict.", "Change that with {--target}.", name=target.name)
    task_was_detected = fit.settings.origin("task") is Origin.DETECTED
    if target and target.kind != "category" and task_was_detected and (note := view_of(findings.head).taken_as()):
        yield note
    unused = {name: reason for name, reason in table.left_out.items() if reason is not Exclusion.OTHER_TARGET}
    if left := [f"{quoted(name)} ({reason})" for name, reason in unused.items()]:
        yield Message("Left out: {left:8}.", "Choose the columns with {--features} or {--ignore}.", left=left)
    by_reason = defaultdict(list)
    for row, reason in findings.skipped.items():
        by_reason[reason].append(row)
    for reason, rows in by_reason.items():
        yield Message("Not trained on ({reason}): row {rows:8}.", reason=reason, rows=rows)
    gaps = table.gaps(fit.trained_on)
    if listed := [_("{amount} in {name!q}", amount=f"{count:,}", name=name) for name, count in gaps.items() if count]:
        rule = Message("A missing number takes its column's median; a missing category counts as NA.")
        if fit.parameters.form.column_weights == "learned":
            rule = Message("That a value is missing is learned from, like any other value.")
        yield Message("Missing values: {listed:6}.", rule, listed=listed)


def _group_and_time_notes(findings: Findings) -> Iterator[Message]:
    if group := findings.table.structure.group:
        yield Message("Rows of one {name!q} are held out together.", "Change that with {--group}.", name=group.name)
    if time := findings.table.structure.time:
        words = {
            "trend": _("a trend"),
            "month": _("the month"),
            "weekday": _("the weekday"),
            "number": _("an ordinary number"),
        }
        words |= {"growth": _("a slope for each kind of row")}
        if used := [words[use] for use in findings.fit.parameters.form.time_as if use in words]:
            use = Message("The model takes {uses} from it.", uses=used)
        else:
            use = Message("The model does not learn from it.")
        yield Message(
            "{name!q} is the time of record.", use, "Change that with {--time} or {--time-as}.", name=time.name
        )


def _model_notes(findings: Findings) -> Iterator[Message]:
    fit, head, settings = findings.fit, findings.head, findings.fit.settings
    if settings.origin("class_weight") is Origin.LEARNED:
        yield Message("The classes were weighted equally, or the rare one would hardly ever be predicted.")
    if settings.origin("cutoff") is Origin.LEARNED and not settings.is_users("catch"):
        yield Message(
            "At f(x) = 0 it would hardly ever answer {label!q}, so it has a cut-off.",
            "Change that with {--catch} or {--cutoff}.",
            label=head.classes[head.decision.focus],
        )
    form, features = fit.parameters.form, findings.model.encoding.features
    if settings.origin("idle") is Origin.LEARNED:
        yield Message("The rows show no effect of {names!q:6}, which the answers do not depend on.", names=form.idle)
    if settings.origin("target_scale") is Origin.LEARNED and head.logarithmic:
        yield Message(
            "The model learns the logarithm of {name!q}, so its effects are in per cent.",
            "Change that with {--target-scale}.",
            name=fit.model.target,
        )
    if skewed := [feature.name for feature in features if isinstance(feature, Skewed) and not feature.is_idle]:
        yield Message("Columns with a long tail count by their logarithm: {names!q:6}.", names=skewed)
    if words := list(findings.model.encoding.scores_of_words):
        yield Message("{names!q:6} is learned from as text.", "Change that with {--text}.", names=words)
    if fit.engine == "projected":
        yield Message(
            "To stay small, the model stores {count:,} rows. It has learned from the others too.",
            count=len(fit.model.rows),
        )
    if open_names := [f.name for f in features if isinstance(f, Category) and f.takes_new and not f.is_idle]:
        yield Message(
            "New values of {names!q:6} are to be expected, and get an answer with a caution.", names=open_names
        )

    def numbers(origin: Origin) -> list[str]:
        return [symbol(name) for name in settings.names(origin) if name in fit.parameters.numbers]

    if form.learned:
        yield Message("Each column's weight was tuned to the rows, by the evidence.")
    elif learned := numbers(Origin.LEARNED):
        yield Message("Chosen by cross-validation: {names:6}.", names=learned)
    if (defaults := numbers(Origin.DEFAULT)) and fit.solves_the_dual:
        yield Message("Not searched for, and left at the default: {names:6}.", names=defaults)
