"""What a workbook remembers of its fit, on the hidden sheet."""

import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from kcsxl.columns import Column, label_key, label_text
from kcsxl.formula.address import Area
from kcsxl.layout import UNUSED
from kcsxl.messages import language
from kcsxl.options import AUTO, COLUMNS, DECISIONS, MODEL, NONE, OPTIONS, Options, listed, names_in
from kcsxl.reading.cells.overrides import column_and_code
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.roles import goals
from kcsxl.reading.table import Table
from kcsxl.result import setting_cells
from kcsxl.settings import Origin, Setting, Settings
from kcsxl.terms import in_english
from kcsxl.training.fit import Fit

UNIT, DECIMAL, DATES = "unit of ", "decimal mark of ", "date order of "
TARGET_FORMAT = "target format"
OFFSET, DIGEST = "offset in w0", "digest of the values"
GOALS = "goals on the sheet"
WORKED_ON = "worked on"
"""The fact that a person has saved this result, or one that it grew from."""
SOURCE_SHEET = "source sheet "
"""The start of the fact that a sheet came from the file that was fitted, and was not added to the result."""
INPUT, LEFT_OUT = "input", "left out"
_COLUMN = "column: "
_NAMING_COLUMNS = [name for name, option in OPTIONS.items() if option.group is COLUMNS and name != "blank_label"]


class RecordedColumn(NamedTuple):
    """What a fit made of one column of its table."""

    kind: str = ""
    use: str = ""
    """INPUT, the name of an `Exclusion`, LEFT_OUT if the reason is not known, or else empty."""

    @property
    def exclusion(self) -> Exclusion | None:
        return Exclusion.__members__.get(self.use)


