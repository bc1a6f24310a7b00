from dataclasses import asdict
from pathlib import Path

from common.report import Report
from operations.verifying import Findings


def report_of(findings: Findings, verb: str, folder: Path) -> Report:
    verdict = f"Damaged: {len(findings.damage):,}." if findings.damage else "Nothing is damaged."
    lines = [*map(str, findings.damage), f"{verb} {findings.files:,} files in {folder}. {verdict}"]
    return Report({"folder": str(folder), **asdict(findings)}, "\n".join(lines), failed=bool(findings.damage))
