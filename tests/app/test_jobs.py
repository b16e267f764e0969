"""Each job, done in Chromium as a user does it, and judged by the workbook that comes out."""

import multiprocessing
import shlex

import openpyxl
import pytest
from playwright.sync_api import expect

import kcsxl
from tests.edits import add_rows
from tests.jobs.tables import as_rows, experiments
from tests.spreadsheets import Sheets, edit, write_book
from tests.tables import DELIVERY, HEADER, rings, shops
from tests.template.books import SHIPPED

pytestmark = pytest.mark.browser
expect.set_options(timeout=15_000)
W0 = pytest.approx(2.4559, abs=1e-4)


def press(page, name):
    """Click the button or link of this name, and wait for the page that it leads to."""
    with page.expect_navigation():
        page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).last.click()


def choose(page, label, option):
    with page.expect_navigation():
        page.get_by_label(label, exact=True).select_option(label=option)


def open_by_path(page, window, path):
    page.goto(f"{window.address}file/{window.open(path)}")
    page.locator(".sheet, .offers, #problem").first.wait_for()


def drop(page, path):
    files = page.evaluate_handle(
        """([name, bytes]) => {
            const data = new DataTransfer();
            data.items.add(new File([new Uint8Array(bytes)], name));
            return data;
        }""",
        [path.name, list(path.read_bytes())],
    )
    with page.expect_navigation():
        page.dispatch_event("main", "drop", {"dataTransfer": files})


def finished(page):
    """Wait for a result, and return its page's words."""
    page.locator("#command, #problem").wait_for()
    text = page.locator("main").inner_text()
    assert page.locator("#command").count(), text
    assert "--" not in text.replace(page.locator("#command").inner_text(), "")
    return text


def make(page):
    press(page, "Make the workbook")
    return finished(page)


def downloaded(page, folder):
    with page.expect_download() as download:
        page.get_by_role("link", name="Download workbook").click()
    download.value.save_as(path := folder / "Downloads" / download.value.suggested_filename)
    return path


def inspection(count=60):
    x, t = rings(count, noise=0.4)
    return [
        ["Heat", "Speed", "Result"],
        *(
            [*row, "OK" if label < 0 or n % 4 else "NG"]
            for n, (row, label) in enumerate(zip(x.round(3).tolist(), t, strict=True))
        ),
    ]


def test_an_example_gives_the_textbook_solution_by_keyboard_alone(page, tmp_path):
    for name in ("Delivery area", "Next", "Make the workbook"):
        for _press in range(80):
            page.keyboard.press("Tab")
            if page.evaluate(
                "document.activeElement.matches('a, button') ? document.activeElement.innerText : ''"
            ).startswith(name):
                break
        with page.expect_navigation():
            page.keyboard.press("Enter")
    assert "2.4559" in finished(page)
    expect(page.locator(".legend")).to_contain_text("Boundary f(x) = 0")
    assert Sheets(downloaded(page, tmp_path))["svm_w0"] == [W0]


def test_a_file_by_path_is_fitted_beside_itself_again_and_by_the_copied_command(page, window, tmp_path, cli):
    source = write_book(tmp_path / "R&D 検査.xlsx", inspection(30))
    before, result = source.read_bytes(), tmp_path / "R&D 検査.svm.xlsx"
    open_by_path(page, window, source)
    press(page, "Next")
    assert "Tested on" in make(page)
    press(page, "Open workbook")
    assert (window.shown, kcsxl.load(result).features) == ([result], ["Heat", "Speed"])

    (lock := tmp_path / f"~${result.name}").touch()
    press(page, "Change the columns")
    choose(page, "Role of Speed", "Leave out")
    press(page, "Next")
    press(page, "Make the workbook")
    expect(page.locator("#problem")).to_contain_text("is open in a spreadsheet")
    lock.unlink()
    press(page, "Try again")
    finished(page)
    model = kcsxl.load(result)
    assert (model.features, source.read_bytes()) == (["Heat"], before)

    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    result.unlink()
    assert cli(*shlex.split(page.evaluate("navigator.clipboard.readText()"))[1:], "--json")["w0"] == pytest.approx(
        model.w0
    )