@dataclass(frozen=True)
class Record:
    """The options that were asked for and used in a fit, and the facts that a refresh compares."""

    asked: Options
    """What the user asked for, with every column by name."""
    used: Options
    facts: dict[str, Any]
    options: Collection[str] = tuple(OPTIONS)
    """The options that existed in the release that wrote it."""
    columns: dict[str, RecordedColumn] = field(default_factory=dict)
    """The table's columns, in order."""
    has_every_column: bool = True

    @staticmethod
    def of(fit: Fit, table: Table, sheet: str, **other_sheets: Any) -> "Record":
        """Return a fit's record. The sheets are those of the workbook being written, not of the source."""
        asked, cells = replace(table.options, **other_sheets), table.region.area.plain
        own_target = fit.model.target or asked.target
        if asked.all_targets:
            asked = replace(asked, target=listed(asked.all_targets))
        if asked.sheet:
            asked = replace(asked, sheet=sheet)
        if asked.range and (Area.parse(asked.range) or sheet != table.region.grid.sheet):
            asked = replace(asked, sheet=sheet, range=cells)
        used = replace(
            asked,
            **setting_cells.used_options(fit),
            target=own_target,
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
        facts: dict[str, Any] = {"rows": int(fit.trained_on.sum()), DIGEST: _digest(table.typed_columns)}
        if fit.validation:
            held = fit.validation.held_out
            facts |= {held.main_name: held.main_figure, TARGET_FORMAT: table.target_format.code}
        if fit.model.head.cutoff is not None:
            facts["cut-off"] = fit.model.head.cutoff
        if (learned := fit.parameters.form.learned) and learned.offset:
            facts[OFFSET] = learned.offset
        facts |= {UNIT + column.name: column.unit for column in table.features if column.unit}
        facts |= {DECIMAL + column.name: mark for column in table.features for mark in column.reading.decimal}
        facts |= {DATES + column.name: order for column in table.features for order in column.reading.dates}
        kinds = {column.name: column.shown_kind for column in table.typed_columns}
        uses = {name: why.name for name, why in table.left_out.items()} | dict.fromkeys(fit.model.encoding.names, INPUT)
        columns = {name: RecordedColumn(kinds.get(name, ""), uses.get(name, "")) for name in table.region.names}
        return Record(asked, used, facts, columns=columns)

    @staticmethod
    def from_rows(rows: Sequence[Sequence[Any]]) -> "Record":
        options = [row for row in rows if row[0] in OPTIONS]
        asked, used = (setting_cells.from_cells({row[0]: row[at] for row in options}) for at in (1, 2))
        columns, facts = {}, {}
        for name, kind, value in ((label_text(row[0]), row[1], row[2]) for row in rows if row[0] not in OPTIONS):
            if name.startswith(_COLUMN):
                columns[name.removeprefix(_COLUMN)] = RecordedColumn(kind, value)
            else:
                facts[name] = value
        return Record(asked, used, facts, [row[0] for row in options], columns)

    @property
    def inputs(self) -> list[str]:
        """The columns that the model needs of a new row."""
        return [name for name, column in self.columns.items() if column.use == INPUT]

    @property
    def source_sheets(self) -> list[str]:
        return [name.removeprefix(SOURCE_SHEET) for name in self.facts if name.startswith(SOURCE_SHEET)]

    @property
    def settings(self) -> Settings:
        """What was used, and who chose it. A record does not tell a default from what was learned."""

        def origin(name: str) -> Origin:
            if self.asked.given().get(name, AUTO) != AUTO:
                return Origin.USER
            return Origin.LEARNED if OPTIONS[name].group in (MODEL, DECISIONS) and name != "task" else Origin.DETECTED

        return Settings({name: Setting(value, origin(name)) for name, value in self.used.given().items()})

    def renamed(self, renames: Mapping[str, str]) -> "Record":
        """Return the record as it would be if these columns had always had their new names."""
        keys = {fact + old: fact + new for fact in (UNIT, DECIMAL, DATES) for old, new in renames.items()}
        return replace(
            self,
            asked=with_columns_renamed(self.asked, renames),
            used=with_columns_renamed(self.used, renames),
            facts={keys.get(name, name): value for name, value in self.facts.items()},
            columns={renames.get(name, name): column for name, column in self.columns.items()},
        )

    def option_rows(self) -> list[tuple[str, Any, Any]]:
        """Return each option's name, with its cells for Setting and Used."""
        asked, used = setting_cells.to_cells(self.asked, AUTO), setting_cells.to_cells(self.used, UNUSED)
        return [(name, asked[name], used[name]) for name in OPTIONS]

    def rows(self) -> list[tuple[str, Any, Any]]:
        facts = [(name, None, value) for name, value in self.facts.items()]
        columns = [
            (_COLUMN + name, in_english(column.kind) or None, column.use or None)
            for name, column in self.columns.items()
        ]
        options = [(name, in_english(asked), in_english(used)) for name, asked, used in self.option_rows()]
        return [*options, *facts, *columns]


def with_columns_renamed(options: Options, renames: Mapping[str, str | None]) -> Options:
    """Return the options with new names for their columns. A column that is renamed None is taken out of them."""
    changes: dict[str, Any] = {}
    for option in (*_NAMING_COLUMNS, "idle", "vary"):
        if isinstance(value := getattr(options, option), tuple):
            changes[option] = tuple(filter(None, (renames.get(name, name) for name in value))) or None
        elif value:
            changes[option] = renames.get(value, value)
    if options.target and options.target not in renames and renames.keys() & (targets := names_in(options.target)):
        changes["target"] = listed(renames.get(name) or name for name in targets)
    changes["aim"] = options.aim and goals.with_new_names(options.aim, renames)
    codes = ((renames.get(name, name), code) for name, code in map(column_and_code, options.missing or ()))
    changes["missing"] = tuple(f"{name}={code}" if name else code for name, code in codes if name is not None) or None
    return replace(options, **changes)


def _digest(columns: Sequence[Column]) -> int:
    """Return a hash of a table's values that ignores its headers, and the order of its rows and of its columns."""
    rows = np.zeros(len(columns[0].values), np.uint64)
    for column in columns:
        known = ~np.isnan(column.values)
        if column.levels:
            codes = np.array([zlib.crc32(ascii(label_key(level)).encode()) for level in column.levels], np.uint32)
            bits = codes[np.where(known, column.values, 0).astype(np.intp)]
        else:  # programs round the last digits when they save
            bits = np.arcsinh(column.values + 0.0).astype(np.float32).view(np.uint32)
        cells = _mixed(np.where(known, bits.astype(np.uint64) + np.uint64(1), np.uint64(0)))
        rows += _mixed(cells + cells.sum())
    return int(_mixed(rows).sum()) >> 32


def _mixed(bits: np.ndarray) -> np.ndarray:
    """Return each number with its bits well mixed, by the finaliser of SplitMix64 (Steele, Lea and Flood, 2014)."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits
