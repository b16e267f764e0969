"""How long a result of 2,000 rows takes to answer in LibreOffice, on Linux."""

import statistics
import tempfile
from pathlib import Path

import pandas as pd
from formulas import processor_time, python_with_uno, running_calc
from measure import seconds, table
from workloads import data_file

import kcsxl

TABLES = {
    "credit, 13 columns": ("business/credit", 1),
    "hotel, 26 columns": ("business/hotel", 1),
    "diamonds, three targets": ("business/diamonds", 3),
    "reviews_ja, a text": ("text/reviews_ja", 1),
}
"""Each table's file, and how many of its last columns are targets."""


def report() -> str:
    rows = []
    with tempfile.TemporaryDirectory() as folder, running_calc(python_with_uno(), Path(folder, "profile")) as calc:
        for name, (file, targets) in TABLES.items():
            frame = pd.read_csv(data_file(file)).dropna().sample(frac=1, random_state=0)
            train, later = frame[:2000], frame[-3:]
            outcome = kcsxl.fit_workbook(
                train, Path(folder, f"{len(rows)}.xlsx"), target=list(train.columns[-targets:])
            )
            cases = later[outcome.model.features][:3].astype(object).to_numpy().tolist()
            edits = {"svm_predict_in": [[case] for case in cases], "svm_whatif_row": [[[row]] for row in (5, 6, 7)]}
            if outcome.model.classes:
                edits["svm_cutoff"] = [[[cutoff]] for cutoff in (0.2, 0.3, 0.4)]
            start = processor_time(calc)
            calc.open(outcome.output)
            calc.calculate()
            cells = [seconds(processor_time(calc) - start)]
            for place, values in edits.items():
                times = []
                for value in values:
                    start = processor_time(calc)
                    calc.type(place, value)
                    calc.calculate()
                    times.append(processor_time(calc) - start)
                cells.append(seconds(statistics.median(times)))
            rows.append([name, *cells, ""][:5])
    return table(["Table", "Opening", "A case on Predict", "A case on What if", "A new cut-off"], rows)
