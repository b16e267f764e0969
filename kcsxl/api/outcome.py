"""What came of `fit_workbook`."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kcsxl.messages import Message, using_language
from kcsxl.options import as_setting
from kcsxl.result import headline, words
from kcsxl.result.findings import Findings
from kcsxl.result.setting_cells import used_options
from kcsxl.training.fit import Fit


@dataclass(frozen=True)
class Outcome:
    findings: Findings = field(repr=False)
    output: Path
    in_place: bool = field(repr=False)
    backup: Path | None
    left_behind: list[Message] = field(repr=False)

    @property
    def model(self) -> Fit:
        return self.findings.fit

    def as_json(self) -> dict[str, Any]:
        """What `kcsxl fit --json` prints."""
        findings, fit, table = self.findings, self.findings.fit, self.findings.table
        validation, used = fit.validation, fit.trained_on
        notes = [*headline.warnings(findings), *headline.cautions(findings), *words.notes(findings)]
        with using_language("en"):  # programs compare these
            skipped = findings.skipped
        report = {
            "output": str(self.output),
            "backup": self.backup and str(self.backup),
            "sheet": table.region.grid.sheet,
            "range": table.region.area.plain,
            "encoding": table.region.grid.encoding,
            "task": fit.task,
            "target": fit.target or None,
            "features": fit.encoding.names,
            "left_out": {name: reason.in_english for name, reason in table.left_out.items()},
            "classes": fit.class_counts,
            "positive": list(fit.class_counts)[1] if fit.binary else None,
            "rows": table.rows[used].tolist(),
            "skipped": [{"row": row, "reason": reason} for row, reason in skipped.items()],
            "kernel": {"name": fit.kernel.name, **fit.kernel.parameters},
            "options": {name: as_setting(value) for name, value in used_options(fit).items()},
            "status": fit.status,
            "gap": fit.gap,
            "objective": fit.objective,
            "support_vectors": fit.support_count,
            "at_bound": fit.bounded_count,
            "validation": validation and validation.figures(),
            "test": findings.test and findings.test.figures(),
            "importance": validation and validation.importances,
            "giveaways": fit.leaking_columns,
            "without_giveaways": fit.without_leaks and fit.without_leaks.figures(),
            "headline": headline.quality_line(findings),
            "comparison": [
                {
                    "kernel": choice.parameters.form.kernel,
                    "score": choice.score if math.isfinite(choice.score) else None,
                }
                for choice in fit.by_kernel
            ],
            "changes": list(map(str, findings.changes)),
            "notes": list(map(str, [*notes, *findings.changes, *self.left_behind])),
        }
        if len(fit.intercepts) == 1:
            report |= {"w0": fit.w0, "lambdas": fit.lambdas[used].tolist(), "f": findings.answers.f[used, 0].tolist()}
        return report
