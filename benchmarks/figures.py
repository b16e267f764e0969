"""Whether what kcsxl claims comes true: seeded tables of each kind, fitted with no options and judged on later rows."""

from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd
from boosting import split
from measure import table

import kcsxl
from kcsxl.training.metrics import Metrics

SEEDS = range(12)
Random = np.random.Generator
Tables = tuple[pd.DataFrame, pd.DataFrame]


def numbers(x: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(x.round(3), columns=[f"v{index + 1}" for index in range(x.shape[1])])


def drawn(random: Random, odds: np.ndarray) -> np.ndarray:
    return np.where(random.random(len(odds)) < 1 / (1 + np.exp(-odds)), "yes", "no")


def independent(random: Random, strength: float = 1.5) -> Tables:
    x = random.normal(size=(2200, 5))
    frame = numbers(x).assign(label=drawn(random, strength * (x[:, 0] + x[:, 1] * x[:, 2])))
    return frame[:200], frame[200:]


def grouped(random: Random, name: str = "customer") -> Tables:
    """Each group has its own numbers and its own luck, and only the first number tells anything general."""
    group = np.repeat(np.arange(400), 4)
    x = random.normal(size=(400, 5))[group] + random.normal(0, 0.2, (1600, 5))
    frame = numbers(x).assign(label=drawn(random, 2 * x[:, 0] + random.normal(0, 3, 400)[group]))
    frame.insert(0, name, [f"K{number:03}" for number in group])
    return frame[:400], frame[400:]


def members(random: Random, name: str, classes: bool) -> tuple[pd.DataFrame, ...]:
    """Return rows of 40 members, further rows of the same members, and rows of 400 new ones."""
    member = np.concatenate([random.integers(40, size=1400), 40 + np.arange(2000) // 5])
    x = random.normal(size=(len(member), 3))
    level = x[:, 0] + 0.5 * x[:, 1] + random.normal(0, 2, 440)[member]
    frame = numbers(x).assign(y=drawn(random, 2 * level) if classes else level + random.normal(0, 0.5, len(member)))
    frame.insert(0, name, [f"K{number:03}" for number in member])
    return frame[:400], frame[400:1400], frame[1400:]


def dated(columns: dict[str, np.ndarray], train: int, step: str = "D") -> Tables:
    frame = pd.DataFrame(columns)
    frame.insert(0, "date", pd.date_range("2021-01-01", periods=len(frame), freq=step))
    return frame[:train], frame[train:]


def drifting(random: Random) -> Tables:
    """A slow swell moves both a sensor and the label, which random folds would learn by heart."""
    x, swell = random.normal(size=(640, 3)), np.cumsum(random.normal(0, 0.1, (640, 2)), axis=0)
    columns = {"v1": x[:, 0], "v2": x[:, 1] * 0.2 + swell[:, 0], "label": drawn(random, 2 * x[:, 0] + swell[:, 1])}
    return dated(columns, 500)


def daily(random: Random) -> Tables:
    day, promotion = np.arange(460), random.integers(2, size=460)
    sales = 100 + 0.4 * day + 15 * promotion + 12 * (day % 7 > 4) + random.normal(0, 5, 460)
    return dated({"promotion": promotion, "sales": sales}, 365)


def monthly(random: Random) -> Tables:
    month = np.arange(72)
    sales = 3000 + 20 * month + random.normal(0, 300, 12)[month % 12] + random.normal(0, 80, 72)
    return dated({"sales": sales}, 60, "MS")


def shops(random: Random) -> Tables:
    """Each grows in proportion to its size."""
    month, size = np.repeat(np.arange(60), 5), np.tile(random.uniform(100, 1000, 5), 60)
    sales = size * (1 + 0.01 * month) * random.normal(1, 0.1, 12)[month % 12] * random.normal(1, 0.04, 300)
    dates = pd.date_range("2021-01-01", periods=60, freq="MS")[month]
    frame = pd.DataFrame({"date": dates, "shop": np.tile(list("ABCDE"), 60), "sales": sales})
    return frame[:240], frame[240:]


def wandering(random: Random) -> Tables:
    return dated({"price": 1000 + np.cumsum(random.normal(0, 8, 440))}, 365)


def uneven(random: Random) -> Tables:
    x = random.uniform(0, 1, (1400, 3))
    frame = numbers(x).assign(amount=10 * np.sin(4 * x[:, 0]) + 5 * x[:, 1] + random.normal(0, 0.3 + 3 * x[:, 2]))
    return frame[:400], frame[400:]


def defects(random: Random) -> Tables:
    x = random.normal(size=(4800, 5))
    frame = numbers(x).assign(label=drawn(random, 1.2 * x[:, 0] ** 2 + 1.2 * x[:, 1] - 5))
    return frame[:800], frame[800:]


def fitted(make: Callable[[Random], Tables], **options: object) -> list[tuple[kcsxl.Model, pd.DataFrame]]:
    pairs = [make(np.random.default_rng(seed)) for seed in SEEDS]
    return [(kcsxl.fit(train, target=train.columns[-1], **options), later) for train, later in pairs]


def for_new(model: kcsxl.Model) -> Metrics:
    """Return the held-out figures for new members, if they are stated, and else the only ones."""
    return next(iter(model.validation.for_new), model.validation).held_out


def known_and_new() -> str:
    rows = []
    for classes, name in ((False, "Customer"), (False, "tag"), (True, "Customer"), (True, "tag")):
        runs = []
        for train, *later in (members(np.random.default_rng(seed), name, classes) for seed in SEEDS):
            model = kcsxl.fit(train, target="y")
            claims = model.validation.held_out, for_new(model)
            runs.append([outcome(model, claim, rows) for claim, rows in zip(claims, later, strict=True)])
        for case, (claimed, found, sure) in zip(("known", "new"), np.mean(runs, axis=0), strict=True):
            figures = [f"{figure:.1%}" if classes else f"RMSE {figure:.2f}" for figure in (claimed, found)]
            certainty = f"Mean probability {sure:.1%}" if classes else f"{sure:.1%} within the 90% range"
            rows.append([f"{'Classes' if classes else 'A number'}, a {case} `{name}`", *figures, certainty])
    return table(["Members", "Claimed", "Later", "How sure it was"], rows)


def outcome(model: kcsxl.Model, claim: Metrics, later: pd.DataFrame) -> list[float]:
    """Return the claimed figure, the one on these rows, and how sure the model was of its answers for them."""
    if model.classes:
        return [claim.accuracy, np.mean(model.predict(later) == later["y"]), model.predict_proba(later).max(1).mean()]
    (low, high), errors = model.predict_range(later).T, model.decision_function(later) - later["y"]
    return [claim.rmse, np.sqrt(np.mean(errors**2)), later["y"].between(low, high).mean()]


def accuracies() -> str:
    rows = []
    for name, make in {
        "Independent rows": independent,
        "Pure noise": lambda random: independent(random, 0.0),
        "Four rows a customer, and new customers": grouped,
        "The same, under the header `tag`": lambda random: grouped(random, "tag"),
        "Drifting in time": drifting,
    }.items():
        runs = [(for_new(m).accuracy, np.mean(m.predict(new) == new["label"])) for m, new in fitted(make)]
        rows.append([name, *(f"{mean:.1%}" for mean in np.mean(runs, axis=0))])
    return table(["Classes", "Claimed accuracy", "Later accuracy"], rows)


def errors() -> str:
    rows = []
    for name, make in {
        "Independent rows, with uneven noise": uneven,
        "Daily sales with a trend": daily,
        "Monthly sales with a season": monthly,
        "The same for five shops": shops,
        "A price that wanders": wandering,
    }.items():
        runs = []
        for model, later in fitted(make):
            truth, (low, high) = later.iloc[:, -1], model.predict_range(later).T
            rmse = np.sqrt(np.mean((model.decision_function(later) - truth) ** 2))
            runs.append([model.validation.held_out.rmse, rmse, np.mean((low <= truth) & (truth <= high))])
        claimed, later_rmse, covered = np.mean(runs, axis=0)
        rows.append([name, f"{claimed:.3g}", f"{later_rmse:.3g}", f"{covered:.1%}"])
    return table(["Quantities", "Claimed RMSE", "Later RMSE", "Later rows within the 90% range"], rows)


def between_levels() -> str:
    """Each response is a random mix of curves in three factors, on a full factorial. Later rows lie anywhere within."""
    rows = []
    for count, noise in product((3, 4, 6), (0.0, 0.02)):
        runs = []
        for random in map(np.random.default_rng, SEEDS):
            grid = np.array(list(product(np.linspace(-1, 1, count), repeat=3)))
            x = np.vstack([grid, random.uniform(-1, 1, (500, 3))])
            terms = np.column_stack([x, x**2, np.exp(x), np.sin(1.5 * x), x * np.roll(x, 1, axis=1)])
            y = terms @ random.normal(size=terms.shape[1])
            y = y / y.std() + random.normal(0, noise, len(y))
            model, later, truth = kcsxl.fit(grid, y[: len(grid)], task="regress"), x[len(grid) :], y[len(grid) :]
            validation, (low, high) = model.validation, model.predict_range(later).T
            claimed = validation.error_between_levels or validation.held_out.rmse
            rmse = np.sqrt(np.mean((model.decision_function(later) - truth) ** 2))
            runs.append([claimed, rmse, np.mean((low <= truth) & (truth <= high))])
        claimed, later_rmse, covered = np.mean(runs, axis=0)
        rows.append([f"{count} levels, noise {noise:.0%}", f"{claimed:.2g}", f"{later_rmse:.2g}", f"{covered:.1%}"])
    return table(["Between the levels of a factorial", "Claimed RMSE", "Later RMSE", "Within the 90% range"], rows)


def probabilities() -> str:
    rows = []
    for name in ("hmda", "lending", "email"):
        runs = []
        for train, later in (split(name, 800, seed) for seed in range(3)):
            model = kcsxl.fit(train, target=train.columns[-1])
            focus = model.frozen.head.decision.focus
            p = np.array(kcsxl.predict_file(model, later).columns["probability"], float)
            p, truth = (p if focus else 1 - p)[~np.isnan(p)], (later.iloc[:, -1] == model.classes[focus])[~np.isnan(p)]
            losses = [-np.log(np.where(truth, chance, 1 - chance)).mean() for chance in (p, truth.mean())]
            runs.append([p.mean(), truth.mean(), *losses])
        mean, rate, loss, base = np.mean(runs, axis=0)
        rows.append([name, f"{mean:.1%}", f"{rate:.1%}", f"{loss:.3f}", f"{base:.3f}"])
    return table(["Rare class", "Mean probability", "True rate", "Log-loss", "That of the true rate"], rows)


def false_alarms() -> str:
    rows = []
    for name, draw in {
        "3 sensors": lambda random, count: random.normal(size=(count, 3)),
        "20 sensors": lambda random, count: random.normal(size=(count, 20)),
        "10 that move together": lambda random, count: (
            random.normal(size=(count, 10)) + 3 * random.normal(size=(count, 1))
        ),
        "6 that are skewed": lambda random, count: random.lognormal(0, 0.7, (count, 6)),
    }.items():
        cells = []
        for count in (200, 1000):
            tables = [draw(np.random.default_rng(seed), count + 2000) for seed in range(40)]
            shares = [np.mean(kcsxl.fit(x[:count], task="outliers").predict(x[count:]) == "outlier") for x in tables]
            cells.append(f"{np.mean(shares):.1%} ({min(shares):.1%} to {max(shares):.1%})")
        rows.append([name, *cells])
    return table(["Healthy new rows flagged, at ν = 0.05", "From 200 rows", "From 1,000 rows"], rows)


def cutoff_for_recall() -> str:
    results = []
    for rows in (200, 800):
        shares = []
        for train, new in (defects(np.random.default_rng(seed)) for seed in SEEDS):
            model = kcsxl.fit(train[:rows], target="label", catch=0.9)
            shares.append(np.mean(model.predict(new[new["label"] == "yes"]) == "yes"))
        results.append(f"{np.mean(shares):.1%} ({min(shares):.0%} to {max(shares):.0%}) from {rows} rows")
    return f"Of new defects, `--catch 0.9` caught {' and '.join(results)}."


def reasons() -> str:
    """Each table has two causes among ten columns, and five labels among its clearest rows are then turned over.

    They are drawn at random, since five that lie side by side would be a pattern and not five slips.
    """
    firsts, found = [], []
    for seed in SEEDS:
        x = np.random.default_rng(seed).normal(size=(1100, 10))
        hot, worn = np.abs(x[:, 0]) > 1.7, x[:, 1] > 1.4
        clearest = np.argsort(np.abs(x[:600, 0]) + x[:600, 1].clip(0))[:200]
        labels, planted = hot | worn, np.random.default_rng(seed).choice(clearest, 5, replace=False)
        labels[planted] = True
        model = kcsxl.fit(numbers(x[:600]), labels[:600])
        flagged = np.flatnonzero((hot ^ worn)[600:] & model.predict(x[600:]).astype(bool)) + 600
        firsts += [
            why[0].column == ("v1" if hot[row] else "v2")
            for row, why in zip(flagged, model.reasons(x[flagged]), strict=True)
            if why
        ]
        held, rows = model.validation.held_out, model.fit.data.sources[model.validation.rows]
        doubted = rows[np.argsort(held.probabilities[np.arange(len(rows)), held.y.astype(int)])[:10]]
        found.append(np.isin(planted, doubted).mean())
    return (
        f"The planted cause was the first reason for {np.mean(firsts):.1%} of flagged rows, "
        f"and {np.mean(found):.0%} of five planted wrong labels were among the first ten listed."
    )


def report() -> str:
    parts = accuracies, errors, between_levels, known_and_new, probabilities, false_alarms, cutoff_for_recall, reasons
    return "\n\n".join(part() for part in parts)
