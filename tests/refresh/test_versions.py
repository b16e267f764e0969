"""A version that a person saved is never overwritten."""

import zipfile

import pytest
from openpyxl.chart import LineChart
from openpyxl.comments import Comment

import kcsxl
from tests.cases import DELIVERY_CSV
from tests.edits import add_rows, set_cell, set_option
from tests.spreadsheets import Sheets, edit, resave, write_book
from tests.tables import DELIVERY, HEADER


def versions(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.xlsx")}


def comment(sheets):
    sheets.book["SVM Results"]["A5"].comment = Comment("why?", "")


@pytest.mark.parametrize("again", ["delivery.svm.xlsx", "delivery.xlsx"], ids=["refresh", "from the source"])
@pytest.mark.parametrize(
    ("change", "said"),
    [
        (comment, 'the comments on "SVM Results"'),
        (lambda sheets: sheets.book["SVM Summary"].add_chart(LineChart()), 'your charts or pictures on "SVM Summary"'),
        (set_cell("SVM Results", "F5", "=1+1"), "edits to kcsxl's sheets are only in delivery.svm.backup.xlsx"),
    ],
)
def test_what_was_put_on_our_sheets_is_kept_and_named(cli, delivery, tmp_path, again, change, said):
    cli("fit", delivery)
    saved = edit(tmp_path / "delivery.svm.xlsx", change).read_bytes()
    assert said in " ".join(cli("fit", again).split())
    for _ in range(2):
        assert "only in" not in cli("fit", again)
    assert versions(tmp_path).keys() == {"delivery.xlsx", "delivery.svm.xlsx", "delivery.svm.backup.xlsx"}
    assert versions(tmp_path)["delivery.svm.backup.xlsx"] == saved


def test_older_versions_and_a_strangers_file_move_into_one_folder(delivery, tmp_path):
    path, saved = kcsxl.fit_workbook(delivery).output, [b"not ours"]
    path.with_name("delivery.svm.backup.xlsx").write_bytes(saved[0])
    for C in (1, 2, 3):
        saved.append(edit(path, set_option("C", C)).read_bytes())
        assert kcsxl.fit_workbook(path).backup.read_bytes() == saved[-1]
    assert sorted(versions(tmp_path / "delivery.svm.backups").values()) == sorted(saved[:-1])


def test_files_that_nobody_saved_do_not_pile_up(delivery, tmp_path):
    for _ in range(2):
        assert kcsxl.fit_workbook(delivery).backup is None
    path = tmp_path / "own.xlsx"
    path.write_bytes(original := delivery.read_bytes())
    for C in (1, 2, 3):
        kcsxl.fit_workbook(path, in_place=True, C=C)
    assert (len(versions(tmp_path)), versions(tmp_path)["own.backup.xlsx"]) == (4, original)


def test_a_change_that_keeps_the_zip_comment_still_counts_as_a_save(delivery):
    path = kcsxl.fit_workbook(delivery).output
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("customXml/label.xml", "<confidential/>")
    saved = path.read_bytes()
    assert kcsxl.fit_workbook(delivery).backup.read_bytes() == saved


def test_the_result_for_a_source_of_the_same_name_is_kept(tmp_path):
    output, results = tmp_path / "result.xlsx", []
    for month, lines in (("jan", 16), ("feb", 15), ("feb", 15), ("mar", 14)):
        (tmp_path / month).mkdir(exist_ok=True)
        (tmp_path / month / "data.csv").write_text("".join(DELIVERY_CSV.read_text().splitlines(True)[:lines]))
        results.append(kcsxl.fit_workbook(tmp_path / month / "data.csv", output).output.read_bytes())
    kcsxl.fit_workbook(output)
    kcsxl.fit_workbook(output)
    assert {results[0], results[2]} <= set(versions(tmp_path).values())


@pytest.mark.parametrize("again", ["two.svm.xlsx", "two.xlsx"], ids=["refresh", "from the source"])
def test_fitting_another_table_keeps_the_first_model_and_says_so(cli, tmp_path, again):
    other = [["Height", "Weight", "Fit"], *DELIVERY]
    cli("fit", write_book(tmp_path / "two.xlsx", {"A": [HEADER, *DELIVERY], "B": other}), "--sheet", "A")
    text = cli("fit", again, "--sheet", "B")
    assert 'The table is now on "B", not "A".' in text
    assert "two.svm.backup.xlsx" in text
    cli("fit", again, "--sheet", "B")
    assert HEADER[2] in [
        kcsxl.load(path).target for path in tmp_path.rglob("*.xlsx") if "backup" in str(path.relative_to(tmp_path))
    ]


def test_fitting_the_source_says_that_rows_added_to_the_result_stay_behind(cli, delivery, tmp_path):
    cli("fit", delivery)
    edit(edit(tmp_path / "delivery.svm.xlsx", add_rows([1, 1, "yes"])), set_cell("Mine", "A1", "remark"))
    cli("fit", "delivery.svm.xlsx")
    resave(tmp_path / "delivery.svm.xlsx")
    text = cli("fit", delivery)
    assert "15 rows, not 16" in text
    assert "edits to the result's data are only in" in text
    assert Sheets(tmp_path / "delivery.svm.xlsx").text("Mine") == "remark"


def test_force_keeps_what_it_replaces(cli, delivery, tmp_path):
    saved = write_book(tmp_path / "out.xlsx", [["accounts"]]).read_bytes()
    cli("fit", delivery, "-o", "out.xlsx", "--force")
    cli("example", "-o", "out.xlsx", "--force")
    assert saved in versions(tmp_path).values()
