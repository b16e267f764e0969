"""What a user typed beside the rows of SVM List, such as the outcome of each call. It follows each row's ID."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from kcsxl.columns import label_key, label_text
from kcsxl.formula.address import Area
from kcsxl.messages import Message, _
from kcsxl.reading.cells.kinds import is_blank
from kcsxl.result.refresh.previous import PreviousResult
from kcsxl.result.refresh.shown_rows import ShownRows, header_row


@dataclass
class ListNotes:
    columns: list[tuple[Any, dict[str, Any]]] = field(default_factory=list)
    """The header of each of the user's columns, and its values by the key of their rows' IDs."""
    lost: list[str] = field(default_factory=list)
    """After `for_rows`, the notes whose IDs are no longer on the list."""

    @staticmethod
    def read(last: PreviousResult) -> "ListNotes":
        """Return the notes on the `last` result. Of a formula, the value is kept."""
        written = last.source.named("svm_list_headers")
        if written is None or "list" not in last.titles:
            return ListNotes()
        grid, headers = last.source.grid(last.titles["list"]), list(map(label_text, written[:, 0].tolist()))
        if not (header := header_row(grid, headers)):
            return ListNotes()
        shown, bottom = ShownRows.read(grid, header, headers, (), {}), int(grid.rows[-1])
        (_name, *identifiers), *own = (
            grid.values(Area(header, at, bottom, at))[:, 0].tolist() for at in (min(shown.ours), *shown.own_columns)
        )
        columns = [
            (name, {label_key(key): cell for key, cell in zip(identifiers, cells, strict=True) if not is_blank(cell)})
            for name, *cells in own
        ]
        return ListNotes([(name, notes) for name, notes in columns if notes or name != _("Your note")])

    def for_rows(self, identifiers: Sequence[Any]) -> list[tuple[Any, list[Any]]]:
        """Return each column's header, and its cells beside these IDs. With no notes, there is one empty column."""
        keys = list(map(label_key, identifiers))
        listed = set(keys)
        self.lost = [
            label_text(note) for _name, notes in self.columns for key, note in notes.items() if key not in listed
        ]
        return [
            (name or None, [notes.get(key) for key in keys]) for name, notes in self.columns or [(_("Your note"), {})]
        ]

    def report(self) -> list[Message]:
        cause = Message(
            "These notes on List have no row any more, and stay in the previous version: {notes!q:5}.", notes=self.lost
        )
        return [cause] if self.lost else []
