"""kcsxl beside LIBSVM and oneDAL, each in a process of its own, at tolerance 0.001."""

from dataclasses import dataclass
from functools import cache
from statistics import geometric_mean

import generated
import numpy as np
import workloads
from measure import alone, seconds, table, timed
from scipy.spatial.distance import cdist

PEERS = ("LIBSVM", "oneDAL")


@dataclass(frozen=True)
class Run:
    fit: float
    predict: float
    accuracy: float
    objective: float


def _run(solver: str, name: str) -> Run:
    work = workloads.load(name)
    if solver == "kcsxl":
        import kcsxl

        options = {"kernel": "kcs" if work.gamma else "rbf", "beta": work.beta, "gamma": work.gamma, "C": work.C}

        def fit(rows: slice = slice(None)) -> object:
            return kcsxl.fit(work.x[rows], work.t[rows], folds=0, tol=1e-3, **options)
    else:
        from sklearn.svm import SVC

        if solver == "oneDAL":
            from sklearnex.svm import SVC

        def fit(rows: slice = slice(None)) -> object:
            return SVC(C=work.C, gamma=work.beta, tol=1e-3, cache_size=1000).fit(work.x[rows], work.t[rows])

    fit(slice(None, None, len(work.t) // 4000))  # loads each library's compiled code
    repeats = 15 if len(work.t) < 10_000 else 5 if solver == "kcsxl" else 1
    fit_time, model = timed(fit, repeats)
    x, t = work.test or (work.x[::10], work.t[::10])
    predict_time, answers = timed(lambda: model.predict(x), repeats)
    return Run(fit_time, predict_time, float(np.mean(answers == t)), _objective(model, work))


def _objective(model: object, work: workloads.Workload) -> float:
    if hasattr(model, "objective") or work.gamma:
        return getattr(model, "objective", np.nan)
    c, rows = model.dual_coef_[0], model.support_vectors_
    blocks = np.array_split(np.arange(len(c)), 40)
    return (
        np.abs(c).sum() - sum(c[b] @ np.exp(-work.beta * cdist(rows[b], rows, "sqeuclidean")) @ c for b in blocks) / 2
    )


@cache
def run(solver: str, name: str) -> tuple[Run, float]:
    result = alone(_run, solver, name)
    print(solver, name, *result, flush=True)
    return result


def _ratio(name: str, peer: str) -> float:
    return run(peer, name)[0].fit / run("kcsxl", name)[0].fit


def report() -> str:
    rows = []
    plan = [(name, PEERS) for name in (*workloads.DENSE, "zip", "board")]
    for name, peers in [*plan, ("board1000000", ())]:
        for solver in ("kcsxl", *peers):
            result, memory = run(solver, name)
            ratio = f"{_ratio(name, solver):.1f}×" if solver in PEERS else ""
            cells = seconds(result.fit), ratio, seconds(result.predict), f"{result.accuracy:.2%}", f"{memory:,.0f} MB"
            rows.append([name * (solver == "kcsxl"), solver, *cells])

    means = [geometric_mean(_ratio(name, peer) for name in workloads.DENSE) for peer in PEERS]
    apart = max(abs(run("kcsxl", name)[0].objective / run("LIBSVM", name)[0].objective - 1) for name in workloads.DENSE)
    summary = (
        f"Over the first five, the geometric mean of the fit is {means[0]:.1f}× LIBSVM and {means[1]:.1f}× oneDAL, "
        f"and L is within {apart:.0e} of LIBSVM's."
    )
    few = sorted(_ratio(name, "LIBSVM") for name in workloads.FEW_SUPPORT_VECTORS)
    summary += (
        f"\n\nOn ten generated tables with few support vectors, the fit is {few[0]:.1f}× to {few[-1]:.1f}× LIBSVM, "
        f"and the geometric mean is {geometric_mean(few):.1f}×. The seed was {generated.SEED}."
    )
    header = ["Workload", "Solver", "Fit", "kcsxl is faster by", "Predict", "Accuracy", "Peak memory"]
    return f"{table(header, rows)}\n\n{summary}"
