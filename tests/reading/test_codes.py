"""Codes, missing-value codes, and whatever else might be merged or dropped."""

import datetime
import locale

import numpy as np
import pandas as pd
import pytest

import kcsxl
from kcsxl.reading.cells.dates import parse_date
from tests.reading.readers import PARTS, csv_file, read, read_sheet, with_column

AGES = [31, 45, 9999, 52, 38, 27, 60, 9999, 41, 33, 58, 49]


def labelled(labels):
    return [["Width", "Class"], *([row[1], label] for row, label in zip(PARTS, labels * 6, strict=False))]


def choices(reading, *arguments, **options):
    with pytest.raises(kcsxl.UnclearError) as raised:
        reading(*arguments, **options)
    return [{choice.option: choice.value} for choice in raised.value.choices]


@pytest.mark.parametrize(
    "name", ["ZIP Code", "postcode", "Flight", "Part No.", "StoreID", "品番", "郵便番号", "店舗コード"]
)
def test_numbers_under_the_header_of_a_code_are_categories(tmp_path, name):
    rows = with_column(name, [1204, 310, 77] * 4)
    table = read_sheet(tmp_path, rows)
    assert table.features[0].cells()[:3] == ["1204", "310", "77"]
    assert "read as codes" in str(table.notes[0])
    assert read_sheet(tmp_path, rows, numbers=name).features[0].cells()[:3] == [1204, 310, 77]


@pytest.mark.parametrize("name", ["Lines of code", "Number of flights", "Floor number", "Flight time", "Humid"])
def test_other_whole_numbers_are_quantities_unless_named(tmp_path, name):
    rows = with_column(name, [12, 31, 7] * 4)
    assert read_sheet(tmp_path, rows).features[0].kind == "number"
    assert read_sheet(tmp_path, rows, categories="A").features[0].levels == ("12", "31", "7")


def test_codes_that_hardly_repeat_are_left_out(tmp_path):
    assert read_sheet(tmp_path, with_column("Zip", range(90210, 90222))).identifiers == ["Zip"]


def test_leading_zeros_are_kept_in_features_and_in_labels(tmp_path):
    assert read_sheet(tmp_path, with_column("Branch", ["007", 450, "012"] * 4)).features[0].levels == (
        "007",
        "012",
        "450",
    )
    assert read_sheet(tmp_path, with_column("Month", ["06", "07", "11"] * 4)).features[0].cells()[:3] == [6, 7, 11]
    assert read_sheet(tmp_path, labelled(["1", "01"])).target.levels == ("01", "1")


@pytest.mark.parametrize("code", [9999, -999, 999.9])
def test_a_suspected_code_is_asked_about(tmp_path, code):
    rows = with_column("Age", [code if age == 9999 else age for age in AGES])
    missing, real = choices(read_sheet, tmp_path, rows)
    assert missing == {"missing": str(code)}
    assert read_sheet(tmp_path, rows, **missing).features[0].cells()[1:3] == [45, None]
    assert read_sheet(tmp_path, rows, **real).features[0].cells()[1:3] == [45, code]
    assert read_sheet(tmp_path, rows, ignore="Age").features[0].name == "Load"


def test_a_code_that_is_real_elsewhere_is_offered_for_its_column_alone(tmp_path):
    rows = [["Age", "Price", "Class"], *([age, 9999 - 700 * n, n % 2] for n, age in enumerate(AGES))]
    missing = choices(read_sheet, tmp_path, rows)[0]
    age, price = read_sheet(tmp_path, rows, **missing).features
    assert (missing, age.cells()[2], price.cells()[0]) == ({"missing": "Age=9999"}, None, 9999)


def test_a_code_for_every_column_spares_two_classes_and_may_be_a_word(tmp_path):
    rows = [["Age", "Class"], *([age, 1 - n % 2 * 2] for n, age in enumerate([-1, "n.d.", *range(30, 40)]))]
    table = read_sheet(
        tmp_path, [[*row, size] for row, size in zip(rows, ["Size", *AGES[:2] * 6], strict=True)], missing="-1, n.d."
    )
    assert (table.features[0].cells()[:3], table.target.cells()[:2]) == ([None, None, 30], [1, -1])


