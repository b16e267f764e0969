"""Hidden columns for what charts and checks need, handed out one after another."""

from kcsxl.xlsx.address import Area
from kcsxl.xlsx.page import Page, Values


class Workings:
    def __init__(self, page: Page, left: int = 1) -> None:
        self.page, self.next = page, left

    def column(self, caption: str, values: Values) -> Area:
        self.page.put(1, self.next, caption.strip())
        self.next += 1
        return self.page.down(2, self.next - 1, values if len(values) else [None])
