"""Real tables, against readings that were recorded independently."""

import json
from collections import Counter

import pytest

import kcsxl
from kcsxl.columns import label_text
from kcsxl.reading.exclusions import Exclusion
from tests.reading.readers import csv_file, read


def test_the_real_tables_read_as_recorded(corpus):
    for reading in json.loads((corpus / "tables/readings.json").read_text(encoding="utf-8")):
        path, choice = (
            corpus / "tables" / reading["file"],
            {"sheet": reading["sheet"]} if "user_k" in reading["file"] else {},
        )
        if reading.get("malformed_rows"):
            with pytest.raises(kcsxl.InputError, match=str(reading["malformed_rows"][0])):
                read(path)
            continue
        table = read(path, **choice)
        region = table.region
        assert (region.grid.sheet, region.area.top, region.area.width) == (
            reading["sheet"],
            reading["header_row"],
            reading["columns"],
        )
        assert (table.target.name, list(table.left_out)) == (reading["label_column"], reading["not_features"])
        assert Counter(map(label_text, table.target.cells())) == reading["class_counts"]


def test_a_table_in_two_blocks_once_its_malformed_row_is_repaired(corpus, tmp_path):
    text = (corpus / "tables/algerian_fires.csv").read_text(encoding="utf-8").replace("14.6 9", "14.6,9")
    table = read(csv_file(tmp_path, text))
    assert (Counter(table.target.cells()), table.left_out) == (
        {"not fire": 106, "fire": 138},
        {"year": Exclusion.CONSTANT},
    )