def test_arrays_are_never_questioned_and_lose_nothing():
    x = np.array(AGES, float)[:, None]
    assert kcsxl.fit(x, ["RR", "rr", "NA"] * 4, folds=0).classes == ("NA", "RR", "rr")
    model = kcsxl.fit(pd.DataFrame({"Age": AGES, "Line": [1, 2, 3] * 4}), [0, 1] * 6, missing=9999, categories="Line")
    assert [(feature.kind, feature.fill) for feature in model.frozen.encoding.features] == [
        ("number", 43),
        ("category", None),
    ]


def test_case_is_asked_about_where_it_may_matter(tmp_path):
    rows = labelled(["RR", "Rr", "rr"])
    keep, merge = choices(read_sheet, tmp_path, labelled(["RR", "Rr", "rr", "wild"]))
    assert read_sheet(tmp_path, rows, **keep).target.cells()[:3] == ["RR", "Rr", "rr"]
    assert len(read_sheet(tmp_path, labelled(["RR", "Rr", "rr", "wild"]), **merge).target.levels) == 2
    assert choices(read_sheet, tmp_path, with_column("Type", ["AaBb", "AABB"] * 6))[0] == {"match_case": "Type"}
    for careless in (["Male", "male", "FEMALE", "female"], ["OK", "ok", "NG", "ng"]):
        assert len(read_sheet(tmp_path, labelled(careless)).target.levels) == 2


def test_na_is_asked_about_where_it_may_be_real(tmp_path):
    rows = labelled(["NA", "EMEA", "APAC"])
    missing, real = choices(read_sheet, tmp_path, rows)
    assert read_sheet(tmp_path, rows, **missing).target.cells()[:3] == [None, "EMEA", "APAC"]
    assert read_sheet(tmp_path, rows, **real).target.cells()[:3] == ["NA", "EMEA", "APAC"]
    rows = with_column("Ion", ["Na", "K", None, "Ca"] * 3)
    real = choices(read_sheet, tmp_path, rows)[1]
    assert read_sheet(tmp_path, rows, **real).features[0].cells()[:3] == ["Na", "K", "(blank)"]


@pytest.mark.parametrize(("mark", "other"), [("NG", "OK"), (1, 0), ("x", "not x")])
def test_blank_labels_can_be_the_other_class(tmp_path, mark, other):
    rows = labelled([mark, None, None])
    (answer,) = choices(read_sheet, tmp_path, rows)
    assert read_sheet(tmp_path, rows, **answer).target.cells()[:3] == [mark, other, other]


@pytest.mark.parametrize(
    "text",
    [
        "2020/01",
        "2020-1",
        "2020年1月",
        "令和2年1月",
        "Jan 2020",
        "Jan-20",
        "01/2020",
        "2020年 1月 1日",
        "2020 / 1 / 1",
        "2020. 1. 1.",
        "1 1 2020",
        "令和 2 年 1 月 1 日",
    ],
)
def test_months_and_spaced_dates(text):
    assert parse_date(text, "dmy") == (datetime.date(2020, 1, 1) - datetime.date(1899, 12, 30)).days


def test_seasons_are_no_months_and_dotted_dates_follow_the_option(tmp_path):
    assert read_sheet(tmp_path, with_column("Season", ["2008-09", "2009-10", "2012-13"] * 4)).features[0].levels
    rows = with_column("Seen", ["01.02.2024", "03.02.2024"] * 6)
    assert [read_sheet(tmp_path, rows, dates=order).features[0].values[0] for order in (None, "mdy")] == [45323, 45293]


def test_a_ditto_mark_is_the_value_above(tmp_path):
    assert read_sheet(tmp_path, with_column("Line", ["A", "〃", "B", "同上"] * 3)).features[0].cells()[:4] == [*"AABB"]
    assert read_sheet(tmp_path, with_column("Heat", [5, "〃", '"', 7.5, "〃", "〃"] * 2)).features[0].cells()[:5] == [
        5,
        5,
        5,
        7.5,
        7.5,
    ]
    with pytest.raises(kcsxl.InputError, match='A2: "〃" means "as above", but no value'):
        read_sheet(tmp_path, with_column("Line", ["〃", "A", "B"] * 4))


