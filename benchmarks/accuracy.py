"""kcsxl with no options but the target, beside a tuned scikit-learn pipeline on the same splits."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory
from measure import table
from sklearn.compose import TransformedTargetRegressor, make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, KFold, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR
from workloads import data_file

import kcsxl

SPLITS = {"banana": 5, "phoneme": 5, "spambase": 5, "magic": 3, "german_credit": 10, "penguins_raw": 10, "concrete": 10}
NOT_FEATURES = ["Sample Number", "Individual ID", "Comments", "Date Egg"]

# The peer's grid searches take most of the time and do not depend on kcsxl.
remembered = Memory(Path(tempfile.gettempdir(), "kcsxl-benchmarks"), verbose=0).cache


def ours(train: pd.DataFrame, test: pd.DataFrame) -> float:
    """Through files, as a user would. A row that gets no answer is a miss."""
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "train.csv"), Path(folder, "test.csv")
        for frame, path in zip((train, test), paths, strict=True):
            frame.to_csv(path, index=False)
        scores = kcsxl.fit_workbook(paths[0], target=train.columns[-1], test=paths[1]).as_json()["test"]
    return scores.get("accuracy", scores.get("rmse"))


@remembered
def tuned_pipeline(train: pd.DataFrame, test: pd.DataFrame, regression: bool) -> float:
    (x, y), (new, truth) = (
        (f.iloc[:, :-1].drop(columns=NOT_FEATURES, errors="ignore"), f.iloc[:, -1]) for f in (train, test)
    )
    encoder = make_column_transformer(
        (
            make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), make_column_selector(dtype_exclude="number")),
    )
    machine = TransformedTargetRegressor(SVR(), transformer=StandardScaler()) if regression else SVC(cache_size=1000)
    pipeline = make_pipeline(encoder, machine)
    prefix = f"{pipeline.steps[-1][0]}__{'regressor__' * regression}"
    grid = {
        f"{prefix}C": [1, 10, 100, 1000][: 3 if len(x) > 10_000 else 4],
        f"{prefix}gamma": 4.0 ** np.arange(-2, 3) / x.shape[1],
    }
    folds = KFold(3 if len(x) > 2000 else 5, shuffle=True, random_state=0)
    scoring = "neg_root_mean_squared_error" if regression else "accuracy"
    answers = GridSearchCV(pipeline, grid, cv=folds, scoring=scoring, n_jobs=2).fit(x, y).predict(new)
    return float(np.sqrt(np.mean((answers - truth) ** 2)) if regression else np.mean(answers == truth))


def parts_of(name: str) -> list[list[pd.DataFrame]]:
    """The training and the test rows of each split."""
    if name in ("svmguide1", "adult"):
        return [[pd.read_csv(data_file(f"{name}_{part}")) for part in ("train", "test")]]
    frame = pd.read_csv(data_file(name))
    if name == "letter":
        return [[frame[:-4000], frame[-4000:]]]
    strata = None if name == "concrete" else frame.iloc[:, -1]
    return [train_test_split(frame, test_size=0.25, random_state=seed, stratify=strata) for seed in range(SPLITS[name])]


def report() -> str:
    rows = []
    for name in ("svmguide1", "adult", "letter", *SPLITS):
        splits, shown = parts_of(name), "RMSE {:.3f}" if name == "concrete" else "{:.2%}"
        peer = [tuned_pipeline(*split, name == "concrete") for split in splits] if name in SPLITS else []
        scores = [shown.format(np.mean(values)) if values else "" for values in ([ours(*s) for s in splits], peer)]
        rows.append([name, f"{len(splits)} splits" if peer else "Its own", *scores])
        print(rows[-1], flush=True)
    return table(["Table", "Test rows", "kcsxl", "Tuned Gaussian SVM"], rows)
