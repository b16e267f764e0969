"""The formulas that answer for rows whose cells hold what the model stores, as `FrozenModel` does in Python."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from kcsxl.columns import Floats
from kcsxl.formula.address import Area
from kcsxl.formula.arrays import Array
from kcsxl.formula.expression import Constant, Expression, Known, added, ones_and_zeros
from kcsxl.formula.functions import COLUMN, COUNT, IF, INDEX, MAX, MMULT, OR, ROW, SUMPRODUCT
from kcsxl.formula.rendering import Rendering
from kcsxl.layout.workings import Workings
from kcsxl.model.block import LIMITS
from kcsxl.model.encoding import NEGLIGIBLE_INFLUENCE
from kcsxl.model.features import Operands
from kcsxl.result.scoring.kernel_sums import SumFormulas
from kcsxl.result.sheets.model_block import BlockCells
from kcsxl.svm.kernels import Dimensions, KernelCells, Measure

_MOST_WRITTEN_OUT = 16
"""The most features for which a measure is written term by term.

The terms must also fit in a formula. Otherwise MMULT takes over,
which is array-entered, since not every program sees an array in it without.
"""
_FAR_BELOW, _LEAST, _MOST, _FAR_ABOVE = LIMITS


class StoredRows(SumFormulas):
    """The formulas for the rows of `x`, which has a column for each feature."""

    def __init__(self, workings: Workings, block: BlockCells, x: Area) -> None:
        super().__init__(workings, block, range(x.top, x.bottom + 1))
        self.x, self.features = x, block.model.encoding.features
        self.is_array = len(self.features_in(Dimensions.ALL)) > _MOST_WRITTEN_OUT or not self._fits_written_out()

    def runs(self) -> Iterator[tuple[range, KernelCells]]:
        yield range(self.x.height), self

    def read_stored(self) -> Floats:
        return self.page.book.read(self.x).numbers_only()[0]

    def stored_value(self, run: range, feature: int) -> Expression:
        return self.x.column(feature).each_row

    @property
    def is_ready(self) -> Expression:
        return COUNT(self.x.each_row).equals(self.x.width)

    @property
    def is_far(self) -> Expression | None:
        if not any(feature.is_limited for feature in self.features):
            return None
        if "influence" not in self.block.keys:
            return SUMPRODUCT(self._far_features) > 0
        return SUMPRODUCT(self._far_features * self.block.row("influence", self.x.width)) > NEGLIGIBLE_INFLUENCE

    def verdict(self, outputs: Area) -> Expression:
        """Return the formula for what a ready row shows: its class or value, or else that no data is nearby."""
        head, refusals = self.model.head, [] if (is_far := self.is_far) is None else [is_far]
        if radial := self.model.kernel.radial:
            near = self.measure(radial.measure_name, radial.dimensions) < self.block.named("reach") ** 2
            unreached = SUMPRODUCT(ones_and_zeros(near)).equals(0)
            refusals.append(Known(unreached, lambda: Array.for_each_row(~self.sums_and_reach[1])))
        prediction = head.prediction_formula(self.block, outputs)
        return IF(OR(*refusals), head.verdict_far_from_data_formula(self.block), prediction) if refusals else prediction

    @property
    def has_limits(self) -> bool:
        return _FAR_BELOW in self.block.keys

    def column_outside(self) -> Expression:
        """Return the formula for the name of a column that is outside the model's limits, or else for empty text.

        It is the first that is far outside, or else the first that is just outside.
        """
        x, names, past_the_end = self.x.each_row, self.block.row("column", self.x.width), self.x.width + 2
        least, most = self._limits(_LEAST), self._limits(_MOST)
        outside = (x < least) * least.differs_from("") + (x > most) * most.differs_from("")
        name: Expression = Constant("")
        for flags in (outside, self._far_features):
            from_right = SUMPRODUCT(MAX(flags * (past_the_end - COLUMN(names) + COLUMN(names.column(0)) - 1)))
            name = IF(SUMPRODUCT(flags) > 0, INDEX(names, past_the_end - from_right), name)
        return name

    def parameter(self, name: str) -> Expression:
        return self.block.row(name)

    def measure(self, measure: Measure, dimensions: Dimensions) -> Expression:
        """Return the formula for the measure between a row and every stored row, as a column."""
        seen = self.features_in(dimensions)
        if not seen:
            return 0 * self.block.stored(2, 1)
        if not self.is_array or dimensions is Dimensions.LAST:
            return added(self.term(index, self.x.column(index).each_row, measure) for index in seen)
        # Every kind of feature is measured across all the columns, and a mask keeps those of that kind.
        scaling = self._scaling(self.block.named("centre"), self.block.named("scale"))
        at = Operands(self.block.named("rows"), self.x.each_row, scaling, self._optional_row("bend", self.x.width))
        terms, masks = {}, defaultdict(list)
        for kind, feature in {self.features[index].kind: self.features[index] for index in seen}.items():
            term = feature.measure_formula(at, measure)
            terms[text := str(Rendering(term, None))] = term
            masks[text].append(self.block.named("kind").equals(kind))
        needs_masks = len(terms) > 1 or dimensions is not Dimensions.ALL
        table = added(added(masks[text]) * term if needs_masks else term for text, term in terms.items())
        table = self._weighted(table, measure, self._optional_row("linear weight", self.x.width))
        return MMULT(table, ROW(self.block.page.area(1, 1, len(self.features))) ** 0)

    def features_in(self, dimensions: Dimensions) -> list[int]:
        """Return the features that a kernel with these dimensions sees."""
        *others, last = self.model.encoding.kernel_order
        seen = {Dimensions.ALL: sorted([*others, last]), Dimensions.ALL_BUT_LAST: others}.get(dimensions, [last])
        return [index for index in seen if not self.features[index].is_idle]

    def term(self, index: int, value: Expression, measure: Measure) -> Expression:
        """Return one feature's part in a measure, for a value of that feature."""
        scaling = self._scaling(self.block.row("centre", left=2 + index), self.block.row("scale", left=2 + index))
        at = Operands(self.block.stored(2 + index, 1), value, scaling, self._optional_row("bend", left=2 + index))
        term = self.features[index].measure_formula(at, measure)
        return self._weighted(term, measure, self._optional_row("linear weight", left=2 + index))

    def _optional_row(self, key: str, width: int = 1, left: int = 2) -> Area | None:
        return self.block.row(key, width, left) if key in self.block.keys else None

    @staticmethod
    def _weighted(term: Expression, measure: Measure, linear_weight: Area | None) -> Expression:
        return term * linear_weight if linear_weight and measure == "dot" else term

    def _fits_written_out(self) -> bool:
        return Rendering(self.machine_outputs(range(0), self), self.page.title).fits

    def _scaling(self, centre: Expression, scale: Expression) -> tuple[Expression, Expression] | None:
        return (centre, scale) if self._is_scaled else None

    @cached_property
    def _is_scaled(self) -> bool:
        return any(feature.centre != 0 or feature.scale != 1 for feature in self.features)

    @property
    def _far_features(self) -> Expression:
        """The formula for a row of 1 for each feature that is at or past a far limit. A blank limit is none."""
        x, low, high = self.x.each_row, self._limits(_FAR_BELOW), self._limits(_FAR_ABOVE)
        return (x <= low) * low.differs_from("") + (x >= high) * high.differs_from("")

    def _limits(self, key: str) -> Area:
        return self.block.row(key, self.x.width)
