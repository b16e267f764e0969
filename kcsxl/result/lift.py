"""How many of the class to catch are reached by working down a ranked list."""

from typing import Any

import numpy as np

from kcsxl.columns import Floats
from kcsxl.result.findings import Findings
from kcsxl.training.metrics import ClassificationMetrics

_SHARES = np.array([0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.75, 1.0])


def top_n(size: int, typed: float | None) -> float:
    return typed or min(100, max(size // 5, 1))


def reached_by_rank(findings: Findings, held: ClassificationMetrics) -> Floats:
    """Return how many of the class to catch are among the first 0, 1, 2, … rows.

    On a score sheet that is the sum of their probabilities. Without one, it is counted on the held-out rows.
    """
    if not (listed := findings.listed):
        rows, found = held.gains
        return np.interp(np.linspace(0, rows[-1], held.rows + 1), rows, found) * held.rows / rows[-1]
    chances = findings.head.probabilities(listed.answers)[:, held.decision.focus]
    usual = held.gains[1][-1] / held.gains[0][-1]
    return np.append(0, np.cumsum(np.where(listed.answers.answered, chances, usual)[listed.order]))


def lift_table(held: ClassificationMetrics) -> dict[str, Floats]:
    """Return the figures for the top twentieth, tenth and so on of the held-out rows."""
    rows, found = held.gains
    within = np.interp(_SHARES * rows[-1], rows, found)
    reached = within / found[-1]
    return {"top": _SHARES, "reached": reached, "hit_rate": within / (_SHARES * rows[-1]), "lift": reached / _SHARES}


def as_json(findings: Findings) -> dict[str, Any] | None:
    if not isinstance(held := findings.held_out, ClassificationMetrics) or not held.gains[1][-1]:
        return None
    table, reached = lift_table(held), reached_by_rank(findings, held)
    rows = [dict(zip(table, row, strict=True)) for row in np.transpose(list(table.values())).tolist()]
    count = int(top_n(len(reached) - 1, None))
    return {"rows": len(reached) - 1, "top_n": count, "reached": float(reached[count]), "lift": rows}
