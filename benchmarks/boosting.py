"""kcsxl with no options but the target, beside cross-validated gradient boosting, on business tables."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor
from joblib import Memory
from measure import table
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import KFold, StratifiedKFold
from workloads import data_file

import kcsxl
from kcsxl.reading.arrays import new_columns

CLASSES = ("credit", "hmda", "lending", "email", "oj", "mlc_churn", "wa_churn", "hpc")
AMOUNTS = ("ames", "college", "diamonds", "hitters", "hotel", "nmes", "sacramento")
SIZES, SPLITS = (800, 2000), 3

remembered = Memory(Path(tempfile.gettempdir(), "kcsxl-benchmarks"), verbose=0).cache


def split(name: str, size: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """At most `size` rows to train on, and at least a quarter of the table to test on."""
    frame = pd.read_csv(data_file(f"business/{name}")).sample(frac=1, random_state=seed)
    size = min(size, len(frame) * 3 // 4)
    return frame[:size], frame[size:]


@remembered
def boosted(name: str, size: int, seed: int) -> float:
    """Its depth and rounds are chosen by five-fold cross-validation."""
    train, test = split(name, size, seed)
    x, y, classes = pd.concat([train, test]).iloc[:, :-1], train.iloc[:, -1], name in CLASSES
    x = x.astype(dict.fromkeys(x.select_dtypes(exclude="number"), "category"))
    x, new = x[: len(train)], x[len(train) :]
    kind = HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor

    def losses(depth: int, rounds: int, x: pd.DataFrame, y: pd.Series, new: pd.DataFrame, truth: pd.Series) -> list:
        """After every tenth round."""
        model = kind(max_depth=depth, max_iter=rounds, early_stopping=False, random_state=0).fit(x, y)
        stages = list(model.staged_predict_proba(new) if classes else model.staged_predict(new))[9::10]
        if classes:
            return [log_loss(truth, answers, labels=model.classes_) for answers in stages]
        return [root_mean_squared_error(truth, answers) for answers in stages]

    folds = list((StratifiedKFold if classes else KFold)(5, shuffle=True, random_state=0).split(x, y))
    curves = {
        depth: np.mean([losses(depth, rounds, x.iloc[a], y.iloc[a], x.iloc[b], y.iloc[b]) for a, b in folds], axis=0)
        for depth, rounds in ((2, 250), (3, 200), (6, 120))
    }
    depth = min(curves, key=lambda depth: curves[depth].min())
    return losses(depth, 10 * (curves[depth].argmin() + 1), x, y, new, test.iloc[:, -1])[-1]


@remembered
def catboost(name: str, size: int, seed: int) -> float:
    """Return the loss of CatBoost with its defaults."""
    train, test = split(name, size, seed)
    words = list(train.iloc[:, :-1].select_dtypes(exclude="number"))
    x, new = (rows.iloc[:, :-1].fillna(dict.fromkeys(words, "NA")) for rows in (train, test))
    kind = CatBoostClassifier if name in CLASSES else CatBoostRegressor
    model = kind(cat_features=words, verbose=False, allow_writing_files=False).fit(x, train.iloc[:, -1])
    if name in CLASSES:
        return log_loss(test.iloc[:, -1], model.predict_proba(new), labels=model.classes_)
    return root_mean_squared_error(test.iloc[:, -1], model.predict(new))


def ours(name: str, size: int, seed: int) -> tuple[float, float]:
    """The loss, with every row judged by its f, and the share of the rows that get no answer."""
    train, test = split(name, size, seed)
    model, truth = kcsxl.fit(train, target=train.columns[-1]), test.iloc[:, -1]
    answers = model.frozen.answer(new_columns(test, model.frozen.encoding.inputs, ()))
    if name in AMOUNTS:
        return root_mean_squared_error(truth, answers.scores[:, 0]), 1 - answers.answered.mean()
    chances = model.frozen.head.probabilities(answers)[np.arange(len(truth)), truth.map(model.classes.index)]
    return -np.log(chances).mean(), 1 - answers.answered.mean()


def report() -> str:
    rows = []
    for kind, names in (("Log-loss", CLASSES), ("RMSE", AMOUNTS)):
        ratios = []
        for name in names:
            runs = np.array([[ours(name, size, seed) for seed in range(SPLITS)] for size in SIZES])
            peers = np.array([[boosted(name, size, seed) for seed in range(SPLITS)] for size in SIZES])
            beside_catboost = runs[0, 0, 0] / catboost(name, SIZES[0], 0)
            ratios.append([*(runs[:, :, 0].mean(axis=1) / peers.mean(axis=1)), beside_catboost])
            rows.append([name, kind, *(f"{ratio:.3f}" for ratio in ratios[-1]), f"{runs[0, :, 1].mean():.1%}"])
            print(rows[-1], flush=True)
        rows.append(["**Geometric mean**", kind, *(f"**{m:.3f}**" for m in np.exp(np.log(ratios).mean(axis=0))), ""])
    sizes = [f"Up to {size:,} rows" for size in SIZES]
    return table(["Table", "Loss", *sizes, "Over CatBoost, at 800", "No answer, at 800"], rows)
