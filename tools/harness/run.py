"""Builds the peers in a pack, runs its suites, and writes results.md and a chart for each."""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from itertools import chain, zip_longest
from pathlib import Path

from .chart import draw
from .suite import Suite, run_all
from .suites import ALL


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-peers", action="store_true", help="leave out what nvcc builds")
    parser.add_argument("-o", "--output", type=Path, help="for the results (default: the pack)")
    parser.add_argument(
        "-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)), help="compilers at once"
    )


def build_peers(pack: Path, suites: list[Suite], jobs: int) -> None:
    """Leaves out those that are built."""
    marks = {suite.name: pack / suite.name / "peers-built" for suite in suites}
    steps = [
        suite.peer_steps(pack / suite.name) for suite in suites if not marks[suite.name].exists()
    ]
    for step in zip_longest(*steps, fillvalue=[]):
        run_all(chain.from_iterable(step), jobs)
    for mark in marks.values():
        mark.touch()


def describe_machine() -> str:
    def ask(*command: str) -> str:
        if not shutil.which(command[0]):
            return ""
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout

    gpu = ask("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader", "--id=0")
    release = ask("nvcc", "--version").partition("release ")[2].partition(",")[0]
    parts = [gpu.strip().replace(", ", ", driver "), release and f"nvcc {release}"]
    return ", ".join([*filter(None, parts), f"{len(os.sched_getaffinity(0))} cores"])


def run(pack: Path, suites: list[Suite], options: argparse.Namespace) -> int:
    if not options.no_peers:
        build_peers(pack, suites, options.jobs)
    output = options.output or pack
    output.mkdir(parents=True, exist_ok=True)
    machine = describe_machine()
    passed = True
    with (output / "results.md").open("w") as results:

        def write(text: str) -> None:
            for file in (results, sys.stdout):
                print(text, file=file, flush=True)

        write(f"# Benchmarks\n\n{machine}\n")
        for suite in suites:
            report = suite.measure(pack / suite.name, peers=not options.no_peers)
            passed &= report.passed
            write(f"## {suite.title}\n\n{report.markdown}")
            if report.speedups:
                chart = draw(suite.title, machine, report.speedups)
                (output / f"{suite.name}.svg").write_text(chart)
    return 0 if passed else 1


def run_pack(pack: Path) -> int:
    present = {suite.name: suite for suite in ALL if (pack / suite.name).is_dir()}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(present))
    parser.add_argument("--prepare", action="store_true", help="only build the peers")
    add_options(parser)
    options = parser.parse_args()
    if missing := set(options.suites) - set(present):
        parser.error(f"this pack has no suite '{missing.pop()}'")
    suites = [present[name] for name in options.suites or present]
    if options.prepare:
        build_peers(pack, suites, options.jobs)
        return 0
    return run(pack, suites, options)


def exit_after(main: Callable[[], int]) -> None:
    try:
        sys.exit(main())
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
