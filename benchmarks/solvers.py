"""kcsxl beside LIBSVM and oneDAL, each in a process of its own, at tolerance 0.001."""

from dataclasses import dataclass
from functools import cache
from statistics import geometric_mean

import numpy as np
import workloads
from measure import alone, seconds, table, timed, verdict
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
    quick = solver == "kcsxl" or len(work.t) < 10_000
    fit_time, model = timed(fit, 7 if quick else 3)
    x, t = work.test or (work.x[::10], work.t[::10])
    predict_time, answers = timed(lambda: model.predict(x), 7 if quick else 3)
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


def _ratio(name: str, peer: str, what: str = "fit") -> float:
    return getattr(run(peer, name)[0], what) / getattr(run("kcsxl", name)[0], what)


def report() -> str:
    rows = []
    plan = [(name, PEERS) for name in (*workloads.DENSE, "zip", "board")] + [
        (name, PEERS[1:]) for name in workloads.LARGE
    ]
    for name, peers in [*plan, ("board100000", ()), ("board1000000", ())]:
        for solver in ("kcsxl", *peers):
            result, memory = run(solver, name)
            ratio = f"{_ratio(name, solver):.1f}×" if solver in PEERS else ""
            cells = seconds(result.fit), ratio, seconds(result.predict), f"{result.accuracy:.2%}", f"{memory:,.0f} MB"
            rows.append([name * (solver == "kcsxl"), solver, *cells])

    targets = []
    for name in ("zip", "board"):
        ratios = _ratio(name, "LIBSVM"), _ratio(name, "oneDAL"), _ratio(name, "LIBSVM", "predict")
        lost = 100 * (run("LIBSVM", name)[0].accuracy - run("kcsxl", name)[0].accuracy)
        wanted = f"{name}: fit 40× LIBSVM and 12× oneDAL, predict 30× LIBSVM, accuracy within 0.3 point"
        met = ratios[0] >= 40 and ratios[1] >= 12 and ratios[2] >= 30 and lost <= 0.3
        targets.append([wanted, "{:.0f}×, {:.0f}×, {:.0f}×, ".format(*ratios) + f"{-lost:+.2f}", verdict(met)])
    for peer, least in zip(PEERS, (5, 2.5), strict=True):
        ratios = [_ratio(name, peer) for name in workloads.DENSE]
        reached = f"{geometric_mean(ratios):.1f}×, at least {min(ratios):.1f}×"
        wanted = f"Five dense workloads: geometric mean {least}× {peer}, none slower"
        targets.append([wanted, reached, verdict(geometric_mean(ratios) >= least and min(ratios) >= 1)])
    apart = max(abs(run("kcsxl", name)[0].objective / run("LIBSVM", name)[0].objective - 1) for name in workloads.DENSE)
    targets.append(["Their L within 1e-4 of LIBSVM's", f"{apart:.0e}", verdict(apart <= 1e-4)])
    (small, _), (large, memory) = run("kcsxl", "board100000"), run("kcsxl", "board1000000")
    growth = large.fit / small.fit
    wanted = "board, 100,000 then 1,000,000 rows: at most 13× the time, under 3 GB"
    targets.append([wanted, f"{growth:.1f}×, {memory / 1024:.1f} GB", verdict(growth <= 13 and memory < 3072)])
    for name in workloads.LARGE:
        targets.append(
            [f"{name}: faster than oneDAL", f"{_ratio(name, 'oneDAL'):.1f}×", verdict(_ratio(name, "oneDAL") > 1)]
        )

    header = ["Workload", "Solver", "Fit", "kcsxl is faster by", "Predict", "Accuracy", "Peak memory"]
    return f"{table(['Target', 'Reached', ''], targets)}\n\n{table(header, rows)}"
