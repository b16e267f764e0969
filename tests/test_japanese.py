"""A Japanese workbook and its messages have no English left in them, and programs still get the English."""

import html
import re
import shutil
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest

import kcsxl
from kcsxl import terms
from kcsxl.messages import using_language
from kcsxl.options import OPTIONS
from kcsxl.result.names import TITLES
from kcsxl.svm.kernels import KERNELS
from kcsxl.template.names import SETTINGS
from tests.edits import set_cell
from tests.spreadsheets import ENGINES, Sheets, edit, recalculated, type_into_predict, write_book
from tests.template.books import SHIPPED

NAMES = {
    *OPTIONS, *SETTINGS, *KERNELS, *" ".join(TITLES.values()).split(), "Data",
    *("kcsxl", "fit", "predict", "check", "Fit", "Excel", "Solver", "Wendland", "ja", "en", "xlsx", "svm", "backup"),
    *("exp", "ln", "inf", "asinh", "pt", "vs", "power"),
    *("Qa", "at", "bt", "da", "db", "du", "dz", "x_i", "x_j", "t_i", "t_j"),
}  # fmt: skip
"""The names of options, sheets, kernels, programs and commands, and the symbols of mathematics."""


def english_in(text):
    """Abbreviations in capitals, such as RMSE, are Japanese too."""
    words = set(
        re.findall(
            r"[A-Za-z][a-z_]+\d*[A-Za-z_]*|STALE", re.sub(r"--[\w-]+(?: [a-z]+)?|svm_\w+|\S*/\S*\.\w+", "", text)
        )
    )
    return words - NAMES


def english_on_sheets(path, sheets=None):
    """Return each English word that a chart or a cell shows, or that a formula might show, with its place.

    Hidden sheets are for kcsxl, and the model block is a format that programs read.
    """
    with zipfile.ZipFile(path) as package:
        charts = {name: package.read(name).decode() for name in package.namelist() if "/charts/chart" in name}
    captions = {name: " ".join(re.findall(r"<(?:a:t|c:v|v)>([^<]*)", xml)) for name, xml in charts.items()}
    found = {word: name for name, text in captions.items() for word in english_in(html.unescape(text))}
    for values_only in (True, False):
        for sheet in openpyxl.load_workbook(path, data_only=values_only):
            if sheet.sheet_state != "visible" or (sheets and sheet.title not in sheets):
                continue
            texts = {str(rule.sqref): rule.formula1 or "" for rule in sheet.data_validations.dataValidation}
            texts = {place: text for place, text in texts.items() if text.startswith('"')}
            for row in sheet["A1:A5"] if sheet.title.endswith(("Model", "models")) else sheet.iter_rows(max_row=300):
                for cell in row:
                    text = getattr(cell.value, "text", cell.value)
                    if isinstance(text, str):
                        is_formula = cell.data_type == "f"
                        texts[cell.coordinate] = " ".join(re.findall('"([^"]*)"', text)) if is_formula else text
            found |= {word: f"{sheet.title}!{place}" for place, text in texts.items() for word in english_in(text)}
    return found


def runs(count=60):
    random = np.random.default_rng(0)
    heat, speed = random.uniform(200, 260, count).round(), random.uniform(10, 30, count).round(1)
    strength = (50 - ((heat - 230) / 10) ** 2 + speed / 3 + random.normal(0, 0.5, count)).round(1)
    ways = random.choice(["自動", "手動"], count).tolist()
    grades = np.array(["下", "中", "上"])[np.digitize(strength, [52, 56])].tolist()
    verdicts = np.where(strength < 52, "不良", "良").tolist()
    rows = zip(heat.tolist(), speed.tolist(), ways, strength.tolist(), grades, verdicts, strict=True)
    return [["温度", "速度", "方式", "強度", "等級", "判定"], *map(list, rows)]


def sales():
    months = [f"{2020 + at // 12}-{at % 12 + 1:02}-01" for at in range(30)]
    return [["年月", "売上"], *([month, 100 + 2 * at + at % 12] for at, month in enumerate(months))]


FEATURES = {"features": "温度,速度,方式"}
NEW_ROWS = [["温度", "速度", "方式"], [230, 20, "自動"], [9000, 20, "自動"], [285, 20, "手動"], [230, 20, "半自動"]]
STRICT = {"outside": "refuse", "folds": 3, **FEATURES}
"""With these, a model gives no answer for a category that is new to it."""
JOBS = {
    "two classes": {"target": "判定", "catch": 0.9, "score_sheet": "新規", **FEATURES},
    "textbook": {"target": "判定", "features": "温度,速度", "kernel": "rbf", "beta": 0.01, "C": 10, "folds": 0},
    "many classes": {"target": "等級", **FEATURES},
    "best settings": {"target": "強度,判定", "aim": "強度=最大", **FEATURES},
    "outliers": {"task": "outliers", "score_sheet": "新規", **FEATURES},
    "forecast": {"sheet": "月次", "target": "売上", "horizon": 3},
    "model only": {"target": "判定", "model_only": True, **FEATURES},
}


@pytest.fixture
def book(tmp_path):
    return write_book(tmp_path / "表.xlsx", {"実験": runs(), "新規": NEW_ROWS, "月次": sales()})


def fitted(book, job, **more):
    return kcsxl.fit_workbook(book, lang="ja", **{"sheet": "実験"} | JOBS[job] | more).output


def setting_cell(path, name):
    sheet = openpyxl.load_workbook(path)["SVM Summary"]
    return next(row[1] for row in sheet.iter_rows() if row[0].value == name)


