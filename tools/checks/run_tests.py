"""Runs the unit tests and the lit tests of a build tree, and closes with one line of totals."""

import argparse
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def count_outcomes(report: Path) -> Counter[str]:
    """Reads a JUnit report."""
    outcomes: Counter[str] = Counter()
    for case in ElementTree.parse(report).iter("testcase"):
        skip = case.find("skipped")
        if skip is not None and skip.get("message", "").startswith("Test not selected"):
            continue
        if case.find("failure") is not None or case.find("error") is not None:
            outcomes["failed"] += 1
        elif skip is not None or case.get("status") == "disabled":
            outcomes["skipped"] += 1
        else:
            outcomes["passed"] += 1
    return outcomes


def run(command: list[str], report: Path) -> Counter[str]:
    """Runs a test runner that writes its report to the path given as its last argument."""
    report.unlink(missing_ok=True)
    status = subprocess.run([*command, str(report)], check=False).returncode
    outcomes = count_outcomes(report) if report.exists() else Counter()
    if status != 0 and not outcomes["failed"]:
        print(f"error: {command[0]} exited with status {status}", file=sys.stderr)
        outcomes["failed"] = 1
    return outcomes


def find_lit(build: Path) -> str:
    for line in (build / "CMakeCache.txt").read_text().splitlines():
        if line.startswith("CXO_LIT:"):
            return line.partition("=")[2]
    sys.exit(f"error: {build} has no tests; run 'tools/check build'")


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/check test", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("regex", nargs="?", default=".", help="only the tests whose names match")
    options = parser.parse_args()
    build: Path = options.build.resolve()
    if not (build / "CMakeCache.txt").exists():
        sys.exit(f"error: nothing is built in {build}; run 'tools/check build'")
    jobs = os.environ.get("CXO_JOBS") or str(len(os.sched_getaffinity(0)))

    ctest = ["ctest", "--test-dir", str(build), "-j", jobs, "--output-on-failure"]
    ctest += ["--timeout", "600", "-E", "^lit$", "-R", options.regex, "--output-junit"]
    lit = [find_lit(build), str(build / "test"), "-j", jobs, "--succinct", "--verbose"]
    lit += ["--allow-empty-runs", "--filter", options.regex, "--xunit-xml-output"]
    total = run(ctest, build / "unit.xml") + run(lit, build / "lit.xml")

    print(f"{total['passed']} passed, {total['failed']} failed, {total['skipped']} skipped")
    return 1 if total["failed"] or not total["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
