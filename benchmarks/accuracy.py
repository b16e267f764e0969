"""kcsxl with no options but the target, beside a tuned scikit-learn pipeline on the same splits."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory
from measure import seconds, table, timed, verdict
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


def report() -> str:
    rows, letter = [], pd.read_csv(data_file("letter"))
    for name, least, parts in (
        (
            "svmguide1, its test file",
            0.966,
            [pd.read_csv(data_file(f"svmguide1_{part}")) for part in ("train", "test")],
        ),
        ("adult, its test file", 0.855, [pd.read_csv(data_file(f"adult_{part}")) for part in ("train", "test")]),
        ("letter, last 4,000 rows", 0.973, [letter[:-4000], letter[-4000:]]),
    ):
        took, score = timed(lambda parts=parts: ours(*parts), 1)
        rows.append([name, f"{score:.2%}", f"at least {least:.1%}", seconds(took), verdict(score >= least)])
        print(rows[-1], flush=True)

    for name, count in SPLITS.items():
        frame, regression = pd.read_csv(data_file(name)), name == "concrete"
        strata = None if regression else frame.iloc[:, -1]
        splits = [train_test_split(frame, test_size=0.25, random_state=seed, stratify=strata) for seed in range(count)]
        took, score = timed(lambda splits=splits: np.mean([ours(*split) for split in splits]), 1)
        peer = np.mean([tuned_pipeline(*split, regression) for split in splits])
        if regression:
            cells = (
                f"RMSE {score:.3f}",
                f"within 3% of {peer:.3f}",
                seconds(took / count),
                verdict(score <= 1.03 * peer),
            )
        else:
            cells = (
                f"{score:.2%}",
                f"within 0.5 point of {peer:.2%}",
                seconds(took / count),
                verdict(score >= peer - 0.005),
            )
        rows.append([f"{name}, {count} splits", *cells])
        print(rows[-1], flush=True)
    return table(["Table", "kcsxl", "Target", "Time for a fit", ""], rows)
