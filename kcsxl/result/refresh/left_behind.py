"""Saying what a new result leaves behind in the version that it replaces."""

from pathlib import Path

from kcsxl.messages import Message
from kcsxl.result.refresh.previous import PreviousResult
from kcsxl.xlsx.package import Package


def left_behind(
    old: PreviousResult | None, new: Package, backup: Path, in_place: bool, is_continued: bool, took_cases: bool
) -> list[Message]:
    """Return the messages that say which of the user's changes were not copied, and are only in the backup."""
    if old is None or old.package.origin is not None:
        return []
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
    name = backup.name
    lines = [Message("Not copied, and only in {name}: {things:8}.", name=name, things=things)] if things else []
    if is_continued:
        ours = Message("Any edits to kcsxl's sheets are only in {name}, apart from yellow cells and notes.", name=name)
        data = Message("Any edits to the result's data are only in {name}.", name=name)
        return [*lines, ours] if in_place else [*lines, data, ours]
    if not took_cases:
        return [*lines, Message("Your edits and the cases on Predict are only in {name}.", name=name)]
    remedy = Message("To keep working with them, fit that file instead.")
    return [*lines, Message("Your edits are only in {name}, apart from the cases on Predict.", remedy, name=name)]
