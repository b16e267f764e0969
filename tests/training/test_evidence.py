"""The kernel that is tuned by its evidence: its arithmetic, and what it makes of tables whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import multivariate_normal
from sklearn.linear_model import RidgeCV

import kcsxl
from kcsxl.evidence.likelihood import Block, Evidence, Numbers
from tests.audit import assert_no_faults
from tests.edits import copy_used, type_cases
from tests.spreadsheets import ENGINES, assert_stored_values_hold, edit, recalculated


def rmse(answers, truth):
    return float(np.sqrt(np.mean((answers - truth) ** 2)))


def block_and_covariance(numbers, rows=30):
    """Return a block, and its covariance as the docs give it, with γ = 200."""
    random = np.random.default_rng(0)
    x, times, groups = random.normal(size=(rows, 2)), random.normal(size=rows), np.arange(rows) // 3
    noise, targets = random.uniform(0.5, 2, rows), random.normal(size=(rows, 1))
    distances = np.array([pdist(column[:, None], "cityblock") for column in x.T], np.float32)
    u, linear = np.abs(x[:, None] - x) @ numbers.radial, (x * numbers.linear) @ x.T
    covariance = numbers.amplitude * np.exp(200**2 / (u - 200) + 200) + linear + np.diag(noise)
    covariance += np.outer(times, times) * (numbers.trend + numbers.growth * linear)
    covariance += numbers.group * (groups[:, None] == groups)
    return Block(distances, x, np.arange(2), times, groups, noise, targets), covariance


def as_numbers(logarithms):
    values = np.exp(logarithms)
    return Numbers(*values[:4], values[4:6], values[6:])


def cost_by_scipy(logarithms):
    """Contrasts of the rows do not depend on the intercept. Their density is taken at its best scale."""
    block, covariance = block_and_covariance(as_numbers(logarithms))
    contrasts = np.diff(np.eye(len(covariance)), axis=0)
    z, shape = contrasts @ block.targets[:, 0], contrasts @ covariance @ contrasts.T
    return -multivariate_normal(cov=shape * (z @ np.linalg.solve(shape, z)) / len(z)).logpdf(z)


def test_the_evidence_and_its_gradient_are_those_of_a_normal_distribution():
    here, there = np.random.default_rng(1).normal(-0.5, 0.5, (2, 8))
    ours = [Evidence(block_and_covariance(as_numbers(point))[0], as_numbers(point)) for point in (here, there)]
    assert ours[0].cost - ours[1].cost == pytest.approx(cost_by_scipy(here) - cost_by_scipy(there), abs=1e-4)
    slopes = [(cost_by_scipy(here + step) - cost_by_scipy(here - step)) / 2e-5 for step in 1e-5 * np.eye(8)]
    assert np.hstack(ours[0].gradient()) == pytest.approx(slopes, abs=1e-4)


def test_held_out_errors_are_those_of_leaving_each_row_out():
    numbers = as_numbers(np.zeros(8))
    block, covariance = block_and_covariance(numbers)
    y, covariance = block.targets[:, 0], covariance + 1e7  # an intercept with hardly any prior
    errors = []
    for row in range(len(y)):
        others = np.arange(len(y)) != row
        errors.append(y[row] - covariance[row, others] @ np.linalg.solve(covariance[np.ix_(others, others)], y[others]))
    assert Evidence(block, numbers).held_out_errors()[:, 0] == pytest.approx(errors, abs=1e-4)


def machines(count, seed=0):
    """Prices that halve every four years, and rise with a size that has a long tail. The colour plays no part."""
    random = np.random.default_rng(seed)
    age, size = random.integers(0, 20, count), np.exp(random.normal(3, 1, count)).round(1)
    make, colour = random.choice(["A", "B", "C"], count), random.uniform(0, 100, count).round()
    price = 500 * 0.5 ** (age / 4) * size**0.8 * np.where(make == "A", 3, 1) * random.lognormal(0, 0.05, count)
    return pd.DataFrame({"Make": make, "Age": age, "Size": size, "Colour": colour, "Price": price.round(2)})


@pytest.fixture(scope="module")
def priced(tmp_path_factory):
    return kcsxl.fit_workbook(machines(150), tmp_path_factory.mktemp("priced") / "out.xlsx", target="Price")


def test_effects_that_multiply_are_learned_in_the_logarithm(priced):
    new = machines(500, seed=1)
    new = new[priced.model.covers(new)]
    assert priced.model.used.target_scale == "log"
    assert np.quantile(np.abs(priced.model.predict(new) / new["Price"] - 1), 0.9) < 0.15
    low, high = priced.model.predict_range(new).T
    assert low.min() > 0
    assert np.mean((low <= new["Price"]) & (new["Price"] <= high)) == pytest.approx(0.9, abs=0.07)


def test_an_idle_column_moves_no_answer_and_costs_none(priced):
    cases = pd.DataFrame({"Make": "B", "Age": 5, "Size": 20.0, "Colour": [0, 50, 1e6]})
    assert np.ptp(priced.model.predict(cases)) == 0
    assert "Colour" not in {reason.column for row in priced.model.reasons(machines(50, 2)) for reason in row}


def test_an_idle_column_that_is_given_must_be_a_feature():
    rows = machines(40)
    model = kcsxl.fit(rows, target="Price", idle="Age", folds=0)
    assert np.ptp(model.predict([["B", age, 20.0, 50] for age in (1, 9)])) == 0
    with pytest.raises(kcsxl.InputError, match='names "Agee", which is not a feature'):
        kcsxl.fit(rows, target="Price", idle="Agee")


def test_python_gives_no_answer_where_a_sheet_gives_none(priced):
    cases = [["B", 5, 20.0, 50], ["B", 500, 20.0, 50]]
    for model in (priced.model, kcsxl.load(priced.output)):
        assert np.isnan(model.predict(cases)).tolist() == [False, True]
        assert np.isnan(model.predict_range(cases)).all(axis=1).tolist() == [False, True]
    rows = machines(150)
    assert np.isfinite(kcsxl.fit(rows, target="Price", outside="answer").predict(cases)).all()
    assert np.isfinite(kcsxl.fit(rows, target="Price", kernel="linear", C=1).predict(cases)).all()
    classes = kcsxl.fit(rows.assign(Price=np.where(rows["Age"] < 8, "dear", "cheap")), target="Price")
    assert classes.predict(cases).tolist() == ["dear", None]


@ENGINES
def test_the_formulas_give_what_python_gives(priced, tmp_path, engine):
    assert_stored_values_hold(priced.output, engine)
    assert_no_faults(priced.output)
    cases = [["A", 2, 300.0, 1e6], ["C", 15, 0.5, 10], ["B", 500, 20.0, 50]]
    (path := tmp_path / "typed.xlsx").write_bytes(priced.output.read_bytes())
    sheets = recalculated(edit(path, type_cases(cases)), engine)
    assert sheets["svm_predict_class"][:3] == [*map(pytest.approx, priced.model.predict(cases[:2])), "no data nearby"]
    ends = np.transpose([sheets[f"svm_predict_{end}"][:2] for end in ("low", "high")])
    assert ends == pytest.approx(priced.model.predict_range(cases[:2]))


@ENGINES
def test_a_wide_table_of_skewed_columns_has_the_same_answers_in_formulas(once, tmp_path, engine):
    x = np.exp(np.random.default_rng(0).normal(size=(60, 24))).round(3)
    frame = pd.DataFrame(x).add_prefix("peak ").assign(Kind=np.where(np.log(x).sum(axis=1) > 0, "root", "leaf"))
    outcome = once(lambda: kcsxl.fit_workbook(frame, tmp_path / "out.xlsx", target="Kind", tune_by="evidence"))
    assert "skewed" in {feature.kind for feature in outcome.model.frozen.encoding.features}
    assert_stored_values_hold(outcome.output, engine)


def test_the_options_as_used_give_the_same_model(priced, tmp_path):
    (path := tmp_path / "again.xlsx").write_bytes(priced.output.read_bytes())
    assert kcsxl.check(path).agrees
    assert kcsxl.fit_workbook(edit(path, copy_used())).as_json()["f"] == pytest.approx(priced.as_json()["f"])


def test_a_count_gets_no_negative_answer_or_range():
    random = np.random.default_rng(0)
    rain = random.uniform(0, 10, (150, 1))
    model = kcsxl.fit(rain, np.maximum(20 * (rain[:, 0] - 4) + random.normal(0, 8, 150), 0).round())
    grid = np.linspace(-1, 10, 100)[:, None]
    assert model.predict(grid).min() == model.predict_range(grid).min() == 0


def test_one_column_of_many_past_its_limit_costs_no_answer():
    random = np.random.default_rng(0)
    kinds = np.arange(60) % 2
    x = random.normal(size=(60, 80)) + kinds[:, None]
    model, case = kcsxl.fit(x, kinds), np.ones((2, 80))
    case[0, 0], case[1] = 50, 50
    assert model.predict(case).tolist() == [1, None]


def test_spectra_are_fitted_as_well_as_by_ridge_regression():
    random, wavelengths = np.random.default_rng(0), np.linspace(0, 1, 150)
    bands = np.exp(-(((wavelengths - random.random((8, 1))) / 0.1) ** 2))
    amounts = random.random((500, 8))
    x = amounts @ bands + random.normal(0, 0.3, (500, 1)) + random.normal(0, 0.01, (500, 150))
    y = 10 + 8 * amounts[:, 0] + random.normal(0, 0.1, 500)
    peer = RidgeCV(np.logspace(-6, 3, 30)).fit(x[:100], y[:100])
    ours = kcsxl.fit(x[:100], y[:100]).decision_function(x[100:])
    assert rmse(ours, y[100:]) < 1.1 * rmse(peer.predict(x[100:]), y[100:])


def test_given_parameters_that_isolate_every_row_are_named_with_the_radius(tmp_path):
    frame = pd.DataFrame({"x": [0, 10, 20, 30], "y": list("abab")})
    narrow, wide = [
        kcsxl.fit_workbook(frame, tmp_path / "out.xlsx", target="y", beta=beta, gamma=4).as_json() for beta in (1, 0.01)
    ]
    assert narrow["verdict"].startswith("The kernel is too narrow")
    assert "Each row reaches only 2 in the columns' own units" in narrow["cautions"][0]
    assert wide["verdict"].startswith("The model is right on 100% of the 4 rows that it learned from")


def test_a_model_to_hand_on_holds_means_unless_rows_are_asked_for(tmp_path):
    rows = machines(100)
    real = set(map(tuple, rows[["Age", "Size"]].values))
    outcome = kcsxl.fit_workbook(rows, tmp_path / "means.xlsx", target="Price", model_only=True)
    handed = kcsxl.load(outcome.output)
    assert len(handed.frozen.rows) == 20
    assert not real & set(map(tuple, handed.frozen.rows[:, 1:3]))
    assert handed.frozen.rows[:, 1].mean() == pytest.approx(rows["Age"].mean(), abs=0.1)
    assert np.median(np.abs(handed.predict(rows) / outcome.model.predict(rows) - 1)) < 0.03

    exact = kcsxl.fit_workbook(rows, tmp_path / "rows.xlsx", target="Price", model_only=True, with_rows=True)
    assert kcsxl.load(exact.output).predict(rows) == pytest.approx(outcome.model.predict(rows))
    assert any("their targets can be worked out" in note for note in exact.as_json()["notes"])


def test_no_mean_is_of_one_persons_visits(tmp_path):
    random, patient = np.random.default_rng(0), np.arange(160) // 8
    income, dose = random.integers(20_000, 90_000, 20) // 1000 * 1000, random.uniform(0, 1, 160)
    frame = pd.DataFrame({"Patient": [f"P{n}" for n in patient], "Income": income[patient], "Dose": dose})
    frame["Pressure"] = frame["Income"] / 1000 + dose + random.normal(0, 1, 160)
    outcome = kcsxl.fit_workbook(frame, tmp_path / "out.xlsx", target="Pressure", group="Patient", model_only=True)
    stored = kcsxl.load(outcome.output).frozen.rows[:, 0]
    assert np.sort(income)[:5].mean() - 1000 < stored.min() < stored.max() < np.sort(income)[-5:].mean() + 1000


def test_a_model_to_hand_on_keeps_more_categories_than_it_has_means(tmp_path):
    random = np.random.default_rng(0)
    town, area, level = np.arange(600) % 25, random.uniform(50, 150, 600), random.uniform(100, 500, 25)
    frame = pd.DataFrame({"Town": [f"T{n}" for n in town], "Area": area})
    frame["Price"] = level[town] + area + random.normal(0, 10, 600)
    path = kcsxl.fit_workbook(frame[:100], tmp_path / "out.xlsx", target="Price", group="none", model_only=True).output
    (low, high), truth = kcsxl.load(path).predict_range(frame[100:]).T, frame["Price"][100:]
    assert rmse(kcsxl.load(path).predict(frame[100:]), truth) < 30
    assert np.mean((low <= truth) & (truth <= high)) > 0.85


def test_a_linear_model_of_the_time_alone_refuses_a_mistyped_year():
    days = pd.date_range("2024-01-01", periods=60, freq="7D")
    frame = pd.DataFrame({"Date": days, "Sales": 100.5 + 2 * np.arange(60) + np.arange(60) % 3})
    model = kcsxl.fit(frame, target="Sales", kernel="linear", time="Date")
    assert model.covers(pd.DataFrame({"Date": pd.to_datetime(["2025-06-01", "2205-06-01"])})).tolist() == [True, False]


@pytest.mark.parametrize(("rows", "seed"), [(60, 0), (300, 0), (300, 1)])
@pytest.mark.parametrize("labels", [("NG", "OK", "OK"), ("small", "middle", "large")])
def test_a_target_that_one_column_fixes_exactly_is_always_answered(rows, seed, labels):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 3)).round(2), columns=list("abc"))
    table["Plan"] = random.choice(list("STU"), rows)
    table["Result"] = table["Plan"].map(dict(zip("STU", labels, strict=True)))
    assert kcsxl.fit(table, target="Result").validation.held_out.accuracy == 1


@pytest.mark.parametrize("rows", [300, 1500])
def test_a_smooth_target_with_no_noise_is_learned_almost_exactly(rows):
    x = np.random.default_rng(1).uniform(-3, 3, (rows + 100, 2))
    y = np.sin(x[:, 0]) * np.cos(x[:, 1])
    assert rmse(kcsxl.fit(x[:rows], y[:rows]).predict(x[rows:]), y[rows:]) < 5e-4


def test_the_ascent_leaves_its_start_with_many_classes():
    """Their evidence is so steep that an unscaled first step would make the covariance indefinite."""
    x = np.random.default_rng(0).uniform(0, 5, (1000, 8))
    y = np.char.add("c", (5 * x[:, 0].astype(int) + x[:, 1].astype(int)).astype(str))
    features = kcsxl.fit(x, y, tune_by="evidence", folds=0).frozen.encoding.features
    assert features[0].influence + features[1].influence > 0.9
