"""The tables whose columns a release misjudged, each with the right result."""

import pytest

import kcsxl
from tests.spreadsheets import sweep


@pytest.fixture
def case(corpus, tmp_path):
    def fit(name, **options):
        path = next((corpus / "cases" / "columns").glob(f"{name}.*"))
        later = path.with_stem(f"{name}_next")
        options.setdefault("target", kcsxl.preview(path, folds=0).columns[-1].name)
        test = later if later.exists() else None
        return kcsxl.fit_workbook(path, tmp_path / "out.xlsx", test=test, **options).as_json()

    return fit


RMSE = {"group_customer": 4.1, "group_household": 200, "time_cars_year": 560, "blank_under_date": 5.7}
FURTHER_RMSE = {
    "group_subject": 4.4,
    "group_lot_size": 15_000,
    "group_store_panel": 37,
    "time_curing_day": 1.3,
    "time_month_sorted": 5.6,
    "repeats_one_category": 2.2,
    "repeats_two_categories": 2.2,
    "count_as_classes": 1.48,
    "missed_year_month": 10.4,  # what least squares gets when it is told of the trend and the sine wave
}


@pytest.mark.parametrize(("name", "rmse"), [*RMSE.items(), *sweep(*FURTHER_RMSE.items())])
def test_the_error_on_new_rows_is_near_the_best_possible(case, name, rmse):
    assert case(name)["test"]["rmse"] < 1.15 * rmse


@pytest.mark.parametrize("name", ["missed_yyyymmdd", *sweep("missed_year_month", "missed_quarters", "timestamp_dash")])
def test_a_time_is_found_from_its_values(case, name):
    assert case(name)["validation"]["scheme"] == "time"


def test_a_lot_that_is_written_once_belongs_to_its_whole_block(case):
    assert case("blank_under_lot")["validation"]["accuracy"] < 0.6


def test_elements_are_no_identifiers(case):
    assert case("air_no_cd")["validation"]["accuracy"] > 0.93


def test_noise_in_time_is_called_noise(case):
    assert case("noise_in_time")["headline"].startswith("The model is no better than always answering the mean.")


def test_a_class_of_the_last_period_is_too_new_to_test(case):
    assert any("too new to test" in note for note in case("late_class")["notes"])


def test_two_defects_are_too_few_to_catch_a_share_of(case):
    with pytest.raises(kcsxl.InputError, match="but the table has 2"):
        case("two_defects", catch=0.9)


def test_leaks_are_named_though_they_are_spread_or_not_exact(case):
    assert "together they all but give the answer" in case("dummy_leak", target=None)["headline"]
    assert case("near_giveaway", target="C")["giveaways"] == ["left over"]


def test_a_mark_of_training_and_test_rows_is_no_feature(case):
    assert "a mark of training and test rows" in case("split_column", target=None)["left_out"].values()
