"""The settings that a refresh starts from: what the Setting cells ask for, and what that meant in the last fit."""

from dataclasses import dataclass, replace
from typing import Any

from kcsxl.columns import label_key
from kcsxl.formula.address import MAX_ROWS, Area
from kcsxl.options import FORM, KERNEL_SETTINGS, OPTIONS, Options
from kcsxl.reading.roles.goals import with_new_names
from kcsxl.reading.sources.source import Source
from kcsxl.result.record import GOALS
from kcsxl.result.refresh.entered_cells import typed_cutoff, typed_goals
from kcsxl.result.refresh.previous import PreviousResult
from kcsxl.settings import Origin, Setting, Settings


@dataclass
class KeptSettings:
    """The Setting cells of a result. A value that was copied from Used keeps the origin that it had there."""

    previous: PreviousResult
    settings: Settings
    edited: frozenset[str]
    """The settings whose cells were changed or cleared since the last fit."""

    @staticmethod
    def of(previous: PreviousResult, source: Source) -> "KeptSettings":
        """Return the settings for a fit of `source`. Only their values can tell which cells were edited."""
        typed, asked, last = previous.settings.given(), previous.record.asked.given(), previous.record.settings
        edited = frozenset(name for name in OPTIONS if not _same(typed.get(name), asked.get(name)))

        def setting(name: str, value: Any) -> Setting:
            was = last.by_name.get(name)
            return Setting(value, was.origin if was and name in edited and _same(value, was.value) else Origin.USER)

        kept = KeptSettings(previous, Settings({name: setting(name, value) for name, value in typed.items()}), edited)
        kept._take_the_cutoff_cell()
        kept._take_the_goal_cells()
        kept._keep_the_class_to_catch()
        kept._keep_the_meaning_of_numbers()
        if source is previous.source:
            kept._follow_the_table()
        else:
            kept._forget_the_last_file(source)
        return kept

    @property
    def options(self) -> Options:
        return self.settings.values

    def is_new(self, name: str) -> bool:
        """Return whether the user has typed a value of their own since the last fit."""
        return name in self.edited and self.settings.is_users(name)

    def _take_the_cutoff_cell(self) -> None:
        """Make the yellow cell on Decisions the setting, unless that setting or `catch` was edited too."""
        cutoff = typed_cutoff(self.previous.source, self.previous.record.facts.get("cut-off"))
        if cutoff is not None and not self.edited & {"cutoff", "catch"}:
            self.settings = self.settings.without("catch")
            self.settings |= Settings.of({"cutoff": min(max(cutoff, 1e-12), 1 - 1e-12)}, Origin.USER)

    def _take_the_goal_cells(self) -> None:
        """Make the goals on Best settings the setting if they were changed, unless that setting was edited too."""
        typed, written = typed_goals(self.previous.source), self.previous.record.facts.get(GOALS)
        if typed is None or typed == written or "aim" in self.edited:
            return
        self.settings = self.settings.without("aim") if typed else self.settings.without("aim").without("vary")
        self.settings |= Settings.of(
            {"aim": with_new_names(typed, self.previous.renames)} if typed else {}, Origin.USER
        )

    def _keep_the_class_to_catch(self) -> None:
        """Make the class to catch a setting once there is a cut-off or a cost, which would be wrong for any other."""
        entered = self.previous.entered_cells
        if self.options.cutoff or self.options.catch or entered.miss_cost or entered.alarm_cost:
            self._inherit("focus")

    def _keep_the_meaning_of_numbers(self) -> None:
        """Keep the last fit's scaling and form where its numbers are given as settings.

        A width or a C means something only with the scaling and the form that it was found for.
        """
        used, asked = self.previous.record.used, self.previous.record.asked
        if self.options.beta and not self.is_new("radius"):  # Used shows the one width both ways
            self.settings = self.settings.without("radius")
        unscaled = {name for name in self.settings.by_name if OPTIONS[name].unscaled}
        in_kernel_units = unscaled - {"radius"} if self.is_new("radius") else unscaled  # a new radius is in the user's
        if in_kernel_units and used.scale != "none":
            self._inherit("scale")
        added = self.settings.by_name.keys() - asked.given().keys()
        if added & {*KERNEL_SETTINGS, "C", "epsilon"} and self.options.kernel in (None, used.kernel):
            self._inherit(*FORM)

    def _follow_the_table(self) -> None:
        """Point a sheet or a range that still names the last fit's table to wherever that table has moved."""
        if self.settings.origin("range") is Origin.DETECTED:
            self.settings = self.settings.without("range")  # the cells in Used leave out the upper of two header rows
        options, used, area = self.options, self.previous.record.used, self.previous.area
        if area and options.sheet in (None, used.sheet) and options.range in (None, used.range):
            place = {"sheet": area.sheet, "range": options.range and self._grown(area).plain}
            self.settings |= Settings.of(place if options.sheet or options.range else {}, Origin.USER)

    def _forget_the_last_file(self, source: Source) -> None:
        """Drop the settings that say where things were in the last fit's file, unless they will be there again."""
        sheets = {*source.sheets, *self.previous.own_sheets(source)}
        absent = [name for name in ("test_sheet", "score_sheet") if getattr(self.options, name) not in sheets]
        for name in ("sheet", "range", "encoding", "test", *absent):
            self.settings = self.settings.without(name)

    def _grown(self, area: Area) -> Area:
        """Return a range with the rows that were added below it, if it ended where its table did."""
        if self.previous.package.area("svm_source_end"):
            grid = self.previous.source.grid(area.sheet)
            rows, columns = grid.within(replace(area, top=area.bottom + 1, bottom=MAX_ROWS))
            for row in rows:
                if grid.rows[row] != area.bottom + 1 or not grid.filled[row, columns].any():
                    break
                area = replace(area, bottom=area.bottom + 1)
        return area

    def _inherit(self, *names: str) -> None:
        """Take these settings from the last fit, where they are not set."""
        last = self.previous.record.settings.by_name
        self.settings = Settings({name: last[name] for name in names if name in last}) | self.settings


def _same(one: object, other: object) -> bool:
    """Return whether two values are the same, but for case and the digits that programs drop."""
    if one is None or other is None:
        return one is other
    return len({f"{value:.12g}" if isinstance(value, float) else label_key(value) for value in (one, other)}) == 1
