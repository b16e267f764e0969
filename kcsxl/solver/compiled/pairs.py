"""The SMO step that both compiled engines take: raise c_i and lower c_j by the same amount."""

from kcsxl.columns import Floats
from kcsxl.solver.compiled.jit import inline
from kcsxl.solver.compiled.tiles import padded
from kcsxl.solver.programme import BLOCKED, Box

State = tuple[Floats, Floats, Floats, Floats, Floats, Floats, float]
"""g, up, down, c, lower, upper and ε, as `Box` describes them."""


def state_of(g: Floats, c: Floats, box: Box) -> State:
    """Copies in whole tiles. The rows that fill up the last tile are blocked both ways."""
    up, down = box.offsets(c)
    lower, upper = padded(box.lower, 0), padded(box.upper, 0)
    return (
        padded(g, 0),
        padded(up, -BLOCKED),
        padded(down, BLOCKED),
        padded(c, 0),
        lower,
        upper,
        float(box.epsilon),
    )


@inline
def move(state: State, i: int, j: int, curvature: float) -> float:
    """Take the best step that the bounds allow and return its length. The caller updates g."""
    g, up, down, c, lower, upper, epsilon = state
    top = 0.0 if epsilon > 0 and c[i] < 0 else upper[i]
    bottom = 0.0 if epsilon > 0 and c[j] > 0 else lower[j]
    step = min((g[i] + up[i] - g[j] - down[j]) / curvature, top - c[i], c[j] - bottom)
    c[i] = top if step == top - c[i] else c[i] + step
    c[j] = bottom if step == c[j] - bottom else c[j] - step
    for k in (i, j):
        up[k] = -BLOCKED if c[k] >= upper[k] else -epsilon if c[k] >= 0 else epsilon
        down[k] = BLOCKED if c[k] <= lower[k] else epsilon if c[k] <= 0 else -epsilon
    return step
