"""The SMO step that both compiled engines take: raise c_i and lower c_j by the same amount."""

from typing import NamedTuple

from kcsxl.columns import Floats
from kcsxl.solver.compiled.jit import inline
from kcsxl.solver.compiled.tiles import padded
from kcsxl.solver.programme import BLOCKED, Box


class State(NamedTuple):
    """As `Box` describes them."""

    g: Floats
    up: Floats
    down: Floats
    c: Floats
    lower: Floats
    upper: Floats
    epsilon: float


def state_of(g: Floats, c: Floats, box: Box) -> State:
    """Copies in whole tiles. The rows that fill up the last tile are blocked both ways."""
    up, down = box.offsets(c)
    g, c, lower, upper = (padded(values, 0) for values in (g, c, box.lower, box.upper))
    return State(g, padded(up, -BLOCKED), padded(down, BLOCKED), c, lower, upper, float(box.epsilon))


@inline
def move(state: State, i: int, j: int, curvature: float) -> float:
    """Take the best step that the bounds allow and return its length. The caller updates g."""
    g, up, down, c, lower, upper, epsilon = state
    top = 0.0 if epsilon > 0 and c[i] < 0 else upper[i]
    bottom = 0.0 if epsilon > 0 and c[j] > 0 else lower[j]
    step = min((g[i] + up[i] - g[j] - down[j]) / curvature, top - c[i], c[j] - bottom)
    c[i] = top if step == top - c[i] else c[i] + step
    c[j] = bottom if step == c[j] - bottom else c[j] - step
    set_offsets(state, i)
    set_offsets(state, j)
    return step


@inline
def set_offsets(state: State, k: int) -> None:
    c, epsilon = state.c[k], state.epsilon
    state.up[k] = -BLOCKED if c >= state.upper[k] else -epsilon if c >= 0 else epsilon
    state.down[k] = BLOCKED if c <= state.lower[k] else epsilon if c <= 0 else -epsilon
