"""What came of `fit_workbook`."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from kcsxl.api.model import FittedModel
from kcsxl.columns import label_text
from kcsxl.messages import Message, using_language
from kcsxl.options import as_setting
from kcsxl.result import cautions, lift, plans
from kcsxl.result.destination import older_versions
from kcsxl.result.findings import Findings
from kcsxl.result.headline import headline_of
from kcsxl.result.notes import notes, notes_on_all
from kcsxl.result.setting_cells import used_options


@dataclass(frozen=True)
class Outcome:
    findings: Findings = field(repr=False)
    output: Path
    in_place: bool = field(repr=False)
    backup: Path | None
    left_behind: list[Message] = field(repr=False)

    @property
    def model(self) -> FittedModel:
        """The first target's model. Its `models` has all of them."""
        fitted = [replace(FittedModel.of(each.fit), known=each.known_rows) for each in self.findings.each]
        return replace(fitted[0], others=tuple(fitted[1:]))

    @property
    def backup_notes(self) -> list[Message]:
        """Where the version that was replaced is kept, if one was."""
        if not self.backup:
            return []
        folder = older_versions(self.backup)
        older = [Message("Older ones are in {folder}.", folder=folder.name)] if folder.is_dir() else []
        return [Message("The previous version is kept as {backup}.", *older, backup=self.backup.name)]

    def as_json(self) -> dict[str, Any]:
        """Return what `kcsxl fit --json` prints."""
        findings, reports = self.findings, list(map(self._report, self.findings.each))
        lines = [*reports[0]["cautions"], *plans.cautions(findings), *notes_on_all(findings), *findings.changes]
        lines += [*self.backup_notes, *self.left_behind]
        report = reports[0] | {"notes": list(map(str, lines))} | plans.as_json(findings)
        return report | {"models": reports} if findings.others else report

    def _report(self, findings: Findings) -> dict[str, Any]:
        fit, table = findings.fit, findings.table
        validation, used = fit.validation, fit.trained_on
        model, leaks = findings.model, findings.leaks
        headline = headline_of(findings)
        warnings = list(map(str, [*cautions.failures(findings), *cautions.doubts(findings)]))
        with using_language("en"):  # programs compare these
            skipped = findings.skipped
        report = {
            "output": str(self.output),
            "backup": self.backup and str(self.backup),
            "sheet": table.region.grid.sheet,
            "range": table.region.area.plain,
            "encoding": table.region.grid.encoding,
            "task": model.head.task,
            "target": model.target or None,
            "features": model.encoding.names,
            "left_out": {name: reason.in_english for name, reason in table.left_out.items()},
            "classes": findings.class_counts,
            "positive": None if model.head.positive is None else label_text(model.head.positive),
            "rows": table.rows[used].tolist(),
            "skipped": [{"row": row, "reason": reason} for row, reason in skipped.items()],
            "kernel": {"name": model.kernel.base.name, **model.kernel.base.parameters},
            "options": {name: as_setting(value) for name, value in used_options(fit).items()},
            "status": model.status,
            "gap": fit.gap,
            "objective": model.objective,
            "support_vectors": fit.support_count,
            "at_bound": fit.bounded_count,
            "validation": validation and validation.figures(),
            "test": findings.test and findings.test.figures(),
            "importance": validation and validation.importances,
            "gains": lift.as_json(findings),
            "giveaways": leaks.columns,
            "without_giveaways": leaks.without_them and leaks.without_them.figures(),
            "headline": str(headline),
            "verdict": headline.verdict,
            "cautions": warnings,
            "comparison": [
                {
                    "kernel": choice.parameters.form.kernel,
                    "score": choice.score if math.isfinite(choice.score) else None,
                }
                for choice in fit.by_kernel
            ],
            "changes": list(map(str, findings.changes)),
            "notes": [*warnings, *map(str, notes(findings))],
        }
        if model.head.has_one_machine:
            report |= {"w0": model.w0, "lambdas": fit.lambdas[used].tolist(), "f": findings.answers.f[used, 0].tolist()}
        return report
