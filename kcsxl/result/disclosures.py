"""What a model takes along when it is handed on."""

from collections.abc import Iterator

import numpy as np

from kcsxl.messages import Message
from kcsxl.model.frozen import FrozenModel
from kcsxl.model.text import Text
from kcsxl.result.findings import Findings
from kcsxl.result.words import amount

_FEW_COLUMNS = 2


def disclosures(findings: Findings, model: FrozenModel, people: str | None) -> Iterator[Message]:
    """Yield what the file of this model holds. Whether its words are people's names, only the user knows.

    `people` is any column that was left out because it may name them.
    """
    if people and people not in model.encoding.names:
        yield Message(
            "This model does not use {name!q}, because that column would reveal each one's target.",
            "To keep that column, give {--with-rows}.",
            name=people,
        )
    if model.holds_means:
        yield Message(
            "The file holds none of your rows. It holds {count:,} means, each of five or more rows.",
            _distance_from_the_full_model(findings, model),
            "For the exact model, which holds rows and their targets, give {--with-rows}.",
            count=len(model.rows),
        )
    elif not model.kernel.is_linear:
        yield Message(
            "The file holds {count:,} of the {rows:,} rows, and their targets can be worked out from it.",
            "A model with {--kernel:linear} holds none.",
            count=len(model.rows),
            rows=len(findings.fit.data),
        )
    listing = [feature.name for feature in model.encoding.sources if feature.levels or isinstance(feature, Text)]
    if len(listing) > _FEW_COLUMNS:  # a short report has no room for each one's own message
        yield Message("The file lists values or words from {names!q:20}.", names=listing)
    for feature, whole in zip(model.encoding.features, findings.model.encoding.features, strict=True):
        if withheld := [level for level in whole.levels if level not in feature.levels]:
            yield Message(
                "The file does not know {levels!q:4} in {name!q}, since so few rows would show their targets.",
                name=feature.name,
                levels=withheld,
            )
        if levels := [level for level in whole.levels if level in feature.levels]:
            yield Message(
                "The file lists the values of {name!q}: {levels!q:4}.",
                "If they are private, such as people's names, replace them with codes or give {--ignore:{name}}.",
                name=feature.name,
                levels=levels,
            )
    for feature in model.encoding.sources:
        if isinstance(feature, Text):
            yield Message(
                "The file lists {count:,} codes or short pieces of text from {name!q}.",
                "If they are private, give {--ignore:{name}}.",
                count=len(feature.terms),
                name=feature.name,
            )
    if not model.head.has_one_machine:
        yield Message("The file lists the classes {labels!q:4}.", labels=list(findings.class_counts))


def _distance_from_the_full_model(findings: Findings, model: FrozenModel) -> Message:
    used = findings.fit.trained_on
    full, own = findings.answers, model.answer_stored(findings.answers.stored[used])
    if model.head.classes:
        alike = (own.classes == full.classes[used]) & (own.covered == full.covered[used])
        return Message("On your rows, {share:.1%} of its answers are the full model's.", share=alike.mean())
    apart = float(np.sqrt(np.mean(np.square(own.f - full.f[used]))))
    shown = amount(findings, apart).text
    return Message("On your rows, its answers are typically {apart} from the full model's.", apart=shown)
