"""Saying what a new result leaves behind in the version that it replaces."""

from pathlib import Path

from kcsxl.messages import Message
from kcsxl.result.destination import older_versions
from kcsxl.result.refresh.previous import PreviousResult
from kcsxl.xlsx.package import Package


def left_behind(
    old: PreviousResult | None, new: Package, backup: Path, in_place: bool, is_continued: bool, took_cases: bool
) -> list[Message]:
    """Return the messages that say where the backup is, and which of the user's changes are only there."""
    folder = older_versions(backup)
    older = [Message("Older ones are in {folder}.", folder=folder.name)] if folder.is_dir() else []
    kept = Message("The previous version is kept as {backup}.", *older, backup=backup)
    if old is None or old.package.origin is not None:
        return [kept]
    package = old.package
    things = [Message("the sheet {sheet!q}", sheet=sheet.name) for sheet in package.sheets if not new.sheet(sheet.name)]
    for role, title in old.titles.items():
        sheet = package.sheet(title)
        assert sheet
        if package.related(sheet.part, "comments"):
            things.append(Message("the comments on {sheet!q}", sheet=title))
        if package.related(sheet.part, "table"):
            things.append(Message("the Excel table on {sheet!q}", sheet=title))
        drawn = sum(len(package.tree(part)) for part in package.related(sheet.part, "drawing"))
        assumed_ours = drawn if role in ("summary", "details") else 0
        if drawn > old.record.facts.get(f"charts on {role}", assumed_ours):
            things.append(Message("your charts or pictures on {sheet!q}", sheet=title))
    lines = [kept, Message("Left behind in it: {things:8}.", things=things)] if things else [kept]
    if is_continued:
        ours = Message(
            "Your changes to kcsxl's sheets are only there, apart from the yellow cells and your notes on rows."
        )
        return [*lines, ours] if in_place else [*lines, ours, Message("Your changes to its data are only there too.")]
    if not took_cases:
        return [*lines, Message("The cases on Predict, and whatever else you changed in it, are only there.")]
    remedy = Message("To carry on with your changes to its data and settings, fit that file instead.")
    return [*lines, Message("Apart from the cases on Predict, whatever you changed in it is only there.", remedy)]
