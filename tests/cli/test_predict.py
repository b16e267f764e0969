"""kcsxl predict."""

import csv

from tests.audit import assert_no_faults
from tests.cases import CASES, assert_close, flags
from tests.spreadsheets import Sheets, write_book


def test_predict_matches_columns_by_name(cli, delivery, tmp_path):
    expect = CASES["delivery_kcs_soft"]["expect"]
    cli("fit", delivery, *flags(CASES["delivery_kcs_soft"]))
    rows = [
        ["north (KM)", "Who", "East (km)"],
        *([y, "=cmd", x] for x, y in expect["new_x"]),
        [900, "far", 0],
        [None, "half", 1],
    ]
    report = cli("predict", "delivery.svm.xlsx", write_book(tmp_path / "new.xlsx", rows), "-o", "out.csv", "--json")
    assert_close(report["f"][:4], expect["new_f"])
    assert report["rows"] == [2, 3, 4, 5, 6, 7]
    assert report["prediction"] == ["yes", "yes", "no", "no", "no data nearby", "missing North (km)"]
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        assert list(csv.reader(file))[1][:4] == ["0", "'=cmd", "0", "yes"]

    (tmp_path / "out.csv").write_bytes((tmp_path / "out.csv").read_bytes() + b"my own line")
    assert "exists already" in cli("predict", "delivery.svm.xlsx", "new.xlsx", "-o", "out.csv", code=2)
    for _ in range(2):
        cli("predict", "delivery.svm.xlsx", "new.xlsx", "-o", "out.xlsx")
    assert list(Sheets("out.xlsx", values=False).book.active.values)[1][:4] == (0, "=cmd", 0, "yes")
    assert_no_faults("out.xlsx")
    assert "exists already" in cli("predict", "delivery.svm.xlsx", "new.xlsx", "-o", delivery, code=2)
    write_book(tmp_path / "new.xlsx", [["East (km)", "Up"], [1, 2]])
    assert 'no column "North (km)"' in cli("predict", "delivery.svm.xlsx", "new.xlsx", code=2)


def test_new_rows_in_another_unit_are_refused(cli, tmp_path):
    write_book(tmp_path / "kg.xlsx", [["Load", "Class"], *([f"{kg} kg", kg > 50] for kg in range(10, 100, 7))])
    cli("fit", "kg.xlsx")
    same, other = (write_book(tmp_path / f"new {unit}.xlsx", [["Load"], [f"80 {unit}"]]) for unit in ("kg", "lb"))
    assert cli("predict", "kg.svm.xlsx", same, "--json")["prediction"] == [True]
    assert 'is in "lb", but the model learned it in "kg"' in cli("predict", "kg.svm.xlsx", other, code=2)