@pytest.mark.parametrize("job", JOBS)
def test_no_english_is_left_on_a_result_or_in_the_terminal(book, cli, job):
    path = fitted(book, job)
    assert english_on_sheets(path) == {}
    if job != "model only":
        said = [cli(command, path.name) for command in ("fit", "columns")]
        said += [] if job == "forecast" else [cli("predict", path.name, book.name, "--sheet", "新規")]
        assert english_in("\n".join(said)) == set()


def test_no_english_is_left_on_the_predictions_or_the_template(book, cli):
    cli("predict", fitted(book, "two classes"), book, "--sheet", "新規", "-o", "予測.xlsx")
    assert english_on_sheets("予測.xlsx") == {}
    for name in ("delivery", "template"):
        left = english_on_sheets(SHIPPED / f"{name}.formulas.ja.xlsx", ("Summary", "Data", "Results", "Predict"))
        assert left.keys() <= {"km"}


def test_a_refresh_that_fails_says_why_in_the_workbook_s_language(book, cli):
    path = fitted(book, "textbook")
    edit(path, set_cell("SVM Summary", setting_cell(path, "beta").coordinate, -1))
    assert english_in(cli("fit", path.name, code=2)) == set()
    assert "cannot be" in cli("fit", path.name, "--lang", "en", code=2)


def test_no_space_follows_a_japanese_full_stop(cli):
    assert cli("fit", "なし.xlsx", "--lang", "ja", code=2).count("。 ") == 0
    assert cli("fit", "なし.xlsx", "--lang", "en", code=2).count(". ") == 1


def test_programs_get_english_from_a_japanese_workbook(book, cli):
    classes = fitted(book, "textbook", **STRICT)
    report = cli("predict", classes, book, "--sheet", "新規", "--json")
    assert report["prediction"][1::2] == ["no data nearby", "unknown 方式: 半自動"]
    assert report["cautions"][1] == ["outside the training data: 温度"]
    first = cli("columns", classes, "--json")["columns"][0]
    assert (first["kind"], first["role"]) == ("number", "feature")

    outliers = fitted(book, "outliers", output=book.with_name("外れ値.xlsx"))
    with using_language("ja"):
        model = kcsxl.load(outliers)
        assert list(map(str, model.classes)) == ["outlier", "normal"]
        assert list(map(str, model.predict(NEW_ROWS[1:3]))) == ["normal", "outlier"]
        assert list(map(str, model.cautions(NEW_ROWS[2:3])[0])) == ["outside the training data: 温度"]
    cli("check", outliers)


@ENGINES
def test_the_formulas_answer_in_japanese(book, engine):
    path = fitted(book, "textbook", **STRICT)
    type_into_predict(path, [[9000, 20, "自動"], [230, 20, "半自動"], ["高い", 20, "自動"]])
    sheets = recalculated(path, engine)
    assert sheets["svm_predict_class"][:3] == ["近傍データなし", "未学習の値: 方式 = 半自動", "数値以外: 温度"]
    assert sheets["svm_predict_probability"][0] in ("", None)
    assert not sheets["svm_status"][0].startswith("要更新")
    edit(path, set_cell("実験", "A2", 201.5))
    assert recalculated(path, engine)["svm_status"][0].startswith("要更新")


@pytest.mark.parametrize(("role", "scale"), [("除外", "正規化"), ("ignore", "minmax")])
def test_a_refresh_reads_the_yellow_cells_in_either_language(book, role, scale):
    path = fitted(book, "two classes")
    edit(path, set_cell("SVM Columns", "D6", role))
    edit(path, set_cell("SVM Summary", setting_cell(path, "scale").coordinate, scale))
    report = kcsxl.fit_workbook(path).as_json()
    assert (report["features"], report["options"]["scale"]) == (["温度", "方式"], "minmax")
    assert setting_cell(path, "scale").value == "正規化"


def test_a_class_that_is_spelt_like_one_of_our_words_stays_the_user_s(book):
    path = fitted(book, "textbook", target="方式", positive="自動", missing="なし")
    assert kcsxl.fit_workbook(path).as_json()["positive"] == "自動"
    assert (setting_cell(path, "positive").value, setting_cell(path, "missing").value) == ('"自動"', '"なし"')


def test_a_released_japanese_workbook_gets_the_japanese_words_on_its_refresh(tmp_path):
    path = shutil.copy(Path(__file__).parent / "formats" / "2-forecast-ja.xlsx", tmp_path)
    kcsxl.fit_workbook(path)
    assert "目的変数" in Sheets(path).text("SVM Columns")
    assert setting_cell(path, "task").value in ("自動", "回帰")


def test_the_japanese_template_is_checked_and_read_back(cli):
    path = SHIPPED / "delivery.formulas.ja.xlsx"
    assert Sheets(path)["svm_status"][0].startswith("学習済み")
    cli("check", path)


def test_the_words_that_workbooks_hold_keep_their_japanese():
    held = [*terms.KINDS.values(), *terms.ROLES.values(), *terms.OPTION_VALUES.values(), *terms.AIMS.values()]
    with using_language("ja"):
        assert " ".join(map(str, [*held, terms.OUTLIER, terms.NORMAL, terms.SOLVED])) == (
            "数値 日付 カテゴリ テキスト 目的変数 説明変数 除外 重み グループ 時間 "
            "自動 なし はい いいえ 分類 回帰 外れ値検出 標準化 正規化 均衡 トレンド 成長項 月 曜日 数値 "
            "ユークリッド マンハッタン ヒンジ 二乗 学習 均等 予測しない 予測する 密度 線形 対数 エビデンス 探索 "
            "最大 最小 外れ値 正常 学習済み"
        )