def test_values_beyond_a_limit_are_read_by_a_rule_and_counted(tmp_path):
    table = read_sheet(tmp_path, with_column("Lead", ["<0.1", 0.3, "0.2未満", "＞5", "< 0.1", 1.7] * 2))
    assert table.features[0].cells()[:6] == [0.05, 0.3, 0.1, 5, 0.05, 1.7]
    assert "(8 cells)" in str(table.notes[0])
    assert read_sheet(tmp_path, with_column("Years", ["<1", 2, 3, ">3"] * 3)).features[0].kind == "category"


def test_a_comma_before_three_digits_is_asked_about_or_said(tmp_path):
    assert choices(read, csv_file(tmp_path, "a\ty\n2,704\tno\n3,100\tyes\n"))[0] == {"decimal": ","}
    table = read(csv_file(tmp_path, 'a,y\n"2,704",no\n"3,100",yes\n'), target="y")
    assert (table.features[0].values[0], "thousands separator" in str(table.notes[0])) == (2704, True)


def test_every_bad_cell_is_reported_in_one_run(tmp_path):
    rows = [["Width", "Load", "Class"], *(row[1:] for row in PARTS)]
    rows[2][0], rows[5][0], rows[7][1], rows[9][2] = "l.5", "#REF!", "heavy", "#N/A"
    with pytest.raises(kcsxl.InputError, match=r"(?s)A6.*A3.*B8.*C10"):
        read_sheet(tmp_path, rows, target="Class")
    with pytest.raises(kcsxl.InputError, match=r"(?s)A6.*A3.*B8.*C10"):
        read_sheet(tmp_path, rows)


@pytest.mark.parametrize(
    "text",
    [
        "a,b,y,\n1,2,no,\n3,4,5,yes\n2,1,yes,\n6,2,no,\n",
        "a,y,,\n1,5,no,\n2,5,yes,\n3,1,no,\n4,2,yes,\n",
        "a,y\n1,5,no\n3,5,yes\n4,1,no\n",
    ],
)
def test_a_row_with_more_fields_than_names_is_refused(tmp_path, text):
    with pytest.raises(kcsxl.InputError, match="fields, but the table has"):
        read(csv_file(tmp_path, text))


@pytest.mark.parametrize(
    "text",
    [
        '"a" "y"\n"7" 1.5 "no"\n"3" 2.5 "yes"\n"9" 3 "no"\n',
        "a,y\nFiat,1.5,no\nAudi,2.5,yes\nKia,3,no\n",
        "a,y,\n1.5,no,\n2.5,yes,check\n3,no,\n",
    ],
)
def test_row_names_from_r_and_remarks_are_no_extra_fields(tmp_path, text):
    assert [(column.name, column.cells()[0]) for column in read(csv_file(tmp_path, text)).typed_columns] == [
        ("a", 1.5),
        ("y", "no"),
    ]


@pytest.mark.parametrize(
    ("page", "names"),
    [("cp936", "温度,结果"), ("cp1251", "Вес,Итог"), ("cp949", "온도,결과"), ("cp1250", "Šířka,Výsledek")],
)
def test_the_code_page_of_the_machine_needs_no_option(tmp_path, monkeypatch, page, names):
    monkeypatch.setattr(locale, "getencoding", lambda: page)
    for encoding in (page, "utf-8", "utf-16"):
        assert read(csv_file(tmp_path, f"{names}\n1.5,a\n2.5,b\n3,a\n", encoding)).region.names == names.split(",")


def test_a_last_quantity_is_likelier_than_a_yes_or_no_in_the_middle(tmp_path):
    rows = [["Heat", "Offer", "Shipped"], *([row[1], row[3], row[2]] for row in PARTS)]
    assert [choice["target"] for choice in choices(read_sheet, tmp_path, rows)] == ["Shipped", "Offer", "Heat"]
