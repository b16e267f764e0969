"""Random edits and refreshes, in any order, lose nothing and leave no reference with another meaning."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.comments import Comment

import kcsxl
from tests.audit import assert_no_faults
from tests.edits import add_column, add_rows, set_cell, set_option
from tests.spreadsheets import Sheets, assert_consistent, edit, parts, recalculated, write_book
from tests.tables import DELIVERY, HEADER

EDITS = ("comment", "remark", "case", "row", "class", "identifier", "feature", "kernel", "no summary")


def change_for(kind, step):
    """Each leaves a mark of its own where it can."""

    def append(sheets, label):
        known = {HEADER[0]: 40 + step, HEADER[1]: step, HEADER[2]: label}
        headers = [cell.value for cell in sheets.book["Data"][1]]
        add_rows([known.get(name, f"N-{step}" if "ID" in name else 1.5) for name in headers])(sheets)

    def enter(sheets):
        for cell in (*sheets.cells("svm_predict_in")[step], *sheets.cells("svm_predict_notes")[step]):
            cell.value = 1000 + step

    def on_summary(change):
        return lambda sheets: "SVM Summary" in sheets.book and change(sheets)

    return {
        "comment": lambda sheets: setattr(sheets.book["SVM Model"]["A1"], "comment", Comment(f"mark {step}", "")),
        "remark": set_cell("SVM Results", "A2", f"mark {step}"),
        "case": enter,
        "row": lambda sheets: append(sheets, "no"),
        "class": lambda sheets: [append(sheets, "far") for _ in range(2)],
        "identifier": add_column(f"Lot {step} ID", lambda row: f"L-{row}", at=1),
        "feature": add_column(f"Load {step}", lambda row: row * 7 % (5 + step) + 0.5, at=1),
        "kernel": on_summary(set_option("kernel", ["rbf", "poly", "linear"][step % 3])),
        "no summary": on_summary(lambda sheets: sheets.book.remove(sheets.book["SVM Summary"])),
    }[kind]


def steps(*fits):
    return st.lists(
        st.tuples(st.sets(st.sampled_from(EDITS), max_size=2), st.sampled_from(fits)), min_size=2, max_size=5
    )


def assert_every_version_and_case_is_kept(folder, plan):
    source, other = (write_book(folder / name, [HEADER, *DELIVERY]) for name in ("book.xlsx", "other.xlsx"))
    path, saved, cases = kcsxl.fit_workbook(source, folds=0).output, [], []
    for step, (kinds, fit) in enumerate(plan):
        for kind in sorted(kinds):
            edit(path, change_for(kind, step))
        if kinds:
            saved.append(path.read_bytes())
        if "case" in kinds:
            cases.append(step)
        if fit == "export":
            assert not any(Sheets(kcsxl.fit_workbook(path, model_only=True).output)["svm_predict_in"])
        for _ in range(2 if fit == "refresh twice" else 1):
            kcsxl.fit_workbook({"source": source, "other source": other}.get(fit, path), path, folds=0)

        assert set(saved) <= {file.read_bytes() for file in folder.rglob("*.xlsx")}
        sheets = Sheets(path)
        for case in cases:
            entered = [
                cell.value for cell in (*sheets.cells("svm_predict_in")[case], *sheets.cells("svm_predict_notes")[case])
            ]
            assert entered.count(1000 + case) >= 3
        assert_consistent(parts(path))
        assert_no_faults(path)


def assert_a_reference_keeps_its_meaning_or_is_named(folder, plan, column, row):
    source = write_book(folder / "book.xlsx", [HEADER, *DELIVERY])
    path = edit(kcsxl.fit_workbook(source, folds=0).output, set_cell("Mine", "A1", f"='SVM Results'!{column}{row + 5}"))
    for step, (kinds, _) in enumerate(plan):
        for kind in sorted(kinds):
            edit(path, change_for(kind, step))
        before = path.read_bytes()
        try:
            outcome = kcsxl.fit_workbook(path)
        except kcsxl.OutputError as error:
            assert ("Mine!A1" in str(error), path.read_bytes()) == (True, before)
            assert "class" in kinds, "nothing else moves a column"
            return
        report, sheets = outcome.as_json(), recalculated(path, "ironcalc")
        meant = dict(zip("NO", DELIVERY[row], strict=False)) | {"G": outcome.model.lambdas[row]}
        meant["F"] = report["f"][row] if "f" in report else "no f(x) with three classes"
        meant["D"] = kcsxl.predict_file(path, path).columns["prediction"][row]
        assert sheets.book["Mine"]["A1"].value == pytest.approx(meant[column])
        assert sheets["svm_status"] == ["The fit is up to date."]


def test_one_plan_keeps_every_version_and_case(tmp_path):
    plan = [({"case", "comment"}, "source"), ({"case", "feature"}, "export"), ({"no summary"}, "other source")]
    assert_every_version_and_case_is_kept(tmp_path, plan)


def test_one_plan_keeps_the_meaning_of_a_reference_and_then_names_it(tmp_path):
    plan = [({"row", "identifier"}, "refresh"), ({"kernel"}, "refresh"), ({"class"}, "refresh")]
    assert_a_reference_keeps_its_meaning_or_is_named(tmp_path, plan, "F", 3)


@pytest.mark.sweep
@settings(max_examples=12)
@given(plan=steps("refresh", "refresh twice", "source", "other source", "export"))
def test_every_saved_version_and_every_case_is_kept(tmp_path_factory, plan):
    assert_every_version_and_case_is_kept(tmp_path_factory.mktemp("edits"), plan)


@pytest.mark.sweep
@settings(max_examples=12)
@given(plan=steps("refresh"), column=st.sampled_from("DFGNO"), row=st.integers(0, 14))
def test_a_reference_keeps_its_meaning_or_is_named(tmp_path_factory, plan, column, row):
    assert_a_reference_keeps_its_meaning_or_is_named(tmp_path_factory.mktemp("edits"), plan, column, row)
