"""Workings: from the cells on Data to the complete rows, as the kernel sees them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import IntEnum

from kcsxl.formula.address import Area
from kcsxl.messages import _
from kcsxl.template.sheet_layout import WorkSheet, each, live, sentence
from kcsxl.template.workings.entries import Holds, as_read, read_entries, whole_column

_ROWS_TO_JUDGE_BY = 12


class Kind(IntEnum):
    UNUSED = 0
    NUMBER = 1
    CATEGORY = 2


class Rows:
    """Tables are by position on Data as far as `place`, and from `source` on they have the complete rows first."""

    def __init__(
        self, work: WorkSheet, headers: Sequence[Area], settings: Mapping[str, Area], kinds: Area, room: int
    ) -> None:
        """The last of the `headers` is the label's."""
        self.work, self.headers, self.room, self.width = work, headers, room, len(headers) - 1
        self._settings(settings, kinds)
        self.entries = read_entries(work, headers, self._across(self.names), room)
        self._columns()
        self._complete_rows()
        self._gather()
        self._scale()

    def features(self, area: Area) -> Area:
        """Without the label's column."""
        return replace(area, right=area.left + self.width - 1)

    def first_fault(self, holds: Area) -> str:
        """An array formula for a column in which a row has an error, or text in place of a number. Otherwise 0."""
        wrong = f"({holds}={Holds.ERROR})+({self.kinds}={Kind.NUMBER})*({holds}={Holds.TEXT})"
        return f"MAX({self.column_numbers}*({self.kinds}>0)*({wrong}))"

    def entered(self, holds: Area, least: Holds = Holds.NOT_KNOWN) -> str:
        """How many of the columns in use a row has filled."""
        return f"SUMPRODUCT(({self.kinds}>0)*({holds}>={least}))"

    def encoded(self, value: Area, column: int) -> str:
        """An array formula for a scaled number, or a category's number, which is 0 if no row has that category."""
        kind, median, centre, scale = (a.column(column) for a in (self.kinds, self.medians, self.centres, self.scales))
        number = f"(IF(ISNUMBER({value}),{value},{median})-{centre})/{scale}"
        category = f'MAX(({self.values.column(column)}={value}&"")*{self.index})'
        return f"IF({kind}={Kind.NUMBER},{number},IF({kind}={Kind.CATEGORY},{category},0))"

    @property
    def feature_names(self) -> list[Area]:
        return self._across(self.features(self.names))

    def _across(self, area: Area) -> list[Area]:
        return [area.column(index) for index in range(area.width)]

    def _settings(self, settings: Mapping[str, Area], kinds: Area) -> None:
        work = self.work
        work.step(_("The settings as they were typed"), _("Spaces and capitals do not count."))
        self.settings = {name: work.figure(name, as_read(cell)) for name, cell in settings.items()}
        self.column_numbers = self.features(work.count_across(_("Column"), range(1, self.width + 2)))
        unnamed = (sentence(_("Column {n}", n=live(f"COLUMN({header})"))) for header in self.headers)
        self.names = work.line(
            _("Name"),
            (f'IF({cell}&""="",{other},{cell}&"")' for cell, other in zip(self.headers, unnamed, strict=True)),
        )
        self.sheet_columns = work.line(_("Its place on the sheet"), (f"COLUMN({header})" for header in self.headers))
        self.asked_kinds = work.line(_("Read as"), (as_read(cell) for (cell,) in each(kinds)))

    def _columns(self) -> None:
        work, holds = self.work, self._across(self.entries.holds)
        work.step(
            _("The columns"),
            _("Kind 0 is not in use, 1 is numbers and 2 is categories. Unless set, it is 1 if a third are numbers."),
        )
        kinds = []
        for asked, column in zip(self._across(self.asked_kinds), holds, strict=False):
            numbers, texts = (f"SUMPRODUCT(1*({column}={held}))" for held in (Holds.NUMBER, Holds.TEXT))
            numeric = f'OR({asked}="number",AND({asked}<>"category",{numbers}>0,2*{numbers}>={texts}))'
            unused = f'OR({asked}="ignore",MAX({column})<{Holds.NOT_KNOWN})'
            kinds.append(f"IF({unused},{Kind.UNUSED},IF({numeric},{Kind.NUMBER},{Kind.CATEGORY}))")
        self.kinds = work.line(_("Kind"), kinds)
        self.past_room = work.line(
            _("Entries past the room"),
            (
                f"COUNTA({whole_column(header)})-COUNTA({replace(header, top=1)})-SUMPRODUCT(1*({column}>0))"
                for header, column in zip(self.headers, holds, strict=True)
            ),
        )
        self.columns_used = work.figure(_("Columns in use"), f"SUMPRODUCT(1*({self.kinds}>0))")

    def _complete_rows(self) -> None:
        work, holds, labels = self.work, self.features(self.entries.holds), self.entries.values.column(self.width)
        positive, negative = self.settings["positive"], self.settings["negative"]
        work.step(
            _("Which rows are complete"),
            _("A row needs one of the two labels, which gives t = +1 or −1, and a value in every column in use."),
        )
        work.table(self.room)
        self.signs = work.column(
            "t", (f'IF({x}="",0,IF({x}&""={positive}&"",1,IF({x}&""={negative}&"",-1,0)))' for (x,) in each(labels))
        )
        self.mislabelled = work.column(_("Other label"), (f'({x}<>"")*({t}=0)' for x, t in each(labels, self.signs)))
        self.faults = work.column(_("Faulty column"), (self.first_fault(row) for (row,) in each(holds)), array=True)
        self.complete = work.column(
            _("Complete"),
            (
                f"1*AND({t}<>0,{fault}=0,{self.entered(row)}={self.columns_used},{self.entered(row, Holds.NUMBER)}>0)"
                for t, fault, row in each(self.signs, self.faults, holds)
            ),
        )
        self.half_typed = work.column(
            _("Half typed"),
            (
                f'1*AND({complete}=0,OR({label}<>"",{self.entered(row)}>0))'
                for complete, label, row in each(self.complete, labels, holds)
            ),
        )
        self.place = work.column(
            _("Count so far"), (f"SUM({replace(cell, top=self.complete.top)})" for (cell,) in each(self.complete))
        )
        self.gaps = work.line(
            _("Labelled rows that lack it"),
            (
                f"({kind}>0)*SUMPRODUCT(({self.signs}<>0)*({column}<{Holds.NOT_KNOWN}))"
                for kind, column in zip(self._across(self.kinds), self._across(holds), strict=True)
            ),
        )
        self.count = work.figure("n", f"SUM({self.complete})", _("The number of complete rows."))

    def _gather(self) -> None:
        work = self.work
        work.step(_("The complete rows, moved to the top"), _("The spare rows have t = 0, and so count for nothing."))
        self.index = work.table(self.room)
        self.source = work.column(
            _("Position"), (f"IF({i}>{self.count},0,MATCH({i},{self.place},0))" for (i,) in each(self.index))
        )
        self.t = work.column("t", (f"IF({at}=0,0,INDEX({self.signs},{at}))" for (at,) in each(self.source)))
        self.used = work.column("t²", (f"{t}^2" for (t,) in each(self.t)))

        def value(at: Area, kind: Area, column: Area) -> str:
            cell = f"INDEX({column},{at})"
            return f'IF({at}*{kind}=0,"",IF({kind}={Kind.CATEGORY},{cell}&"",IF(ISNUMBER({cell}),{cell},"")))'

        pairs = zip(self._across(self.kinds), self._across(self.entries.values), strict=False)
        self.values = work.columns(
            self.feature_names, ([value(at, kind, column) for (at,) in each(self.source)] for kind, column in pairs)
        )

        work.step(_("The numbers, with gaps filled"), _("NA in a column of numbers stands for its median."))
        columns = self._across(self.values)
        self.medians = work.line(_("Median"), (f"IF(COUNT({column})=0,0,MEDIAN({column}))" for column in columns))
        work.table(self.room)
        self.numbers = work.columns(
            self.feature_names,
            (
                [f'IF({used}*{kind}<>1,"",IF(ISNUMBER({x}),{x},{median}))' for used, x in each(self.used, column)]
                for column, kind, median in zip(columns, *map(self._across, (self.kinds, self.medians)), strict=True)
            ),
        )

    def _wild_values(self, columns: list[Area]) -> None:
        """A code such as 9999 squeezes all the other rows together."""
        work, ends = (
            self.work,
            list(zip(columns, *map(self._across, (self.lows, self.highs, self.medians)), strict=True)),
        )
        self.farthest = work.line(
            _("Farthest"), (f"IF({high}-{middle}>{middle}-{low},{high},{low})" for _x, low, high, middle in ends)
        )
        ratios = []
        for (x, _low, _high, middle), far in zip(ends, self._across(self.farthest), strict=True):
            rest = f"(LARGE({x},3)-LARGE({x},COUNT({x})-2))"
            ratios.append(f"IF(COUNT({x})<{_ROWS_TO_JUDGE_BY},0,IF({rest}=0,0,ABS({far}-{middle})/{rest}))")
        self.wildness = work.line(_("Over the range of the rest"), ratios)

    def _scale(self) -> None:
        work, scaling, columns = self.work, self.settings["scaling"], self._across(self.numbers)
        work.step(
            _("The rows as the kernel sees them"),
            _("A number x becomes (x − centre) / scale. A category becomes the number of the last row that has it."),
        )

        def by_scaling(standard: str, minmax: str, none: int) -> str:
            return f'IF({scaling}="standard",{standard},IF({scaling}="minmax",{minmax},{none}))'

        self.lows = work.line(_("Least"), (f"MIN({x})" for x in columns))
        self.highs = work.line(_("Most"), (f"MAX({x})" for x in columns))
        self._wild_values(columns)
        self.centres = work.line(
            _("Centre"), (f"IF(COUNT({x})=0,0,{by_scaling(f'AVERAGE({x})', f'MIN({x})', 0)})" for x in columns)
        )
        self.scales = work.line(
            _("Scale"),
            (f"IF(MAX({x})=MIN({x}),1,{by_scaling(f'STDEVP({x})', f'MAX({x})-MIN({x})', 1)})" for x in columns),
        )
        work.table(self.room)
        self.x = work.columns(
            self.feature_names,
            (
                [f"IF({used}=0,0,{self.encoded(x, index)})" for used, x in each(self.used, self.values.column(index))]
                for index in range(self.width)
            ),
            array=True,
        )

        work.step(_("How far they spread"), _("Each category counts as a dimension of its own, which is 0 or 1."))
        dimensions, variances = [], []
        for kind, x, numbers, scale in zip(
            *map(self._across, (self.kinds, self.x, self.numbers, self.scales)), strict=True
        ):
            dimensions.append(f"IF({kind}={Kind.CATEGORY},SUMPRODUCT(1*({x}={self.index})),{kind})")
            alike = f"SUM(({x}=TRANSPOSE({x}))*{self.used})/{self.count}^2"
            variances.append(
                f"IF({kind}*{self.count}=0,0,IF({kind}={Kind.NUMBER},(STDEVP({numbers})/{scale})^2,1-{alike}))"
            )
        self.dimensions = work.line(_("Dimensions"), dimensions)
        self.variances = work.line(_("Variance"), variances, array=True)
