"""Tables whose truth is known, for the jobs that go beyond one model."""

import numpy as np
import pandas as pd


def strength(runs):
    return 60 - ((runs["Temp"] - 185) / 12) ** 2 + 2 * (runs["Catalyst"] == "B")


def cost(runs):
    return 500 + 4 * runs["Resin"] + 3 * runs["Temp"] + 30 * (runs["Catalyst"] == "B")


def experiments(count=70, seed=0):
    """Resin, filler and binder add up to 100. A run is NG if it has too little resin."""
    random = np.random.default_rng(seed)
    runs = pd.DataFrame({"Run": [f"R{number:03}" for number in range(count)], "Temp": random.integers(150, 211, count)})
    runs["Resin"], runs["Filler"] = random.integers(40, 71, count), random.integers(10, 31, count)
    runs["Binder"], runs["Catalyst"] = 100 - runs["Resin"] - runs["Filler"], random.choice(["A", "B"], count)
    runs["Strength"] = (strength(runs) + random.normal(0, 0.4, count)).round(2)
    runs["Cost"] = (cost(runs) + random.normal(0, 4, count)).round(1)
    return runs.assign(Result=np.where(runs["Resin"] + random.normal(0, 1, count) < 48, "NG", "OK"))


def as_rows(frame):
    return [list(frame), *frame.astype(object).where(frame.notna(), None).to_numpy().tolist()]


_TOPICS = {
    "Printer": ["printer", "toner", "paper jam", "プリンタ"],
    "Network": ["wifi", "vpn", "router", "回線"],
    "Access": ["password", "login", "account locked", "パスワード"],
}
_FILLERS = "please help urgent today again broken since monday my the office our cannot issue with が だめ です".split()  # noqa: SIM905


def tickets(count=150, seed=0, topics=tuple(_TOPICS)):
    random, rows = np.random.default_rng(seed), []
    for number, topic in enumerate(np.resize(topics, count).tolist()):
        words = random.permutation([random.choice(_TOPICS[topic]), *random.choice(_FILLERS, 4)])
        rows.append([f"T-{number:04}", random.choice(["Leeds", "York"]).item(), " ".join(words).capitalize(), topic])
    return pd.DataFrame(rows, columns=["Ticket", "Site", "Summary", "Topic"])
