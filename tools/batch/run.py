#!/usr/bin/env python3
"""Runs the programs of the batch that holds this file. Needs only Python."""

import argparse
import json
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

BATCH = Path(__file__).resolve().parent
TAIL_LINES = 12
SANITIZER_STATUS = 99
SKIP_STATUS = 77
SKIPPED = "skipped"


@dataclass
class Result:
    name: str
    failure: str | None
    output: str
    seconds: float


def environment(folder: Path, settings: dict[str, str]) -> dict[str, str]:
    search = filter(None, [str(folder), os.environ.get("LD_LIBRARY_PATH")])
    return os.environ | settings | {"LD_LIBRARY_PATH": os.pathsep.join(search)}


def status_failure(status: int, expect: str) -> str | None:
    outcome = "crash" if status < 0 else "failure" if status else "success"
    if outcome == expect and status != SANITIZER_STATUS:
        return None
    if status == SKIP_STATUS and expect == "success":
        return SKIPPED
    ending = signal.strsignal(-status) if status < 0 else f"exit {status}"
    return ending if expect == "success" else f"{ending}, expected a {expect}"


def mismatch(folder: Path, check: Sequence[str], output: bytes) -> bytes | None:
    """FileCheck's complaint, if it has one."""
    result = subprocess.run(
        [BATCH / "tools/FileCheck", "--dump-input=never", *check],
        cwd=folder,
        env=environment(BATCH / "tools", {}),
        input=output,
        capture_output=True,
        check=False,
    )
    return result.stderr if result.returncode else None


def judge(folder: Path, options: argparse.Namespace) -> tuple[str | None, bytes]:
    """The failure, if any, and what the program printed."""
    command = json.loads((folder / "command.json").read_text())
    words, log = command["words"], folder / "sanitizer.log"
    log.unlink(missing_ok=True)
    if options.sanitize:
        flags = [f"--tool={options.sanitize}", f"--error-exitcode={SANITIZER_STATUS}"]
        words = ["compute-sanitizer", *flags, "--require-cuda-init=no", "--log-file", log, *words]
    process = subprocess.Popen(
        words,
        cwd=folder,
        env=environment(folder, command["environment"] | {"CXO_DEVICE": options.device}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT if command["check_stderr"] else subprocess.PIPE,
        start_new_session=True,
    )
    try:
        output, errors = process.communicate(timeout=options.timeout)
        failure = status_failure(process.returncode, command["expect"])
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        output, errors = process.communicate()
        failure = "timed out"
    printed = output + (errors or b"") + (log.read_bytes() if log.exists() else b"")
    if not failure and command["check"]:
        complaint = mismatch(folder, command["check"], output)
        if complaint is not None:
            return "wrong output", printed + complaint
    return failure, printed


def run(name: str, options: argparse.Namespace) -> Result:
    start = time.monotonic()
    try:
        failure, printed = judge(BATCH / "programs" / name, options)
    except OSError as error:
        failure, printed = str(error), b""
    return Result(name, failure, printed.decode(errors="replace"), time.monotonic() - start)


def report(result: Result, verbose: bool) -> None:
    if not result.failure and not verbose:
        return
    verdict = {None: "pass", SKIPPED: "skip"}.get(result.failure, f"FAIL ({result.failure})")
    print(f"{verdict}: {result.name}, {result.seconds:.1f} s")
    lines = result.output.splitlines()
    for line in lines if verbose else lines[-TAIL_LINES:]:
        print(f"    {line}")
    sys.stdout.flush()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="a regex that names must contain")
    parser.add_argument("-j", "--jobs", type=int, default=8, help="programs at once (default 8)")
    parser.add_argument("--timeout", type=float, default=120, help="seconds each (default 120)")
    parser.add_argument("--device", default="cuda", help="CXO_DEVICE (default cuda)")
    parser.add_argument("--sanitize", metavar="TOOL", help="a compute-sanitizer tool: memcheck...")
    parser.add_argument("-v", "--verbose", action="store_true", help="show all output")
    options = parser.parse_args()

    programs = BATCH / "programs"
    names = sorted(
        str(file.parent.relative_to(programs)) for file in programs.rglob("command.json")
    )
    names = [name for name in names if re.search(options.filter, name)]
    if not names:
        parser.error(f"no program matches '{options.filter}'")
    failed = skipped = 0
    with ThreadPoolExecutor(options.jobs) as pool:
        for future in as_completed([pool.submit(run, name, options) for name in names]):
            report(future.result(), options.verbose)
            failed += future.result().failure not in (None, SKIPPED)
            skipped += future.result().failure == SKIPPED
    note = f", {skipped} skipped" if skipped else ""
    print(f"{len(names) - failed - skipped} passed, {failed} failed{note}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
