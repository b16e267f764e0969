"""Whether the finished jobs come true: recipes, experiments, text, ranked lists and forecasts, on seeded tables."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from measure import table
from scipy.special import ndtr, ndtri
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from workloads import data_file

import kcsxl
from kcsxl.api.finding import find_all
from kcsxl.api.outcome import Outcome
from kcsxl.options import Options
from kcsxl.reading.sources.source import open_source
from kcsxl.result.lift import reached_by_rank
from kcsxl.result.refresh.same_problem import read_refits

FIRST_SEED = 100
"""Lower seeds were used while the search was being written."""
Random = np.random.Generator


class Process:
    """Two smooth responses of factors between 0 and 1. Yield is to be as high as a limit on Strength allows.

    The best possible setting keeps the limit in nine runs of ten, which rules out the peak of Yield in most processes.
    """

    NOISE = 0.15
    """In standard deviations of each response."""

    def __init__(self, random: Random, factors: int, is_tight: bool = False) -> None:
        self.random, self.names = random, [f"x{number + 1}" for number in range(factors)]
        self.peaks, self.sizes = random.uniform(0.1, 0.9, (2, factors)), random.exponential(1, (2, factors))
        self.twists = np.triu(
            random.normal(0, 0.4, (2, factors, factors)) * (random.random((2, factors, factors)) < 0.3), 1
        )
        sample = self._raw(random.random((200_000, factors)))
        self.centre, self.spread = sample.mean(axis=0), sample.std(axis=0)
        strength, yields = ((sample - self.centre) / self.spread).T
        at_the_peak = strength[yields.argmax()]
        safe = at_the_peak + random.uniform(-0.3, 0.5) * (strength.max() - at_the_peak)
        self.limit = float(safe - ndtri(0.9) * self.NOISE)
        if is_tight:  # hardly any setting keeps it, so the stated chance is put to the test
            self.limit = float(strength.max() - random.uniform(0, 2) * self.NOISE)
        self.median, self.best = np.median(yields), yields[strength >= safe].max()

    def _raw(self, x: np.ndarray) -> np.ndarray:
        apart = x[:, None] - self.peaks
        bowl = -np.einsum("rtf,tf->rt", apart**2, self.sizes) + np.einsum("rtf,tfg,rtg->rt", apart, self.twists, apart)
        return bowl + 0.05 * np.sin(6 * x[:, :2])

    def truth(self, x: np.ndarray) -> np.ndarray:
        return (self._raw(x) - self.centre) / self.spread

    def runs(self, x: np.ndarray) -> pd.DataFrame:
        y = self.truth(x) + self.random.normal(0, self.NOISE, (len(x), 2))
        return pd.DataFrame(np.hstack([x, y]), columns=[*self.names, "Strength", "Yield"])

    def random_runs(self, count: int) -> pd.DataFrame:
        return self.runs(self.random.random((count, len(self.names))).round(2))

    def plan(self, runs: pd.DataFrame) -> tuple[np.ndarray, float, np.ndarray]:
        """Return the top recipe, its stated chance, and the experiments to run next."""
        source, options = open_source(runs), Options.parse({"aim": f"Strength>={self.limit:.6f}, Yield=max"})
        found = find_all(source, options, read_refits(source, options, None), None, Path(), with_plans=True).best
        top, *others = ([*recipe.inputs.values()] for recipe in (found.recipes[0], *found.experiments))
        return np.array([top]), found.recipes[0].chance, np.array(others)

    def gain(self, x: np.ndarray) -> np.ndarray:
        """Return the share of the best possible improvement over the median run."""
        return (self.truth(x)[:, 1] - self.median) / (self.best - self.median)

    def chance(self, x: np.ndarray) -> np.ndarray:
        return ndtr((self.truth(x)[:, 0] - self.limit) / self.NOISE)

    def is_optimal(self, x: np.ndarray) -> np.ndarray:
        return (self.gain(x) >= 0.9) & (self.chance(x) >= 0.5)


def recipes(seeds: int = 12) -> str:
    rows = []
    for factors, count, is_tight in ((4, 60, False), (6, 100, False), (6, 150, False), (4, 60, True), (6, 100, True)):
        outcomes = []
        for seed in range(FIRST_SEED, FIRST_SEED + seeds):
            process = Process(np.random.default_rng([seed, count]), factors, is_tight)
            top, stated, _experiments = process.plan(process.random_runs(count))
            outcomes.append([stated, process.chance(top)[0], process.gain(top)[0]])
        (stated, true, gain), least = np.mean(outcomes, axis=0), np.min(outcomes, axis=0)[2]
        name = f"{count} runs of {factors} factors" + ", with a limit that is barely possible" * is_tight
        rows.append(
            [name, f"{stated:.1%}", f"{true:.1%}", *(["", ""] if is_tight else [f"{gain:.1%}", f"{least:.0%}"])]
        )
    return table(["The top recipe", "Stated chance", "True chance", "Share of the possible gain", "The least"], rows)


def experiments(seeds: int = 8, first: int = 20, most: int = 80) -> str:
    """A run is optimal if it truly keeps the limit, and has 90% of the possible gain."""
    guided, at_random = [], []
    for seed in range(FIRST_SEED, FIRST_SEED + seeds):
        process = Process(np.random.default_rng(seed), 5)
        runs = process.random_runs(first)
        while len(runs) < most and not process.is_optimal(runs[process.names].to_numpy()).any():
            runs = pd.concat([runs, process.runs(process.plan(runs)[2])], ignore_index=True)
        guided.append(len(runs))
        at_random.append(np.log(2) / process.is_optimal(process.random.random((200_000, 5))).mean())
    return (
        f"From {first} random runs of five factors, the suggested experiments reached an optimal run after "
        f"{np.median(guided):.0f} runs in all (median; at most {max(guided)}). "
        f"Random runs need {np.median(at_random):.0f}."
    )


def texts() -> str:
    rows = []
    for name, count in (("banking", 900), ("reviews_ja", 1500)):
        frame = pd.read_csv(data_file(f"text/{name}"))
        (x, new), (y, truth) = ((frame.iloc[:count, at], frame.iloc[count:, at]) for at in (0, -1))
        ours = np.mean(kcsxl.fit(frame[:count], target=y.name).predict(frame[count:]) == truth)
        peers = [
            GridSearchCV(
                make_pipeline(TfidfVectorizer(analyzer=by, ngram_range=sizes, sublinear_tf=True), LinearSVC()),
                {"linearsvc__C": [0.3, 1, 3]},
            )
            .fit(x, y)
            .score(new, truth)
            for by, sizes in (("word", (1, 2)), ("char", (1, 3)), ("char_wb", (2, 5)))
        ]
        rows.append([f"{name}, the first {count:,} rows", f"{ours:.1%}", f"{max(peers):.1%}"])
    return table(["Text", "kcsxl", "The best of three TF-IDF pipelines"], rows)


def workbook(sheets: dict[str, pd.DataFrame], **options: object) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        with pd.ExcelWriter(path := Path(folder, "book.xlsx")) as writer:
            for title, frame in sheets.items():
                frame.to_excel(writer, sheet_name=title, index=False)
        return kcsxl.fit_workbook(path, **options)


def ranked_lists() -> str:
    rows = []
    for name in ("wa_churn", "mlc_churn", "credit"):
        counts = []
        for seed in range(3):
            frame = pd.read_csv(data_file(f"business/{name}")).sample(frac=1, random_state=seed)
            known, new = frame[:1000], frame[1000:2500]
            findings = workbook(
                {"Known": known, "New": new.iloc[:, :-1]}, target=frame.columns[-1], score_sheet="New"
            ).findings
            wanted = new.iloc[:, -1].to_numpy() == findings.head.classes[findings.head.decision.focus]
            stated, found = (
                reached_by_rank(findings, findings.held_out),
                np.append(0, wanted[findings.listed.order].cumsum()),
            )
            counts.append([figures[top] for top in (100, 300) for figures in (stated, found)])
        rows.append([name, *(f"{count:.0f}" for count in np.mean(counts, axis=0))])
    return table(["A list of 1,500", "Stated in the top 100", "Found", "Stated in the top 300", "Found"], rows)


def shops(random: Random, wide: bool = False) -> tuple[pd.DataFrame, np.ndarray]:
    """Return 48 months of five shops with a trend and a season, and their next eight months, shop by shop."""
    month, size = np.arange(56), random.uniform(100, 1000, (5, 1))
    sales = size * (1 + random.normal(0.01, 0.004, (5, 1)) * month) * random.normal(1, 0.1, 12)[month % 12]
    sales *= random.normal(1, 0.04, sales.shape)
    dates = pd.date_range("2021-01-01", periods=48, freq="MS", name="Month")
    frame = pd.DataFrame(sales[:, :48].T, dates, list("ABCDE")).reset_index()
    return frame if wide else frame.melt("Month", var_name="Shop", value_name="Sales"), sales[:, 48:].ravel()


def weeks(random: Random, wandering: float = 0.0) -> tuple[pd.DataFrame, np.ndarray]:
    """Return 104 weeks of twenty products, and their next eight. Their levels may wander by this share a week."""
    level = random.lognormal(5, 1, (20, 1)) * np.exp(random.normal(0, wandering, (20, 112)).cumsum(axis=1))
    sales = level * (1 + 0.002 * np.arange(112)) * random.normal(1, 0.08, level.shape)
    dates = pd.date_range("2023-01-02", periods=104, freq="7D", name="Week")
    frame = pd.DataFrame(sales[:, :104].T, dates, [f"P{number:02}" for number in range(20)]).reset_index()
    return frame.melt("Week", var_name="Product", value_name="Sales"), sales[:, 104:].ravel()


def forecasts() -> str:
    kinds: dict[str, tuple[Callable[[Random], tuple[pd.DataFrame, np.ndarray]], int]] = {
        "Five shops by the month": (shops, 8),
        "The same, with a column for each": (lambda random: shops(random, wide=True), 8),
        "Twenty products by the week": (weeks, 3),
        "The same, with levels that wander": (lambda random: weeks(random, 0.02), 3),
    }
    rows = []
    for name, (make, seeds) in kinds.items():
        outcomes = []
        for past, truth in (make(np.random.default_rng(FIRST_SEED + seed)) for seed in range(seeds)):
            target = "Sales" if "Sales" in past else None
            found = pd.DataFrame(workbook({"Sales": past}, target=target, horizon=8).as_json()["forecast"])
            errors = (found["prediction"] - truth) / found["rmse"]
            outcomes.append([np.mean((found["low"] <= truth) & (truth <= found["high"])), np.mean(errors**2)])
        covered, squares = np.mean(outcomes, axis=0)
        rows.append([name, f"{covered:.1%}", f"{np.sqrt(squares):.2f}"])
    return table(["Eight periods ahead", "Within the 90% range", "RMSE over each series' stated error"], rows)


def report() -> str:
    return "\n\n".join(part() for part in (recipes, experiments, texts, ranked_lists, forecasts))
