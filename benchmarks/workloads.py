"""The tables that the benchmarks run on. The real ones are in the folder that KCSXL_CORPUS names."""

import itertools
import os
from dataclasses import dataclass
from pathlib import Path

import generated
import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Workload:
    x: np.ndarray
    t: np.ndarray
    C: float
    beta: float
    gamma: float | None = None
    """Set where kcsxl uses KCS against the peers' Gaussian."""
    test: tuple[np.ndarray, np.ndarray] | None = None


DENSE = {
    "banana": (10, 1),
    "phoneme": (10, 2),
    "spambase": (10, 0.02),
    "magic": (10, 0.1),
    "letter": (10, 0.25),
}


def data_file(name: str) -> Path:
    return Path(os.environ["KCSXL_CORPUS"], "data", f"{name}.csv")


def board(rows: int, side: float = 22, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Uniform points on a chequerboard of unit squares, with 3% of the labels flipped."""
    random = np.random.default_rng(seed)
    x = random.uniform(0, side, (rows, 2))
    t = np.where(np.floor(x).sum(axis=1) % 2 == 0, 1.0, -1.0)
    return x, np.where(random.random(rows) < 0.03, -t, t)


def load(name: str) -> Workload:
    if name.startswith("board"):
        rows = int(name.removeprefix("board") or 50_000)
        side = 22 * (rows / 50_000) ** 0.5
        return Workload(*board(rows, side), C=1, beta=8, gamma=8, test=board(20_000, side, seed=1))
    if name in FEW_SUPPORT_VECTORS:
        return _with_few_support_vectors(FEW_SUPPORT_VECTORS.index(name))
    if name == "zip":
        table = pd.read_csv(data_file("us_zip_state"), keep_default_na=False)
        table = table.sample(frac=1, random_state=0)
        x = table.iloc[:, :2].to_numpy(float)
        t = np.where(np.unique(table["state"], return_inverse=True)[1] % 2 == 0, 1.0, -1.0)
        return Workload(x[5000:], t[5000:], C=10, beta=8, gamma=20, test=(x[:5000], t[:5000]))
    table = pd.read_csv(data_file(name))
    labels = table.pop(table.columns[-1])
    numbers = table.select_dtypes("number")
    table[numbers.columns] = (numbers - numbers.mean()) / numbers.std(ddof=0)
    positive = labels <= "M" if name == "letter" else labels == labels.iloc[0]
    x = np.ascontiguousarray(pd.get_dummies(table).to_numpy(float))
    return Workload(x, np.where(positive, 1.0, -1.0), *DENSE[name])


FEW_SUPPORT_VECTORS = [f"few{index}" for index in range(10)]
"""Generated tables of 5,000 to 11,000 rows and 16 to 64 columns, of which 300 to 900 become support vectors."""


def _with_few_support_vectors(index: int) -> Workload:
    """Return clusters that are spread until LIBSVM finds enough support vectors."""
    from sklearn.svm import SVC  # late: it would count in the peak memory of the other workloads

    for spread in itertools.count(0.7, 0.05):
        frame = generated.clusters(5000 + 2000 * (index % 4), (16, 32, 64)[index % 3], 2, spread)
        t = np.where(frame.pop("label") == "c0", 1.0, -1.0)
        x = np.ascontiguousarray((frame - frame.mean()) / frame.std(ddof=0))
        if len(SVC(C=10, gamma="auto").fit(x, t).support_) >= 300 + 50 * index:
            break
    return Workload(x, t, C=10, beta=1 / x.shape[1])
