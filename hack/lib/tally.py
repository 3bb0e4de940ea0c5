"""Usage: tally.py FOLDER...

Adds up the JUnit reports in each suite's folder, and fails if any test did.
A file named "failed" says that the suite's command failed, and one named
"not-run" that the suite was left out. The latter may hold the reason.
"""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    if case.find("skipped") is not None or case.get("status") == "notrun":
        return "skipped"
    return "passed"


def tally(folder: Path) -> Counter[str]:
    cases: Counter[str] = Counter()
    programs: Counter[str] = Counter()
    for report in folder.glob("*.xml"):
        counter = programs if report.name == "ctest.xml" else cases
        counter.update(map(outcome, ElementTree.parse(report).iter("testcase")))
    # A program that crashes, or does not build, reports no cases.
    broken = (folder / "failed").exists() or not (cases or (folder / "not-run").exists())
    cases["failed"] = max(cases["failed"], programs["failed"], int(broken))
    return cases


def main() -> int:
    total: Counter[str] = Counter()
    print()
    for folder in map(Path, sys.argv[1:]):
        cases = tally(folder)
        total += cases
        counts = ", ".join(f"{count} {name}" for name, count in cases.items() if count)
        if (folder / "not-run").exists():
            reason = (folder / "not-run").read_text().strip()
            counts = f"NOT RUN ({reason})" if reason else "NOT RUN"
        print(f"{folder.name}: {counts}")
    print(f"{total['passed']} passed, {total['failed']} failed")
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