def test_a_share_is_caught_and_another_sheet_is_answered_for(page, tmp_path):
    rows = inspection()
    drop(page, write_book(tmp_path / "log.xlsx", {"April": rows, "May": [row[:2] for row in rows[:4]]}))
    press(page, "Next")
    page.get_by_text("Catch one class").click()
    page.get_by_label("Share to catch").fill("180")
    page.get_by_label("Answer for another sheet").select_option("May")
    press(page, "Make the workbook")
    expect(page.locator("#problem")).to_contain_text('[Share to catch] cannot be "180"')
    page.get_by_label("Share to catch").fill("80")
    assert 'Answers for Sheet "May"' in (text := make(page))
    assert "The answers are " in text
    assert page.evaluate("scrollY") == 0
    result = downloaded(page, tmp_path)
    options = kcsxl.preview(result).options
    assert (result.name, options.catch, options.score_sheet) == ("log.svm.xlsx", 0.8, "May")
    assert "SVM List" in Sheets(result).titles
    assert not (tmp_path / "log.svm.xlsx").exists()


def test_a_result_stays_within_reach_until_it_is_downloaded(page, tmp_path):
    for _upload in range(2):
        drop(page, write_book(tmp_path / "log.xlsx", inspection(30)))
        page.locator(".columns").wait_for()
    with page.expect_navigation():
        page.locator(".tick", has_text="Speed").click()
    expect(page.locator(".tick[aria-pressed=true]")).to_have_text(["BSpeed", "CResult"])
    press(page, "Next")
    expect(page.locator("[value=forecast]")).to_be_disabled()
    make(page)
    drop(page, write_book(tmp_path / "other.xlsx", [["Colour"], ["red"], ["blue"]]))
    page.locator("#problem").wait_for()
    press(page, "Back to the model")
    press(page, "Quit")
    expect(page.locator("main [role=alert]")).to_contain_text("You have not downloaded log.svm.xlsx")
    expect(page.locator(".files a")).to_have_text(["log.svm.xlsx", "log.xlsx", "other.xlsx"])
    press(page, "log.svm.xlsx")
    downloaded(page, tmp_path)
    press(page, "Quit")
    expect(page.locator("h1")).to_have_text("kcsxl has ended")


def test_unusual_rows_are_listed(page, window, tmp_path):
    open_by_path(page, window, write_book(tmp_path / "log.xlsx", [*inspection(), [40.5, -30.5, "OK"]]))
    press(page, "Next")
    page.get_by_text("Find unusual rows").click()
    make(page)
    expect(page.locator(".listing tbody td").first).to_have_text("62")
    model = kcsxl.load(tmp_path / "log.svm.xlsx")
    assert (model.task, model.features) == ("outliers", ["Heat", "Speed"])


def test_several_targets_are_clicked_and_their_goals_reached(page, window, tmp_path):
    open_by_path(
        page,
        window,
        write_book(tmp_path / "runs.xlsx", as_rows(experiments(30)[["Temp", "Resin", "Strength", "Cost"]])),
    )
    for name in ("Strength", "Cost"):
        with page.expect_navigation():
            page.locator(".tick", has_text=name).click()
    press(page, "Next")
    page.get_by_text("Reach goals").click()
    page.get_by_label("Strength: At least").fill("57")
    page.get_by_label("Resin: At most").fill("60")
    page.get_by_label("Cost: Your goal").select_option(label="As low as possible")
    assert "The best settings" in make(page)
    result = tmp_path / "runs.svm.xlsx"
    assert list(kcsxl.load(result).models) == ["Strength", "Cost"]
    assert kcsxl.preview(result).options.aim == "Resin<=60, Strength>=57, Cost=min"
    press(page, "Change what you want")
    expect(page.get_by_label("Strength: At least")).to_have_value("57")


def test_a_forecast_is_made_in_japanese(page, window, tmp_path):
    open_by_path(page, window, write_book(tmp_path / "sales.xlsx", as_rows(shops(16))))
    press(page, "日本語")
    press(page, "次へ")
    page.locator("[value=forecast]").check()
    page.locator("#horizon").fill("３")
    press(page, "ブックを作成")
    assert "North" in finished(page)
    sheets = Sheets(tmp_path / "sales.svm.xlsx")
    assert (len(sheets["svm_forecast_values"]), sheets["svm_status"][0].isascii()) == (9, False)
    assert max(sheets["svm_forecast_values"]) == pytest.approx(1540, rel=0.1)


