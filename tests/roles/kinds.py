"""Generated tables of each kind that has misled kcsxl. Each function returns rows to learn from, and new rows.

The last column is the target.
"""

import numpy as np
import pandas as pd


def divided(frame, rows):
    return frame[:rows], frame[rows:]


def customers(random):
    """Each customer pays in a time of their own, so the name is the main feature."""
    who, amount = random.integers(20, size=400), random.uniform(10, 500, 400).round(2)
    days = random.normal(60, 25, 20)[who] + 0.02 * amount + random.normal(0, 4, 400)
    return divided(pd.DataFrame({"Buyer": [f"C{number:02}" for number in who], "Amount": amount, "Days": days}), 160)


def counts(random):
    """Two whole numbers that repeat, as the members of a group would."""
    people, rooms, area = random.integers(1, 9, 400), random.integers(2, 14, 400), random.uniform(30, 150, 400).round(1)
    bill = 600 * people + 90 * rooms + 8 * area + random.normal(0, 200, 400)
    return divided(pd.DataFrame({"People": people, "Rooms": rooms, "Area": area, "Bill": bill}), 150)


def cars(random):
    """The year is an ordinary number, and new rows are of the same years."""
    year, miles = random.integers(2005, 2024, 400), random.uniform(5e3, 15e4, 400).round()
    price = 30_000 * 0.9 ** (2024 - year) - 0.02 * miles + 4000 + random.normal(0, 500, 400)
    return divided(pd.DataFrame({"Built": year, "Miles": miles, "Price": price}), 150)


def curing(random):
    day, water = random.integers(1, 29, 400), random.uniform(0.4, 0.6, 400).round(3)
    strength = 12 * np.log1p(day) - 50 * water + 30 + random.normal(0, 1.2, 400)
    return divided(pd.DataFrame({"Age": day, "Water": water, "Strength": strength}), 150)


def ovens(random):
    """The number of an oven is a code, and each oven has an effect of its own."""
    oven, speed = random.integers(15, size=400), random.uniform(0, 1, 400).round(3)
    hardness = random.normal(50, 10, 15)[oven] + 8 * speed + random.normal(0, 1.5, 400)
    return divided(pd.DataFrame({"Oven": 101 + oven, "Speed": speed, "Hardness": hardness}), 160)


def repeats(random):
    """There are only twelve different rows."""
    machine, material = random.integers(3, size=400), random.integers(4, size=400)
    wear = 50 + 6 * machine + random.normal(0, 6, 4)[material] + random.normal(0, 2, 400)
    columns = {"Machine": np.array(list("ABC"))[machine], "Material": np.array(list("PQRS"))[material]}
    return divided(pd.DataFrame(columns | {"Wear": wear.round(1)}), 120)


def daily(random):
    day, offer = np.arange(240), random.integers(2, size=240)
    sales = 100 + 0.4 * day + 15 * offer + 12 * (day % 7 > 4) + random.normal(0, 4, 240)
    return divided(
        pd.DataFrame({"When": pd.date_range("2024-01-01", periods=240), "Offer": offer, "Sales": sales}), 180
    )


def year_and_month(random):
    month = np.arange(84)
    sales = 500 + 4 * month + 60 * np.sin(month * np.pi / 6) + random.normal(0, 10, 84)
    return divided(pd.DataFrame({"FY": 2017 + month // 12, "M": month % 12 + 1, "Sales": sales}), 72)


def panel(random):
    """Six stores, each of its own size, grow over the weeks."""
    week, store = np.repeat(np.arange(1, 51), 6), np.tile(np.arange(6), 50)
    sales = random.uniform(500, 2000, 6)[store] + 8 * week + random.normal(0, 30, 300)
    return divided(pd.DataFrame({"Wk": week, "Shop": [f"S{number}" for number in store], "Sales": sales}), 240)


def subjects(random):
    """The class depends on the school subject as much as on the hours."""
    subject, hours = random.integers(8, size=700), random.uniform(0, 10, 700).round(1)
    passed = hours + np.linspace(-4, 4, 8)[subject] + random.normal(0, 1.5, 700) > 5
    columns = {"Course": np.array(list("ABCDEFGH"))[subject], "Hours": hours, "Passed": np.where(passed, "yes", "no")}
    return divided(pd.DataFrame(columns), 200)


KINDS = [customers, counts, cars, curing, ovens, repeats, daily, year_and_month, panel, subjects]
