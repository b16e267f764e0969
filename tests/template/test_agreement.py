"""The workbook's own solution, in two programs that know nothing of kcsxl, against the Python solver's."""

import numpy as np
import pandas as pd
import pytest

import kcsxl
from tests.cases import CASES, assert_close
from tests.spreadsheets import sweep
from tests.tables import DELIVERY
from tests.template.books import DELIVERY_BOOK, TEMPLATE, Iron, fill, numbers


# IronCalc works out the whole template after each edit, which takes seconds.
@pytest.fixture(params=["libreoffice", *sweep("ironcalc")])
def engine(request, tmp_path):
    return Iron(tmp_path) if request.param == "ironcalc" else request.getfixturevalue("calc")


def problem(rows, columns, noise, repeated, seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns)).round(2)
    if repeated:
        x = x[random.integers(0, rows // 2, rows)]
    score = x[:, 0] + x[:, -1] ** 2 / 2 + noise * random.normal(size=rows)
    return x, np.where(score > np.median(score), "yes", "no")


PROBLEMS = [
    # Rows on both sides of each size of inverse.
    ((8, 1, 0, False), {"kernel": "poly", "degree": 3, "coef0": 1, "C": "inf", "scale": "none"}),
    ((25, 2, 0.5, True), {"kernel": "kcs", "beta": 0.5, "gamma": 20, "C": 0.1, "scale": "standard"}),
    ((26, 3, 0, True), {"kernel": "rbf", "beta": 2, "C": "inf", "scale": "minmax"}),
    ((50, 4, 0.5, False), {"kernel": "wendland", "radius": 3, "C": 100, "scale": "none"}),
    ((51, 2, 0.5, False), {"kernel": "kcs", "radius": 4, "gamma": 200, "C": 1000, "scale": "standard"}),
    ((80, 2, 1, True), {"kernel": "linear", "C": 100, "scale": "none"}),
    ((100, 3, 0.5, True), {"kernel": "poly", "degree": 2, "coef0": 0, "C": 3, "scale": "standard"}),
    ((100, 10, 0.5, False), {"kernel": "kcs", "gamma": 20, "C": 10, "scale": "standard"}),
]


@pytest.mark.parametrize(
    "problems", [pytest.param(PROBLEMS[:2], id="small"), pytest.param(PROBLEMS, id="all", marks=pytest.mark.sweep)]
)
def test_every_kernel_and_size_typed_into_the_template(engine, problems):
    engine.open(TEMPLATE)
    for seed, (shape, options) in enumerate(problems):
        x, labels = problem(*shape, seed)
        model = kcsxl.fit(x, labels, folds=0, **options)
        settings = {"beta": "auto", "radius": "auto"} | options
        settings["scaling"] = settings.pop("scale")
        fill(engine, [[*row, *[None] * (10 - len(row))] for row in x.tolist()], labels.tolist(), **settings)
        new = (x[:3] + 0.1).round(2)
        engine.type("svm_predict_in", new.tolist())

        assert engine.read("svm_status") == ["Solved"], options
        np.testing.assert_allclose(numbers(engine.read("svm_f")), model.decision_function(x), rtol=0, atol=1e-6)
        np.testing.assert_allclose(engine.read("svm_predict_f")[:3], model.decision_function(new), rtol=0, atol=1e-6)
        assert engine.read("svm_w0") == pytest.approx([model.w0], abs=1e-6)
        assert numbers(engine.read("svm_lambda")).sum() == pytest.approx(model.lambdas.sum(), rel=1e-6)
        assert engine.read("svm_predict_class")[:3] == model.predict(new).tolist()


@pytest.mark.parametrize("engine", ["ironcalc", "libreoffice"], indirect=True)
def test_the_delivery_example_before_and_after_a_new_address(engine):
    exact = CASES["delivery_poly"]["expect"]
    engine.open(DELIVERY_BOOK)
    assert_close(numbers(engine.read("svm_lambda")), exact["lambdas"])
    assert_close(numbers(engine.read("svm_f")), exact["f"])
    assert engine.read("svm_w0") == pytest.approx([2.4559], abs=5e-5)
    fill(engine, [*(row[:2] for row in DELIVERY), [18, 0]], [*(row[2] for row in DELIVERY), "no"])
    assert engine.read("svm_w0") == pytest.approx([4.6406], abs=5e-5)


@pytest.mark.parametrize("options", [{"kernel": "wendland", "class_weight": "balanced"}, *sweep({"kernel": "poly"})])
def test_categories_gaps_and_labels_that_look_like_patterns(engine, tmp_path, options):
    x, labels = problem(30, 2, 0.7, False, 3)
    frame = pd.DataFrame(
        {"Size": x[:, 0] * 40 + 900, "Region": np.resize(["<East", "No*", "North"], 30), "Age": x[:, 1]}
    )
    frame.loc[[2, 11], "Age"], frame.loc[5, "Region"] = np.nan, None
    labels = np.where((labels == "yes") & (np.arange(30) > 5), ">50K", "<=50K")
    engine.open(kcsxl.write_formulas(frame.assign(Pay=labels), tmp_path / "book.xlsx", folds=0, **options).output)

    frame.loc[0, "Region"] = "West"
    engine.type("svm_data_x", [[frame.Size[0], " WEST "]])
    engine.type("svm_predict_in", [[900, "west", "NA"], [900, "N*", 0], [900, "North", None], ["9 kg", "North", 0]])
    # With no search, the width that was written follows from the rows as they were.
    width = {"beta": engine.read("svm_beta")[0], "scale": "standard"} if options["kernel"] == "wendland" else {}
    model = kcsxl.fit(frame, labels, folds=0, **options, **width)
    np.testing.assert_allclose(numbers(engine.read("svm_f")), model.decision_function(frame), rtol=0, atol=1e-6)
    new = pd.DataFrame({"Size": [900], "Region": ["West"], "Age": [np.nan]})
    assert engine.read("svm_predict_f")[:4] == [pytest.approx(model.decision_function(new)[0], abs=1e-6), "", "", ""]
    assert engine.read("svm_predict_class")[:4] == [*model.predict(new), "unknown Region: n*", "", "not a number: Size"]
    assert engine.read("svm_predict_remark")[2] == "missing Age"


@pytest.mark.sweep  # the largest of the sizes
def test_room_for_200_rows_and_its_test_of_minverse(calc, tmp_path):
    x, labels = problem(120, 2, 0.5, False, 0)
    options = {"beta": 1, "gamma": 20, "C": 10, "folds": 0}
    frame = pd.DataFrame(x, columns=["a", "b"]).assign(label=labels)
    outcome = kcsxl.write_formulas(frame, tmp_path / "book.xlsx", **options)
    assert outcome.room == 200
    calc.open(outcome.output)
    for rows in (120, 70):
        calc.delete_rows("Data", 6 + rows, 50)
        expected = kcsxl.fit(x[:rows], labels[:rows], **options).decision_function(x[:rows])
        np.testing.assert_allclose(numbers(calc.read("svm_f")), expected, rtol=0, atol=1e-6)

    calc.type("svm_minverse", [[0]])  # as it would come out in a spreadsheet that cannot
    assert calc.read("svm_status") == ["Solved"]
    calc.type("Data!B76", frame.values[70:].tolist())
    assert "MINVERSE cannot take over 100 rows" in calc.read("svm_status")[0]
    assert calc.read("svm_w0") == [""]
