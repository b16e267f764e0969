"""What a workbook remembers of its fit, on the hidden sheet, and what has changed from one fit to the next."""

import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kcsxl.columns import label_text
from kcsxl.formula.address import Area
from kcsxl.layout import UNUSED
from kcsxl.messages import Message, RowCount, language
from kcsxl.options import AUTO, DECISIONS, MODEL, NONE, OPTIONS, Options
from kcsxl.reading.table import Table
from kcsxl.result import setting_cells
from kcsxl.settings import Origin, Setting, Settings
from kcsxl.training.fit import Fit

UNIT, DECIMAL, DATES = "unit of ", "decimal mark of ", "date order of "
OFFSET = "offset in w0"


@dataclass(frozen=True)
class Record:
    """The options that were asked for and used in a fit, and the facts that a refresh compares."""

    asked: Options
    """What the user asked for, with every column by name."""
    used: Options
    facts: dict[str, Any]
    options: Collection[str] = tuple(OPTIONS)
    """The options that existed in the release that wrote it."""

    @staticmethod
    def of(fit: Fit, table: Table, sheet: str, **other_sheets: Any) -> "Record":
        """Return a fit's record. The sheets are those of the workbook being written, not of the source."""
        asked, cells = replace(table.options, **other_sheets), table.region.area.plain
        if asked.sheet:
            asked = replace(asked, sheet=sheet)
        if asked.range and (Area.parse(asked.range) or sheet != table.region.grid.sheet):
            asked = replace(asked, sheet=sheet, range=cells)
        used = replace(
            asked,
            **setting_cells.used_options(fit),
            target=fit.model.target or asked.target,
            features=tuple(fit.model.encoding.names),
            ignore=tuple(table.left_out),
            sheet=sheet,
            range=cells,
            group=fit.data.group or NONE,
            time=fit.data.time or NONE,
            catch=None,
            lang=language(),
        )
        if used.beta and used.scale != "none" and not asked.radius:
            used = replace(used, radius=None)  # a radius that is typed in is in the columns' own units
        values = np.arcsinh([column.values + 0.0 for column in table.typed_columns]).astype(
            np.float32
        )  # saves round them
        facts: dict[str, Any] = {"rows": int(fit.trained_on.sum()), "values": zlib.crc32(values.tobytes())}
        if fit.validation:
            held = fit.validation.held_out
            facts |= {held.main_name: held.main_figure}
        if fit.model.head.cutoff is not None:
            facts["cut-off"] = fit.model.head.cutoff
        if (learned := fit.parameters.form.learned) and learned.offset:
            facts[OFFSET] = learned.offset
        facts |= {UNIT + column.name: column.unit for column in table.features if column.unit}
        facts |= {DECIMAL + column.name: mark for column in table.features for mark in column.reading.decimal}
        facts |= {DATES + column.name: order for column in table.features for order in column.reading.dates}
        return Record(asked, used, facts)

    @staticmethod
    def from_rows(rows: Sequence[Sequence[Any]]) -> "Record":
        asked, used = (
            setting_cells.from_cells({row[0]: row[at] for row in rows if row[0] in OPTIONS}) for at in (1, 2)
        )
        return Record(asked, used, {row[0]: row[2] for row in rows if row[0] not in OPTIONS})

    @property
    def settings(self) -> Settings:
        """What was used, and who chose it. A record does not tell a default from what was learned."""

        def origin(name: str) -> Origin:
            if self.asked.given().get(name, AUTO) != AUTO:
                return Origin.USER
            return Origin.LEARNED if OPTIONS[name].group in (MODEL, DECISIONS) and name != "task" else Origin.DETECTED

        return Settings({name: Setting(value, origin(name)) for name, value in self.used.given().items()})

    def option_rows(self) -> list[tuple[str, Any, Any]]:
        """Return each option's name, with its cells for Setting and Used."""
        asked, used = setting_cells.to_cells(self.asked, AUTO), setting_cells.to_cells(self.used, UNUSED)
        return [(name, asked[name], used[name]) for name in OPTIONS]

    def rows(self) -> list[tuple[str, Any, Any]]:
        return self.option_rows() + [(name, None, value) for name, value in self.facts.items()]

    def changes_since(self, old: "Record") -> list[Message]:
        found = [*self._problem_changes(old), *self._model_changes(old)]
        if not found and "values" in old.facts:
            return [Message("Nothing has changed since the last fit.")]
        return found

    def _problem_changes(self, old: "Record") -> Iterator[Message]:
        before, now = old.used, self.used
        if before.sheet and before.sheet != now.sheet:
            yield Message(
                "The table is now on {now!q}. The last fit's was on {old!q}.", now=now.sheet, old=before.sheet
            )
        elif before.range and before.range != now.range:
            yield Message("The table is now in {now}. The last fit's was in {old}.", now=now.range, old=before.range)
        if before.target and now.target and before.target != now.target:
            yield Message("It now predicts {now!q}. The last fit predicted {old!q}.", now=now.target, old=before.target)
        if (rows := old.facts.get("rows")) not in (None, self.facts["rows"]):
            yield Message("It now learns from {now}, not {old:,.0f}.", now=RowCount(self.facts["rows"]), old=rows)
        elif before.features == now.features and old.facts.get("values") not in (None, self.facts["values"]):
            yield Message("Values in the table have changed since the last fit.")
        if added := [name for name in now.features or () if before.features and name not in before.features]:
            yield Message("It now also learns from {names!q:8}.", names=added)
        if dropped := [name for name in before.features or () if name not in (now.features or ())]:
            yield Message("It no longer learns from {names!q:8}.", names=dropped)

    def _model_changes(self, old: "Record") -> Iterator[Message]:
        before, now, moves = setting_cells.to_cells(old.used, UNUSED), setting_cells.to_cells(self.used, UNUSED), []
        for name in [*old.used.given(MODEL, DECISIONS) | self.used.given(MODEL, DECISIONS), "weights", "group", "time"]:
            old_text, text = _shown(before[name]), _shown(now[name])
            if old_text != text and not (name == "radius" and self.used.beta) and name in old.options:
                moves.append(f"{name} {old_text} → {text}")
        if moves:
            yield Message("Changed since the last fit: {moves:20}.", moves=moves)
        for key, figure, pattern in (("accuracy", Message("accuracy"), ".1%"), ("rmse", Message("RMSE"), ".4g")):
            figures = [format(record.facts[key], pattern) for record in (old, self) if key in record.facts]
            if len(set(figures)) == 2:
                yield Message("Held-out {name} went from {old} to {now}.", name=figure, old=figures[0], now=figures[1])
        newly_given = self.asked.given().keys() - old.asked.given().keys()
        if newly_given & {"C", "beta"} and not moves and old.facts.keys() & {"accuracy", "rmse"}:
            yield Message("The settings were chosen on these same rows, so the held-out figures now flatter.")


def _shown(cell: Any) -> str:
    return f"{cell:.4g}" if isinstance(cell, float) else label_text(cell)