def test_a_result_is_refreshed_with_a_backup_and_answers_for_a_second_file(page, window, delivery_result, tmp_path):
    result = delivery_result(textbook=True)
    edit(result, add_rows(DELIVERY[0]))
    saved = result.read_bytes()
    open_by_path(page, window, result)
    press(page, "Refresh")
    finished(page)
    assert (len(Sheets(result)["svm_lambda"]), (tmp_path / "delivery.svm.backup.xlsx").read_bytes()) == (16, saved)

    (new := tmp_path / "new.csv").write_text("North (km),East (km)\n0,20\n")
    open_by_path(page, window, result)
    with page.expect_navigation():
        page.locator("[type=file]").set_input_files(new)
    finished(page)
    answers = list(openpyxl.load_workbook(downloaded(page, tmp_path)).active.values)
    assert answers[1][2:4] == ("yes", pytest.approx(0.1159, abs=1e-4))


def test_a_hand_made_sheet_is_checked(page, window):
    open_by_path(page, window, SHIPPED / "reference" / "mistake_flipped_sign.xlsx")
    page.locator(".bar a").last.click()
    page.locator("details", has_text="hand-made").evaluate("fold => fold.open = true")
    press(page, "Check the sheet")
    assert "Your sheet differs" in (text := finished(page))
    assert "sign" in text.partition("Likely cause")[2]


def test_stop_ends_the_process_and_writes_nothing(page, window, tmp_path):
    source = write_book(tmp_path / "log.xlsx", inspection(3000))
    open_by_path(page, window, source)
    press(page, "Next")
    press(page, "Make the workbook")
    expect(page.locator("#stage")).not_to_have_text("Starting")
    expect(page.locator("#left")).not_to_be_empty()
    press(page, "Stop")
    expect(page.locator("main")).to_contain_text("The work was stopped")
    assert (multiprocessing.active_children(), list(tmp_path.iterdir())) == ([], [source])


def test_questions_are_buttons_and_a_bad_cell_is_shown_in_its_place(page, window, tmp_path):
    rows = inspection()
    rows[50][1] = "12 kg"
    open_by_path(page, window, write_book(tmp_path / "two.xlsx", {"East": rows, "West": rows[:45]}))
    with page.expect_navigation():
        page.locator("#problem").get_by_role("button", name="East").click()
    expect(page.locator("tr:has(.bad) th, td.bad")).to_have_text(["51", "12 kg"])
    press(page, "Leave out: Speed")
    expect(page.get_by_label("Role of Speed")).to_have_value("ignore")

    press(page, "West")
    expect(page.get_by_label("Role of Speed")).to_have_value("feature")
    page.get_by_label("Range").fill("B1:C21")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator(".tick")).to_have_text(["BSpeed", "CResult"])


def test_users_text_stays_text_and_each_tab_keeps_its_own_choices(page, tmp_path):
    markup = '<img src=x onerror="alert(1)">'
    rows = [[markup, "{{ 7*7 }}", HEADER[2]], *([x, y, f"<b>{label}</b>"] for x, y, label in DELIVERY)]
    drop(page, write_book(tmp_path / "<i>&amp;.xlsx", rows))
    page.locator(".columns").wait_for()
    other = page.context.new_page()
    other.goto(page.url)
    choose(other, "Role of {{ 7*7 }}", "Leave out")
    expect(page.locator(".tick").first).to_contain_text(markup)
    assert page.locator("main img, main b, main i").count() == 0
    press(page, "Next")
    assert "<b>yes</b>" in make(page)
    assert page.locator("main img").count() == 0
    assert kcsxl.load(downloaded(page, tmp_path)).features == [markup, "{{ 7*7 }}"]


def test_a_damaged_or_too_large_file_gets_its_message(page, tmp_path):
    with (huge := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(2**30 + 1)
    page.locator("[type=file]").set_input_files(huge)
    expect(page.locator("#alert")).to_contain_text("over the limit of 1 GB")
    (damaged := tmp_path / "damaged.xlsx").write_bytes(b"PK\x03\x04" + bytes(50))
    drop(page, damaged)
    expect(page.locator("#problem")).to_contain_text("damaged.xlsx")
