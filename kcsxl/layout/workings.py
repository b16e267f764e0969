"""Hidden columns for what charts, checks and look-ups need, handed out one after another."""

from kcsxl.formula.address import Area
from kcsxl.xlsx.page import Page, Values


class Workings:
    def __init__(self, page: Page, left: int = 1, hidden: bool = False) -> None:
        """They are `hidden` one by one where their sheet is not."""
        self.page, self.next, self.hidden = page, left, hidden

    def column(self, caption: str, values: Values) -> Area:
        self.page.put(1, self.next, caption.strip())
        if self.hidden:
            self.page.width(self.next, 10, hidden=True)
        self.next += 1
        return self.page.down(2, self.next - 1, values if len(values) else [None])
