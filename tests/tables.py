"""Small tables for the tests."""

import csv
import datetime

import numpy as np
import pandas as pd

from tests.cases import DELIVERY_CSV

with DELIVERY_CSV.open(encoding="utf-8") as file:
    HEADER, *_rows = csv.reader(file)
DELIVERY = [[float(x), float(y), label] for x, y, label in _rows]


def rows_of(case):
    """A reference case as a sheet, with t as the label."""
    names = [f"x{index + 1}" for index in range(len(case["x"][0]))]
    return [[*names, "t"], *([*x, t] for x, t in zip(case["x"], case["t"], strict=True))]


def rings(count, seed=0, noise=0.25):
    """A disc inside a ring."""
    random = np.random.default_rng(seed)
    t = np.resize([1, -1], count)
    radius, angle = np.where(t > 0, 0.6, 1.8) + random.normal(0, noise, count), random.uniform(0, 2 * np.pi, count)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)]), t


def blobs(count, classes=3, columns=2, seed=0):
    random = np.random.default_rng(seed)
    y = np.resize(np.arange(classes), count)
    return 3 * random.normal(size=(classes, columns))[y] + random.normal(size=(count, columns)), y


def mixed(count=60, labels=("buy", "leave"), numbers=1, seed=0):
    """A table with an identifier, numbers with gaps, a date, categories and a yes-or-no column."""
    random = np.random.default_rng(seed)
    rows = [["Customer ID", *(f"Spend {n}" for n in range(numbers)), "Joined", "Region", "Member", "Outcome"]]
    for index in range(count):
        kind = index % len(labels)
        spend = [None if index % 11 == 5 else round(float(random.normal(5000 * kind, 2500))) for _ in range(numbers)]
        joined = datetime.datetime(2024, 1, 1) + datetime.timedelta(days=int(random.integers(300)))
        region = ["North", "South*", "<East", None][int(random.integers(4))]
        rows.append([f"C-{index:04}", *spend, joined, region, bool(random.integers(2)), labels[kind]])
    return rows


def shops(months):
    """Three of unlike size, each of which grows by 3% of its first month's sales."""
    random = np.random.default_rng(0)
    rows = [
        [month, shop, size * (1 + 0.03 * number) * random.normal(1, 0.01)]
        for number, month in enumerate(pd.date_range("2021-01-01", periods=months, freq="MS"))
        for shop, size in (("North", 1000), ("South", 500), ("West", 200))
    ]
    return pd.DataFrame(rows, columns=["Month", "Shop", "Sales"])
