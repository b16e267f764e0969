"""The report of a fit, which always fits on one screen. The notes are in the workbook and the JSON."""

from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from rich.cells import cell_len

from kcsxl.api.outcome import Outcome
from kcsxl.cli import tables
from kcsxl.messages import _, quoted, short_list
from kcsxl.result import plans, words
from kcsxl.result.findings import Findings
from kcsxl.result.headline import Headline, cautions_of_all, headlines_of, testing_of_all, title_of_all, verdict_of_all
from kcsxl.result.notes import assumptions, left_out

MOST_LINES = 24
_MOST_TARGETS = 6
_LONGEST_NAME, _LONGEST_LABEL = 36, 12


class Need(IntEnum):
    """The order in which entries are given room."""

    FILE = auto()
    RESULT = auto()
    COLUMNS = auto()
    WORST_CAUTION = auto()
    OWN_WORK = auto()
    """What became of the user's own work, and of their data in a model that is handed on."""
    CAUTION = auto()
    CHANGE = auto()
    ASSUMPTION = auto()
    MODEL = auto()


class Entry(NamedTuple):
    """A row of the table under the figures."""

    label: str
    text: object
    need: Need
    most_lines: int = 3


def report(outcome: Outcome) -> list[str]:
    findings, room = outcome.findings, tables.width()
    headlines = headlines_of(findings)
    title = _("{title}, from {cells}", title=title_of_all(findings), cells=findings.table.region.title)
    top = [tables.clipped(title, room), ""]
    top += tables.wrapped(verdict_of_all(findings, headlines), room, 2)
    top += _targets(headlines, room) if findings.others else _figures(next(iter(headlines.values())), room)
    return [*top, "", *_within(list(_entries(outcome, headlines, room)), MOST_LINES - len(top) - 1, room)]


def _figures(headline: Headline, room: int) -> list[str]:
    rows = [[tables.clipped(f.name, _LONGEST_NAME), f.shown.text, f.detail, f.baseline] for f in headline.figures]
    lines = tables.aligned(rows, right=[1], indent=2)
    if max(map(cell_len, lines)) > room:  # a baseline matters more than a detail
        spare = room - max(map(cell_len, lines)) + max(cell_len(tables.as_printed(row[2])) for row in rows)
        rows = [[*row[:2], row[2] if cell_len(tables.as_printed(row[2])) <= spare else "", row[3]] for row in rows]
        lines = tables.aligned(rows, right=[1], indent=2)
    return [_cut(line, room) for line in lines]


def _targets(headlines: dict[str, Headline], room: int) -> list[str]:
    rows = []
    for target, headline in list(headlines.items())[:_MOST_TARGETS]:
        figure = headline.main_figure
        rows.append([tables.clipped(target, _LONGEST_NAME), figure.name, figure.shown.text, figure.baseline])
    lines = [_cut(line, room) for line in tables.aligned(rows, right=[2], indent=2)]
    further = len(headlines) - len(rows)
    return [*lines, "  " + _("and {count:,} more", count=further)] if further else lines


def _cut(line: str, room: int) -> str:
    while cell_len(line) > room:
        line = line[:-4] + "..."
    return line


def _entries(outcome: Outcome, headlines: dict[str, Headline], room: int) -> Iterator[Entry]:
    findings, caution = outcome.findings, _("Caution")
    for place, line in enumerate(plans.lines(findings)):
        yield Entry("" if place else _("Result"), line, Need.RESULT, 2)
    first, *others = testing_of_all(headlines)
    yield Entry(_("Test"), first, Need.RESULT, 2)
    yield from (Entry("", line, Need.CAUTION, 2) for line in others)

    for place, text in enumerate(cautions_of_all(findings, headlines)):
        yield Entry(caution, text, Need.CAUTION if place else Need.WORST_CAUTION, 2)
    yield from (Entry(caution, note, Need.OWN_WORK) for note in (*outcome.left_behind, *findings.notes))

    yield from _columns(findings, room - _LONGEST_LABEL - tables.GAP)
    yield from (Entry(_("Assumed"), note, Need.ASSUMPTION, 2) for note in assumptions(findings))
    if not findings.others:
        yield Entry(_("Model"), words.model_line(findings.fit) + words.w0_clause(findings.model), Need.MODEL, 2)
    yield from (Entry(_("Changes"), change, Need.CHANGE, 2) for change in findings.changes)
    yield Entry(_("Updated") if outcome.in_place else _("Wrote"), str(outcome.output), Need.FILE, 5)
    yield from (Entry("", note, Need.FILE, 2) for note in outcome.backup_notes)


def _columns(findings: Findings, room: int) -> Iterator[Entry]:
    """Yield the columns that were used and left out, with as many names as there is room for."""

    def longest(items: Sequence[str], worded: Callable[[str], str], lines: int) -> str:
        texts = (worded(short_list(items, count)) for count in range(min(len(items), 30), 0, -1))
        return next((text for text in texts if len(tables.wrapped(text, room)) <= lines), worded(short_list(items, 1)))

    rows = words.rows_learned_from(findings)
    used = [quoted(column.name) for column in findings.input_columns]
    yield Entry(
        _("Learned from"),
        longest(used, lambda names: _("{rows} of {names}", rows=rows, names=names), 2),
        Need.COLUMNS,
        2,
    )
    if unused := left_out(findings):
        yield Entry(_("Left out"), longest(unused, str, 2), Need.COLUMNS, 2)


def _within(entries: list[Entry], most: int, room: int) -> list[str]:
    """Return the lines of the entries that are most needed, in their own order, and say how many are not shown."""
    labels = {entry.label: tables.clipped(entry.label, _LONGEST_LABEL) for entry in entries}
    text_room = room - max(map(cell_len, labels.values())) - tables.GAP
    texts = [tables.wrapped(entry.text, text_room, entry.most_lines) for entry in entries]
    spare, shown = most - (sum(map(len, texts)) > most), set()
    for place in sorted(range(len(entries)), key=lambda place: entries[place].need):
        if len(texts[place]) <= spare:
            shown.add(place)
            spare -= len(texts[place])
    rows = [
        ["" if number else labels[entries[place].label], line]
        for place in sorted(shown)
        for number, line in enumerate(texts[place])
    ]
    if hidden := len(entries) - len(shown):
        rows.append(
            [
                "",
                tables.clipped(
                    _("{count:,} more remarks are in the workbook's notes, or in --json.", count=hidden), text_room
                ),
            ]
        )
    return tables.aligned(rows)
