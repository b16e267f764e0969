"""Text files in which only a few words show the encoding."""

import locale

import pytest

import kcsxl
from kcsxl.reading.sources.source import open_source
from tests.reading.readers import csv_file


def cells(tmp_path, header, labels, encoding):
    text = header + "\r\n" + "".join(f"{n * 37 % 100}.5,{n * 11 % 97}.1,{labels[n % 2]}\r\n" for n in range(200))
    grid = open_source(csv_file(tmp_path, text, encoding)).grid(None)
    return ",".join(grid.cells[0]), grid.cells[1:3, 2].tolist()


@pytest.mark.parametrize("page", ["UTF-8", "cp1252", "cp932"])
@pytest.mark.parametrize("encoding", ["cp932", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("header", "labels"),
    [
        ("温度,圧力,結果", ["有", "無"]),
        ("班,y,値", ["OK", "NG"]),
        ("結果,年齢,量", ["0", "1"]),
        ("a,b,c", ["○", "×"]),
        ("幅,ﾛｯﾄ,ｷｽﾞ", ["ｱﾘ", "ﾅｼ"]),
    ],
)
def test_a_few_japanese_words_on_any_machine(tmp_path, monkeypatch, page, encoding, header, labels):
    monkeypatch.setattr(locale, "getencoding", lambda: page)
    assert cells(tmp_path, header, labels, encoding) == (header, labels)


@pytest.mark.parametrize(
    ("header", "labels"),
    [
        ("Größe,Länge,Typ", ["groß", "klein"]),
        ("Año,Peso,Señal", ["Sí", "No"]),
        ("Temp (°C),Load,Grade", ["a", "b"]),
        ("Size (µm),Price (€),Grade", ["a", "b"]),
        ("a,b,Fare", ["£5", "£10"]),
        ("a,b,Age", ["18–25", "26–35"]),
    ],
)
def test_a_few_western_words(tmp_path, header, labels):
    assert cells(tmp_path, header, labels, "cp1252") == (header, labels)


def test_another_code_page_is_asked_for(tmp_path):
    with pytest.raises(kcsxl.UnclearError) as raised:
        cells(tmp_path, "温度,湿度,结果", ["0", "1"], "gbk")
    assert "gbk" in [choice.value for choice in raised.value.choices]
