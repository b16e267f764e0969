"""Tables that are generated afresh in each run, so that nothing can be tuned to them. KCSXL_SEED repeats a run."""

import os
import secrets

import numpy as np
import pandas as pd

SEED = int(os.environ.setdefault("KCSXL_SEED", str(secrets.randbelow(10_000))))


def _random(*size: int) -> np.random.Generator:
    return np.random.default_rng([SEED, *size])


def _frame(x: np.ndarray, target: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(x.round(4), columns=[f"x{index + 1}" for index in range(x.shape[1])]).assign(label=target)


def mixed(rows: int, is_regression: bool = False) -> pd.DataFrame:
    """Fourteen numbers with curved effects, one of which has gaps, and six categories of 3 to 40 values."""
    random = _random(rows)
    x = random.normal(size=(rows, 14))
    signal = np.sin(x * random.uniform(1, 3, 14)) @ (1 / np.arange(1, 15))
    frame = _frame(x, signal).drop(columns="label")
    for index, size in enumerate((3, 5, 8, 12, 20, 40)):
        codes = random.integers(size, size=rows)
        signal += 0.4 * random.normal(size=size)[codes]
        frame[f"c{index + 1}"] = [f"k{code}" for code in codes]
    frame.loc[random.random(rows) < 0.05, "x4"] = np.nan
    signal += random.normal(0, 0.5, rows)
    return frame.assign(
        label=signal.round(3) if is_regression else np.where(signal > np.quantile(signal, 0.8), "yes", "no")
    )


def clusters(rows: int, columns: int, classes: int, spread: float = 1.0) -> pd.DataFrame:
    """Three clusters for each class, in eight dimensions that the columns mix. A larger spread makes them overlap."""
    random = _random(rows, columns, classes)
    cluster = random.integers(3 * classes, size=rows)
    hidden = random.normal(0, 1.5, (3 * classes, 8))[cluster] + random.normal(0, spread, (rows, 8))
    x = hidden @ random.normal(size=(8, columns)) + random.normal(0, 0.5, (rows, columns))
    return _frame(x, np.char.add("c", (cluster % classes).astype(str)))


def regions(rows: int, classes: int) -> pd.DataFrame:
    """A map, on which each class lies around a point of a grid."""
    random = _random(rows, classes)
    labels = random.integers(classes, size=rows)
    x = np.column_stack(np.divmod(labels, int(np.ceil(classes**0.5)))) + random.normal(0, 0.3, (rows, 2))
    return _frame(x, np.char.add("c", labels.astype(str)))


def spectra(rows: int, columns: int) -> pd.DataFrame:
    """Twelve overlapping peaks of random heights. The target is a sum of three heights."""
    random = _random(rows, columns)
    centres, heights = random.uniform(0, 1, (12, 1)), random.uniform(0, 1, (rows, 12))
    x = heights @ np.exp(-np.square((np.linspace(0, 1, columns) - centres) / 0.06)) + random.normal(
        0, 0.01, (rows, columns)
    )
    return _frame(x, (heights[:, :3] @ [3, -2, 1] + random.normal(0, 0.05, rows)).round(4))


def shops(rows: int) -> pd.DataFrame:
    """The weekly sales of one shop for each hundred rows, with a trend and a season."""
    random, count = _random(rows), rows // 100
    week, shop = np.divmod(np.arange(100 * count), count)
    sales = random.uniform(100, 1000, count)[shop] * (1 + week / 300 + 0.2 * np.sin(week / 8.3))
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(7 * week, "D")
    noisy = (sales * random.lognormal(0, 0.05, len(week))).round()
    return pd.DataFrame({"Week": dates, "Shop": np.char.add("s", shop.astype(str)), "Sales": noisy})
